//! The judge's input: several views of how well a candidate fits a clip.

use overhear_analysis::evidence_map::FRAME_TICKS;
use overhear_store::Stored;

use super::super::overlay::{OverlaidPeak, Overlay, z_score};
use super::super::parameters::{MAX_TEMPO_CHANGE, NOTE_TICKS, WARPED};
use super::super::window::QueryWindow;
use super::Rivals;

/// How many cues a candidate has.
pub const CUES: usize = 29;
/// Peaks under this rank are the strong ones, in the track and in the clip.
const STRONG_RANKS: u8 = 3;
/// The bass is below 400 Hz.
const BASS_CENTS: u16 = 2400;
/// One cue counts no peak for more than this, so it is high only if most peaks are lifted.
const LIFT_CAP: f32 = 1.5;
/// To see what the same peaks score by chance, they are moved to this many other times.
const CHANCE_SHIFTS: usize = 12;
/// A z-score counts as no more than this, so that the network never sees far more than in its fitting.
const MAX_Z: f32 = 24.0;

/// The cues, and the agreement of peaks that some of them come from.
pub fn measure(
    overlay: &Overlay<'_>,
    window: &QueryWindow<'_>,
    track: Stored<'_>,
    rivals: Option<&Rivals>,
) -> ([f32; CUES], PeakAgreement) {
    let Overlay { map, mapping, peaks, z } = overlay;
    let count = peaks.len().max(1) as f32;
    let values = || peaks.iter().map(|peak| overlay.value(peak));
    let z_where = |is_wanted: &dyn Fn(&OverlaidPeak) -> bool| {
        z_score(peaks.iter().filter(|peak| is_wanted(peak)).map(|peak| overlay.value(peak)))
    };
    let note_frames = 2.0 * NOTE_TICKS as f32 / FRAME_TICKS as f32;
    let moment_of = |peak: &OverlaidPeak| (peak.frame / note_frames) as u32;
    let in_band = |is_high| {
        peaks.iter().filter(move |it| it.is_high() == is_high).map(|it| overlay.value(it))
    };
    let chance = z_at_other_times(overlay);
    let agreement = PeakAgreement::of(overlay, window, track);
    let is_far = (mapping.tempo - 1.0).abs() > f64::from(MAX_TEMPO_CHANGE)
        || mapping.cents.abs() > WARPED.pitch_change_cents as f32;
    let [near_rival, far_rival] = rivals
        .map_or([0.0; 2], |it| it.z_scores(track, overlay).map(|rival| (z / rival).max(0.1).ln()));
    let cues = [
        count.ln(),
        z_score(values()),
        z_score(peaks.iter().map(|peak| overlay.value(peak) - map.bin_means[peak.bin])),
        z_where(&|peak| peak.rank < STRONG_RANKS),
        z_where(&|peak| peak.cents < BASS_CENTS),
        z_where(&OverlaidPeak::is_high),
        z_score(values().map(|value| value.min(LIFT_CAP))),
        values().map(|value| value.min(0.0)).sum::<f32>() / count,
        values().sum::<f32>() / count,
        z_of_groups(overlay, |peak| Some(moment_of(peak))),
        z_of_groups(overlay, |peak| Some(u32::from(peak.cents / 50))),
        (chance.iter().map(|z| z * z).sum::<f32>() / CHANCE_SHIFTS as f32).sqrt(),
        chance.into_iter().fold(f32::MIN, f32::max),
        map.contrast.min(3.0),
        (agreement.evidence / 10.0).asinh().min(4.0),
        agreement.heard_share,
        agreement.explained_share,
        window.tonality,
        count.ln() * window.tonality * (1.0 - agreement.heard_share),
        f32::from(!mapping.is_unchanged()),
        f32::from(is_far),
        f32::from(map.is_coarse),
        f32::from(rivals.is_some()),
        near_rival,
        far_rival,
        *z,
        z_score(in_band(true).map(|value| value.min(LIFT_CAP))),
        z_score(in_band(false).map(|value| value.min(LIFT_CAP))),
        z_of_groups(overlay, |peak| peak.is_high().then(|| moment_of(peak))),
    ];
    (cues.map(|cue| cue.min(MAX_Z)), agreement)
}

/// A z-score in which the peaks of a group count as one, since they agree or differ together.
fn z_of_groups(overlay: &Overlay<'_>, group_of: impl Fn(&OverlaidPeak) -> Option<u32>) -> f32 {
    let mut values = Vec::from_iter(
        overlay.peaks.iter().filter_map(|it| Some((group_of(it)?, overlay.value(it)))),
    );
    values.sort_by_key(|(group, _)| *group);
    let mean = |group: &[(u32, f32)]| group.iter().map(|it| it.1).sum::<f32>() / group.len() as f32;
    z_score(values.chunk_by(|a, b| a.0 == b.0).map(mean))
}

/// The z-scores of the same peaks, moved later by equal steps and wrapped round the map's end.
fn z_at_other_times(Overlay { map, peaks, .. }: &Overlay<'_>) -> [f32; CHANCE_SHIFTS] {
    let length = map.frames.len();
    std::array::from_fn(|number| {
        // The nearest shifts are left out, since a peak is a few frames wide.
        let shift = (number + 2) * length / (CHANCE_SHIFTS + 3);
        z_score(peaks.iter().map(|it| map.frames[(it.frame as usize + shift) % length][it.bin]))
    })
}

/// How the track's peaks agree with the clip's own.
pub struct PeakAgreement {
    pub evidence: f32,
    /// The share of the track's peaks that are the clip's too.
    pub heard_share: f32,
    /// The share of the clip's strong peaks that are the track's too, for as long as the track lasts.
    pub explained_share: f32,
}

impl PeakAgreement {
    fn of(overlay: &Overlay<'_>, window: &QueryWindow<'_>, track: Stored<'_>) -> Self {
        let mut evidence = 0.0;
        let mut stored_count = 0_usize;
        let mut heard = Vec::new();
        window.weigh_peaks(track, overlay.mapping, |peak| {
            evidence += peak.evidence;
            stored_count += 1;
            heard.extend(peak.is_heard().then_some(peak.query_peak));
        });
        heard.sort_unstable();

        let track_ticks = 0.0..f64::from(track.ticks());
        let strong = window.peaks.iter().filter(|peak| {
            peak.rank < STRONG_RANKS
                && track_ticks.contains(&overlay.mapping.track_tick_at(peak.tick.into()))
        });
        let explained =
            strong.clone().filter(|it| heard.binary_search(&(it.tick, it.cents)).is_ok());
        Self {
            evidence,
            heard_share: heard.len() as f32 / stored_count.max(1) as f32,
            explained_share: explained.count() as f32 / strong.count().max(1) as f32,
        }
    }
}
