//! Codes in blocks of 16 rows, and the scan that estimates a block's distances together.
//!
//! A block holds, for each byte of a code, that byte of all 16 rows; then each row's offset and
//! slope. Four bits of a code pick one of 16 sums of the query's coordinates, so one byte shuffle
//! looks up 16 rows at once (André, Kermarrec and Le Scouarnec's "fast scan").

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*, u8x64, u16x8, u32x16};

use super::{prefetch::prefetch, quantise::ROUNDING_BIAS};

/// The rows in a block.
pub const ROWS: usize = 16;
/// The scan prefetches this many blocks ahead.
const PREFETCH_BLOCKS: usize = 4;
/// The largest entry of a look-up table. The sum of four entries must fit in a byte.
const MAX_ENTRY: f32 = 63.0;

/// The unit in which a block is read. It holds 64 bits of each row's code, or the block's factors.
/// The look-up tables for those 64 bits have the same size.
type Piece = [u8; PIECE];
const PIECE: usize = 8 * ROWS;

/// A row's estimate is its offset, plus its slope times the query's dot product with its signs,
/// plus the query's squared distance from the list's centre.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Factors {
    offsets: [f32; ROWS],
    slopes: [f32; ROWS],
}

/// The bytes of a block whose codes have this many bits.
pub fn size(bits: usize) -> usize {
    bits / 8 * ROWS + size_of::<Factors>()
}

/// One row, ready to be put in a block.
pub struct Entry {
    pub code: Vec<u8>,
    pub offset: f32,
    pub slope: f32,
}

/// Fills a zeroed block with up to 16 rows. Unused slots are infinitely far from any query.
pub fn write(entries: impl Iterator<Item = Entry>, block: &mut [u8]) {
    let (codes, tail) = block.split_at_mut(block.len() - size_of::<Factors>());
    let mut factors = Factors { offsets: [f32::INFINITY; ROWS], slopes: [0.0; ROWS] };
    for (row, entry) in entries.enumerate() {
        // The scan sums even and odd bytes separately. Interleave the first and the last eight
        // rows, so that its results come out in order.
        let slot = row % 8 * 2 + row / 8;
        for (column, byte) in codes.chunks_exact_mut(ROWS).zip(entry.code) {
            column[slot] = byte;
        }
        factors.offsets[row] = entry.offset;
        factors.slopes[row] = entry.slope;
    }
    tail.copy_from_slice(bytemuck::bytes_of(&factors));
}

/// A query's dot product with every pattern of four signs, for each half of each byte of a code.
pub struct LookupTables {
    low: Vec<Piece>,
    high: Vec<Piece>,
    /// The dot product that one unit of a table's entry stands for.
    step: f32,
    /// The dot product that a sum of zero stands for.
    least: f32,
}

/// A block to scan.
#[derive(Clone, Copy)]
pub struct Visit {
    pub block: u32,
    /// The query's squared distance from the centre of the block's list.
    pub distance: f32,
}

impl LookupTables {
    pub fn new(level: Level, query: &[f32]) -> Self {
        let quads = query.as_chunks::<4>().0;
        let largest_sum = |quad: &[f32; 4]| quad.iter().map(|value| value.abs()).sum::<f32>();
        let widest =
            f32::from_bits(quads.iter().fold(0, |most, q| most.max(largest_sum(q).to_bits())));
        // The step is slightly too large, so that no entry is rounded out of range.
        let step = (2.001 * widest / MAX_ENTRY).max(f32::MIN_POSITIVE);
        let signs: [[f32; 16]; 4] = std::array::from_fn(|bit| {
            std::array::from_fn(|pattern| [-1.0, 1.0][pattern >> bit & 1] / step)
        });
        let mut low = vec![[0; PIECE]; query.len() / 64];
        let mut high = low.clone();
        dispatch!(level, simd => {
            let halves = [low.as_flattened_mut(), high.as_flattened_mut()];
            for (number, quad) in quads.iter().enumerate() {
                let mut sums = f32x16::splat(simd, MAX_ENTRY / 2.0);
                for (bit, signs) in signs.iter().enumerate() {
                    sums = f32x16::load_array_ref(simd, signs).mul_add(quad[bit], sums);
                }
                let (first, last) = ((sums + ROUNDING_BIAS).bitcast::<u32x16<_>>() & MAX_ENTRY as u32).split();
                let (first, last) = first.relaxed_narrow(last).split();
                let table = &mut halves[number % 2][number / 2 * 16..][..16];
                first.relaxed_narrow(last).store_slice(table);
            }
        });
        Self { low, high, step, least: -step * MAX_ENTRY / 2.0 * quads.len() as f32 }
    }

    /// The estimated squared distances of the rows that `visits` name, 16 to a visit, padded with
    /// infinities to a multiple of 32.
    pub fn estimate(&self, level: Level, blocks: &[u8], visits: &[Visit]) -> Vec<f32> {
        let mut estimates = vec![[[0.0; ROWS]; 2]; visits.len().div_ceil(2)];
        // The usual length is a constant, so that its loop is unrolled.
        dispatch!(level, simd => match self.low.len() {
            4 => self.scan(simd, 4, blocks, visits, &mut estimates),
            words => self.scan(simd, words, blocks, visits, &mut estimates),
        });
        let mut estimates = estimates.into_flattened().into_flattened();
        estimates[visits.len() * ROWS..].fill(f32::INFINITY);
        estimates
    }

    /// Takes two blocks at a time, which share the loads of the tables.
    #[inline(always)]
    fn scan<S: Simd>(
        &self,
        simd: S,
        words: usize,
        blocks: &[u8],
        visits: &[Visit],
        estimates: &mut [[[f32; ROWS]; 2]],
    ) {
        let pieces = blocks.as_chunks::<PIECE>().0;
        let low = &self.low[..words];
        let high = &self.high[..words];
        let visit = |at: usize| visits[at.min(visits.len() - 1)];
        let block = |at: usize| &pieces[visit(at).block as usize * (words + 1)..][..words + 1];
        for (pair, estimates) in estimates.iter_mut().enumerate() {
            let at = 2 * pair;
            let blocks = [block(at), block(at + 1)];
            let upcoming = [block(at + PREFETCH_BLOCKS), block(at + PREFETCH_BLOCKS + 1)];
            let mut sums = [Sums::new(simd), Sums::new(simd)];
            for word in 0..words {
                prefetch(simd, &upcoming[0][word]);
                prefetch(simd, &upcoming[1][word]);
                for at in 0..PIECE / S::u8s::LEN / 2 {
                    let low = &low[word];
                    let high = &high[word];
                    sums[0].add(simd, at, &blocks[0][word], low, high);
                    sums[1].add(simd, at, &blocks[1][word], low, high);
                }
            }
            for side in 0..2 {
                prefetch(simd, &upcoming[side][words]);
                let factors = u8x64::from_slice(simd, &blocks[side][words][..64]);
                let offsets = factors.bitcast::<f32x16<S>>() + visit(at + side).distance;
                let slopes: f32x16<S> =
                    u8x64::from_slice(simd, &blocks[side][words][64..]).bitcast();
                let products = sums[side].total(simd).mul_add(self.step, self.least);
                products.mul_add(slopes, offsets).store_array(&mut estimates[side]);
            }
        }
    }
}

/// A block's running sums. Widening each byte would be slow. Instead, pairs of bytes are summed as
/// 16-bit words and the high bytes once more alone, and `total` separates the two.
struct Sums<S: Simd> {
    words: S::u16s,
    high_bytes: S::u16s,
}

impl<S: Simd> Sums<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        Self { words: S::u16s::splat(simd, 0), high_bytes: S::u16s::splat(simd, 0) }
    }

    /// Looks up vectors `2 * pair` and `2 * pair + 1` of `codes`, and adds the results.
    #[inline(always)]
    fn add(&mut self, simd: S, pair: usize, codes: &Piece, low: &Piece, high: &Piece) {
        let lanes = S::u8s::LEN;
        let mut sum = S::u8s::splat(simd, 0);
        for vector in 2 * pair..2 * pair + 2 {
            let at = vector * lanes;
            let codes = S::u8s::from_slice(simd, &codes[at..at + lanes]);
            let shifted: S::u8s = (codes.bitcast::<S::u16s>() >> 4).bitcast();
            sum += S::u8s::from_slice(simd, &low[at..at + lanes])
                .swizzle_dyn_within_blocks(codes & 15);
            sum += S::u8s::from_slice(simd, &high[at..at + lanes])
                .swizzle_dyn_within_blocks(shifted & 15);
        }
        self.words += sum.bitcast::<S::u16s>();
        self.high_bytes += sum.bitcast::<S::u16s>() >> 8;
    }

    #[inline(always)]
    fn total(&self, simd: S) -> f32x16<S> {
        let last = add_columns(simd, self.high_bytes);
        let (first, last) = (add_columns(simd, self.words) - (last << 8)).combine(last).widen();
        first.combine(last).cast_signed().to_float()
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
