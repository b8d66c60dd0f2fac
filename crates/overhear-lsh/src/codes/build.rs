//! Turns rows into the bytes of an index.

use bytemuck::cast_slice;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::{
    blocks::{self, Entry},
    calibrate::Trial,
    layout::{AlignedBytes, Header, Layout, MAX_BITS},
    quantise::{self, ByteMatrix, squared_length},
    train,
};
use crate::{
    Error, Rows,
    matrix::{BATCH, centred, products},
};

/// Up to this many rows, measuring them all costs no more than projecting the query.
const FEW_ROWS: usize = 256;

pub fn build(rows: Rows, seed: u64) -> Result<AlignedBytes, Error> {
    let (count, dimensions) = (rows.count(), rows.dimensions());
    let too_long =
        |_| Error::Parameter { name: "length of a row", value: dimensions, most: u32::MAX as _ };
    let mut header = Header::new(count as u32, dimensions.try_into().map_err(too_long)?);
    let mean = rows.mean();
    if count <= FEW_ROWS {
        let layout = Layout::new(header)?;
        let mut bytes = with_rows(&layout, rows, &mean)?;
        layout.seal(bytes.as_mut());
        return Ok(bytes);
    }

    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let trial = Trial::new(rows, &mean, random)?;
    let lists = Lists::new(rows, &mean, random)?;
    header.bits = lists.bits as u32;
    header.lists = lists.members.len() as u32;
    header.blocks = lists.members.iter().map(|ids| ids.len().div_ceil(blocks::ROWS) as u32).sum();
    header.byte_rows = trial.bytes_are_enough().into();
    let mut layout = Layout::new(header)?;
    let mut bytes = with_rows(&layout, rows, &mean)?;
    lists.write(&layout, bytes.as_mut());
    let budget = trial.least_budget(&layout.view(bytes.as_ref()))?;
    layout.header.candidates = budget.candidates as u32;
    layout.header.estimates = budget.estimates as u32;
    layout.seal(bytes.as_mut());
    Ok(bytes)
}

/// The index's memory, with the rows and their mean in place.
fn with_rows(layout: &Layout, rows: Rows, mean: &[f32]) -> Result<AlignedBytes, Error> {
    let mut bytes = AlignedBytes::zeroed(layout.size)?;
    bytes.as_mut()[layout.mean.clone()].copy_from_slice(cast_slice(mean));
    let stored = &mut bytes.as_mut()[layout.rows.clone()];
    if layout.header.byte_rows == 0 {
        stored.copy_from_slice(cast_slice(rows.values()));
    } else {
        let places = stored.par_chunks_exact_mut(quantise::row_size(mean.len()));
        places.zip(rows.values().par_chunks_exact(mean.len())).for_each(|(place, row)| {
            quantise::write_row(&mut centred(row, mean), place);
        });
    }
    Ok(bytes)
}

/// The rows in the projected space, grouped by their nearest centre.
struct Lists {
    bits: usize,
    projection: Vec<u8>,
    points: Vec<f32>,
    /// The squared length that each row loses in the projection.
    losses: Vec<f32>,
    centres: Vec<f32>,
    stored_centres: Vec<u8>,
    members: Vec<Vec<u32>>,
}

impl Lists {
    fn new(rows: Rows, mean: &[f32], random: &mut ChaCha8Rng) -> Result<Self, Error> {
        let (count, dimensions) = (rows.count(), rows.dimensions());
        let bits =
            (dimensions / 128 * 64).clamp(dimensions.min(256).next_multiple_of(64), MAX_BITS);
        let lists = (2 * count.isqrt()).min(count / 64).next_multiple_of(16);

        // Rows are coded against the rounded projection and centres, which are what a query meets.
        let mut axes = train::projection(rows, mean, bits, random);
        let projection = ByteMatrix::store(&mut axes, dimensions);
        let (mut points, mut losses) = (vec![0.0; count * bits], vec![0.0; count]);
        let outputs = points.par_chunks_mut(BATCH * bits).zip(losses.par_chunks_mut(BATCH));
        let batches = rows.values().par_chunks(BATCH * dimensions);
        outputs.zip(batches).for_each(|((points, losses), batch)| {
            let batch = centred(batch, mean);
            points.copy_from_slice(&products(&batch, &axes, dimensions));
            if bits < dimensions {
                let pairs = batch.chunks_exact(dimensions).zip(points.chunks_exact(bits));
                for (loss, (row, point)) in losses.iter_mut().zip(pairs) {
                    *loss = squared_length(row) - squared_length(point);
                }
            }
        });

        let mut centres = train::centres(Rows::new(&points, bits)?, lists, random);
        let stored_centres = ByteMatrix::store(&mut centres, bits);
        let mut members = vec![Vec::new(); lists];
        for (id, list) in (0..).zip(train::assign(&points, &centres, bits)) {
            members[list as usize].push(id);
        }
        Ok(Self { bits, projection, points, losses, centres, stored_centres, members })
    }

    fn write(&self, layout: &Layout, bytes: &mut [u8]) {
        let centres = self.centres.chunks_exact(self.bits);
        let norms: Vec<f32> = centres.clone().map(squared_length).collect();
        bytes[layout.projection.clone()].copy_from_slice(&self.projection);
        bytes[layout.centres.clone()].copy_from_slice(&self.stored_centres);
        bytes[layout.centre_norms.clone()].copy_from_slice(cast_slice(&norms));

        let mut starts = vec![0u32];
        let mut groups = Vec::new();
        for (ids, centre) in self.members.iter().zip(centres) {
            groups.extend(ids.chunks(blocks::ROWS).map(|ids| (ids, centre)));
            starts.push(groups.len() as u32);
        }
        bytes[layout.list_starts.clone()].copy_from_slice(cast_slice(&starts));
        let places = bytes[layout.blocks.clone()].par_chunks_exact_mut(blocks::size(self.bits));
        places.zip(groups).for_each(|(block, (ids, centre))| {
            blocks::write(ids.iter().map(|&id| self.encode(id, centre)), block);
        });
    }

    /// With r the row's offset from the centre c and s its signs, r is taken to be s |r|² / (r·s).
    /// So |q - c - r|² is about |q - c|² + |r|² - 2 (q·s - c·s) |r|² / (r·s).
    fn encode(&self, id: u32, centre: &[f32]) -> Entry {
        let point = &self.points[id as usize * self.bits..][..self.bits];
        let offset = centred(point, centre);
        let (mut along, mut centre_along) = ([0.0f32; 8], [0.0f32; 8]);
        let mut code = Vec::with_capacity(self.bits / 8);
        for (offset, centre) in offset.as_chunks::<8>().0.iter().zip(centre.as_chunks::<8>().0) {
            for bit in 0..8 {
                along[bit] += offset[bit].abs();
                centre_along[bit] += centre[bit] * 1f32.copysign(offset[bit]);
            }
            code.push((0..8).map(|bit| u8::from(offset[bit].is_sign_positive()) << bit).sum());
        }
        let squared = squared_length(&offset);
        let slope = -2.0 * squared / along.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        let offset = squared + self.losses[id as usize] - slope * centre_along.iter().sum::<f32>();
        Entry { id, code, offset, slope }
    }
}
