//! The patterns that keep files out, stored or from ignore files.

use std::io::{self, ErrorKind};
use std::path::Path;

use glob::MatchOptions;

use crate::{Error, Result};

/// Holds a pattern on each line. One with none keeps out all of its folder.
pub const IGNORE_FILE: &str = ".overhearignore";

const MATCHING: MatchOptions = MatchOptions {
    case_sensitive: false,
    require_literal_separator: true,
    require_literal_leading_dot: false,
};

/// A pattern for a name or, if it has a slash, for a path from its folder.
pub struct Pattern {
    text: String,
    glob: glob::Pattern,
    is_path: bool,
}

impl Pattern {
    pub fn new(text: &str) -> Result<Self> {
        let text = text.trim_end_matches('/');
        let is_path = text.contains('/');
        let text = text.trim_start_matches("./").trim_start_matches('/');
        let glob = glob::Pattern::new(text)
            .map_err(|error| Error::BadPattern { pattern: text.into(), why: error.msg })?;
        Ok(Self { text: text.into(), glob, is_path })
    }

    /// Text that is no pattern, such as one with an open bracket, is a plain name.
    pub fn lenient(text: &str) -> Option<Self> {
        Self::new(text).or_else(|_| Self::new(&glob::Pattern::escape(text))).ok()
    }

    /// The patterns of the ignore file in `folder`, if it has one.
    pub fn of_ignore_file(folder: &Path) -> io::Result<Vec<Self>> {
        use ErrorKind::{IsADirectory, NotADirectory, NotFound};
        let bytes = match std::fs::read(folder.join(IGNORE_FILE)) {
            Err(error) if matches!(error.kind(), NotFound | NotADirectory | IsADirectory) => {
                return Ok(Vec::new());
            }
            bytes => bytes?,
        };
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let text = if text.trim().is_empty() { "*" } else { &text };
        let lines = text.split(['\n', '\r']).map(str::trim);
        let lines = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
        Ok(lines.filter_map(Self::lenient).collect())
    }

    /// Takes a path from the pattern's folder. A name such as `Live [1994]` also matches itself.
    pub fn matches(&self, relative: &Path) -> bool {
        let subject = if self.is_path { Some(relative.as_os_str()) } else { relative.file_name() };
        let subject = subject.unwrap_or_default().to_string_lossy();
        subject == self.text || self.glob.matches_with(&subject, MATCHING)
    }

    /// The pattern that keeps the same things out of a subfolder, if it can apply there.
    pub fn within(&self, subfolder: &Path) -> Option<String> {
        if !self.is_path {
            return Some(self.text.clone());
        }
        let mut rest = self.text.as_str();
        for name in subfolder {
            let (first, others) = rest.split_once('/')?;
            if first == "**" {
                break;
            }
            Self::lenient(first).filter(|first| first.matches(name.as_ref()))?;
            rest = others;
        }
        Some(format!("/{rest}"))
    }
}

/// A whole path that lies in `folder` becomes a pattern from there.
pub fn from_folder(folder: &Path, pattern: &str) -> String {
    Path::new(pattern)
        .strip_prefix(folder)
        .map_or(pattern.into(), |rest| format!("/{}", rest.display()))
}
