//! The parameters of the phrase matcher. Those of its lower bounds are in `overhear-warp`.
//!
//! A sample is one of the 8-bit waveform, at 11,025 Hz. Work is counted in cells of the warping
//! table, so that whether a search is refused does not depend on the machine or its load. No
//! measurement is on record for a value that names no origin.

/// The default reach, in samples: 9 ms. The paper gives none, and the prototype used this.
pub const DEFAULT_REACH: usize = 100;
/// The share of the envelope that the sampled and uniform bounds keep by default. From the paper.
pub const DEFAULT_SAMPLE_SHARE: f64 = 0.1;
/// The shortest query.
pub const MIN_QUERY_SECONDS: f64 = 0.25;
/// How many 8-bit steps a file's samples may differ from its stored outline, since another decoder
/// may have made that.
pub const DECODER_TOLERANCE: u8 = 1;

/// A search is refused if it is forecast to take more CPU time than this.
pub const MAX_CPU_MINUTES: u64 = 30;
/// The forecast is rough, so a search that has begun may take this many times as long.
pub const OVERRUN_FACTOR: u64 = 2;
/// How many cells one core fills in a minute.
pub const CELLS_PER_MINUTE: u64 = 800_000_000_000;
/// Decoding one sample of the waveform takes as long as filling this many cells.
pub const CELLS_PER_DECODED_SAMPLE: f64 = 1400.0;
/// An envelope bound costs this many cells at each start, for each sample of the query.
pub const CELLS_PER_ENVELOPE_SAMPLE: f64 = 0.25;
