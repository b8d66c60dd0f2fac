//! The parameters of the clusters and the map. No measurement is on record for them.

// Principal components.

/// How many descriptors the components are fitted to.
pub const PCA_SAMPLE_TRACKS: usize = 2048;
/// How many components are kept.
pub const COMPONENTS: usize = 32;
/// The iterations that find them.
pub const PCA_ITERATIONS: usize = 8;

// Clusters.

/// The most clusters that may be asked for.
pub const MAX_CLUSTERS: usize = 256;
/// The most clusters by default. More colours than this are hard to tell apart.
pub const MAX_DEFAULT_CLUSTERS: usize = 12;
/// By default, n clusters need this many times n squared tracks.
pub const TRACKS_PER_SQUARED_CLUSTER: usize = 4;
/// How many tracks the clusters' centres are fitted to.
pub const KMEANS_SAMPLE_TRACKS: usize = 8192;
/// k-means runs this many times from different centres, and the tightest result is kept.
pub const KMEANS_RESTARTS: u64 = 6;
/// The most iterations in each run.
pub const MAX_KMEANS_ITERATIONS: usize = 30;

// Labels.

/// How many of a cluster's tracks have their tags read.
pub const LABEL_SAMPLE_TRACKS: usize = 64;
/// The most tags in a label.
pub const MAX_LABEL_TAGS: usize = 2;
/// A tag must be this many times as common in the cluster as in the library.
pub const MIN_TAG_LIFT: f64 = 1.2;
/// The tag's share of the cluster, times the cluster's share of the tag, must reach this.
pub const MIN_TAG_RELEVANCE: f64 = 0.04;

// The layout. Its distances are in units of the range within which points attract and repel most.

/// How many tracks are laid out by forces. The others are placed among those.
pub const LANDMARKS: usize = 4096;
/// The most neighbours that a point is tied to.
pub const MAX_NEIGHBOURS: usize = 12;
/// How many times the forces are applied. The steps shrink evenly to zero.
pub const EPOCHS: usize = 200;
/// How many random points repel a point, for each neighbour that attracts it.
pub const NEGATIVE_SAMPLES: usize = 4;
/// The longest step along one axis.
pub const MAX_STEP: f32 = 4.0;
/// The landmarks start at their first two components, times this.
pub const INITIAL_SCALE: f32 = 10.0;
/// When a point is placed among landmarks, the logarithm of a neighbour's weight falls by this much
/// from the nearest to the furthest.
pub const NEIGHBOUR_WEIGHT_DECAY: f32 = 2.0;
