//! Vectors at a byte a value, and their dot products with a query of 16 bits a value.

use bytemuck::cast_slice;
use fearless_simd::{Simd, prelude::*};

use super::layout::LINE;

/// The byte that stands for zero.
const ZERO: u8 = 128;

/// Rounds `values` into `bytes`, and returns the size of a step. `values` become what was stored.
pub fn round_to_bytes(values: &mut [f32], bytes: &mut [u8]) -> f32 {
    let step = (largest_magnitude(values) / 127.0).max(f32::MIN_POSITIVE);
    for (value, byte) in values.iter_mut().zip(bytes) {
        let steps = round(*value / step);
        *byte = (steps + i32::from(ZERO)) as u8;
        *value = steps as f32 * step;
    }
    step
}

/// The nearest whole number to a value within ±2²², by an addition that every vector unit has.
#[inline(always)]
pub fn round(value: f32) -> i32 {
    const SHIFT: f32 = 1.5 * (1 << 23) as f32;
    (value + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as i32
}

#[inline(always)]
fn largest_magnitude(values: &[f32]) -> f32 {
    // Magnitudes sort as their bits do, and the maximum of integers is vectorised.
    f32::from_bits(values.iter().fold(0, |most, value| most.max(value.abs().to_bits())))
}

#[inline(always)]
pub fn squared_length(values: &[f32]) -> f32 {
    let (runs, rest) = values.as_chunks::<16>();
    let mut sums = [0.0; 16];
    for run in runs {
        sums.iter_mut().zip(run).for_each(|(sum, value)| *sum += value * value);
    }
    sums.iter().sum::<f32>() + rest.iter().map(|value| value * value).sum::<f32>()
}

/// A query in 16 bits. Even and odd values lie apart, to meet the low and high bytes of a row's
/// 16-bit words without any shuffle.
pub struct Query {
    even: Vec<i16>,
    odd: Vec<i16>,
    step: f32,
    /// The dot product with a row of zeros.
    bias: i32,
    squared_length: f32,
}

impl Query {
    #[inline(always)]
    pub fn new<S: Simd>(_: S, values: &[f32]) -> Self {
        let squared_length = squared_length(values);
        // By Cauchy-Schwarz, this step keeps any dot product within 31 bits.
        let safe_step = squared_length.sqrt() * (values.len() as f32).sqrt() * 128.0 / 2e9;
        let step = (largest_magnitude(values) / 32767.0).max(safe_step).max(f32::MIN_POSITIVE);
        let words = values.len().next_multiple_of(S::u8s::LEN) / 2;
        let (mut even, mut odd) = (vec![0; words], vec![0; words]);
        let (pairs, last) = values.as_chunks::<2>();
        let scale = step.recip();
        for ((even, odd), pair) in even.iter_mut().zip(&mut odd).zip(pairs) {
            [*even, *odd] = [round(pair[0] * scale) as i16, round(pair[1] * scale) as i16];
        }
        if let [last] = last {
            even[pairs.len()] = round(last * scale) as i16;
        }
        let sum = |half: &[i16]| half.iter().fold(0i32, |sum, &x| sum.wrapping_add(x.into()));
        let bias = sum(&even).wrapping_add(sum(&odd)).wrapping_mul(ZERO.into());
        Self { even, odd, step, bias, squared_length }
    }

    /// The dot product with each of `rows`, in units of that row's step.
    #[inline(always)]
    fn dot<S: Simd, const N: usize>(&self, simd: S, rows: [&[u8]; N]) -> [f32; N] {
        let lanes = S::i16s::LEN;
        let runs = self.even.len() / lanes;
        let (even, odd) = (&self.even[..runs * lanes], &self.odd[..runs * lanes]);
        let mut sums = [S::i32s::splat(simd, 0); N];
        let mut rows = rows;
        for row in &mut rows {
            *row = &row[..2 * runs * lanes];
        }
        for run in 0..runs {
            let even = S::i16s::from_slice(simd, &even[run * lanes..][..lanes]);
            let odd = S::i16s::from_slice(simd, &odd[run * lanes..][..lanes]);
            for (sum, row) in sums.iter_mut().zip(rows) {
                let words: S::u16s =
                    S::u8s::from_slice(simd, &row[2 * run * lanes..][..2 * lanes]).bitcast();
                let (low, high) = ((words & 0xff).cast_signed(), (words >> 8).cast_signed());
                *sum += even.pairwise_dot_product(low) + odd.pairwise_dot_product(high);
            }
        }
        let mut products = [0.0; N];
        for (product, sum) in products.iter_mut().zip(sums) {
            *product = sum.reduce_sum().wrapping_sub(self.bias) as f32 * self.step;
        }
        products
    }

    /// The squared distance to a row that [`write_row`] stored.
    #[inline(always)]
    pub fn squared_distance<S: Simd>(&self, simd: S, row: &[u8]) -> f32 {
        let [step, squared_length]: [f32; 2] = bytemuck::pod_read_unaligned(&row[row.len() - 8..]);
        self.squared_length + squared_length - 2.0 * step * self.dot(simd, [row])[0]
    }
}

/// The size of a stored row: its bytes, then its step and squared length, in whole cache lines.
pub fn row_size(dimensions: usize) -> usize {
    (dimensions + 8).next_multiple_of(LINE)
}

pub fn write_row(values: &mut [f32], row: &mut [u8]) {
    let (bytes, factors) = row.split_at_mut(row.len() - 8);
    let step = round_to_bytes(values, bytes);
    factors.copy_from_slice(cast_slice(&[step, squared_length(values)]));
}

/// A multiple of 16 rows of bytes, each padded to whole cache lines, and then their steps.
pub struct ByteMatrix<'a> {
    bytes: &'a [u8],
    steps: &'a [f32],
}

impl<'a> ByteMatrix<'a> {
    pub fn bytes_a_row(columns: usize) -> usize {
        columns.next_multiple_of(LINE) + size_of::<f32>()
    }

    /// The bytes of a matrix of `values`, which become what was stored.
    pub fn store(values: &mut [f32], columns: usize) -> Vec<u8> {
        let stride = columns.next_multiple_of(LINE);
        let mut bytes = vec![0; values.len() / columns * stride];
        let rows = values.chunks_exact_mut(columns).zip(bytes.chunks_exact_mut(stride));
        let steps: Vec<f32> = rows.map(|(values, bytes)| round_to_bytes(values, bytes)).collect();
        bytes.extend_from_slice(cast_slice(&steps));
        bytes
    }

    #[inline]
    pub fn new(section: &'a [u8], rows: usize) -> Self {
        let (bytes, steps) = section.split_at(section.len() - rows * size_of::<f32>());
        Self { bytes, steps: cast_slice(steps) }
    }

    /// The dot product of each row with `query`.
    #[inline(always)]
    pub fn times<S: Simd>(&self, simd: S, query: &Query) -> Vec<f32> {
        let stride = self.bytes.len() / self.steps.len();
        let mut products = self.steps.to_vec();
        let groups = products.as_chunks_mut::<4>().0.iter_mut();
        for (products, rows) in groups.zip(self.bytes.chunks_exact(4 * stride)) {
            let rows = [rows, &rows[stride..], &rows[2 * stride..], &rows[3 * stride..]];
            products.iter_mut().zip(query.dot(simd, rows)).for_each(|(step, dot)| *step *= dot);
        }
        products
    }
}
