//! One search: rank the lists, estimate the rows of the nearest, and measure the best of those.

use bytemuck::cast_slice;
use fearless_simd::Level;

use super::{
    blocks::{self, LookupTables, Visit},
    byte_rows,
    layout::View,
    parameters::LEADING_AXES,
    quantise::Query,
    select, signs,
};
use crate::{Error, Neighbour, Rows, matrix::centred, nearest::Nearest};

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
        allow: &dyn Fn(u32) -> bool,
    ) -> Result<Vec<Neighbour>, Error> {
        if k == 0 {
            return Ok(Vec::new());
        }
        let level = overhear_simd::level();
        let quantised_query = Query::new(level, &centred(query, self.mean));
        let ids = match self.shortlist(level, &quantised_query, k, budget, allow)? {
            Some(ids) => ids,
            None => (0..self.header.rows).filter(|&id| allow(id)).collect(),
        };
        let mut nearest = Nearest::new(k);
        if self.header.byte_rows == 0 {
            Rows::new(cast_slice(self.rows), query.len())?.measure(query, ids, &mut nearest)?;
        } else {
            let distances = byte_rows::measure(level, &quantised_query, self.rows, &ids);
            ids.into_iter().zip(distances).for_each(|(id, distance)| nearest.offer(id, distance));
        }
        Ok(nearest.into_sorted())
    }

    /// The allowed rows with the least estimated distances. `None` means that the budget covers the
    /// whole index, so that every allowed row should be measured.
    fn shortlist(
        &self,
        level: Level,
        query: &Query,
        k: usize,
        mut budget: Budget,
        allow: &dyn Fn(u32) -> bool,
    ) -> Result<Option<Vec<u32>>, Error> {
        let count = self.header.rows as usize;
        if self.header.lists == 0 || budget.candidates >= count {
            return Ok(None);
        }
        let projected = self.projection.times(level, query);
        // The query's own squared length is left out of these distances, and so of every estimate.
        let mut distances =
            self.centres.times(level, &Query::new(level, &projected[..LEADING_AXES]));
        distances.iter_mut().zip(self.centre_norms).for_each(|(x, norm)| *x = norm - 2.0 * *x);
        let lookup =
            LookupTables::new(level, &signs::weigh(&projected, self.header.trailing_spread));
        let enough = k.max(budget.candidates - budget.candidates / 4);

        while budget.candidates < count {
            let visits = self.visits(level, &distances, budget.estimates)?;
            let estimates = lookup.estimate(level, self.blocks, &visits);
            let mut ids = select::least(level, &estimates, budget.candidates);
            for id in &mut ids {
                let visit = *id as usize / blocks::ROWS;
                let row = *id as usize % blocks::ROWS;
                *id = self.ids[visits[visit].block as usize * blocks::ROWS + row];
            }
            ids.retain(|&id| (id as usize) < count && allow(id));
            if ids.len() >= enough {
                return Ok(Some(ids));
            }
            // The filter rejected too many, so try again with twice the budget that would make up
            // for them. The rows that it accepts are farther away, and far rows are harder to rank.
            let growth = (2 * budget.candidates / (ids.len() + 1)).clamp(2, 16);
            budget.candidates = budget.candidates.saturating_mul(growth);
            budget.estimates = budget.estimates.saturating_mul(growth).min(count);
        }
        Ok(None)
    }

    /// The blocks of the nearest lists, which hold about `rows` rows.
    fn visits(&self, level: Level, distances: &[f32], rows: usize) -> Result<Vec<Visit>, Error> {
        let lists = (rows as u64 * distances.len() as u64).div_ceil(self.header.rows.into());
        let lists = select::least(level, distances, lists as usize);
        let mut total = 0;
        let mut end = 0;
        for &list in &lists {
            let start = self.list_starts[list as usize];
            let stop = self.list_starts[list as usize + 1];
            if !(end <= start && start <= stop && stop <= self.header.blocks) {
                return Err(Error::Corrupt("a list is out of place"));
            }
            (total, end) = (total + (stop - start) as usize, stop);
        }
        // A loop of varying length is mispredicted. So each list writes whole groups of visits, and
        // the next list overwrites the excess.
        const GROUP: usize = 12;
        let mut visits = vec![Visit { block: 0, distance: 0.0 }; total + GROUP];
        let mut at = 0;
        for list in lists {
            let start = self.list_starts[list as usize];
            let distance = distances[list as usize];
            let length = (self.list_starts[list as usize + 1] - start) as usize;
            for done in (0..length).step_by(GROUP) {
                for (number, visit) in visits[at + done..][..GROUP].iter_mut().enumerate() {
                    *visit = Visit { block: start.wrapping_add((done + number) as u32), distance };
                }
            }
            at += length;
        }
        visits.truncate(total);
        Ok(visits)
    }
}
