//! What two files share.

use std::path::PathBuf;

use overhear_control::Control;
use overhear_search::jobs::{self, Comparison};

use crate::Result;

/// The stretches that two files share. It alone needs no library.
#[derive(Clone, Debug, clap::Args)]
pub struct CompareRequest {
    /// An audio file.
    pub a: PathBuf,
    /// Another one.
    pub b: PathBuf,
}

impl CompareRequest {
    /// Decodes and compares the files.
    pub fn answer(&self, control: &Control) -> Result<Comparison> {
        Ok(jobs::compare(&self.a, &self.b, control)?)
    }
}
