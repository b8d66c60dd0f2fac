//! Fills one cost table along its anti-diagonals, whose cells do not depend on each other.
//!
//! The table is cut into strips of rows. A strip's anti-diagonal lives in four vectors, with row
//! `r` in lane `r / 4` of vector `r % 4`. Each vector therefore takes its neighbours whole from the
//! vector before it, only the first needs a shuffle, and nothing but a strip's last row is stored.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::{Band, Cost, Steps, sweep::out_of_line};

/// The vectors in a strip: enough to hide their latency, and few enough to stay in registers.
pub(crate) const VECTORS: usize = 4;

/// The row of totals between the strips that are filled and those that are not.
pub(crate) struct Wavefront<S: Simd, V: SimdBase<S>> {
    simd: S,
    band: Band,
    /// Column `j` is at `HEIGHT + j`, with as much room again after the last.
    edge: Vec<V::Element>,
}

impl<S: Simd, V: SimdBase<S, Element: Cost + From<u8>>> Wavefront<S, V> {
    /// The rows in a strip.
    pub(crate) const HEIGHT: usize = VECTORS * V::LEN;

    /// A table whose paths may begin in any of the first `starts` columns.
    #[inline(always)]
    pub(crate) fn new(simd: S, band: Band, starts: usize) -> Self {
        let mut edge = vec![Cost::UNREACHABLE; band.columns + 2 * Self::HEIGHT];
        edge[Self::HEIGHT - 1..][..starts].fill(V::Element::default());
        Self { simd, band, edge }
    }

    /// The totals of the last row filled. Only those in the band mean anything.
    #[inline(always)]
    pub(crate) fn edge(&mut self) -> &mut [V::Element] {
        &mut self.edge[Self::HEIGHT..][..self.band.columns]
    }

    /// The columns in which the strip that starts at row `top` meets the band.
    #[inline(always)]
    pub(crate) fn columns(&self, top: usize) -> Range<usize> {
        let bottom = (top + Self::HEIGHT).min(self.band.rows) - 1;
        self.band.row(top).start..self.band.row(bottom).end
    }

    /// The totals above the strip at `top`, from the column before its first.
    #[inline(always)]
    pub(crate) fn above(&mut self, top: usize) -> &mut [V::Element] {
        let columns = self.columns(top);
        &mut self.edge[Self::HEIGHT + columns.start - 1..Self::HEIGHT + columns.end]
    }

    /// Fills the whole table and returns its last row, in which totals up to `limit` are exact; or
    /// `None` once no path can stay within `limit`. `count_cells` gets each strip's cell count.
    #[inline(always)]
    pub(crate) fn fill<E>(
        &mut self,
        steps: impl Steps<V::Element>,
        (query, candidate): (&[V::Element], &[V::Element]),
        limit: V::Element,
        mut count_cells: impl FnMut(u64) -> Result<(), E>,
    ) -> Result<Option<&[V::Element]>, E> {
        let mut first_alive = 0;
        for top in (0..query.len()).step_by(Self::HEIGHT) {
            let columns = self.columns(top);
            let columns = columns.start.max(first_alive)..columns.end;
            count_cells(((columns.len() + Self::HEIGHT) * Self::HEIGHT) as u64)?;
            self.strip(steps, (query, candidate), top, columns.clone(), |_| ());
            match self.edge()[columns.clone()].iter().position(|&total| total <= limit) {
                Some(abandoned) => first_alive = columns.start + abandoned,
                None => return Ok(None),
            }
        }
        Ok(Some(self.edge()))
    }

    /// Fills `columns` of the strip at `top`, and shows each anti-diagonal to `observe`.
    #[inline(always)]
    pub(crate) fn strip(
        &mut self,
        steps: impl Steps<V::Element>,
        (query, candidate): (&[V::Element], &[V::Element]),
        top: usize,
        columns: Range<usize>,
        mut observe: impl FnMut([V; VECTORS]),
    ) {
        let rows = &query[top..query.len().min(top + Self::HEIGHT)];
        let first = columns.start;
        let last_row = rows.len() - 1;
        let corner = self.edge[Self::HEIGHT + first - 1];
        let mut front = AntiDiagonal::<V>::new(self.simd, rows, corner);

        // At time t, row r is in the band if `t - leaves <= 2r <= t + entered`.
        let entered = self.band.below + first - top;
        let leaves = (self.band.above + top).saturating_sub(first);
        let end = columns.len() + last_row;
        let interior_from = (2 * last_row).saturating_sub(entered).min(end);
        let interior_to = (leaves + 1).min(columns.len()).max(interior_from);

        let candidate = &candidate[columns];
        let edge = &mut self.edge[Self::HEIGHT + first - last_row..][..end + last_row];
        let interior =
            if rows.len() == Self::HEIGHT { interior_from..interior_to } else { end..end };
        for (times, at_band_edge) in
            [(0..interior.start, true), (interior.clone(), false), (interior.end..end, true)]
        {
            let edge = &mut *edge;
            let observe = &mut observe;
            if times.is_empty() {
                continue;
            } else if at_band_edge {
                front = out_of_line(
                    self.simd,
                    #[inline(always)]
                    move || {
                        let mut front = front;
                        for time in times {
                            // What lies past the last column cannot reach back into the table.
                            let sample = candidate.get(time).copied().unwrap_or_default();
                            front.advance(steps, sample, edge[time + last_row]);
                            front.mask_outside_band(time.saturating_sub(leaves), time + entered);
                            edge[time] = front.total_of(last_row);
                            observe(front.totals);
                        }
                        front
                    },
                );
            } else {
                front = out_of_line(
                    self.simd,
                    #[inline(always)]
                    move || {
                        let mut front = front;
                        let samples = &candidate[times.clone()];
                        let edge = &mut edge[times.start..][..samples.len() + Self::HEIGHT - 1];
                        for at in 0..samples.len() {
                            front.advance(steps, samples[at], edge[at + Self::HEIGHT - 1]);
                            front.store_last(&mut edge[at..at + V::LEN]);
                            observe(front.totals);
                        }
                        front
                    },
                );
            }
        }
    }
}

/// One anti-diagonal of a strip, and what the next needs.
#[derive(Clone, Copy)]
struct AntiDiagonal<V> {
    query: [V; VECTORS],
    twice_row: [V; VECTORS],
    candidate: [V; VECTORS],
    totals: [V; VECTORS],
    diagonal: [V; VECTORS],
}

impl<S: Simd, V: SimdBase<S, Element: Cost + From<u8>> + ExtractToken<S = S>> AntiDiagonal<V> {
    #[inline(always)]
    fn new(simd: S, rows: &[V::Element], corner: V::Element) -> Self {
        let zeros = [V::splat(simd, V::Element::default()); VECTORS];
        let totals = [V::splat(simd, Cost::UNREACHABLE); VECTORS];
        let mut query = zeros;
        let mut twice_row = zeros;
        let mut diagonal = totals;
        for k in 0..VECTORS {
            let row = |lane: usize| lane * VECTORS + k;
            query[k] = V::from_fn(simd, |lane| rows.get(row(lane)).copied().unwrap_or_default());
            twice_row[k] = V::from_fn(simd, |lane| (2 * row(lane) as u8).into());
        }
        diagonal[0] = shifted(totals[0], corner);
        Self { query, twice_row, candidate: zeros, totals, diagonal }
    }

    /// Moves every row one column on. The first row meets `sample`, under the total `above`.
    #[inline(always)]
    fn advance(&mut self, steps: impl Steps<V::Element>, sample: V::Element, above: V::Element) {
        let [a, b, c, d] = self.candidate;
        self.candidate = [shifted(d, sample), a, b, c];
        let [a, b, c, d] = self.totals;
        let above = [shifted(d, above), a, b, c];
        self.totals = [
            self.total(steps, 0, above[0]),
            self.total(steps, 1, above[1]),
            self.total(steps, 2, above[2]),
            self.total(steps, 3, above[3]),
        ];
        self.diagonal = above;
    }

    #[inline(always)]
    fn total(&self, steps: impl Steps<V::Element>, k: usize, above: V) -> V {
        let difference = self.query[k] - self.candidate[k];
        // The rules used here are symmetric in "left" and "above". `above` comes out of a shuffle
        // and is ready later, so it goes last.
        steps.total(difference * difference, [self.diagonal[k], self.totals[k], above])
    }

    /// Writes the last row's total to `out[0]`. Storing a whole vector is cheaper than extracting a
    /// lane, and later steps overwrite the rest of `out`.
    #[inline(always)]
    fn store_last(&self, out: &mut [V::Element]) {
        self.totals[VECTORS - 1].rotate_elements_right::<1>().store_slice(out);
    }

    /// Indexing the vectors themselves by `row` would force them all out of their registers.
    #[inline(always)]
    fn total_of(&self, row: usize) -> V::Element {
        let [a, b, c, d] = self.totals;
        let vector = match row % VECTORS {
            0 => a,
            1 => b,
            2 => c,
            _ => d,
        };
        std::hint::black_box(vector)[row / VECTORS]
    }

    /// Makes the rows outside `least <= 2r <= most` unreachable.
    #[inline(always)]
    fn mask_outside_band(&mut self, least: usize, most: usize) {
        let simd = self.totals[0].token();
        let least = V::splat(simd, (least.min(255) as u8).into());
        let most = V::splat(simd, (most.min(255) as u8).into());
        for k in 0..VECTORS {
            let inside = self.twice_row[k].simd_ge(least) & self.twice_row[k].simd_le(most);
            self.totals[k] = inside.select(self.totals[k], V::splat(simd, Cost::UNREACHABLE));
        }
    }
}

/// `vector` moved up a lane, with `first` in lane 0.
#[inline(always)]
fn shifted<S: Simd, V: SimdBase<S>>(vector: V, first: V::Element) -> V {
    let simd = vector.token();
    V::Mask::from_bitmask(simd, 1)
        .select(V::splat(simd, first), vector.rotate_elements_right::<1>())
}
