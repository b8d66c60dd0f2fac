//! Parallel work that a control can stop.

use overhear_control::{Control, Stopped};
use rayon::prelude::*;

/// Runs `work` on chunks of `items` in parallel, and joins the results in order. The control is
/// checked before each chunk.
pub fn map_chunks<T: Sync, U: Send>(
    items: &[T],
    chunk_size: usize,
    control: &Control,
    work: impl Fn(&[T]) -> Result<Vec<U>, Stopped> + Sync,
) -> Result<Vec<U>, Stopped> {
    let results =
        items.par_chunks(chunk_size).map(|chunk| control.check().and_then(|()| work(chunk)));
    Ok(results.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
}
