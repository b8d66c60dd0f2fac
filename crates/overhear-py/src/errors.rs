//! Rust's errors as Python's exceptions. Each has the error's stable name as its `code`.

use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::path::Path;

use overhear_audio::AudioError;
use overhear_library::{Error, IndexError, OptionError, QueryError, SearchError, StoreError};
use pyo3::exceptions::{PyLookupError, PyOSError, PyValueError};
use pyo3::prelude::*;

pub fn of_value(error: impl Display) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// The subclass of `OSError` that fits `kind`.
fn of_system(kind: ErrorKind, message: String) -> PyErr {
    io::Error::new(kind, message).into()
}

pub fn of_file(path: &Path, error: &io::Error) -> PyErr {
    with_code(of_system(error.kind(), format!("cannot use {}: {error}", path.display())), "io")
}

/// `subject` is what the user calls the audio.
pub fn of_audio(subject: &str, error: &AudioError) -> PyErr {
    let message = format!("{subject} {error}");
    let exception = match error {
        AudioError::Io(cause) => of_system(cause.kind(), message),
        AudioError::Missing | AudioError::DanglingLink => of_system(ErrorKind::NotFound, message),
        AudioError::NotAFile => PyOSError::new_err(message),
        _ => of_value(message),
    };
    with_code(exception, error.code())
}

pub fn of_query(subject: &str, error: Error) -> PyErr {
    match error {
        Error::Query(QueryError::Audio(error)) => of_audio(subject, &error),
        Error::Query(error) => {
            let message = with_remedy(format!("{subject} {error}"), error.code());
            with_code(of_value(message), error.code())
        }
        error => of_library(error),
    }
}

pub fn of_library(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    let message = with_remedy(&error, error.code());
    let exception = match &error {
        Error::Store(StoreError::Io { cause, .. }) => of_system(cause.kind(), message),
        Error::Search(SearchError::Unusable { path, cause: QueryError::Audio(cause) }) => {
            of_audio(&path.to_string_lossy(), cause)
        }
        Error::NoSuchTrack(_) | Error::Indexing(IndexError::NotIndexed(_)) => {
            PyLookupError::new_err(message)
        }
        Error::Option(OptionError { option, problem }) => {
            of_value(format!("`{}` {problem}", argument_of(option)))
        }
        Error::Store(_) => PyOSError::new_err(message),
        _ => of_value(message),
    };
    with_code(exception, error.code())
}

/// The name that an option has in Python.
fn argument_of(option: &str) -> &str {
    match option {
        "from" => "start",
        "to" => "end",
        "in" => "within",
        "length" => "seconds",
        same => same,
    }
}

/// An error's sentence, followed by what to do about it in Python.
fn with_remedy(sentence: impl Display, code: &str) -> String {
    match code {
        "damaged" => format!("{sentence}: call `check(repair=True)`"),
        "too_long" => format!("{sentence}: choose a part with `start` and `end`"),
        "replaced" => format!("{sentence}: open it again"),
        _ => sentence.to_string(),
    }
}

fn with_code(exception: PyErr, code: &str) -> PyErr {
    Python::attach(|py| exception.value(py).setattr("code", code)).err().unwrap_or(exception)
}
