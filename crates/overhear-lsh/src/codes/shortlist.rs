//! Collects the rows with the least estimates, by a threshold that falls as better ones come.

use fearless_simd::{Simd, f32x16, prelude::*, u32x16};

use super::blocks::ROWS;

pub struct Shortlist {
    wanted: usize,
    estimates: Vec<f32>,
    ids: Vec<u32>,
    len: usize,
    /// The entries before this one have passed the filter.
    checked: usize,
    threshold: f32,
    asked: usize,
    allowed: usize,
    widened: bool,
}

impl Shortlist {
    pub fn new(wanted: usize) -> Self {
        Self {
            wanted,
            estimates: vec![f32::INFINITY; room(wanted)],
            ids: vec![0; room(wanted)],
            len: 0,
            checked: 0,
            threshold: f32::INFINITY,
            asked: 0,
            allowed: 0,
            widened: false,
        }
    }

    /// Keeps those of a block's rows that are under the threshold.
    #[inline(always)]
    pub fn offer<S: Simd>(
        &mut self,
        simd: S,
        estimates: f32x16<S>,
        ids: &[u32; ROWS],
        allow: &impl Fn(u32) -> bool,
    ) {
        self.append(estimates, u32x16::load_array_ref(simd, ids), self.threshold);
        if self.len + 2 * ROWS > self.ids.len() {
            self.tighten(simd, allow);
        }
    }

    #[inline(always)]
    fn append<S: Simd>(&mut self, estimates: f32x16<S>, ids: u32x16<S>, threshold: f32) {
        let (estimates, ids) = (estimates.split(), ids.split());
        for (estimates, ids) in [(estimates.0, ids.0), (estimates.1, ids.1)] {
            let under = estimates.simd_lt(threshold);
            estimates.compress(under).store_slice(&mut self.estimates[self.len..][..8]);
            ids.compress(under).store_slice(&mut self.ids[self.len..][..8]);
            self.len += under.to_bitmask().count_ones() as usize;
        }
    }

    /// Applies the filter to new entries, then drops all but about the `wanted` best.
    #[inline(always)]
    pub fn tighten<S: Simd>(&mut self, simd: S, allow: &impl Fn(u32) -> bool) {
        let mut kept = self.checked;
        for at in self.checked..self.len {
            (self.estimates[kept], self.ids[kept]) = (self.estimates[at], self.ids[at]);
            kept += usize::from(allow(self.ids[at]));
        }
        self.asked += self.len - self.checked;
        self.allowed += kept - self.checked;
        self.len = kept;
        if self.threshold == f32::INFINITY && self.asked > 2 * self.allowed && !self.widened {
            self.widen();
        }
        if kept > self.wanted {
            let end = kept.next_multiple_of(ROWS);
            self.estimates[kept..end].fill(f32::INFINITY);
            self.threshold = cut(simd, &self.estimates[..end], self.wanted);
            self.len = 0;
            for at in (0..end).step_by(ROWS) {
                let estimates = f32x16::from_slice(simd, &self.estimates[at..at + ROWS]);
                let ids = u32x16::from_slice(simd, &self.ids[at..at + ROWS]);
                self.append(estimates, ids, self.threshold);
            }
            if self.len > self.wanted + self.wanted / 8 {
                self.drop_ties();
            }
        }
        self.checked = self.len;
    }

    /// A filter that turns most near rows away leaves far ones, which differ less in distance and
    /// so take more candidates to tell apart.
    #[cold]
    fn widen(&mut self) {
        (self.wanted, self.widened) = (3 * self.wanted, true);
        self.estimates.resize(room(self.wanted), f32::INFINITY);
        self.ids.resize(room(self.wanted), 0);
    }

    /// No threshold parts equal estimates, such as those of copies of one row.
    #[cold]
    fn drop_ties(&mut self) {
        let entries = self.estimates.iter().copied().zip(self.ids.iter().copied());
        let mut entries: Vec<_> = entries.take(self.len).collect();
        entries.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (at, entry) in entries.into_iter().enumerate() {
            (self.estimates[at], self.ids[at]) = entry;
        }
        self.len = self.wanted;
        self.threshold = self.estimates[self.len - 1];
    }

    /// The share of promising rows that the filter has let through.
    pub fn allowed_share(&self) -> f32 {
        if self.len < self.wanted { 0.0 } else { self.allowed as f32 / self.asked as f32 }
    }

    pub fn ids(&self) -> &[u32] {
        &self.ids[..self.len]
    }
}

fn room(wanted: usize) -> usize {
    (2 * wanted).next_multiple_of(ROWS) + 4 * ROWS
}

/// A number with at least `wanted` of `values` under it, and few more. `values` come in whole
/// blocks, and infinite ones are padding.
#[inline(always)]
pub fn cut<S: Simd>(simd: S, values: &[f32], wanted: usize) -> f32 {
    let lanes = S::f32s::LEN;
    let (mut low, mut high) = (S::f32s::splat(simd, f32::MAX), S::f32s::splat(simd, f32::MIN));
    for run in values.chunks_exact(lanes) {
        let run = S::f32s::from_slice(simd, run);
        low = low.min(run);
        high = high.max(run.simd_lt(f32::INFINITY).select(run, high));
    }
    let (mut low, mut high) = (low.reduce_min(), high.reduce_max().next_up());
    for _ in 0..40 {
        let middle = 0.5 * (low + high);
        let mut counts = S::i32s::splat(simd, 0);
        for run in values.chunks_exact(lanes) {
            let under = S::f32s::from_slice(simd, run).simd_lt(middle);
            counts -= under.to_vector().bitcast::<S::i32s>();
        }
        let count = counts.reduce_sum() as usize;
        if count < wanted {
            low = middle;
        } else if count > wanted + wanted / 16 {
            high = middle;
        } else {
            return middle;
        }
    }
    high
}
