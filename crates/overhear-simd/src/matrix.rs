//! Multiplies many vectors by one matrix.
//!
//! This is all that overhear needs of a linear algebra library, and it takes a small share of the
//! time that one takes to compile.

use fearless_simd::{Level, dispatch, prelude::*};

/// The matrix's rows in a panel: as many as the widest vector has lanes.
const PANEL_ROWS: usize = 16;
/// The vectors that are multiplied together. Their sums are enough to hide the latency of a
/// multiply-add, and few enough to stay in registers.
const GROUP: usize = 8;

/// A matrix that is laid out for fast products with many vectors.
///
/// ```
/// use overhear_simd::PackedMatrix;
///
/// let sum_and_difference = PackedMatrix::new(&[1.0, 1.0, 1.0, -1.0], 2);
/// assert_eq!(sum_and_difference.times(&[5.0, 3.0, 2.0, 2.0]), [8.0, 2.0, 4.0, 0.0]);
/// ```
pub struct PackedMatrix {
    level: Level,
    rows: usize,
    columns: usize,
    /// Each panel's columns in turn. The last panel is padded with rows of zeros.
    panels: Vec<PanelColumn>,
}

/// It is aligned to a cache line, because a load that spans two lines takes twice as long.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct PanelColumn([f32; PANEL_ROWS]);

impl PackedMatrix {
    /// Packs a matrix that is stored row after row. Panics if `columns` is 0.
    pub fn new(values: &[f32], columns: usize) -> Self {
        Self::from_fn(values.len() / columns, columns, |row, column| values[row * columns + column])
    }

    /// Packs the matrix whose entries `value(row, column)` gives. `columns` must not be 0.
    pub fn from_fn(rows: usize, columns: usize, value: impl Fn(usize, usize) -> f32) -> Self {
        let mut panels = Vec::with_capacity(rows.div_ceil(PANEL_ROWS) * columns);
        for top in (0..rows).step_by(PANEL_ROWS) {
            for column in 0..columns {
                let entry = |lane| if top + lane < rows { value(top + lane, column) } else { 0.0 };
                panels.push(PanelColumn(std::array::from_fn(entry)));
            }
        }
        Self { level: crate::level(), rows, columns, panels }
    }

    /// The product of the matrix with each of `vectors`. The vectors lie one after another, and so
    /// do their products.
    pub fn times(&self, vectors: &[f32]) -> Vec<f32> {
        let mut products = vec![0.0; vectors.len() / self.columns * self.rows];
        dispatch!(self.level, simd => self.multiply(simd, vectors, &mut products));
        products
    }

    #[inline(always)]
    fn multiply<S: Simd>(&self, simd: S, vectors: &[f32], products: &mut [f32]) {
        let lanes = S::f32s::LEN;
        let count = vectors.len() / self.columns;
        for first in (0..count).step_by(GROUP) {
            // A short last group repeats its last vector, which writes the same products again.
            let members: [usize; GROUP] = std::array::from_fn(|n| (first + n).min(count - 1));
            let mut group = [vectors; GROUP];
            for (vector, member) in group.iter_mut().zip(members) {
                *vector = &vectors[member * self.columns..][..self.columns];
            }
            for top in (0..self.rows).step_by(lanes) {
                let panel = &self.panels[top / PANEL_ROWS * self.columns..][..self.columns];
                let sums = dot_products(simd, panel, top % PANEL_ROWS, group);
                for (sum, member) in sums.into_iter().zip(members) {
                    let rest = &mut products[member * self.rows..][top..self.rows];
                    match rest.get_mut(..lanes) {
                        Some(whole) => sum.store_slice(whole),
                        None => rest.copy_from_slice(&sum.as_slice()[..self.rows - top]),
                    }
                }
            }
        }
    }
}

/// The dot products of each vector of `group` with a panel's rows, one in each lane from
/// `first_row`.
#[inline(always)]
fn dot_products<S: Simd>(
    simd: S,
    panel: &[PanelColumn],
    first_row: usize,
    group: [&[f32]; GROUP],
) -> [S::f32s; GROUP] {
    let mut sums = [S::f32s::splat(simd, 0.0); GROUP];
    for (column, PanelColumn(entries)) in panel.iter().enumerate() {
        let entries = S::f32s::from_slice(simd, &entries[first_row..][..S::f32s::LEN]);
        for n in 0..GROUP {
            sums[n] = entries.mul_add(group[n][column], sums[n]);
        }
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_equal_plain_sums_at_every_instruction_set() {
        // Small whole numbers make every sum exact.
        let numbers = |count: usize| Vec::from_iter((0..count).map(|n| (n * n % 13) as f32 - 6.0));
        for (rows, columns, count) in [(0, 3, 2), (1, 1, 1), (12, 70, 0), (16, 5, 8), (37, 33, 19)]
        {
            let matrix = numbers(rows * columns);
            let vectors = numbers(count * columns);
            let mut plain = Vec::new();
            for vector in vectors.chunks(columns) {
                let dot = |row: &[f32]| row.iter().zip(vector).map(|(a, b)| a * b).sum::<f32>();
                plain.extend(matrix.chunks(columns).map(dot));
            }
            for (name, level) in crate::levels() {
                let packed = PackedMatrix { level, ..PackedMatrix::new(&matrix, columns) };
                assert_eq!(packed.times(&vectors), plain, "{name}, {rows} by {columns}");
            }
        }
    }
}
