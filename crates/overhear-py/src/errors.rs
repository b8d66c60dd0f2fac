//! Rust's errors as Python's exceptions.

use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::path::Path;

use overhear_audio::AudioError;
use overhear_library::{Error, QueryError, SearchError, StoreError};
use pyo3::PyErr;
use pyo3::exceptions::{PyLookupError, PyOSError, PyValueError};

pub fn of_value(error: impl Display) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// The subclass of `OSError` that fits `kind`.
fn of_system(kind: ErrorKind, message: String) -> PyErr {
    io::Error::new(kind, message).into()
}

pub fn of_file(path: &Path, error: &io::Error) -> PyErr {
    of_system(error.kind(), format!("cannot use {}: {error}", path.display()))
}

/// `subject` is what the user calls the audio.
pub fn of_audio(subject: &str, error: &AudioError) -> PyErr {
    let message = format!("{subject} {error}");
    match error {
        AudioError::Io(cause) => of_system(cause.kind(), message),
        AudioError::Missing | AudioError::DanglingLink => of_system(ErrorKind::NotFound, message),
        AudioError::NotAFile => PyOSError::new_err(message),
        _ => of_value(message),
    }
}

pub fn of_query(subject: &str, error: Error) -> PyErr {
    match error {
        Error::Query(QueryError::Audio(error)) => of_audio(subject, &error),
        Error::Query(error @ QueryError::TooLong { .. }) => {
            of_value(format!("{subject} {error}, so choose a part with `start` and `end`"))
        }
        Error::Query(error) => of_value(format!("{subject} {error}")),
        error => of_library(error),
    }
}

pub fn of_library(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    match &error {
        Error::Store(StoreError::Io { cause, .. }) => of_system(cause.kind(), error.to_string()),
        Error::Search(SearchError::Unusable { path, cause: QueryError::Audio(cause) }) => {
            of_audio(&path.to_string_lossy(), cause)
        }
        Error::NoSuchTrack(_) | Error::NotIndexed(_) => PyLookupError::new_err(error.to_string()),
        Error::Store(_) => PyOSError::new_err(error.to_string()),
        _ => of_value(error),
    }
}
