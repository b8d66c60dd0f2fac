//! The distance and the path between two series.

use fearless_simd::{dispatch, prelude::*};

use crate::{
    Band, Begin, Classic, Dtw, Error, Real,
    error::MAX_PATH_BYTES,
    sample::{check, lesser},
    trace::walk_back,
    wavefront::{VECTORS, Wavefront},
};

/// The `(query, candidate)` indices that a path matches, first to last.
type Path = Vec<(usize, usize)>;

impl Dtw<'_> {
    /// The distance between two series of any lengths.
    pub fn distance<T: Real>(&self, query: &[T], candidate: &[T]) -> Result<f64, Error> {
        check("query", query)?;
        check("candidate", candidate)?;
        // The table is symmetric, and wide strips spend less of their time starting and ending.
        let series =
            if query.len() <= candidate.len() { (query, candidate) } else { (candidate, query) };
        let band = self.band(series.0.len(), series.1.len());
        let limit = self.total_limit()?;
        let mut count_cells = self.cell_counter();
        let total = dispatch!(self.level, simd => least_total(simd, band, series, 1, limit, &mut count_cells));
        self.distance_of(total?)
    }

    /// The distance, and the `(query, candidate)` indices that it matches, first to last. The path
    /// is empty if the distance exceeds the limit.
    ///
    /// To save memory, this keeps only one row in every 8 to 64 as a checkpoint, and fills the
    /// others again while it traces the path back.
    pub fn path<T: Real>(&self, query: &[T], candidate: &[T]) -> Result<(f64, Path), Error> {
        check("query", query)?;
        check("candidate", candidate)?;
        self.total_limit::<T>()?;
        dispatch!(self.level, simd => self.path_with(simd, (query, candidate)))
    }

    #[inline(always)]
    fn path_with<S: Simd, T: Real>(
        &self,
        simd: S,
        series: (&[T], &[T]),
    ) -> Result<(f64, Path), Error> {
        let (query, candidate) = series;
        let band = self.band(query.len(), candidate.len());
        let height = Wavefront::<S, T::Native<S>>::HEIGHT;
        let widest = (band.below + band.above + height).min(band.columns) + height;
        let bytes = ((band.rows / height + height) * size_of::<T>()) as u64 * widest as u64;
        if bytes > MAX_PATH_BYTES {
            return Err(Error::PathTooLarge(bytes));
        }

        let mut count_cells = self.cell_counter();
        let mut front = Wavefront::<S, T::Native<S>>::new(simd, band, 1);
        let mut checkpoints = Vec::new();
        for top in (0..band.rows).step_by(height) {
            count_cells((front.columns(top).len() * height) as u64)?;
            checkpoints.push(front.above(top).to_vec());
            front.strip(Classic, series, top, front.columns(top), |_| ());
        }
        let distance = self.distance_of(front.edge()[band.columns - 1])?;
        if distance.is_infinite() {
            return Ok((distance, Vec::new()));
        }

        let mut refilled = None;
        let mut diagonals = Vec::new();
        let mut outcome = Ok(());
        let last = (band.rows - 1, band.columns - 1);
        let path = walk_back(
            simd,
            Classic,
            Begin::Corner,
            last,
            // A cell costs the same whichever step leads to it.
            |_, _| T::default(),
            #[inline(always)]
            |row, column| {
                if outcome.is_err() || !band.row(row).contains(&column) {
                    return T::UNREACHABLE;
                }
                let strip = row / height;
                let within = row % height;
                if let Some(below) = checkpoints.get(strip + 1).filter(|_| within + 1 == height) {
                    return below[column + 1 - band.row(row + 1).start];
                }
                let top = strip * height;
                let first = band.row(top).start;
                if refilled.replace(strip) != Some(strip) {
                    // Tracing only moves left, so fill no more than one column past this one.
                    let columns = first..front.columns(top).end.min(column + 2);
                    outcome = count_cells((columns.len() * height) as u64);
                    front.above(top).copy_from_slice(&checkpoints[strip]);
                    diagonals.clear();
                    front.strip(Classic, series, top, columns, |totals| diagonals.push(totals));
                }
                diagonals[column - first + within][within % VECTORS][within / VECTORS]
            },
        );
        outcome.map(|()| (distance, path))
    }
}

/// The least total of a path from one of the first `ends` columns to one of the last `ends`. If
/// that exceeds `limit`, the result is only known to exceed it too.
#[inline(always)]
pub(crate) fn least_total<S: Simd, T: Real>(
    simd: S,
    band: Band,
    series: (&[T], &[T]),
    ends: usize,
    limit: T,
    count_cells: &mut dyn FnMut(u64) -> Result<(), Error>,
) -> Result<T, Error> {
    let mut front = Wavefront::<S, T::Native<S>>::new(simd, band, ends);
    let last_row = front.fill(Classic, series, limit, count_cells)?.unwrap_or_default();
    Ok(last_row.iter().rev().take(ends).copied().fold(T::UNREACHABLE, lesser))
}
