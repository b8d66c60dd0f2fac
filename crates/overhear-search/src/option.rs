//! An option that is out of its range.

use std::fmt::Display;
use std::ops::RangeInclusive;

/// Why an option cannot be used. Each front puts its own name for the option before the problem.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{option}` {problem}")]
pub struct OptionError {
    /// Its name in JSON.
    pub option: String,
    /// The rest of a sentence that starts with its name.
    pub problem: String,
}

impl OptionError {
    /// The stable name of this error, for programs.
    pub const CODE: &str = "bad_option";

    /// For a problem that is not a matter of range.
    pub fn new(option: &str, problem: impl Into<String>) -> Self {
        Self { option: option.into(), problem: problem.into() }
    }

    /// Fails if a value is given, and is less than `least`.
    pub fn unless_at_least(option: &str, value: Option<usize>, least: usize) -> Result<(), Self> {
        match value {
            Some(value) if value < least => {
                Err(Self::new(option, format!("must be at least {least}")))
            }
            _ => Ok(()),
        }
    }

    /// Fails if a value is given, and is outside `range`.
    pub fn unless_within<T: PartialOrd + Display>(
        option: &str,
        value: Option<T>,
        range: RangeInclusive<T>,
    ) -> Result<(), Self> {
        match value {
            Some(value) if !range.contains(&value) => {
                Err(Self::new(option, format!("must be from {} to {}", range.start(), range.end())))
            }
            _ => Ok(()),
        }
    }
}
