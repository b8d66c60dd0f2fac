//! How well other recordings fit a clip, which is what chance can do in this library.
//!
//! Among pieces on the same samples, many fit well, and a match must fit far better.

use overhear_store::Stored;

use super::super::overlay::{OverlaidPeak, Overlay};
use super::super::parameters::{COPY_PEAK_SHARE, COPY_Z_SHARE, MIN_RIVAL_Z, RIVAL_RANKS};

struct Rival {
    entry: u64,
    z: f32,
    peaks: Vec<OverlaidPeak>,
}

/// Each track's best place in the dense stage, best first.
pub struct Rivals {
    places: Vec<Rival>,
    library_size: f32,
}

impl Rivals {
    pub fn new(library_size: f32) -> Self {
        Self { places: Vec::new(), library_size }
    }

    pub fn extend<'a>(&mut self, places: impl Iterator<Item = &'a (Stored<'a>, Overlay<'a>)>) {
        self.places.extend(places.map(|(track, overlay)| Rival {
            entry: track.entry(),
            z: overlay.z,
            peaks: overlay.peaks.clone(),
        }));
        self.places.sort_by(|a, b| a.entry.cmp(&b.entry).then(b.z.total_cmp(&a.z)));
        self.places.dedup_by_key(|rival| rival.entry);
        self.places.sort_by(|a, b| b.z.total_cmp(&a.z));
    }

    /// The z-scores at [`RIVAL_RANKS`], without the candidate's own track and its copies.
    pub fn z_scores(&self, track: Stored<'_>, own: &Overlay<'_>) -> [f32; 2] {
        let is_copy = |rival: &Rival| {
            rival.z > COPY_Z_SHARE * own.z && shared(&own.peaks, &rival.peaks) >= COPY_PEAK_SHARE
        };
        let others = self.places.iter().filter(|it| it.entry != track.entry() && !is_copy(it));
        let ranks = RIVAL_RANKS.map(|rank| (rank * self.library_size) as usize);
        let scores = Vec::from_iter(others.take(ranks[1] + 1).map(|rival| rival.z));
        ranks.map(|rank| scores.get(rank).map_or(MIN_RIVAL_Z, |z| z.max(MIN_RIVAL_Z)))
    }
}

/// The share of `peaks` that have one of `others` in a neighbouring cell. Both are in order of time.
fn shared(peaks: &[OverlaidPeak], others: &[OverlaidPeak]) -> f32 {
    let has_twin = |peak: &&OverlaidPeak| {
        let near = &others[others.partition_point(|other| other.frame < peak.frame - 1.0)..];
        let mut near = near.iter().take_while(|other| other.frame <= peak.frame + 1.0);
        near.any(|other| other.bin.abs_diff(peak.bin) <= 1)
    };
    peaks.iter().filter(has_twin).count() as f32 / peaks.len().max(1) as f32
}
