//! A matrix at a byte a value, laid out for products with one query.

use bytemuck::cast_slice;
use fearless_simd::{Level, Simd, dispatch, prelude::*};

use super::quantise::{Query, products, round_to_bytes};
use crate::exact::load;

/// The rows in a tile. A matrix has a whole number of tiles.
pub const TILE: usize = 32;

/// A matrix of bytes in tiles of [`TILE`] rows, and then each row's step. A tile holds four columns
/// of all its rows, then the next four, so that each row's sum stays in one lane.
pub struct ByteMatrix<'a> {
    quads: &'a [[u8; 4 * TILE]],
    steps: &'a [f32],
}

impl<'a> ByteMatrix<'a> {
    pub fn bytes_per_row(columns: usize) -> usize {
        columns.next_multiple_of(4) + size_of::<f32>()
    }

    /// Rounds a matrix, and returns its stored bytes. `values` are replaced by the rounded values.
    pub fn store(values: &mut [f32], columns: usize) -> Vec<u8> {
        let quads = columns.div_ceil(4);
        let mut tiles = vec![[[0; 4]; TILE]; values.len() / columns / TILE * quads];
        let mut steps = Vec::new();
        let mut bytes = vec![[0; 4]; quads];
        for (row, values) in values.chunks_exact_mut(columns).enumerate() {
            steps.push(round_to_bytes(values, bytes.as_flattened_mut()));
            for (tile, &quad) in tiles[row / TILE * quads..].iter_mut().zip(&bytes) {
                tile[row % TILE] = quad;
            }
        }
        [cast_slice(&tiles), cast_slice(&steps)].concat()
    }

    #[inline]
    pub fn new(section: &'a [u8], rows: usize) -> Self {
        let (bytes, steps) = section.split_at(section.len() - rows * size_of::<f32>());
        Self { quads: bytes.as_chunks().0, steps: cast_slice(steps) }
    }

    /// The dot product of each row with `query`.
    pub fn times(&self, level: Level, query: &Query) -> Vec<f32> {
        let mut products = self.steps.to_vec();
        dispatch!(level, simd => self.multiply(simd, query, &mut products));
        products
    }

    #[inline(always)]
    fn multiply<S: Simd>(&self, simd: S, query: &Query, steps: &mut [f32]) {
        let lanes = S::i32s::LEN;
        let quads = query.dimensions.div_ceil(4);
        let even = &cast_slice::<_, [i16; 2]>(&query.even)[..quads];
        let odd = &cast_slice::<_, [i16; 2]>(&query.odd)[..quads];
        let bias = query.biases.iter().fold(0i32, |sum, &bias| sum.wrapping_add(bias));
        for (number, steps) in steps.as_chunks_mut::<TILE>().0.iter_mut().enumerate() {
            let tile = &self.quads[number * quads..][..quads];
            // The narrowest instruction set needs all these sums. Wider ones use the first few.
            let mut sums = [S::i32s::splat(simd, bias); TILE / 4];
            for quad in 0..quads {
                let even = S::i32s::splat(simd, bytemuck::cast(even[quad])).bitcast();
                let odd = S::i32s::splat(simd, bytemuck::cast(odd[quad])).bitcast();
                for run in 0..TILE / lanes {
                    sums[run] += products(simd, &tile[quad][4 * run * lanes..], even, odd);
                }
            }
            for run in 0..TILE / lanes {
                let scale = load(simd, steps, run * lanes) * query.step;
                (sums[run].to_float::<S::f32s>() * scale)
                    .store_slice(&mut steps[run * lanes..][..lanes]);
            }
        }
    }
}
