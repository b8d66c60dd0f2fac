//! The parameters of FMA's features. None is ours to tune: they are librosa's, as FMA's script
//! calls it, so that the results can be compared with FMA's table.

use std::ops::Range;

// The spectrogram.

pub const WINDOW_SAMPLES: usize = 2048;
pub const HOP_SAMPLES: usize = 512;
pub const BINS: usize = WINDOW_SAMPLES / 2 + 1;
/// The rate that librosa assumes when it is given none.
pub const ASSUMED_RATE_HZ: f32 = 22_050.0;
pub const ASSUMED_HZ_PER_BIN: f32 = ASSUMED_RATE_HZ / WINDOW_SAMPLES as f32;

// Timbre and the spectrum's shape.

/// The mel bands, and the cepstral coefficients (MFCCs) that are taken from them.
pub const MELS: usize = 128;
pub const CEPSTRA: usize = 20;
/// In decibels, no power counts as less than this share of the greatest (-80 dB), nor as less than
/// `MIN_POWER` (-100 dB).
pub const MIN_POWER_SHARE: f32 = 1e-8;
pub const MIN_POWER: f32 = 1e-10;
/// Spectral contrast is measured under 200 Hz, and in each octave above.
pub const CONTRAST_BANDS: usize = 7;
/// The roll-off is the frequency under which this share of the magnitude lies.
pub const ROLL_OFF_SHARE: f32 = 0.85;
/// For zero crossings, a sample that is no farther than this below zero counts as positive.
pub const CROSSING_THRESHOLD: f32 = 1e-10;

// Tuning.

/// The range in which spectral peaks count.
pub const TUNING_RANGE_HZ: Range<f32> = 150.0..4000.0;
/// A peak must exceed this share of its frame's greatest value.
pub const MIN_PEAK_SHARE: f32 = 0.1;
/// The resolution of the estimate.
pub const TUNING_STEPS_PER_SEMITONE: usize = 100;

// Chroma.

/// The octaves of the constant-Q transform, from C1.
pub const OCTAVES: usize = 7;
/// A constant-Q filter's length in periods, which is its Q: (2^(1/6) + 1) / (2^(1/6) - 1).
pub const FILTER_PERIODS: f64 = 17.331590298;
/// The share of a filter's spectrum that is dropped, smallest bins first.
pub const FILTER_SPARSITY: f64 = 0.01;
/// CENS gives a pitch class one step of energy for each of these shares of its frame that it
/// exceeds.
pub const CENS_THRESHOLDS: [f32; 4] = [0.05, 0.1, 0.2, 0.4];
/// CENS smooths those energies over this many frames on each side.
pub const CENS_REACH_FRAMES: usize = 20;
