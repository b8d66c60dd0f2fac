//! Picks the least of many numbers by a threshold, which is far quicker than a heap or a sort.

use fearless_simd::{Level, Simd, dispatch, prelude::*};

use crate::exact::load;

/// Values are processed in runs of this many.
pub const RUN: usize = 32;

/// The positions of the `wanted` least `values`, and perhaps of a few more, in ascending order.
/// The length of `values` must be a multiple of [`RUN`]. Infinite values are never picked, and a
/// NaN may cause others to be missed.
pub fn least(level: Level, values: &[f32], wanted: usize) -> Vec<u32> {
    dispatch!(level, simd => {
        // A threshold with `wanted` of these minima under it has at least as many values under it,
        // and seldom many more. The minima are much quicker to search.
        let minima = minima(simd, values, (4 * wanted + 1).next_multiple_of(RUN));
        positions_under(simd, values, threshold(simd, &minima, wanted))
    })
}

/// Deals `values` into `count` groups in turn, and returns the least of each group.
#[inline(always)]
fn minima<S: Simd>(simd: S, values: &[f32], count: usize) -> Vec<f32> {
    let lanes = S::f32s::LEN;
    if values.len() <= count {
        return values.to_vec();
    }
    let mut minima = vec![0.0; count];
    for (start, minima) in minima.as_chunks_mut::<RUN>().0.iter_mut().enumerate() {
        let mut least = [S::f32s::splat(simd, f32::INFINITY); RUN / 4];
        let mut at = start * RUN;
        while let Some(run) = values.get(at..at + RUN) {
            for (part, least) in least[..RUN / lanes].iter_mut().enumerate() {
                *least = least.min(load(simd, run, part * lanes));
            }
            at += count;
        }
        for (part, least) in least[..RUN / lanes].iter().enumerate() {
            least.store_slice(&mut minima[part * lanes..][..lanes]);
        }
    }
    minima
}

/// Bisects for a threshold that has at least `wanted` of `values` under it, and few more.
#[inline(always)]
fn threshold<S: Simd>(simd: S, values: &[f32], wanted: usize) -> f32 {
    let lanes = S::f32s::LEN;
    let mut low = S::f32s::splat(simd, f32::MAX);
    let mut high = S::f32s::splat(simd, f32::MIN);
    for run in 0..values.len() / lanes {
        let run = load(simd, values, run * lanes);
        low = low.min(run);
        high = high.max(run.simd_lt(f32::INFINITY).select(run, high));
    }
    let mut low = low.reduce_min();
    let mut high = high.reduce_max();
    let mut enough = f32::INFINITY;
    loop {
        let middle = 0.5 * low + 0.5 * high;
        let mut counts = S::i32s::splat(simd, 0);
        for run in values.as_chunks::<RUN>().0 {
            for part in 0..RUN / lanes {
                counts -=
                    load(simd, run, part * lanes).simd_lt(middle).to_vector().bitcast::<S::i32s>();
            }
        }
        let count = counts.reduce_sum() as usize;
        let can_narrow = low < middle && middle < high;
        if count < wanted {
            low = middle;
        } else {
            (high, enough) = (middle, middle);
        }
        if !can_narrow || (wanted..=wanted + wanted / 16).contains(&count) {
            return enough;
        }
    }
}

#[inline(always)]
fn positions_under<S: Simd>(simd: S, values: &[f32], threshold: f32) -> Vec<u32> {
    // Whether a run has a hit is too random to branch on. So first note the runs that have one.
    let runs = values.as_chunks::<RUN>().0;
    let mut hits = vec![(0, 0); runs.len()];
    let mut count = 0;
    for (number, run) in runs.iter().enumerate() {
        let mut under = 0;
        for part in 0..RUN / S::f32s::LEN {
            let at = part * S::f32s::LEN;
            under |= (load(simd, run, at).simd_lt(threshold).to_bitmask() as u32) << at;
        }
        hits[count] = ((number * RUN) as u32, under);
        count += usize::from(under != 0);
    }
    let total: u32 = hits[..count].iter().map(|(_, under)| under.count_ones()).sum();
    let mut positions = vec![0; total as usize];
    let mut at = 0;
    for position in &mut positions {
        let (start, under) = &mut hits[at];
        *position = *start + under.trailing_zeros();
        *under &= *under - 1;
        at += usize::from(*under == 0);
    }
    positions
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    #[test]
    fn picks_the_least_finite_values() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for round in 0..300 {
            let values: Vec<f32> = (0..super::RUN * random.random_range(0..20))
                .map(|_| match random.random_range(0..50) {
                    0 => f32::INFINITY,
                    2 => 1e30,
                    tied if round % 3 == 0 => (tied % 4) as f32,
                    _ => random.random_range(-9.0..9.0),
                })
                .collect();
            let mut sorted: Vec<f32> = values.iter().copied().filter(|x| x.is_finite()).collect();
            sorted.sort_by(f32::total_cmp);
            let wanted = random.random_range(1..100);
            for (name, level) in overhear_simd::levels() {
                let picked = super::least(level, &values, wanted);
                let mut picked: Vec<f32> = picked.iter().map(|&at| values[at as usize]).collect();
                picked.sort_by(f32::total_cmp);
                assert!(picked.len() >= wanted.min(sorted.len()), "{name}");
                assert!(round % 3 == 0 || picked.len() <= 2 * wanted + 2, "{name}");
                assert_eq!(picked, sorted[..picked.len()], "{name}");
            }
        }
    }
}
