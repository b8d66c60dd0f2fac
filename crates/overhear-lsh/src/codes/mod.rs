//! The sign-code index.
//!
//! A build takes three steps:
//!
//! 1. It projects the rows on their leading principal components, and rotates those at random.
//! 2. It groups the projected rows into lists by k-means, as in an inverted file.
//! 3. It codes each row by the signs of its residual, which is the row minus its list's centre.
//!    That is the hyperplane hash of [`HashTables`](crate::HashTables), taken within a list.
//!
//! With two more numbers for each row, a code gives an estimate of the row's distance from a query
//! (Gao and Long's RaBitQ). A search *estimates* the distances of all rows in the nearest lists,
//! and then *measures* those of the best candidates from the rows themselves.

mod blocks;
mod build;
mod byte_rows;
mod calibrate;
mod layout;
mod parameters;
mod prefetch;
mod quantise;
mod search;
mod select;
mod signs;
mod tiles;
mod train;

#[cfg(test)]
mod tests;

pub use layout::AlignedBytes;
use overhear_control::Control;

use crate::{Error, Neighbour, Rows, exact::check_query};
use layout::Layout;

/// An approximate nearest-neighbour index in one run of bytes, which holds all that a search needs.
///
/// Rows are kept at a byte a value where that changes few answers, and distances are then off by
/// about a thousandth. Other rows are kept exactly.
pub struct CodeIndex<B = AlignedBytes> {
    bytes: B,
    layout: Layout,
}

impl CodeIndex {
    /// Indexes `rows`, on rayon's threads. On one kind of processor, a seed gives the same bytes.
    pub fn build(rows: Rows, seed: u64) -> Result<Self, Error> {
        Self::build_with_control(rows, seed, &Control::default())
    }

    /// Like [`build`](Self::build), but it reports progress and can be stopped.
    pub fn build_with_control(rows: Rows, seed: u64, control: &Control) -> Result<Self, Error> {
        rows.check_values()?;
        Self::open(build::build(rows, seed, control)?)
    }

    /// Copies what [`as_bytes`](Self::as_bytes) gave, from any address, and verifies it.
    pub fn load(bytes: &[u8]) -> Result<Self, Error> {
        let mut copy = AlignedBytes::zeroed(bytes.len())?;
        copy.as_mut().copy_from_slice(bytes);
        let index = Self::open(copy)?;
        index.verify()?;
        Ok(index)
    }
}

impl<B: AsRef<[u8]>> CodeIndex<B> {
    /// Searches `bytes` in place. They must start at a multiple of 64 in memory.
    ///
    /// Only the header is read. Damage elsewhere gives poor answers or an error, but never a panic
    /// or an id out of range; [`verify`](Self::verify) finds it.
    pub fn open(bytes: B) -> Result<Self, Error> {
        Ok(Self { layout: Layout::read(bytes.as_ref())?, bytes })
    }

    /// Reads every byte, and compares their checksum with the stored one.
    pub fn verify(&self) -> Result<(), Error> {
        layout::verify(self.as_bytes())
    }

    /// The whole index, to be saved. Its length is a multiple of 64.
    pub fn as_bytes(&self) -> &[u8] {
        self.bytes.as_ref()
    }

    /// The number of rows.
    pub fn count(&self) -> usize {
        self.layout.header.rows as usize
    }

    /// The number of values in a row.
    pub fn dimensions(&self) -> usize {
        self.layout.header.dimensions as usize
    }

    /// The effort that finds about 95% of the `k` nearest rows. The build measured it, with some of
    /// the rows as queries.
    pub fn default_effort(&self, k: usize) -> usize {
        calibrate::default_effort(&self.layout.header, k)
    }

    /// Finds approximately the `k` rows nearest to `query`, among those that `allow` accepts. It
    /// returns fewer only if `allow` accepts fewer.
    ///
    /// `effort` is the number of candidates to measure, and the number of rows estimated grows with
    /// it. `None` stands for [`default_effort`](Self::default_effort).
    pub fn search(
        &self,
        query: &[f32],
        k: usize,
        effort: Option<usize>,
        allow: impl Fn(u32) -> bool,
    ) -> Result<Vec<Neighbour>, Error> {
        check_query(query, self.dimensions())?;
        let effort = effort.unwrap_or_else(|| self.default_effort(k)).max(k);
        let budget = calibrate::budget(&self.layout.header, effort);
        self.layout.view(self.as_bytes()).search(query, k, budget, &allow)
    }
}
