//! Turns rows into the bytes of an index.

use std::iter::repeat;

use bytemuck::cast_slice;
use overhear_control::{Control, Stopped};
use overhear_simd::PackedMatrix;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::{
    blocks::{self, Entry},
    byte_rows,
    calibrate::Calibration,
    layout::{AlignedBytes, Header, Layout},
    parameters::{LEADING_AXES, MAX_UNCODED_ROWS, axes_for, lists_for},
    signs,
    tiles::{ByteMatrix, TILE},
    train,
};
use crate::{
    Error, Rows,
    matrix::{BATCH, centred, squared_length},
};

/// The stage that a build reports, and its steps: the true neighbours of some rows, the projection,
/// the lists, the codes and the calibration.
const STAGE: &str = "building the vector index";
const STEPS: Option<u64> = Some(5);

pub fn build(rows: Rows, seed: u64, control: &Control) -> Result<AlignedBytes, Error> {
    let count = rows.count();
    let dimensions = rows.dimensions();
    let too_long =
        |_| Error::Parameter { name: "length of a row", value: dimensions, most: u32::MAX as _ };
    let mut header = Header::new(count as u32, dimensions.try_into().map_err(too_long)?);
    let mean = rows.mean();
    if count <= MAX_UNCODED_ROWS {
        let layout = Layout::new(header)?;
        let mut bytes = allocate_with_rows(&layout, rows, &mean)?;
        layout.seal(bytes.as_mut());
        return Ok(bytes);
    }

    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    control.step(STAGE, 0, STEPS)?;
    let calibration = Calibration::new(rows, &mean, random, control)?;
    let lists = Lists::new(rows, &mean, random, control)?;
    header.axes = lists.axes as u32;
    header.trailing_spread = lists.trailing_spread;
    header.lists = lists.members.len() as u32;
    header.blocks = lists.members.iter().map(|ids| ids.len().div_ceil(blocks::ROWS) as u32).sum();
    header.byte_rows = calibration.should_round_rows().into();
    let mut layout = Layout::new(header)?;
    let mut bytes = allocate_with_rows(&layout, rows, &mean)?;
    control.step(STAGE, 3, STEPS)?;
    lists.write(&layout, bytes.as_mut(), control)?;
    control.step(STAGE, 4, STEPS)?;
    let budget = calibration.least_budget(&layout.view(bytes.as_ref()))?;
    layout.header.candidates = budget.candidates as u32;
    layout.header.estimates = budget.estimates as u32;
    layout.seal(bytes.as_mut());
    Ok(bytes)
}

/// Allocates the index, and writes the rows and their mean into it.
fn allocate_with_rows(layout: &Layout, rows: Rows, mean: &[f32]) -> Result<AlignedBytes, Error> {
    let mut bytes = AlignedBytes::zeroed(layout.size)?;
    bytes.as_mut()[layout.mean.clone()].copy_from_slice(cast_slice(mean));
    let stored = &mut bytes.as_mut()[layout.rows.clone()];
    if layout.header.byte_rows == 0 {
        stored.copy_from_slice(cast_slice(rows.values()));
    } else {
        let slots = stored.par_chunks_exact_mut(byte_rows::size(mean.len()));
        slots.zip(rows.values().par_chunks_exact(mean.len())).for_each(|(slot, row)| {
            byte_rows::write(centred(row, mean), slot);
        });
    }
    Ok(bytes)
}

/// The rows in the projected space, grouped by their nearest centre.
struct Lists {
    axes: usize,
    projection: Vec<u8>,
    /// Each projected row minus its list's centre.
    residuals: Vec<f32>,
    /// The squared length that each row loses in the projection.
    losses: Vec<f32>,
    trailing_spread: f32,
    centres: Vec<f32>,
    stored_centres: Vec<u8>,
    /// The ids of each list's rows.
    members: Vec<Vec<u32>>,
}

impl Lists {
    fn new(
        rows: Rows,
        mean: &[f32],
        random: &mut ChaCha8Rng,
        control: &Control,
    ) -> Result<Self, Error> {
        let count = rows.count();
        let dimensions = rows.dimensions();
        let axes = axes_for(dimensions);
        let lists = lists_for(count).next_multiple_of(TILE);

        // A query meets the projection and the centres as bytes. So round them before the rows are
        // coded, and both see the same values.
        control.step(STAGE, 1, STEPS)?;
        let mut matrix = train::projection(rows, mean, axes, random, control)?;
        let projection = ByteMatrix::store(&mut matrix, dimensions);
        let (mut residuals, losses) = project(rows, mean, &matrix, control)?;
        control.step(STAGE, 2, STEPS)?;
        let leading_parts = residuals
            .chunks_exact(axes)
            .map(|point| &point[..LEADING_AXES])
            .collect::<Vec<_>>()
            .concat();
        let mut centres =
            train::centres(Rows::new(&leading_parts, LEADING_AXES)?, lists, random, control)?;
        let stored_centres = ByteMatrix::store(&mut centres, LEADING_AXES);

        let mut members = vec![Vec::new(); lists];
        let mut leading = f64::MIN_POSITIVE;
        let mut trailing = 0.0;
        let assigned = (0..).zip(train::assign(&leading_parts, &centres, LEADING_AXES, control)?);
        for ((id, list), residual) in assigned.zip(residuals.chunks_exact_mut(axes)) {
            members[list as usize].push(id);
            let centre = &centres[list as usize * LEADING_AXES..][..LEADING_AXES];
            residual.iter_mut().zip(centre).for_each(|(value, centre)| *value -= centre);
            leading += f64::from(squared_length(&residual[..LEADING_AXES])) / LEADING_AXES as f64;
            trailing += f64::from(squared_length(&residual[LEADING_AXES..]))
                / (axes - LEADING_AXES).max(1) as f64;
        }
        let trailing_spread = (trailing / leading).sqrt().clamp(0.01, 4.0) as f32;
        Ok(Self {
            axes,
            projection,
            residuals,
            losses,
            trailing_spread,
            centres,
            stored_centres,
            members,
        })
    }

    fn write(&self, layout: &Layout, bytes: &mut [u8], control: &Control) -> Result<(), Stopped> {
        let centres = self.centres.chunks_exact(LEADING_AXES);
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
        let slots = bytes[layout.blocks.clone()]
            .par_chunks_exact_mut(blocks::size(LEADING_AXES + self.axes));
        slots.zip(groups).try_for_each(|(block, (ids, centre))| {
            blocks::write(ids.iter().map(|&id| self.encode(id, centre)), block);
            control.check()
        })
    }

    fn encode(&self, id: u32, centre: &[f32]) -> Entry {
        let residual = &self.residuals[id as usize * self.axes..][..self.axes];
        signs::encode(residual, centre, self.losses[id as usize], self.trailing_spread)
    }
}

/// Each row's projection by `matrix`, and the squared length that it loses in it.
fn project(
    rows: Rows,
    mean: &[f32],
    matrix: &[f32],
    control: &Control,
) -> Result<(Vec<f32>, Vec<f32>), Stopped> {
    let dimensions = mean.len();
    let axes = matrix.len() / mean.len();
    let mut points = vec![0.0; rows.count() * axes];
    let mut losses = vec![0.0; rows.count()];
    let matrix = PackedMatrix::new(matrix, dimensions);
    let outputs = points.par_chunks_mut(BATCH * axes).zip(losses.par_chunks_mut(BATCH));
    outputs.zip(rows.values().par_chunks(BATCH * dimensions)).try_for_each(
        |((points, losses), batch)| {
            let batch = centred(batch, mean);
            points.copy_from_slice(&matrix.times(&batch));
            if axes < dimensions {
                let pairs = batch.chunks_exact(dimensions).zip(points.chunks_exact(axes));
                for (loss, (row, point)) in losses.iter_mut().zip(pairs) {
                    *loss = squared_length(row) - squared_length(point);
                }
            }
            control.check()
        },
    )?;
    Ok((points, losses))
}
