//! Turns rows into the bytes of an index.

use std::iter::repeat;

use bytemuck::cast_slice;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::{
    blocks::{self, Entry},
    byte_rows,
    calibrate::Trial,
    layout::{AlignedBytes, Header, LEAD, Layout, MAX_AXES},
    quantise::squared_length,
    signs,
    tiles::{ByteMatrix, TILE},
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
    header.axes = lists.axes as u32;
    header.later_spread = lists.later_spread;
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
        let places = stored.par_chunks_exact_mut(byte_rows::size(mean.len()));
        places.zip(rows.values().par_chunks_exact(mean.len())).for_each(|(place, row)| {
            byte_rows::write(centred(row, mean), place);
        });
    }
    Ok(bytes)
}

/// The rows in the projected space, grouped by their nearest centre.
struct Lists {
    axes: usize,
    projection: Vec<u8>,
    /// Each projected row, less its list's centre.
    offsets: Vec<f32>,
    /// The squared length that each row loses in the projection.
    losses: Vec<f32>,
    later_spread: f32,
    centres: Vec<f32>,
    stored_centres: Vec<u8>,
    members: Vec<Vec<u32>>,
}

impl Lists {
    fn new(rows: Rows, mean: &[f32], random: &mut ChaCha8Rng) -> Result<Self, Error> {
        let (count, dimensions) = (rows.count(), rows.dimensions());
        let axes =
            (dimensions / 160 * 64).clamp(dimensions.min(192).next_multiple_of(64), MAX_AXES);
        let lists = (3 * count.isqrt()).min(count / 64).next_multiple_of(TILE);

        // Rows are coded against the rounded projection and centres, which are what a query meets.
        let mut matrix = train::projection(rows, mean, axes, random);
        let projection = ByteMatrix::store(&mut matrix, dimensions);
        let (mut offsets, losses) = project(rows, mean, &matrix);
        let leads =
            offsets.chunks_exact(axes).map(|point| &point[..LEAD]).collect::<Vec<_>>().concat();
        let mut centres = train::centres(Rows::new(&leads, LEAD)?, lists, random);
        let stored_centres = ByteMatrix::store(&mut centres, LEAD);

        let mut members = vec![Vec::new(); lists];
        let (mut leading, mut later) = (f64::MIN_POSITIVE, 0.0);
        let assigned = (0..).zip(train::assign(&leads, &centres, LEAD));
        for ((id, list), offset) in assigned.zip(offsets.chunks_exact_mut(axes)) {
            members[list as usize].push(id);
            let centre = &centres[list as usize * LEAD..][..LEAD];
            offset.iter_mut().zip(centre).for_each(|(value, centre)| *value -= centre);
            leading += f64::from(squared_length(&offset[..LEAD])) / LEAD as f64;
            later += f64::from(squared_length(&offset[LEAD..])) / (axes - LEAD).max(1) as f64;
        }
        let later_spread = (later / leading).sqrt().clamp(0.01, 4.0) as f32;
        Ok(Self {
            axes,
            projection,
            offsets,
            losses,
            later_spread,
            centres,
            stored_centres,
            members,
        })
    }

    fn write(&self, layout: &Layout, bytes: &mut [u8]) {
        let centres = self.centres.chunks_exact(LEAD);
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
        let ids = groups
            .iter()
            .flat_map(|(ids, _)| ids.iter().chain(repeat(&u32::MAX)).take(blocks::ROWS));
        bytes[layout.ids.clone()].copy_from_slice(cast_slice(&ids.copied().collect::<Vec<u32>>()));
        let places =
            bytes[layout.blocks.clone()].par_chunks_exact_mut(blocks::size(LEAD + self.axes));
        places.zip(groups).for_each(|(block, (ids, centre))| {
            blocks::write(ids.iter().map(|&id| self.encode(id, centre)), block);
        });
    }

    fn encode(&self, id: u32, centre: &[f32]) -> Entry {
        let offset = &self.offsets[id as usize * self.axes..][..self.axes];
        signs::encode(offset, centre, self.losses[id as usize], self.later_spread)
    }
}

/// Each row's projection by `matrix`, and the squared length that it loses in it.
fn project(rows: Rows, mean: &[f32], matrix: &[f32]) -> (Vec<f32>, Vec<f32>) {
    let (dimensions, axes) = (mean.len(), matrix.len() / mean.len());
    let (mut points, mut losses) = (vec![0.0; rows.count() * axes], vec![0.0; rows.count()]);
    let outputs = points.par_chunks_mut(BATCH * axes).zip(losses.par_chunks_mut(BATCH));
    outputs.zip(rows.values().par_chunks(BATCH * dimensions)).for_each(
        |((points, losses), batch)| {
            let batch = centred(batch, mean);
            points.copy_from_slice(&products(&batch, matrix, dimensions));
            if axes < dimensions {
                let pairs = batch.chunks_exact(dimensions).zip(points.chunks_exact(axes));
                for (loss, (row, point)) in losses.iter_mut().zip(pairs) {
                    *loss = squared_length(row) - squared_length(point);
                }
            }
        },
    );
    (points, losses)
}
