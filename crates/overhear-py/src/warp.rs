//! Time warping and its bounds.

use std::sync::LazyLock;

use numpy::prelude::*;
use numpy::{PyArray1, PyArray2};
use overhear_control::Control;
use overhear_warp::{Dtw, Envelope, Outline, Sampled, Scale, Uniform};
use pyo3::prelude::*;

use crate::arrays::{Numbers, at_least};
use crate::errors::of_value;
use crate::running::polling;

type Any<'py> = Bound<'py, PyAny>;

/// A job with fewer cells takes milliseconds at most, so it need not prepare to hear Ctrl-C. That
/// would be a large part of the shortest calls.
const SHORT_JOB_CELLS: usize = 1 << 16;

/// Evaluates `$job` without the GIL, on two arrays: as `f32` if both are, and otherwise as `f64`.
macro_rules! compare {
    ($py:expr, |$a:ident, $b:ident, $control:pat_param| $job:expr) => {
        if $a.is_single() && $b.is_single() {
            compare!(f32, $py, $a, $b, $control, $job)
        } else {
            compare!(f64, $py, $a, $b, $control, $job)
        }
    };
    ($real:ty, $py:expr, $a:ident, $b:ident, $control:pat_param, $job:expr) => {{
        let ($a, $b) = ($a.read::<$real>()?, $b.read::<$real>()?);
        let ($a, $b) = ($a.as_slice()?, $b.as_slice()?);
        run($py, $a.len().saturating_mul($b.len()), |$control| $job)?.map_err(of_value)
    }};
}

/// Runs `job` without the GIL. `cells` is the product of the lengths of its two arrays.
fn run<T: Send>(
    py: Python<'_>,
    cells: usize,
    job: impl FnOnce(&Control) -> T + Send,
) -> PyResult<T> {
    static NEVER_STOPS: LazyLock<Control> = LazyLock::new(Control::default);
    if cells < SHORT_JOB_CELLS { Ok(py.detach(|| job(&NEVER_STOPS))) } else { polling(py, job) }
}

fn samples(reach: Option<i64>) -> PyResult<usize> {
    reach.map_or(Ok(usize::MAX), |reach| at_least(0, "reach", reach))
}

fn warping(reach: Option<i64>, limit: Option<f64>) -> PyResult<Dtw<'static>> {
    Ok(Dtw::new().reach(samples(reach)?).limit(limit.unwrap_or(f64::INFINITY)))
}

/// The time-warping distance between two series of any lengths.
///
/// It is the root of the least sum of squared differences along a path. Matched samples are at
/// most `reach` apart, plus the difference of the lengths. A distance above `limit` is abandoned
/// early and given as infinity.
#[pyfunction]
#[pyo3(signature = (a, b, reach=None, *, limit=None))]
pub fn dtw(a: &Any<'_>, b: &Any<'_>, reach: Option<i64>, limit: Option<f64>) -> PyResult<f64> {
    let (py, dtw) = (a.py(), warping(reach, limit)?);
    let (a, b) = (Numbers::series("a", a)?, Numbers::series("b", b)?);
    compare!(py, |a, b, control| dtw.control(control).distance(a, b))
}

/// The distance as `dtw` gives it, and its path: one row `(index in a, index in b)` for each step.
#[pyfunction]
#[pyo3(signature = (a, b, reach=None))]
pub fn dtw_path<'py>(
    a: &Any<'py>,
    b: &Any<'py>,
    reach: Option<i64>,
) -> PyResult<(f64, Bound<'py, PyArray2<i64>>)> {
    let (py, dtw) = (a.py(), warping(reach, None)?);
    let (a, b) = (Numbers::series("a", a)?, Numbers::series("b", b)?);
    let (distance, path) = compare!(py, |a, b, control| dtw.control(control).path(a, b))?;
    let indices = path.iter().flat_map(|&(row, column)| [row as i64, column as i64]);
    Ok((distance, PyArray1::from_iter(py, indices).reshape([path.len(), 2])?))
}

/// The `dtw` distance from `query` to each row of a matrix. This is much faster than a loop.
#[pyfunction]
#[pyo3(signature = (query, rows, reach=None, *, limit=None))]
pub fn dtw_many<'py>(
    query: &Any<'py>,
    rows: &Any<'py>,
    reach: Option<i64>,
    limit: Option<f64>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (py, dtw) = (query.py(), warping(reach, limit)?);
    let (query, rows) = (Numbers::series("query", query)?, Numbers::new("rows", rows, &[2])?);
    let row_len = rows.shape()[1];
    Ok(compare!(py, |query, rows, control| dtw.control(control).many(query, rows, row_len))?
        .into_pyarray(py))
}

/// The window of `series`, as long as `query`, that is nearest to it: `(start, distance)`.
///
/// With `normalize`, the query and each window first get a mean of 0 and a spread of 1.
#[pyfunction]
#[pyo3(signature = (query, series, reach=None, *, normalize=true))]
pub fn dtw_search(
    query: &Any<'_>,
    series: &Any<'_>,
    reach: Option<i64>,
    normalize: bool,
) -> PyResult<(usize, f64)> {
    let (py, dtw) = (query.py(), warping(reach, None)?);
    let (query, series) = (Numbers::series("query", query)?, Numbers::series("series", series)?);
    let scale = if normalize { Scale::ZNormalised } else { Scale::Raw };
    let window =
        compare!(py, |query, series, control| dtw.control(control).search(query, series, scale))?;
    let window = window.expect("without a limit, some window is the nearest");
    Ok((window.start, window.distance))
}

type Sides<'py> = (Bound<'py, PyArray1<f64>>, Bound<'py, PyArray1<f64>>);

/// `(lower, upper)`: the least and the greatest sample within `reach` of each position.
#[pyfunction]
pub fn envelope<'py>(series: &Any<'py>, reach: i64) -> PyResult<Sides<'py>> {
    let (py, reach) = (series.py(), samples(Some(reach))?);
    let series = Numbers::series("series", series)?.read::<f64>()?;
    let series = series.as_slice()?;
    let envelope = py.detach(|| Envelope::new(series, reach)).map_err(of_value)?;
    Ok((envelope.lower().to_pyarray(py), envelope.upper().to_pyarray(py)))
}

/// Evaluates a bound of two series without the GIL.
macro_rules! bound {
    ($query:ident, $candidate:ident, $reach:ident => $job:expr) => {{
        let (py, $reach) = ($query.py(), samples(Some($reach))?);
        let $query = Numbers::series("query", $query)?;
        let $candidate = Numbers::series("candidate", $candidate)?;
        compare!(py, |$query, $candidate, _| $job)
    }};
}

/// LB_Keogh: a lower bound on `dtw(query, candidate, reach)` for series of one length.
#[pyfunction]
pub fn lb_keogh(query: &Any<'_>, candidate: &Any<'_>, reach: i64) -> PyResult<f64> {
    bound!(query, candidate, reach => Envelope::new(query, reach)?.lb_keogh(candidate))
}

/// LB_Keogh over only the `count` narrowest values of each side of the envelope.
#[pyfunction]
#[pyo3(signature = (query, candidate, reach, *, count))]
pub fn lb_sampled(query: &Any<'_>, candidate: &Any<'_>, reach: i64, count: i64) -> PyResult<f64> {
    let count = at_least(1, "count", count)?;
    bound!(query, candidate, reach => {
        Sampled::new(&Envelope::new(query, reach)?, count)?.envelope().lb_keogh(candidate)
    })
}

/// LB_Keogh over only `count` evenly spaced positions of the envelope.
#[pyfunction]
#[pyo3(signature = (query, candidate, reach, *, count))]
pub fn lb_uniform(query: &Any<'_>, candidate: &Any<'_>, reach: i64, count: i64) -> PyResult<f64> {
    let count = at_least(1, "count", count)?;
    bound!(query, candidate, reach => {
        Uniform::new(&Envelope::new(query, reach)?, count)?.envelope().lb_keogh(candidate)
    })
}

/// A lower bound from only the query's least and greatest sample in each `block` of samples.
///
/// Unlike LB_Keogh, it also charges a quiet candidate for the peaks of a loud query.
#[pyfunction]
#[pyo3(signature = (query, candidate, reach, *, block))]
pub fn lb_outline(query: &Any<'_>, candidate: &Any<'_>, reach: i64, block: i64) -> PyResult<f64> {
    let block = at_least(1, "block", block)?;
    bound!(query, candidate, reach => Outline::new(query, block)?.lower_bound(candidate, reach))
}
