//! Python's arrays and numbers as Rust's. An array is copied only if its type or order is another.

use numpy::prelude::*;
use numpy::{Element, PyArrayDyn, PyReadonlyArrayDyn, PyUntypedArray, dtype};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// An argument that holds real numbers, of any type and order.
pub struct Numbers<'py>(Bound<'py, PyUntypedArray>);

impl<'py> Numbers<'py> {
    /// Takes whatever `numpy.asarray` does, if it has one of the allowed numbers of axes.
    pub fn new(name: &str, value: &Bound<'py, PyAny>, axes: &[usize]) -> PyResult<Self> {
        let array = match value.cast::<PyUntypedArray>() {
            Ok(array) => array.clone(),
            Err(_) => value.py().import("numpy")?.call_method1("asarray", (value,))?.cast_into()?,
        };
        let fault = if !b"fiub".contains(&array.dtype().kind()) {
            format!("must hold real numbers, not {}", array.dtype())
        } else if !axes.contains(&array.ndim()) {
            let allowed: Vec<_> = axes.iter().map(|axes| format!("{axes}-D")).collect();
            format!(
                "must be {}, but its shape is {}",
                allowed.join(" or "),
                array.getattr("shape")?
            )
        } else if array.is_empty() {
            "is empty".into()
        } else {
            return Ok(Self(array));
        };
        Err(PyValueError::new_err(format!("`{name}` {fault}")))
    }

    /// A 1-D argument.
    pub fn series(name: &str, value: &Bound<'py, PyAny>) -> PyResult<Self> {
        Self::new(name, value, &[1])
    }

    pub fn shape(&self) -> &[usize] {
        self.0.shape()
    }

    pub fn is_single(&self) -> bool {
        self.0.dtype().is_equiv_to(&dtype::<f32>(self.0.py()))
    }

    /// The values as `T`, row after row.
    pub fn read<T: Element>(&self) -> PyResult<PyReadonlyArrayDyn<'py, T>> {
        let py = self.0.py();
        let array = match self.0.cast::<PyArrayDyn<T>>() {
            Ok(array) if array.is_c_contiguous() && array.is_aligned() => array.clone(),
            _ => self.0.call_method1("astype", (dtype::<T>(py), "C"))?.cast_into()?,
        };
        Ok(array.try_into_readonly()?)
    }
}

/// A whole number that must be at least `least`. Python's own conversion would call a negative one
/// an overflow.
pub fn at_least(least: usize, name: &str, value: i64) -> PyResult<usize> {
    usize::try_from(value).ok().filter(|&value| value >= least).ok_or_else(|| {
        PyValueError::new_err(format!("`{name}` must be at least {least}, not {value}"))
    })
}
