//! What the user keeps out of the library, by stored patterns and by ignore files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use crate::{Error, Result};

/// Holds a pattern on each line. One with none keeps out all of its folder.
pub const IGNORE_FILE: &str = ".overhearignore";

const MATCHING: MatchOptions = MatchOptions {
    case_sensitive: false,
    require_literal_separator: true,
    require_literal_leading_dot: false,
};

/// A pattern for a name or, if it has a slash, for a path from its folder.
pub struct Rule {
    text: String,
    pattern: Pattern,
    is_path: bool,
}

impl Rule {
    pub fn new(text: &str) -> Result<Self> {
        let text = text.trim_end_matches('/');
        let (is_path, text) =
            (text.contains('/'), text.trim_start_matches("./").trim_start_matches('/'));
        let bad =
            |error: glob::PatternError| Error::BadPattern { pattern: text.into(), why: error.msg };
        Ok(Self { text: text.into(), pattern: Pattern::new(text).map_err(bad)?, is_path })
    }

    /// A name such as `Live [1994]` is also taken as it is written.
    fn matches(&self, relative: &Path) -> bool {
        let subject = if self.is_path { Some(relative.as_os_str()) } else { relative.file_name() };
        let subject = subject.unwrap_or_default().to_string_lossy();
        subject == self.text || self.pattern.matches_with(&subject, MATCHING)
    }
}

/// A whole path that lies in `folder` becomes a pattern from there.
pub fn from_folder(folder: &Path, pattern: &str) -> String {
    Path::new(pattern)
        .strip_prefix(folder)
        .map_or(pattern.into(), |rest| format!("/{}", rest.display()))
}

pub struct Exclusions {
    stored: Vec<(PathBuf, String)>,
    /// The rules of the folders that have been looked at.
    rules: HashMap<PathBuf, Vec<Rule>>,
    /// The last folder asked about, and those at or above it that have rules.
    last: (PathBuf, Vec<PathBuf>),
}

impl Exclusions {
    pub fn new(stored: Vec<(PathBuf, String)>) -> Self {
        Self { stored, rules: HashMap::new(), last: Default::default() }
    }

    /// Whether a rule keeps out this path, whose folder is not kept out.
    pub fn covers(&mut self, path: &Path) -> bool {
        let Some(parent) = path.parent() else { return false };
        if self.last.0.as_os_str() != parent.as_os_str() {
            let ruling = parent.ancestors().filter(|folder| self.has_rules(folder));
            self.last = (parent.into(), ruling.map(Path::to_owned).collect());
        }
        self.last.1.iter().any(|folder| {
            let relative = path.strip_prefix(folder).unwrap_or(path);
            self.rules[folder].iter().any(|rule| rule.matches(relative))
        })
    }

    fn has_rules(&mut self, folder: &Path) -> bool {
        if !self.rules.contains_key(folder) {
            let stored = self.stored.iter().filter(|(root, _)| root == folder);
            let stored = stored.filter_map(|(_, text)| Rule::new(text).ok());
            self.rules.insert(folder.into(), stored.chain(rules_in_file(folder)).collect());
        }
        !self.rules[folder].is_empty()
    }
}

fn rules_in_file(folder: &Path) -> Vec<Rule> {
    let Ok(bytes) = std::fs::read(folder.join(IGNORE_FILE)) else { return Vec::new() };
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let lines =
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let lines: Vec<&str> = if text.trim().is_empty() { vec!["*"] } else { lines.collect() };
    // A line that is no pattern, such as one with an open bracket, is a plain name.
    lines
        .iter()
        .filter_map(|line| Rule::new(line).or_else(|_| Rule::new(&Pattern::escape(line))).ok())
        .collect()
}
