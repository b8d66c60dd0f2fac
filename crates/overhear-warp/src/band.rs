//! Which cells of the table a path may visit.

use std::ops::Range;

/// A table with one row for each sample of the query and one column for each sample of the
/// candidate, and the diagonal strip of it in which paths must stay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Band {
    pub(crate) rows: usize,
    pub(crate) columns: usize,
    /// How far the row may run ahead of the column.
    pub(crate) below: usize,
    /// How far the column may run ahead of the row.
    pub(crate) above: usize,
}

impl Band {
    /// Every cell.
    pub fn full(rows: usize, columns: usize) -> Self {
        Self::new(rows, columns, usize::MAX)
    }

    /// The Sakoe-Chiba band, `|row - column| <= reach`. Where the lengths differ it is widened on
    /// one side by the difference, so that it always joins the two corners.
    pub fn new(rows: usize, columns: usize, reach: usize) -> Self {
        let below = reach.saturating_add(rows.saturating_sub(columns)).min(rows);
        let above = reach.saturating_add(columns.saturating_sub(rows)).min(columns);
        Self { rows, columns, below, above }
    }

    /// The columns of `row` that lie in the band.
    #[inline(always)]
    pub fn row(&self, row: usize) -> Range<usize> {
        row.saturating_sub(self.below)..(row + self.above + 1).min(self.columns)
    }

    /// How many cells lie in the band, to which an alignment's time is proportional.
    pub fn cells(&self) -> u64 {
        (0..self.rows).map(|row| self.row(row).len() as u64).sum()
    }
}
