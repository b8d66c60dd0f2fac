//! Turns mono samples into the summaries that overhear searches. It does no I/O.
//!
//! One [`Analyzer`] takes a recording block by block, in bounded memory, and feeds every analysis.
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
pub mod chroma;
pub mod descriptor;
pub mod dsp;
pub mod fma;
pub mod melody;
pub mod peaks;
pub mod waveform;

pub use analyzer::{Analysis, Analyzer, Wanted};

/// The rate of the waveform that every spectrum but the descriptor's is taken from.
pub const WAVEFORM_RATE_HZ: u32 = 11_025;
/// The rate of the samples behind the shared spectra.
pub const SPECTRUM_RATE_HZ: u32 = 8_000;
/// The length of the shared spectra's Hann window.
pub const SPECTRUM_WINDOW_SAMPLES: usize = 1024;
/// Shared spectrum `n` is centred on `n` times this many samples.
pub const SPECTRUM_HOP_SAMPLES: usize = 128;
