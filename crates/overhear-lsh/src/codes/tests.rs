//! Each vector kernel against a plain version, at every instruction set of this machine.

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::dispatch;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{
    blocks::{self, Entry, LookupTables, ROWS, Visit},
    byte_rows,
    quantise::Query,
    tiles::ByteMatrix,
    train::least_difference,
};
use crate::exact::squared_distance;

const LENGTHS: [usize; 7] = [1, 5, 31, 64, 65, 200, 518];

fn noise(count: usize, seed: u64) -> Vec<f32> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    (0..count).map(|_| random.random_range(-3.0..3.0)).collect()
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn plain_distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

#[test]
fn float_kernels() {
    for (name, level) in overhear_simd::levels() {
        for length in LENGTHS {
            let a = noise(length, 1);
            let b = noise(length, 2);
            let distance = dispatch!(level, simd => squared_distance(simd, &a, &b));
            assert!((distance / plain_distance(&a, &b) - 1.0).abs() < 1e-5, "{name} {length}");
            let product = dispatch!(level, simd => crate::matrix::dot(simd, &a, &b));
            assert!((product - dot(&a, &b)).abs() < 1e-3, "{name} {length}");

            let a = noise(16 * length, 3);
            let b = noise(16 * length, 4);
            let least = (0..a.len()).min_by(|&i, &j| (a[i] - b[i]).total_cmp(&(a[j] - b[j])));
            let found = dispatch!(level, simd => least_difference(simd, &a, &b));
            assert_eq!(Some(found as usize), least, "{name} {length}");
        }
    }
}

#[test]
fn matrix_products() {
    for (name, level) in overhear_simd::levels() {
        for columns in LENGTHS {
            // Equal values make the largest sums that the integers must hold.
            let extreme = (vec![3.0; 64 * columns], vec![-3.0; columns]);
            for (mut values, query) in [(noise(64 * columns, 5), noise(columns, 6)), extreme] {
                let stored = ByteMatrix::store(&mut values, columns);
                let aligned: Vec<f32> = bytemuck::pod_collect_to_vec(&stored);
                let matrix = ByteMatrix::new(cast_slice(&aligned), 64);
                let products = matrix.times(level, &Query::new(level, &query));
                for (row, product) in values.chunks(columns).zip(products) {
                    let error = (product - dot(row, &query)).abs();
                    assert!(error < 5e-4 * columns as f32, "{name} {columns}: {error}");
                }
            }
        }
    }
}

#[test]
fn distances_to_byte_rows() {
    for (name, level) in overhear_simd::levels() {
        for length in LENGTHS {
            let rows = noise(9 * length, 7);
            let query = noise(length, 8);
            let mut stored = vec![0f32; 9 * byte_rows::size(length) / 4];
            let places = cast_slice_mut(&mut stored).chunks_mut(byte_rows::size(length));
            places.zip(rows.chunks(length)).for_each(|(to, row)| byte_rows::write(row.into(), to));
            let ids = [8, 0, 3, 3, 5, 1, 7];
            let short = Query::new(level, &query);
            let found = byte_rows::measure(level, &short, cast_slice(&stored), &ids);
            for (id, found) in ids.into_iter().zip(found) {
                let right = plain_distance(&rows[id as usize * length..][..length], &query);
                assert!((found.sqrt() - right.sqrt()).abs() < 0.03, "{name} {length}");
            }
        }
    }
}

#[test]
fn estimates_of_blocks() {
    let mut random = ChaCha8Rng::seed_from_u64(9);
    for bits in [128, 256, 1088] {
        let query = noise(bits, 10);
        let codes: Vec<Vec<u8>> =
            (0..2 * ROWS + 5).map(|_| (0..bits / 8).map(|_| random.random()).collect()).collect();
        let entry =
            |row: usize| Entry { code: codes[row].clone(), offset: row as f32, slope: -2.0 };
        let mut stored = vec![0; 3 * blocks::size(bits)];
        for (number, block) in stored.chunks_mut(blocks::size(bits)).enumerate() {
            blocks::write((number * ROWS..codes.len()).take(ROWS).map(entry), block);
        }
        let visits = [2, 0, 1].map(|block| Visit { block, distance: 500.0 * block as f32 });
        for (name, level) in overhear_simd::levels() {
            let estimates = LookupTables::new(level, &query).estimate(level, &stored, &visits);
            assert_eq!(estimates[3 * ROWS..], [f32::INFINITY; ROWS]);
            for (at, &estimate) in estimates[..3 * ROWS].iter().enumerate() {
                let visit = visits[at / ROWS];
                let row = visit.block as usize * ROWS + at % ROWS;
                let Some(code) = codes.get(row) else {
                    assert_eq!(estimate, f32::INFINITY);
                    continue;
                };
                let sign = |bit: usize| [-1.0, 1.0][usize::from(code[bit / 8] >> (bit % 8) & 1)];
                let signs: Vec<f32> = (0..bits).map(sign).collect();
                let right = visit.distance + row as f32 - 2.0 * dot(&signs, &query);
                // Four standard deviations of the tables' rounding, and an eighth of the signal's.
                let error = (estimate - right).abs();
                assert!(error < 0.44 * (bits as f32).sqrt(), "{name} {bits}: {error}");
            }
        }
    }
}
