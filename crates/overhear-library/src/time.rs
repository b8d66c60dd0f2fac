//! Times of day, as users give and see them: RFC 3339.

use chrono::{DateTime, SecondsFormat};
use overhear_search::OptionError;

/// Seconds since 1970. A time without a zone is refused, since any guess would be hours off.
pub(crate) fn parse(option: &str, text: &str) -> Result<f64, OptionError> {
    let problem = "must be a date and a time with its zone, such as 2027-01-31T06:00:00+01:00";
    let time = DateTime::parse_from_rfc3339(text.trim());
    Ok(time.map_err(|_| OptionError::new(option, problem))?.timestamp_millis() as f64 / 1000.0)
}

/// Seconds since 1970 in UTC, as in `2027-01-31T05:00:00.250Z`.
pub fn utc_text(seconds: f64) -> Option<String> {
    let time = DateTime::from_timestamp_millis((seconds * 1000.0).round() as i64)?;
    Some(time.to_rfc3339_opts(SecondsFormat::Millis, true))
}
