//! A filter bank: weighted sums over runs of a spectrum's bins, such as mel bands.

use fearless_simd::Simd;

use super::vector::dot;

/// Filters that each cover a run of neighbouring bins.
pub struct FilterBank {
    /// The first bin and the weights of each filter.
    filters: Vec<(usize, Vec<f32>)>,
}

impl FilterBank {
    /// `weight(filter, bin)` is the share of a bin that goes to a filter.
    pub fn new(filters: usize, bins: usize, weight: impl Fn(usize, usize) -> f32) -> Self {
        let filter = |number| {
            let used = |bin: &usize| weight(number, *bin) != 0.0;
            let start = (0..bins).find(used).unwrap_or(0);
            let length = (start..bins).take_while(used).count();
            // Pad to whole vectors where the spectrum has room, so that no scalar loop is needed.
            let end = (start + length.next_multiple_of(8)).min(bins);
            (start, (start..end).map(|bin| weight(number, bin)).collect())
        };
        Self { filters: (0..filters).map(filter).collect() }
    }

    /// Triangles of height 1. Each spans three neighbouring `edges`, which are in bins.
    pub fn triangles(edges: &[f32], bins: usize) -> Self {
        Self::new(edges.len() - 2, bins, |filter, bin| {
            let low = edges[filter];
            let centre = edges[filter + 1];
            let high = edges[filter + 2];
            ((bin as f32 - low) / (centre - low))
                .min((high - bin as f32) / (high - centre))
                .max(0.0)
        })
    }

    /// Writes one sum for each filter.
    #[inline(always)]
    pub fn apply<S: Simd>(&self, simd: S, spectrum: &[f32], sums: &mut [f32]) {
        for (sum, (start, weights)) in sums.iter_mut().zip(&self.filters) {
            *sum = dot(simd, weights, &spectrum[*start..]);
        }
    }
}
