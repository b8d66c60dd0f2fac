//! Measurements of audio files, without a database. `subject` is what messages call a file.

use std::ops::ControlFlow;
use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1};
use overhear_analysis::dsp::Resampler;
use overhear_analysis::melody::{PITCH_HOP_SAMPLES, track_pitch};
use overhear_analysis::{SPECTRUM_RATE_HZ, fma};
use overhear_lab::features::{FeatureError, Features};
use overhear_library::requests::CompareRequest;
use overhear_library::{Error, SearchError, to_json};
use pyo3::prelude::*;

use crate::errors::{of_audio, of_library, of_query, of_value};
use crate::running::in_background;

/// Values, and what was wrong with a file that could be used only in part.
type Measured<'py> = (Bound<'py, PyArray1<f32>>, Option<String>);

#[pyfunction]
pub fn feature_names() -> Vec<String> {
    fma::columns().map(|column| column.to_string()).collect()
}

#[pyfunction]
pub fn features<'py>(py: Python<'py>, path: PathBuf, subject: &str) -> PyResult<Measured<'py>> {
    match in_background(py, 1, move || Features::of_file(&path, &Default::default()))? {
        Ok(Features { values, damage }) => {
            Ok((values.into_pyarray(py), damage.map(|damage| damage.to_string())))
        }
        Err(FeatureError::Audio(error)) => Err(of_audio(subject, &error)),
        Err(error) => Err(of_value(format!("{subject} {error}"))),
    }
}

/// The seconds from one frame to the next, and each frame's MIDI pitch or NaN.
#[pyfunction]
pub fn pitch<'py>(py: Python<'py>, path: PathBuf, subject: &str) -> PyResult<(f64, Measured<'py>)> {
    let tracked = in_background(py, 1, move || {
        let (mut resampler, mut samples) = (Resampler::new(SPECTRUM_RATE_HZ), Vec::new());
        let decoded = overhear_audio::decode_file(&path, &mut |block| {
            resampler.push(block.rate_hz, block.samples, &mut samples);
            ControlFlow::Continue(())
        })?;
        resampler.finish(&mut samples);
        Ok((track_pitch(&samples), decoded.damage))
    })?;
    let (frames, damage) = tracked.map_err(|error| of_audio(subject, &error))?;
    let keys = PyArray1::from_iter(py, frames.iter().map(|frame| frame.key.unwrap_or(f32::NAN)));
    let hop_seconds = PITCH_HOP_SAMPLES as f64 / f64::from(SPECTRUM_RATE_HZ);
    Ok((hop_seconds, (keys, damage.map(|damage| damage.to_string()))))
}

/// Each of `a` and `b` is a path and its subject.
#[pyfunction]
pub fn compare(py: Python<'_>, a: (PathBuf, String), b: (PathBuf, String)) -> PyResult<String> {
    let control = overhear_library::Control::default();
    let _cancel = control.cancel_on_drop();
    let request = CompareRequest { a: a.0.clone(), b: b.0.clone() };
    match in_background(py, 2, move || request.answer(&control))? {
        Ok(comparison) => Ok(to_json(&comparison).to_string()),
        Err(Error::Search(SearchError::Unusable { path, cause })) => {
            Err(of_query(if path == a.0 { &a.1 } else { &b.1 }, cause.into()))
        }
        Err(error) => Err(of_library(error)),
    }
}
