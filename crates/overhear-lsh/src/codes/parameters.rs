//! The parameters of the sign-code index.
//!
//! The design comes from a prototype that was timed on 100,000 rows of 518 values. The values were
//! then tuned for the time of a query at a recall of 95%, which `bench/run vectors` measures. The
//! effort of a search is not among them: each build measures what its own rows need.

// The format. A change here needs a new version in `layout`.

/// The size of a cache line. Every section, and every rounded row, starts on one.
pub const CACHE_LINE: usize = 64;
/// The leading axes of the projection. They choose a row's list, and get two bits each in a code.
/// The second bit nearly halved the candidates that a given recall needs.
pub const LEADING_AXES: usize = 64;
/// The most axes of the projection. With more, the sums of a code's look-ups would overflow 16
/// bits.
pub const MAX_AXES: usize = 1024;
/// The weights of a leading axis' two bits. The four levels ±first ± second are the best ones for a
/// unit Gaussian (the Lloyd-Max quantiser).
pub const FIRST_BIT_WEIGHT: f32 = 0.982;
pub const SECOND_BIT_WEIGHT: f32 = 0.529;
/// The weight of any other axis' only bit. It shrinks a Gaussian as much as those four levels do.
pub const SINGLE_BIT_WEIGHT: f32 = 1.106;

// Training.

/// Up to this many rows, there are no codes: measuring every row costs no more than projecting the
/// query.
pub const MAX_UNCODED_ROWS: usize = 256;
/// The rows from which the principal components are estimated.
pub const PROJECTION_SAMPLE_ROWS: usize = 8192;
/// The rounds of orthogonal iteration that find those components.
pub const POWER_ITERATIONS: usize = 6;
/// The rows that k-means sees, for each list.
pub const SAMPLE_ROWS_PER_LIST: usize = 100;
/// The rounds of k-means.
pub const KMEANS_ITERATIONS: usize = 12;
/// The last rounds of k-means, in which small clusters are no longer restarted.
pub const SETTLING_ITERATIONS: usize = 3;
/// The share of a row's projection loss that counts towards its distance. It is under 1 because
/// near rows lose much the same part.
pub const LOSS_SHARE: f32 = 0.5;

/// The number of axes for rows of this length: about two fifths of it, in whole groups of 64. Rows
/// of up to 192 values keep all their dimensions.
pub fn axes_for(dimensions: usize) -> usize {
    (dimensions / 160 * 64).clamp(dimensions.min(192).next_multiple_of(64), MAX_AXES)
}

/// The number of lists: three times the root of the number of rows, with at least 64 rows in a list
/// on average.
pub fn lists_for(rows: usize) -> usize {
    (3 * rows.isqrt()).min(rows / 64)
}

// Calibration.

/// How many of the rows serve as queries.
pub const CALIBRATION_QUERIES: usize = 256;
/// Recall is measured among this many neighbours.
pub const CALIBRATION_K: usize = 10;
/// The recall to reach. It is a little over 95%, since the sample measures it only to about half a
/// percent.
pub const TARGET_RECALL: f32 = 0.96;
/// The part of the lost recall that may come from measuring too few candidates. The rest may come
/// from estimating too few rows.
pub const CANDIDATE_RECALL_LOSS: f32 = 0.012;
/// Rows are rounded to a byte a value only if that keeps at least this recall.
pub const MIN_BYTE_RECALL: f32 = 0.985;
/// A rounded row counts as missed if its squared distance is off by more than this share.
pub const MAX_BYTE_ERROR: f32 = 0.01;
/// Rows of up to this many values are never rounded, since it would save too little.
pub const MAX_UNROUNDED_DIMENSIONS: usize = 32;
/// The default effort grows with the number of neighbours asked for, to this power.
pub const EFFORT_EXPONENT: f32 = 0.8;
