//! The parameters of the version matcher.
//!
//! A frame of chroma is 0.32 s. An alignment's gain is the sum, over its frames, of their correlation
//! above chance. The values were chosen on piano performances from the ASAP data set, rendered in
//! random keys on random instruments. No measurement of a single value is on record.

/// A query with less sound has too few changes of harmony to tell pieces apart.
pub const MIN_QUERY_SECONDS: f64 = 10.0;
/// The most frames of a query that are used: about four minutes. At [`COST_PER_CORRELATION`], the
/// total of this many still fits in 16 bits.
pub const MAX_QUERY_FRAMES: usize = 768;
/// This many times as much audio is decoded, since each frame is compared with the mean around it.
pub const DECODED_FACTOR: f64 = 1.1;

/// How many tracks are aligned at the fine rate. A larger library is first ranked at the coarse rate.
pub const SHORTLIST_TRACKS: usize = 1000;

/// A pair of frames gains what their correlation has above this.
pub const CHANCE_CORRELATION: f32 = 0.4;
/// Costs are integers, and a difference of 1 in correlation is this many.
pub const COST_PER_CORRELATION: f32 = 40.0;
/// The cost of a step at half or double tempo, which is that of 0.15 of correlation.
pub const SKIP_COST: i16 = 6;

/// A match needs this gain, which is that of 8 s in perfect agreement. Unrelated pieces seldom have it.
pub const MIN_GAIN: f32 = 15.0;
/// For a short query, this share of the gain of a perfect match is enough.
pub const MIN_GAIN_SHARE: f32 = 0.5;

/// A match is a guess unless its gain leads that of the query played backwards by this much. Measured
/// among 18 hours of game music: the lead of 81 matches between different games was 17.3 at most.
pub const SURE_LEAD: f32 = 18.5;
/// For a short query, this share of the gain of a perfect match is enough.
pub const SURE_LEAD_SHARE: f32 = 0.3;
/// A larger library needs a greater lead.
pub const UNIT_LIBRARY_HOURS: f32 = 18.0;
/// It rises by this much each time the library grows by a factor of e. Those 81 leads thinned out at
/// about that rate.
pub const LEAD_PER_LOG_SIZE: f32 = 2.0;
