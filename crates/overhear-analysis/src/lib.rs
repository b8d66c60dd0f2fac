//! Turns mono samples into the summaries that overhear searches. It does no I/O.
//!
//! One [`Analyzer`] takes a recording block by block, in bounded memory, and feeds every analysis.
//!
//! | Module | Summary | Serves to find |
//! |---|---|---|
//! | [`peaks`] | the spectrogram's local maxima | the recording that a clip is from |
//! | [`evidence_map`] | where a track's peaks may lie in a clip | the same, when the music is faint |
//! | [`melody`] | the pitch of the lead voice | a hummed tune |
//! | [`descriptor`] | one vector of timbre, rhythm and harmony | tracks that sound alike |
//! | [`chroma`] | pitch classes over time | other performances of a piece |
//! | [`waveform`] | the extremes of each block of samples | a phrase, under time warping |
//! | [`band_levels`] | the power in a few bands over time | where two copies differ |
//! | [`fidelity`] | bandwidth, crest and stereo width | the better of two copies |
//!
//! [`fma`] stands apart: it computes the Free Music Archive's features from a whole track.
//!
//! ```
//! use overhear_analysis::{Analyzer, Wanted};
//!
//! let tone = |n: usize| (n as f32 * 440.0 * std::f32::consts::TAU / 44_100.0).sin();
//! let pluck: Vec<f32> = (0..44_100).map(|n| tone(n) * 0.9998_f32.powi(n as i32)).collect();
//! let mut analyzer = Analyzer::new(Wanted::QUERY_PEAKS);
//! analyzer.push(44_100, &pluck);
//! let peaks = analyzer.finish().peaks;
//! assert!(peaks.iter().any(|peak| peak.rank == 0 && (peak.hertz() - 440.0).abs() < 2.0));
//! ```

mod analyzer;
pub mod band_levels;
pub mod chroma;
pub mod descriptor;
pub mod dsp;
pub mod evidence_map;
pub mod fidelity;
pub mod fma;
pub mod melody;
pub mod peaks;
mod rates;
pub mod waveform;

pub use analyzer::{Analysis, Analyzer, Wanted};
pub use rates::{
    SPECTRUM_HOP_SAMPLES, SPECTRUM_RATE_HZ, SPECTRUM_WINDOW_SAMPLES, WAVEFORM_RATE_HZ,
};
