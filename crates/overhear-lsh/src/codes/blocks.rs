//! Codes in blocks of 16 rows, and the scan that estimates a block's distances together.
//!
//! A block holds, for each byte of a code, that byte of all 16 rows; then each row's offset, slope
//! and id. Four bits of a code pick one of 16 sums of the query's coordinates, so one byte shuffle
//! looks up 16 rows at once (André, Kermarrec and Le Scouarnec's "fast scan").

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Simd, f32x16, prelude::*, u16x8, u32x16};

use super::quantise::round;

pub const ROWS: usize = 16;
/// The largest entry of a table. Four of them add up within a byte.
const LEVELS: f32 = 63.0;

/// A row's estimate is its offset, plus its slope times the query's dot product with its signs,
/// plus the query's squared distance from the list's centre.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Factors {
    pub offsets: [f32; ROWS],
    pub slopes: [f32; ROWS],
    pub ids: [u32; ROWS],
}

pub fn size(bits: usize) -> usize {
    bits / 8 * ROWS + size_of::<Factors>()
}

#[inline(always)]
pub fn split(block: &[u8]) -> (&[u8], &Factors) {
    let (codes, factors) = block.split_at(block.len() - size_of::<Factors>());
    (codes, bytemuck::from_bytes(factors))
}

/// One row, ready to be put in a block.
pub struct Entry {
    pub id: u32,
    pub code: Vec<u8>,
    pub offset: f32,
    pub slope: f32,
}

/// Fills a zeroed block with up to 16 rows. Spare places are infinitely far from any query.
pub fn write(entries: impl Iterator<Item = Entry>, block: &mut [u8]) {
    let (codes, tail) = block.split_at_mut(block.len() - size_of::<Factors>());
    let mut factors =
        Factors { offsets: [f32::INFINITY; ROWS], slopes: [0.0; ROWS], ids: [u32::MAX; ROWS] };
    for (row, entry) in entries.enumerate() {
        // The scan sums even and odd bytes apart, so these are the first and last eight rows.
        let place = row % 8 * 2 + row / 8;
        for (column, byte) in codes.chunks_exact_mut(ROWS).zip(entry.code) {
            column[place] = byte;
        }
        factors.offsets[row] = entry.offset;
        factors.slopes[row] = entry.slope;
        factors.ids[row] = entry.id;
    }
    tail.copy_from_slice(bytemuck::bytes_of(&factors));
}

/// A query's dot product with every pattern of four signs, for each half of each byte of a code.
pub struct Lookup {
    low: Vec<[u8; 8 * ROWS]>,
    high: Vec<[u8; 8 * ROWS]>,
    step: f32,
    /// The dot product that a sum of zero stands for.
    least: f32,
}

impl Lookup {
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, query: &[f32]) -> Self {
        let quads = query.as_chunks::<4>().0;
        let reach = |quad: &[f32; 4]| quad.iter().map(|value| value.abs()).sum::<f32>();
        let widest = f32::from_bits(quads.iter().fold(0, |most, q| most.max(reach(q).to_bits())));
        let step = (2.0 * widest / LEVELS).max(f32::MIN_POSITIVE);
        let signs: [_; 4] = std::array::from_fn(|bit| {
            f32x16::from_fn(simd, |pattern| if pattern >> bit & 1 == 1 { 1.0 } else { -1.0 })
                * step.recip()
        });
        let (mut low, mut high) =
            (vec![[0; 8 * ROWS]; query.len() / 64], vec![[0; 8 * ROWS]; query.len() / 64]);
        for (number, quad) in quads.iter().enumerate() {
            let mut sums = f32x16::splat(simd, LEVELS / 2.0);
            for (signs, &value) in signs.iter().zip(quad) {
                sums = signs.mul_add(value, sums);
            }
            let half = if number % 2 == 0 { &mut low } else { &mut high };
            for (entry, sum) in
                half.as_flattened_mut()[number / 2 * 16..][..16].iter_mut().zip(sums.to_array())
            {
                *entry = round(sum).clamp(0, LEVELS as i32) as u8;
            }
        }
        Self { low, high, step, least: -widest * quads.len() as f32 }
    }

    /// The estimates of a block's rows, less the query's squared distance from their centre.
    #[inline(always)]
    pub fn estimate<S: Simd>(&self, simd: S, codes: &[u8], factors: &Factors) -> f32x16<S> {
        let sums: f32x16<S> = self.sums(simd, codes).cast_signed().to_float();
        let products = sums.mul_add(self.step, self.least);
        let slopes = f32x16::load_array_ref(simd, &factors.slopes);
        products.mul_add(slopes, f32x16::load_array_ref(simd, &factors.offsets))
    }

    #[inline(always)]
    fn sums<S: Simd>(&self, simd: S, codes: &[u8]) -> u32x16<S> {
        let lanes = S::u8s::LEN;
        let (mut words, mut high_bytes) = (S::u16s::splat(simd, 0), S::u16s::splat(simd, 0));
        // A code is a whole number of 64-bit words, and these pieces hold one word of each row.
        let codes = codes.as_chunks::<{ 8 * ROWS }>().0;
        let (low, high) = (&self.low[..codes.len()], &self.high[..codes.len()]);
        for word in 0..codes.len() {
            let (codes, low, high) = (&codes[word], &low[word], &high[word]);
            for pair in 0..8 * ROWS / (2 * lanes) {
                let mut sum = S::u8s::splat(simd, 0);
                for at in 2 * pair..2 * pair + 2 {
                    let at = at * lanes;
                    let codes = S::u8s::from_slice(simd, &codes[at..at + lanes]);
                    let shifted: S::u8s = (codes.bitcast::<S::u16s>() >> 4).bitcast();
                    let low = S::u8s::from_slice(simd, &low[at..at + lanes]);
                    let high = S::u8s::from_slice(simd, &high[at..at + lanes]);
                    sum += low.swizzle_dyn_within_blocks(codes & 15);
                    sum += high.swizzle_dyn_within_blocks(shifted & 15);
                }
                words += sum.bitcast::<S::u16s>();
                high_bytes += sum.bitcast::<S::u16s>() >> 8;
            }
        }
        let first = add_columns(simd, words - (high_bytes << 8));
        let (first, last) = first.combine(add_columns(simd, high_bytes)).widen();
        first.combine(last)
    }
}

/// Adds up the 128-bit parts of a vector, which hold the sums of different bytes of the codes.
#[inline(always)]
fn add_columns<S: Simd>(simd: S, sums: S::u16s) -> u16x8<S> {
    let mut total = u16x8::splat(simd, 0);
    for part in sums.as_slice().as_chunks::<8>().0 {
        total += u16x8::load_array_ref(simd, part);
    }
    total
}
