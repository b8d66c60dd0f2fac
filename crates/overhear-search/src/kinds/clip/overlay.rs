//! A track's peaks, laid over the clip's evidence map.

use overhear_analysis::evidence_map::{EvidenceMap, FRAME_TICKS, PitchBins};
use overhear_store::Stored;

use super::mapping::Mapping;
use super::parameters::{HIGH_BAND, MIN_OVERLAID_PEAKS, OVERLAY_SHIFT_FRAMES, OVERLAY_SHIFT_STEPS};
use super::window::stored_peaks;

/// A stored peak, where it falls in the map.
#[derive(Clone, Copy)]
pub struct OverlaidPeak {
    pub frame: f32,
    pub bin: usize,
    pub cents: u16,
    pub rank: u8,
}

impl OverlaidPeak {
    pub fn is_high(&self) -> bool {
        self.cents >= HIGH_BAND.min_cents
    }
}

/// The peaks that one mapping puts in the map.
pub struct Overlay<'a> {
    pub map: &'a EvidenceMap,
    pub mapping: Mapping,
    /// In order of time.
    pub peaks: Vec<OverlaidPeak>,
    /// The map's [`z_score`] at those peaks, or at those in the high band if that is more.
    pub z: f32,
}

/// The sum of some values over the root of their number: how many standard deviations they would be
/// above chance, if they were independent. A few values never give a high one.
pub fn z_score(values: impl Iterator<Item = f32>) -> f32 {
    let (sum, count) = values.fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    sum / (MIN_OVERLAID_PEAKS.max(count) as f32).sqrt()
}

impl<'a> Overlay<'a> {
    /// Moves the `rough` mapping by up to a frame, to where the map is highest.
    pub fn aligned(map: &'a EvidenceMap, track: Stored<'_>, rough: Mapping) -> Self {
        let bins = PitchBins::get();
        let track_tick = |tick: u32| rough.track_tick_at(tick.into()).ceil() as u32;
        let ticks = track_tick(map.first_tick)..track_tick(map.end_tick() - FRAME_TICKS);
        let peaks = stored_peaks(track).during(ticks).filter_map(|peak| {
            let tick = rough.query_tick_at(peak.tick.into()) - f64::from(map.first_tick);
            Some(OverlaidPeak {
                frame: tick as f32 / FRAME_TICKS as f32,
                bin: bins.of(i32::from(peak.cents) + rough.cents as i32)?,
                cents: peak.cents,
                rank: peak.rank,
            })
        });
        let mut overlay = Self { map, mapping: rough, peaks: peaks.collect(), z: f32::MIN };

        let mut best_shift = 0.0;
        for step in -OVERLAY_SHIFT_STEPS..=OVERLAY_SHIFT_STEPS {
            let shift = step as f32 * OVERLAY_SHIFT_FRAMES;
            let value = |peak: &OverlaidPeak| map.at(peak.frame + shift, peak.bin);
            let high = overlay.peaks.iter().filter(|peak| peak.is_high());
            let z = z_score(overlay.peaks.iter().map(value)).max(z_score(high.map(value)));
            if z > overlay.z {
                overlay.z = z;
                best_shift = shift;
            }
        }
        overlay.peaks.iter_mut().for_each(|peak| peak.frame += best_shift);
        overlay.mapping.query_tick += f64::from(best_shift * FRAME_TICKS as f32);
        overlay
    }

    /// The map's value at one of the peaks.
    pub fn value(&self, peak: &OverlaidPeak) -> f32 {
        self.map.at(peak.frame, peak.bin)
    }
}
