//! One search: rank the lists, estimate the rows of the nearest, and measure the best of those.

use bytemuck::cast_slice;
use fearless_simd::{Simd, dispatch};

use super::{
    blocks::{self, Lookup},
    layout::{LINE, View},
    quantise::{self, Query},
    shortlist::{Shortlist, cut},
};
use crate::{Error, Neighbour, Rows, nearest::Nearest};

/// How many rows ahead of the one being measured are on their way from memory.
const ROWS_AHEAD: usize = 4;

/// The work that a search may do.
#[derive(Debug, Clone, Copy)]
pub struct Budget {
    /// Rows to estimate from their codes.
    pub estimates: usize,
    /// Rows to measure.
    pub candidates: usize,
}

impl View<'_> {
    pub fn search(
        &self,
        query: &[f32],
        k: usize,
        budget: Budget,
        allow: &impl Fn(u32) -> bool,
    ) -> Result<Vec<Neighbour>, Error> {
        if k == 0 {
            return Ok(Vec::new());
        }
        let count = self.header.rows;
        let allow = |id| id < count && allow(id);
        let centred: Vec<f32> = query.iter().zip(self.mean).map(|(x, mean)| x - mean).collect();
        let mut nearest = Nearest::new(k);
        dispatch!(overhear_simd::level(), simd => {
            let short_query = Query::new(simd, &centred);
            let (everything, shortlist);
            let ids = if self.header.lists == 0 || budget.candidates >= count as usize {
                everything = (0..count).filter(|&id| allow(id)).collect::<Vec<_>>();
                &everything[..]
            } else {
                let projected = self.projection.times(simd, &short_query);
                shortlist = self.shortlist(simd, &projected, budget, &allow)?;
                shortlist.ids()
            };
            if self.header.byte_rows == 0 {
                let rows = Rows::new(cast_slice(self.rows), query.len())?;
                rows.measure(query, ids.iter().copied(), &mut nearest)
            } else {
                self.measure(simd, &short_query, ids, &mut nearest);
                Ok(())
            }
        })?;
        Ok(nearest.into_sorted())
    }

    #[inline(always)]
    fn shortlist<S: Simd>(
        &self,
        simd: S,
        projected: &[f32],
        budget: Budget,
        allow: &impl Fn(u32) -> bool,
    ) -> Result<Shortlist, Error> {
        // The query's own squared length is left out of every estimate.
        let mut distances = self.centres.times(simd, &Query::new(simd, projected));
        distances.iter_mut().zip(self.centre_norms).for_each(|(x, norm)| *x = norm - 2.0 * *x);
        let lookup = Lookup::new(simd, projected);
        let block_size = blocks::size(projected.len());
        let mut shortlist = Shortlist::new(budget.candidates);
        let rows_a_list = (self.header.rows as usize).div_ceil(distances.len());
        let mut batch = budget.estimates.div_ceil(rows_a_list).max(1);
        let (mut visited, mut estimated) = (0, 0);
        // One batch of lists is enough, unless a filter has turned many of their rows away.
        while visited < distances.len() {
            let lists = take_nearest(simd, &mut distances, batch);
            for &(distance, list) in &lists {
                let blocks = self.list(list, block_size)?;
                for block in blocks.chunks_exact(block_size) {
                    let (codes, factors) = blocks::split(block);
                    let estimates = lookup.estimate(simd, codes, factors) + distance;
                    shortlist.offer(simd, estimates, &factors.ids, allow);
                }
            }
            shortlist.tighten(simd, allow);
            (visited, estimated) = (visited + lists.len(), estimated + lists.len() * rows_a_list);
            let useful = estimated as f32 * shortlist.allowed_share();
            if lists.is_empty() || useful >= 0.8 * budget.estimates as f32 {
                break;
            }
            batch = visited.div_ceil(2);
        }
        Ok(shortlist)
    }

    #[inline(always)]
    fn list(&self, list: usize, block_size: usize) -> Result<&[u8], Error> {
        let start = |list: usize| (self.list_starts[list] as usize).saturating_mul(block_size);
        self.blocks
            .get(start(list)..start(list + 1))
            .ok_or(Error::Corrupt("a list is out of place"))
    }

    #[inline(always)]
    fn measure<S: Simd>(&self, simd: S, query: &Query, ids: &[u32], nearest: &mut Nearest) {
        let size = quantise::row_size(self.mean.len());
        let row = |id: u32| &self.rows[id as usize * size..][..size];
        ids.iter().take(ROWS_AHEAD).for_each(|&id| prefetch(simd, row(id)));
        for (at, &id) in ids.iter().enumerate() {
            if let Some(&later) = ids.get(at + ROWS_AHEAD) {
                prefetch(simd, row(later));
            }
            nearest.offer(id, query.squared_distance(simd, row(id)));
        }
    }
}

/// About `count` of the least `distances` with their positions, least first. They become infinite.
#[inline(always)]
fn take_nearest<S: Simd>(simd: S, distances: &mut [f32], count: usize) -> Vec<(f32, usize)> {
    let limit = cut(simd, distances, count);
    let mut taken = Vec::with_capacity(count.min(distances.len()) + 16);
    for (list, distance) in distances.iter_mut().enumerate() {
        if *distance < limit {
            taken.push((std::mem::replace(distance, f32::INFINITY), list));
        }
    }
    taken.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    taken
}

/// Asks the processor to start loading `bytes`.
#[inline(always)]
fn prefetch<S: Simd>(simd: S, bytes: &[u8]) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = simd.level().as_sse2() {
        fearless_simd::kernel!(
            #[inline(always)]
            fn line(_sse2: Sse2, address: *const i8) {
                std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address)
            }
        );
        bytes.as_chunks::<LINE>().0.iter().for_each(|bytes| line(sse2, bytes.as_ptr().cast()));
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (simd, bytes, LINE);
}
