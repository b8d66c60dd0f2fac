//! The parameters of the descriptor. They belong to the database's format, and a change needs a new
//! `model.bin`.
//!
//! The frames, the families of measurements and the clipping come from a prototype that was tuned
//! for how often the five nearest clips of the Emotify set have the query's genre. No measurement
//! is on record for the values that choose excerpts.

// Excerpts.

pub const EXCERPT_SECONDS: usize = 6;
/// A last excerpt that is shorter than this is dropped, unless it is the only one.
pub const MIN_EXCERPT_SECONDS: usize = 2;
/// When this many excerpts are held, every second one is dropped and the spacing doubles.
pub const MAX_KEPT_EXCERPTS: usize = 24;
/// The most excerpts that are measured in the end.
pub const MAX_MEASURED_EXCERPTS: usize = 12;
/// An excerpt with less than this share of the loudest one's power (-40 dB) is a pause.
pub const PAUSE_POWER_SHARE: f32 = 1e-4;

// Frames.

pub const RATE_HZ: u32 = 22_050;
pub const WINDOW_SAMPLES: usize = 2048;
pub const HOP_SAMPLES: usize = 512;
pub const FRAMES_PER_SECOND: f32 = RATE_HZ as f32 / HOP_SAMPLES as f32;
/// The spectrum's bins that are read: up to 8 kHz.
pub const BINS: usize = 744;
/// The power that is added to each bin, where the recording's mean square is 1. It lies 65 dB down,
/// so it hides the holes that lossy codecs cut in a spectrum.
pub const POWER_FLOOR: f32 = 768.0 * 3e-7;
/// The mel bands, and the cepstral coefficients (MFCCs) that are taken from them.
pub const MELS: usize = 40;
pub const CEPSTRA: usize = 20;
/// The broad bands, of five mel bands each, whose level and flux are followed.
pub const BANDS: usize = 8;
/// The bands of spectral contrast, about an octave each, and their edges in bins.
pub const OCTAVES: usize = 6;
pub const OCTAVE_EDGES: [usize; OCTAVES + 1] = [2, 18, 42, 74, 146, 298, BINS];
/// The measures of a spectrum's shape: level, centroid, bandwidth, roll-off and flatness.
pub const SHAPES: usize = 5;
/// The roll-off is the frequency under which this share of the magnitude lies.
pub const ROLL_OFF_SHARE: f32 = 0.85;
/// The MIDI keys that pitch classes are read from: G3 to F♯7.
pub const CHROMA_KEYS: std::ops::Range<usize> = 55..103;

// Measurements.

/// A recording with fewer frames has no descriptor.
pub const MIN_FRAMES: usize = 8;
/// Frames overlap fourfold, so their statistics are taken from only one in this many.
pub const STATISTICS_STRIDE_FRAMES: usize = 3;
/// The quantiles that stand for a series' low, middle and high values.
pub const QUANTILES: [f32; 3] = [0.02, 0.5, 0.98];
/// This is added to a size before its logarithm is taken, so that the result stays finite.
pub const LOG_OFFSET: f32 = 1e-3;
/// The lags over which the changes of the cepstra, and of the harmony, are measured.
pub const CEPSTRUM_LAGS_FRAMES: [usize; 2] = [1, 4];
pub const HARMONY_LAG_FRAMES: usize = 8;
/// This is added to the cepstra's variances, so that their covariance always has a logarithm.
pub const VARIANCE_FLOOR: f64 = 1e-3;
/// The window of the modulation spectrum (3 s), and its bands in bins of a third of a hertz.
pub const MODULATION_FRAMES: usize = 128;
pub const MODULATION_EDGES: [usize; 9] = [1, 3, 5, 8, 12, 18, 27, 42, 65];
/// The edges of the ranges of lags in which to look for a beat.
pub const BEAT_EDGES_SECONDS: [f32; 5] = [0.12, 0.25, 0.5, 1.0, 2.0];
/// The number of values in a descriptor.
pub const DIMENSIONS: usize = 629;
/// A standardised measurement is clipped to this many standard deviations.
pub const MAX_DEVIATIONS: f32 = 3.0;

// Comparing.

/// A measurement's weight is its family's size to this power. A large family then counts for more
/// than a small one, but not in proportion.
pub const FAMILY_SIZE_EXPONENT: f32 = -0.25;
/// The least standard deviation of a recording's cosines with the reference sample. Scores are
/// divided by it.
pub const MIN_COSINE_STD_DEV: f32 = 1e-3;
