//! The recurrence: how a cell's total follows from its own cost and the totals of three others.

use fearless_simd::{SimdElement, prelude::*};

/// A number in which costs are summed. Integers fit more lanes in a vector or stay exact, and the
/// caller must then keep the sum along every path below [`Cost::UNREACHABLE`].
pub trait Cost: SimdElement {
    /// The total of a cell that no path reaches is at least this.
    const UNREACHABLE: Self;
}

impl Cost for f32 {
    const UNREACHABLE: Self = Self::INFINITY;
}

impl Cost for f64 {
    const UNREACHABLE: Self = Self::INFINITY;
}

impl Cost for i16 {
    const UNREACHABLE: Self = Self::MAX / 2;
}

impl Cost for i32 {
    const UNREACHABLE: Self = Self::MAX / 2;
}

/// Only for [`Saturating`], which needs no headroom.
impl Cost for u16 {
    const UNREACHABLE: Self = Self::MAX;
}

/// A step rule.
pub trait Steps<T: Cost>: Copy {
    /// The `(rows, columns)` that each of the three steps advances, at most 2 of either.
    const MOVES: [(usize, usize); 3];

    /// The least total of a cell that costs `cost`, given the totals that the steps come `from`.
    fn total<S: Simd, V: SimdBase<S, Element = T>>(self, cost: V, from: [V; 3]) -> V;
}

/// Steps (1,1), (1,0) and (0,1), all free: ordinary DTW.
#[derive(Clone, Copy, Debug)]
pub struct Classic;

impl Classic {
    /// What a cell's cost is added to. `left` is used last, since it is computed last.
    #[inline(always)]
    pub(crate) fn least<S: Simd, V: SimdBase<S>>([diagonal, above, left]: [V; 3]) -> V {
        diagonal.min(above).min(left)
    }
}

impl<T: Cost> Steps<T> for Classic {
    const MOVES: [(usize, usize); 3] = [(1, 1), (1, 0), (0, 1)];

    #[inline(always)]
    fn total<S: Simd, V: SimdBase<S, Element = T>>(self, cost: V, from: [V; 3]) -> V {
        cost + Self::least(from)
    }
}

/// [`Classic`] in 16 bits, with totals that stop at 65,535: a lower bound on many lanes.
#[derive(Clone, Copy, Debug)]
pub struct Saturating;

impl Steps<u16> for Saturating {
    const MOVES: [(usize, usize); 3] = <Classic as Steps<u16>>::MOVES;

    #[inline(always)]
    fn total<S: Simd, V: SimdBase<S, Element = u16>>(self, cost: V, from: [V; 3]) -> V {
        let headroom = V::splat(cost.token(), u16::MAX) - cost;
        cost + Classic::least(from).min(headroom)
    }
}

/// The steps of [`Classic`], with a penalty on each that is not diagonal.
#[derive(Clone, Copy, Debug)]
pub struct Penalised<T>(pub T);

impl<T: Cost> Steps<T> for Penalised<T> {
    const MOVES: [(usize, usize); 3] = <Classic as Steps<T>>::MOVES;

    #[inline(always)]
    fn total<S: Simd, V: SimdBase<S, Element = T>>(self, cost: V, from: [V; 3]) -> V {
        let [diagonal, above, left] = from;
        cost + diagonal.min(above.min(left) + self.0)
    }
}

/// Steps (1,1), (1,2) and (2,1), which hold the tempo between half and double.
#[derive(Clone, Copy, Debug)]
pub struct Slopes<T> {
    /// The penalty on (1,2).
    pub skip_column: T,
    /// The penalty on (2,1).
    pub skip_row: T,
    /// Whether (2,1) pays its cell's cost twice, so that every path pays once for each row.
    pub pay_skipped_row: bool,
}

impl<T: Cost> Steps<T> for Slopes<T> {
    const MOVES: [(usize, usize); 3] = [(1, 1), (1, 2), (2, 1)];

    #[inline(always)]
    fn total<S: Simd, V: SimdBase<S, Element = T>>(self, cost: V, from: [V; 3]) -> V {
        let [diagonal, wide, tall] = from;
        let tall = if self.pay_skipped_row { tall + cost } else { tall };
        cost + diagonal.min(wide + self.skip_column).min(tall + self.skip_row)
    }
}

/// Another rule, under which a path may also begin at any cell. With costs that are negative where
/// the series agree, the least total anywhere in the table is their best local alignment.
#[derive(Clone, Copy, Debug)]
pub struct Local<R>(pub R);

impl<T: Cost, R: Steps<T>> Steps<T> for Local<R> {
    const MOVES: [(usize, usize); 3] = R::MOVES;

    #[inline(always)]
    fn total<S: Simd, V: SimdBase<S, Element = T>>(self, cost: V, from: [V; 3]) -> V {
        self.0.total(cost, from).min(cost)
    }
}
