//! Kadriu's index: each table hashes a row to the signs of its Gaussian projections.

use fearless_simd::dispatch;
use overhear_control::{Control, Stopped};
use overhear_simd::PackedMatrix;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use crate::{
    Error, Neighbour, Rows,
    exact::check_query,
    matrix::{BATCH, centred, times_vector},
};

/// How to build [`HashTables`].
#[derive(Debug, Clone, Copy)]
pub struct TableOptions {
    /// Hyperplanes to a table. More of them make smaller buckets: quicker, but missing more.
    pub hash_size: usize,
    /// Independent tables. More of them find more neighbours, for more time and memory.
    pub tables: usize,
    /// Whether the hyperplanes pass through the rows' mean. The paper's pass through the origin,
    /// which puts most rows of uncentred data in a few buckets.
    pub centre: bool,
    /// Chooses the hyperplanes.
    pub seed: u64,
}

impl TableOptions {
    /// The largest `hash_size`.
    pub const MAX_HASH_SIZE: usize = 4096;
    /// The most `tables`.
    pub const MAX_TABLES: usize = 256;
}

impl Default for TableOptions {
    fn default() -> Self {
        Self { hash_size: 8, tables: 32, centre: true, seed: 0 }
    }
}

/// Locality-sensitive hash tables over borrowed rows.
pub struct HashTables<'a> {
    rows: Rows<'a>,
    tables: Vec<Table>,
}

impl<'a> HashTables<'a> {
    /// Hashes every row into every table.
    pub fn build(rows: Rows<'a>, options: TableOptions) -> Result<Self, Error> {
        Self::build_with_control(rows, options, &Control::default())
    }

    /// Like [`build`](Self::build), but it can be stopped.
    pub fn build_with_control(
        rows: Rows<'a>,
        options: TableOptions,
        control: &Control,
    ) -> Result<Self, Error> {
        for (name, value, most) in [
            ("hash size", options.hash_size, TableOptions::MAX_HASH_SIZE),
            ("number of tables", options.tables, TableOptions::MAX_TABLES),
        ] {
            if !(1..=most).contains(&value) {
                return Err(Error::Parameter { name, value, most });
            }
        }
        rows.check_values()?;
        let origin = if options.centre { rows.mean() } else { vec![0.0; rows.dimensions()] };
        let table = |number| {
            let mut random = ChaCha8Rng::seed_from_u64(options.seed);
            random.set_stream(number as u64);
            Table::build(rows, Hyperplanes::draw(options.hash_size, &origin, &mut random), control)
        };
        let tables: Result<_, Stopped> = (0..options.tables).into_par_iter().map(table).collect();
        Ok(Self { rows, tables: tables? })
    }

    /// The rows that share a bucket with `query` in any table, in the order of their ids.
    pub fn candidates(&self, query: &[f32]) -> Result<Vec<u32>, Error> {
        check_query(query, self.rows.dimensions())?;
        let buckets = self.tables.iter().map(|table| table.find(&table.planes.hash(query)));
        Ok(distinct(buckets.flatten().copied().collect()))
    }

    /// The paper's query: the `k` nearest [`candidates`](Self::candidates), which may be fewer.
    pub fn search(&self, query: &[f32], k: usize) -> Result<Vec<Neighbour>, Error> {
        self.rows.nearest_among(query, k, self.candidates(query)?)
    }

    /// From each table, whole buckets in order of their Hamming distance from the query's hash,
    /// until they hold `min_rows` rows. Long hashes need this: their buckets hold one row each.
    pub fn hamming_candidates(&self, query: &[f32], min_rows: usize) -> Result<Vec<u32>, Error> {
        check_query(query, self.rows.dimensions())?;
        let nearest_buckets =
            |table: &Table| table.nearest_buckets(&table.planes.hash(query), min_rows);
        Ok(distinct(self.tables.iter().flat_map(nearest_buckets).collect()))
    }

    /// The `k` nearest [`hamming_candidates`](Self::hamming_candidates). Each table gives at least
    /// `k` candidates.
    pub fn search_by_hamming(
        &self,
        query: &[f32],
        k: usize,
        min_rows: usize,
    ) -> Result<Vec<Neighbour>, Error> {
        self.rows.nearest_among(query, k, self.hamming_candidates(query, min_rows.max(k))?)
    }

    /// The first table's `count` nearest rows by Hamming distance alone, nearest first.
    pub fn hamming_order(&self, query: &[f32], count: usize) -> Result<Vec<u32>, Error> {
        check_query(query, self.rows.dimensions())?;
        let mut ids = self.tables[0].nearest_buckets(&self.tables[0].planes.hash(query), count);
        ids.truncate(count);
        Ok(ids)
    }

    /// The first table's projections of one or more `vectors`, before their signs are taken.
    pub fn project(&self, vectors: Rows) -> Result<Vec<f32>, Error> {
        check_query(vectors.row(0), self.rows.dimensions())?;
        Ok(self.tables[0].planes.projector()(vectors.values()))
    }

    /// The number of rows in each occupied bucket of every table.
    pub fn bucket_sizes(&self) -> impl Iterator<Item = usize> {
        let bounds = self.tables.iter().flat_map(|table| table.starts.windows(2));
        bounds.map(|pair| (pair[1] - pair[0]) as usize)
    }

    /// The memory that the tables take, without the rows.
    pub fn size_in_bytes(&self) -> usize {
        let size = |Table { planes, hashes, starts, ids }: &Table| {
            8 * hashes.len() + 4 * (planes.normals.len() + starts.len() + ids.len())
        };
        self.tables.iter().map(size).sum()
    }
}

fn distinct(mut ids: Vec<u32>) -> Vec<u32> {
    ids.sort_unstable();
    ids.dedup();
    ids
}

/// Random hyperplanes through one point. Each gives a hash one bit: the side that a vector is on.
struct Hyperplanes {
    normals: Vec<f32>,
    origin: Vec<f32>,
}

impl Hyperplanes {
    fn draw(count: usize, origin: &[f32], random: &mut ChaCha8Rng) -> Self {
        let normals = (0..count * origin.len()).map(|_| random.sample(StandardNormal)).collect();
        Self { normals, origin: origin.to_vec() }
    }

    fn count(&self) -> usize {
        self.normals.len() / self.origin.len()
    }

    /// Returns a function that projects a batch of vectors on the hyperplanes' normals.
    fn projector(&self) -> impl Fn(&[f32]) -> Vec<f32> {
        let normals = PackedMatrix::new(&self.normals, self.origin.len());
        move |vectors| normals.times(&centred(vectors, &self.origin))
    }

    fn hash(&self, vector: &[f32]) -> Vec<u64> {
        self.signs(&times_vector(&self.normals, &centred(vector, &self.origin)))
    }

    fn hash_all(&self, rows: Rows, control: &Control) -> Result<Vec<u64>, Stopped> {
        let project = self.projector();
        let batches = rows.values().par_chunks(BATCH * rows.dimensions());
        let hashes = batches.map(|batch| control.check().map(|()| self.signs(&project(batch))));
        Ok(hashes.collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// Packs the signs of each vector's projections into its hash, in whole words.
    fn signs(&self, projections: &[f32]) -> Vec<u64> {
        let word = |sides: &[f32]| sides.iter().fold(0, |word, &x| word << 1 | u64::from(x > 0.0));
        projections.chunks_exact(self.count()).flat_map(|row| row.chunks(64).map(word)).collect()
    }
}

/// One hash table: the rows' ids, sorted into buckets by their hashes.
struct Table {
    planes: Hyperplanes,
    /// Each occupied bucket's hash, in ascending order.
    hashes: Vec<u64>,
    /// Where each bucket starts in `ids`, and where the last one ends.
    starts: Vec<u32>,
    ids: Vec<u32>,
}

impl Table {
    fn build(rows: Rows, planes: Hyperplanes, control: &Control) -> Result<Self, Stopped> {
        let all = planes.hash_all(rows, control)?;
        let words = planes.count().div_ceil(64);
        let hash = |id: u32| &all[id as usize * words..][..words];
        let mut ids: Vec<u32> = (0..rows.count() as u32).collect();
        ids.sort_unstable_by_key(|&id| hash(id));
        let mut hashes = Vec::new();
        let mut starts = vec![0];
        for bucket in ids.chunk_by(|&a, &b| hash(a) == hash(b)) {
            hashes.extend_from_slice(hash(bucket[0]));
            starts.push(starts[starts.len() - 1] + bucket.len() as u32);
        }
        Ok(Self { planes, hashes, starts, ids })
    }

    fn bucket(&self, number: usize) -> &[u32] {
        &self.ids[self.starts[number] as usize..self.starts[number + 1] as usize]
    }

    /// The rows that have exactly this hash.
    fn find(&self, hash: &[u64]) -> &[u32] {
        let mut low = 0;
        let mut high = self.starts.len() - 1;
        while low < high {
            let middle = low.midpoint(high);
            match self.hashes[middle * hash.len()..][..hash.len()].cmp(hash) {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Equal => return self.bucket(middle),
                std::cmp::Ordering::Greater => high = middle,
            }
        }
        &[]
    }

    /// The rows of whole buckets, in order of Hamming distance, until there are at least
    /// `min_rows`.
    fn nearest_buckets(&self, hash: &[u64], min_rows: usize) -> Vec<u32> {
        let mut ranked = vec![(0, 0); self.starts.len() - 1];
        // Dispatching lets the loop use the processor's population-count instruction.
        dispatch!(overhear_simd::level(), _simd => {
            for (number, entry) in ranked.iter_mut().enumerate() {
                let other = &self.hashes[number * hash.len()..][..hash.len()];
                *entry = (0, number as u32);
                for word in 0..hash.len() {
                    entry.0 += (hash[word] ^ other[word]).count_ones();
                }
            }
        });
        // No bucket is empty, so `min_rows` of them are always enough.
        if min_rows < ranked.len() {
            ranked.select_nth_unstable(min_rows);
            ranked.truncate(min_rows);
        }
        ranked.sort_unstable();
        let mut ids = Vec::new();
        for (_, number) in ranked {
            if ids.len() >= min_rows {
                break;
            }
            ids.extend_from_slice(self.bucket(number as usize));
        }
        ids
    }
}
