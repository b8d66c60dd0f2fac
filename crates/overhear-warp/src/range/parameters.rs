//! The parameters of the range search.
//!
//! None of them can lose a match: they trade traffic against time. The block lengths follow a
//! prototype's count of false alarms for outlines of 100 bytes to 10 kB, on queries of 100,000
//! samples among 100 songs. No measurement is on record for the other values.

// Limits, which bound the work that a query from a peer can cause.

/// The most samples in a query.
pub const MAX_LEN: usize = 1 << 20;
/// The greatest reach, in samples.
pub const MAX_REACH: usize = 1 << 12;

// Summarising.

/// The block lengths of the outlines in a ladder, in samples, coarsest first.
pub const LADDER_BLOCKS: [usize; 4] = [2048, 512, 128, 32];
/// An outline with fewer blocks than this rules out too little to be worth a round trip.
pub const MIN_OUTLINE_BLOCKS: usize = 16;
/// An outline is skipped if the range allows one of its blocks a greater sum of squared differences
/// than this. Only a block's two extremes are charged, and they would seldom exceed it.
pub const MAX_BLOCK_BUDGET: f64 = 256.0;

// Screening.

/// The samples in a block of a stored outline.
pub const STORED_BLOCK: usize = 256;
/// How many 8-bit steps a stored extreme may be off, since another decoder may have produced it.
pub const STORED_TOLERANCE: u8 = 1;
/// The neighbouring starts that share one outline bound against samples.
pub const STARTS_PER_OUTLINE_BOUND: usize = 128;
/// The unbounded stretches of a sampled envelope are skipped in units of this many samples.
pub const SKIP_SAMPLES: usize = 64;

// Verifying.

/// The length of a query's segments. Longer ones give a tighter bound, but saturate 16 bits sooner.
pub const SEGMENT_SAMPLES: usize = 512;
/// The neighbouring starts that share one segment bound.
pub const STARTS_PER_PIECE: usize = 64;
/// The most starts in one alignment of a segment, so that its row stays in the cache.
pub const MAX_STARTS_PER_ALIGNMENT: usize = 1 << 15;
/// The most starts that are warped together before they are bisected.
pub const MAX_STARTS_PER_RUN: usize = 512;

// Forecasting the work.

/// Warping a query against unrelated sound costs about this share of its variation.
pub const UNRELATED_COST_SHARE: f64 = 0.1;
/// The cells filled for each sample of the query and each start, where nearly every start matches.
pub const CELLS_WHERE_ALL_MATCH: f64 = 4.0;
