//! The fidelity column.

use overhear_analysis::fidelity::Fidelity;

use super::Column;
use crate::{Result, Stored};

pub(super) fn encode(fidelity: &Fidelity) -> Vec<u8> {
    postcard::to_stdvec(fidelity).expect("measurements are plain data")
}

/// A track's measurements, unless it lacks them.
pub fn of(track: Stored<'_>) -> Result<Option<Fidelity>> {
    Ok(postcard::from_bytes(track.checked(Column::Fidelity)?).ok())
}
