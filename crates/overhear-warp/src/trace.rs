//! Aligns two series under any costs and step rule, and traces the cheapest path back.

use fearless_simd::{dispatch, f32x4, prelude::*};

use crate::{Band, Begin, Real, Steps, Sweep};

/// Where paths end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// In the last row and column.
    Corner,
    /// Anywhere in the last row: subsequence alignment.
    AnyColumn,
    /// In any cell, for [`Local`](crate::Local) alignment.
    Anywhere,
}

/// The cheapest path through a table.
#[derive(Clone, Debug, PartialEq)]
pub struct Alignment {
    /// The sum of its costs and penalties.
    pub total: f32,
    /// Its cells as `(row, column)`, first to last. Never empty.
    pub path: Vec<(usize, usize)>,
}

/// The cheapest path under `cost(row, column)`, if the band holds any. This keeps four bytes a
/// cell, so rank candidates with a [`Sweep`] and trace only the winners.
pub fn align<R: Steps<f32>>(
    band: Band,
    steps: R,
    begin: Begin,
    end: End,
    cost: impl Fn(usize, usize) -> f32,
) -> Option<Alignment> {
    dispatch!(overhear_simd::level(), simd => align_with(simd, band, steps, begin, end, &cost))
}

#[inline(always)]
fn align_with<S: Simd, R: Steps<f32>>(
    simd: S,
    band: Band,
    steps: R,
    begin: Begin,
    end: End,
    cost: &impl Fn(usize, usize) -> f32,
) -> Option<Alignment> {
    let mut sweep = Sweep::new(simd);
    sweep.start(begin, band.columns);
    let mut table = Vec::<Vec<f32>>::with_capacity(band.rows);
    let mut best = (f32::INFINITY, (0, 0));
    for row in 0..band.rows {
        let [least] = sweep.advance(
            steps,
            band.row(row),
            #[inline(always)]
            |column| [f32x4::splat(simd, cost(row, column))],
        );
        table.push(sweep.row().iter().map(|cell| cell[0][0]).collect());
        let may_end = end == End::Anywhere || row + 1 == band.rows;
        if may_end && least[0] < best.0 {
            let (total, column) = match end {
                End::Corner => (sweep.corner()[0][0], band.columns - 1),
                _ => sweep.best_in_lane(0),
            };
            best = (total, (row, column));
        }
    }
    let total_at = |row: usize, column: usize| {
        let at = column.checked_sub(band.row(row).start);
        at.and_then(|at| table[row].get(at)).copied().unwrap_or(f32::INFINITY)
    };
    let (total, last) = best;
    (total < f32::INFINITY).then(|| {
        let path = walk_back::<S, f32, R>(simd, steps, begin, last, cost, total_at);
        Alignment { total, path }
    })
}

/// Traces back the path that gave the cell `last` its total. At each cell it tries the rule with
/// one step at a time, and takes the step with the least total.
#[inline(always)]
pub(crate) fn walk_back<S: Simd, T: Real, R: Steps<T>>(
    simd: S,
    steps: R,
    begin: Begin,
    last: (usize, usize),
    cost: impl Fn(usize, usize) -> T,
    mut total_at: impl FnMut(usize, usize) -> T,
) -> Vec<(usize, usize)> {
    let none = [T::Native::<S>::splat(simd, T::UNREACHABLE); 3];
    let mut path = Vec::new();
    let mut next = Some(last);
    while let Some((row, column)) = next.take() {
        path.push((row, column));
        let cost = T::Native::<S>::splat(simd, cost(row, column));
        let mut least = steps.total(cost, none)[0];
        for (step, (rows, columns)) in R::MOVES.into_iter().enumerate() {
            let cell = row.checked_sub(rows).zip(column.checked_sub(columns));
            let begins_here = row + 1 == rows
                && (column + 1 == columns || begin == Begin::AnyColumn && column >= columns);
            let outside = if begins_here { T::default() } else { T::UNREACHABLE };
            let mut from = none;
            from[step] = SimdBase::splat(simd, cell.map_or(outside, |(i, j)| total_at(i, j)));
            let total = steps.total(cost, from)[0];
            if total < least {
                (least, next) = (total, cell);
            }
        }
    }
    path.reverse();
    path
}
