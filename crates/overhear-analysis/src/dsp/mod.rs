//! Signal processing that several analyses share.

mod bank;
pub(crate) mod fft;
mod layer;
mod resample;
mod stft;
mod summary;
pub mod vector;

pub use bank::FilterBank;
pub use layer::Layer;
pub use resample::Resampler;
pub use stft::Stft;
pub(crate) use summary::greatest;
pub use summary::{Moments, quantile};

/// Audio that never exceeds this (-80 dB) is silence, or only the dither on it.
pub(crate) const SILENCE_LEVEL: f32 = 1e-4;

#[cfg(test)]
pub(crate) fn noise(seed: u64, length: usize) -> Vec<f32> {
    use rand::{RngExt, SeedableRng};
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(seed);
    (0..length).map(|_| rng.random_range(-1.0..1.0)).collect()
}
