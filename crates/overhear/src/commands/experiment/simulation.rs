//! What `simulate` and `experiment p2p` share: indexing their music, and wording their errors.

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use overhear_lab::simulation::SimulationError;
use overhear_library::Library;

use crate::context::Context;

/// Opens the library, and indexes whatever is new in `folder`.
pub fn indexed_library(context: &Context, folder: &Path) -> Result<Library> {
    if !folder.is_dir() {
        bail!("--music must be a folder, and {} is not", folder.display());
    }
    let library = context.library()?;
    crate::commands::index::cached(&[folder.into()], context, &library)?;
    Ok(library)
}

/// Words an error in terms of the command's options.
pub fn with_advice(error: SimulationError) -> anyhow::Error {
    match &error {
        SimulationError::Setting { name, value, allowed } => {
            anyhow!("--{} is {value}, but must be {allowed}", name.replace('_', "-"))
        }
        SimulationError::FewSongs { .. } => anyhow!("{error}: give --music another folder"),
        SimulationError::NoQuery(_) => {
            anyhow!("{error}: give longer recordings, or a smaller --query-samples")
        }
        SimulationError::TooMuchTraffic { .. } => {
            anyhow!("{error}: give a smaller --peers, --neighbours or --ttl, or another --bound")
        }
        _ => error.into(),
    }
}
