//! The library by sound: clusters of tracks that sound alike, and a position for each on a plane.
//!
//! `pca` shortens the descriptors, `kmeans` clusters them, `label` names the clusters by their tags,
//! and `layout` places them. Each is fitted to a sample, so the time is linear in the library's size.

mod embedding;
mod kmeans;
mod label;
mod layout;
mod parameters;
mod pca;
#[cfg(test)]
mod tests;

pub use embedding::{Cluster, Embedding, TrackPosition};
pub use parameters::MAX_CLUSTERS;
