//! The sample rates and the one spectrogram that the analyses share. They belong to the database's
//! format.
//!
//! The spectrogram's values are those of the prototypes for clips and for melodies: a window of
//! 128 ms, every 16 ms, up to 4 kHz.

/// The rate of the waveform that phrases are compared on. The shared spectra are taken from it too.
pub const WAVEFORM_RATE_HZ: u32 = 11_025;
/// The rate of the samples behind the shared spectra.
pub const SPECTRUM_RATE_HZ: u32 = 8_000;
/// The length of the shared spectra's Hann window.
pub const SPECTRUM_WINDOW_SAMPLES: usize = 1024;
/// Shared spectrum `n` is centred on `n` times this many samples.
pub const SPECTRUM_HOP_SAMPLES: usize = 128;
