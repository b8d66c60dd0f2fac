//! The nearest-neighbour index.

use std::fs;
use std::path::PathBuf;

use numpy::prelude::*;
use numpy::{Element, PyArrayDyn};
use overhear_lsh::{CodeIndex, Error, Neighbour, Rows};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::arrays::{Numbers, at_least};
use crate::errors::{of_file, of_value};
use crate::running::{in_background, polling};

type Array<'py, T> = Bound<'py, PyArrayDyn<T>>;

/// Approximate nearest neighbours among the rows of a matrix, by Euclidean distance.
///
/// The index keeps its own compact copy of `rows`. `seed` fixes its random choices, and `threads`
/// build it (by default, one for each core). It can be searched from many threads, and pickled.
#[pyclass(frozen, module = "overhear")]
pub struct VectorIndex(CodeIndex);

#[pymethods]
impl VectorIndex {
    #[new]
    #[pyo3(signature = (rows, *, seed=0, threads=None))]
    fn new(rows: &Bound<'_, PyAny>, seed: i64, threads: Option<i64>) -> PyResult<Self> {
        let (py, seed) = (rows.py(), at_least(0, "seed", seed)? as u64);
        let threads = threads.map_or(Ok(0), |threads| at_least(1, "threads", threads))?;
        let rows = Numbers::new("rows", rows, &[2])?.read::<f32>()?;
        // The job holds the array itself, since it outlives this call after Ctrl-C. It attaches at
        // once, while this call still waits, and returning from `detach` is safe at any time.
        let rows = Bound::clone(&rows).unbind();
        in_background(py, threads, move || {
            Python::attach(|py| {
                let rows = rows.into_bound(py).try_into_readonly()?;
                let rows = Rows::new(rows.as_slice()?, rows.shape()[1]).map_err(of_value)?;
                py.detach(|| CodeIndex::build(rows, seed)).map(Self).map_err(of_value)
            })
        })?
    }

    /// `(ids, distances)` of about the `k` nearest rows, nearest first.
    ///
    /// A 1-D query gives 1-D arrays, and a matrix of queries gives a row for each. An index of
    /// fewer than `k` rows gives them all. `effort` is roughly the number of candidates that are
    /// measured; by default it is what finds about 95% of the true neighbours.
    #[pyo3(signature = (queries, k=10, effort=None))]
    fn search<'py>(
        &self,
        queries: &Bound<'py, PyAny>,
        k: i64,
        effort: Option<i64>,
    ) -> PyResult<(Array<'py, i64>, Array<'py, f32>)> {
        let (py, k) = (queries.py(), at_least(1, "k", k)?.min(self.0.count()));
        let effort = effort.map(|effort| at_least(1, "effort", effort)).transpose()?;
        let queries = Numbers::new("queries", queries, &[1, 2])?.read::<f32>()?;
        let (&width, outer) = queries.shape().split_last().expect("there is an axis");
        // numpy raises MemoryError for a result that is too large, where Rust would abort.
        let (mut ids, mut distances) = (result(py, outer, k)?, result(py, outer, k)?);
        let rows = ids.as_slice_mut()?.chunks_mut(k).zip(distances.as_slice_mut()?.chunks_mut(k));
        let cases = queries.as_slice()?.chunks(width).zip(rows).enumerate();
        polling(py, |control| {
            for (row, (query, (ids, distances))) in cases {
                if row > 0 && control.step("searching", row as u64, None).is_err() {
                    break;
                }
                let found = self.0.search(query, k, effort, |_| true).map_err(|e| (row, e))?;
                for (rank, Neighbour { id, distance }) in found.into_iter().enumerate() {
                    (ids[rank], distances[rank]) = (id.into(), distance);
                }
            }
            Ok(())
        })?
        .map_err(|(row, error): (usize, Error)| match (outer, &error) {
            ([_], Error::QueryValue { .. }) => of_value(format!("row {row}: {error}")),
            _ => of_value(error),
        })?;
        Ok((Bound::clone(&ids), Bound::clone(&distances)))
    }

    /// The effort that `search` uses for `k` neighbours, as measured when the index was built.
    #[pyo3(signature = (k=10))]
    fn default_effort(&self, k: i64) -> PyResult<usize> {
        Ok(self.0.default_effort(at_least(1, "k", k)?.min(self.0.count())))
    }

    /// Writes the index to a file.
    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| fs::write(&path, self.0.as_bytes())).map_err(|error| of_file(&path, &error))
    }

    /// Reads what `save` wrote, and verifies its checksum.
    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        py.detach(|| {
            let bytes = fs::read(&path).map_err(|error| of_file(&path, &error))?;
            let named = |error| of_value(format!("{}: {error}", path.display()));
            CodeIndex::load(&bytes).map(Self).map_err(named)
        })
    }

    /// The number of values in a row.
    #[getter]
    fn dimensions(&self) -> usize {
        self.0.dimensions()
    }

    fn __len__(&self) -> usize {
        self.0.count()
    }

    fn __repr__(&self) -> String {
        format!("<VectorIndex of {} rows of {}>", self.0.count(), self.0.dimensions())
    }

    #[staticmethod]
    fn _from_bytes(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| CodeIndex::load(bytes)).map(Self).map_err(of_value)
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        Ok((py.get_type::<Self>().getattr("_from_bytes")?, (PyBytes::new(py, self.0.as_bytes()),)))
    }
}

/// Room for `k` values for each query.
fn result<'py, T: Element>(
    py: Python<'py>,
    outer: &[usize],
    k: usize,
) -> PyResult<numpy::PyReadwriteArrayDyn<'py, T>> {
    let array: Array<'py, T> = match *outer {
        [] => PyArrayDyn::zeros(py, &[k][..], false),
        [1] => PyArrayDyn::zeros(py, &[1, k][..], false),
        _ => {
            let arguments = ((outer[0], k), numpy::dtype::<T>(py));
            numpy::get_array_module(py)?.call_method1("zeros", arguments)?.cast_into()?
        }
    };
    Ok(array.try_into_readwrite()?)
}
