//! The complex FFT that all the analyses use.
//!
//! It is RustFFT's, by way of Symphonia's wrapper. RustFFT is generic, so every crate that calls it
//! directly compiles all its algorithms again, which takes minutes. Symphonia's decoders need them
//! anyway, and its wrapper is not generic, so this way they are compiled once.

pub use symphonia_core::dsp::complex::Complex;
pub use symphonia_core::dsp::fft::Fft;
