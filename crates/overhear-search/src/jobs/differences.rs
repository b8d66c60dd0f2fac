//! Where two recordings differ within a stretch that they share, judged by their band levels.
//!
//! The second is fitted to the first in level and tone. What is left is weighed against the sound
//! that would mask it, because codecs change only what is masked.
//!
//! The constants were chosen on the pairs of `tools/copy_pairs.py`. docs/duplicates.md has the results
//! on other music and singers.

use std::ops::Range;
use std::sync::LazyLock;

use fearless_simd::dispatch;
use overhear_analysis::band_levels::{BANDS, FIRST_FRAME_SECONDS, FRAME_SECONDS, Frame, power_of};
use overhear_analysis::dsp::quantile;
use overhear_analysis::dsp::vector::ln;
use overhear_analysis::fidelity::Fidelity;
use overhear_store::json::rounded;
use serde::Serialize;

use crate::kinds::clip::passage::Passage;
use crate::kinds::clip::score::seconds_of;

/// Two frames differ if the root mean square of their bands' differences is over a threshold. It is
/// this low for recordings that otherwise agree exactly, and this high at most. Measured: codecs at
/// 64 kbit/s reach 0.9 dB, and an unsung word mostly gives more than 2.
const THRESHOLD_DB: Range<f32> = 0.45..1.2;
/// Between those, it rises by this many times what a tenth of the frames exceed.
const THRESHOLD_PER_NOISE: f32 = 4.0;
/// No band counts for more.
const MAX_BAND_DB: f32 = 12.0;
/// The second recording may be this early or late, since an alignment is not exact.
const TIMING_SLACK_FRAMES: f64 = 0.1;
/// A level between two frames is less certain. So the slack grows by this share of the way to a frame.
const INTERPOLATION_SLACK: f64 = 0.6;
/// A band is masked by this share of the frame's mean power.
const FRAME_MASKING: f32 = 0.1;
/// Clipping adds this to that share, since it spreads noise over all bands.
const CLIPPING_MASKING: f32 = 0.6;
/// A frame is fully excused if both recordings have this share of their mean power.
const CLIPPED_POWER_SHARE: f32 = 0.5;
/// A recording may be clipped if its crest is this much lower than the other's.
const EXCUSED_CREST_DB: f32 = 0.7;
/// Clipping changes a frame's power by up to this factor.
const MAX_CLIPPING_GAIN: f32 = 4.0;
/// A band is masked by this share of its two neighbours' power.
const NEIGHBOUR_MASKING: f32 = 0.05;
/// And by this share of the recording's mean power, so that noise in a pause does not count.
const OVERALL_MASKING: f32 = 0.01;
/// Level and tone are fitted on at most this many frames.
const FITTED_FRAMES: usize = 256;
/// The level is the middle of the densest such share of the ratios. So a voice that sings most of the
/// time does not move it.
const MODE_SHARE: f32 = 0.25;
/// These bands, from 200 to 2,100 Hz, are in every copy. The others may be lost.
const CORE_BANDS: Range<usize> = 1..9;
/// A core band's gain may be this factor from the overall gain: 1.5 dB. More is another mastering.
const MAX_TONE_GAIN: f32 = 1.4;
/// Differences that are closer than this are one.
const MERGED_GAP_SECONDS: f64 = 1.0;
/// A difference is one-sided if the energy on one side is this many times that on the other.
const ONE_SIDED_RATIO: f32 = 3.0;
/// A greater change of pitch moves partials into other bands, so that the levels cannot be compared.
pub const MAX_COMPARABLE_CENTS: f32 = 15.0;

const DB_PER_LN: f32 = 10.0 / std::f32::consts::LN_10;
static POWERS: LazyLock<[f32; 256]> = LazyLock::new(|| std::array::from_fn(|n| power_of(n as u8)));

type Bands = [f32; BANDS];

/// How the first recording differs from the second.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DifferenceKind {
    /// It has a sound on top, such as a voice.
    Added,
    /// It lacks a sound, or is silent.
    Muted,
    /// It has one sound in place of another.
    Replaced,
    /// It has a stretch that the second lacks.
    Extra,
    /// It lacks a stretch that the second has.
    Cut,
}

/// A place where two recordings differ. Times are in seconds.
#[derive(Clone, Debug, Serialize, utoipa::ToSchema)]
pub struct Difference {
    /// How the first differs from the second.
    pub kind: DifferenceKind,
    /// Where it starts in the first.
    pub a_start: f64,
    /// Where it ends there.
    pub a_end: f64,
    /// Where it starts in the second.
    pub b_start: f64,
    /// Where it ends there.
    pub b_end: f64,
}

impl Difference {
    pub(crate) fn new(kind: DifferenceKind, a: Range<f64>, b: Range<f64>) -> Self {
        let [a_start, a_end, b_start, b_end] =
            [a.start, a.end, b.start, b.end].map(|seconds| rounded(seconds.max(0.0), 1));
        Self { kind, a_start, a_end, b_start, b_end }
    }

    /// Its length in the recording where it is longer.
    pub(crate) fn seconds(&self) -> f64 {
        (self.a_end - self.a_start).max(self.b_end - self.b_start)
    }

    /// The same, with the two recordings swapped.
    pub(crate) fn reversed(&self) -> Self {
        use DifferenceKind::*;
        let kind = match self.kind {
            Added => Muted,
            Muted => Added,
            Replaced => Replaced,
            Extra => Cut,
            Cut => Extra,
        };
        Self::new(kind, self.b_start..self.b_end, self.a_start..self.a_end)
    }
}

/// Stretches of two recordings that hold the same music, in seconds.
#[derive(Clone, Debug)]
pub struct Alignment {
    pub a: Range<f64>,
    pub b: Range<f64>,
    /// How far the first's pitch is above the second's.
    pub cents: f32,
}

impl Alignment {
    /// The passage's query is the first recording.
    pub fn of(passage: &Passage) -> Self {
        let seconds = |ticks: &Range<f64>| seconds_of(ticks.start)..seconds_of(ticks.end);
        let (a, b) = (seconds(&passage.query_ticks), seconds(&passage.track_ticks));
        Self { a, b, cents: passage.cents }
    }

    /// The first's tempo over the second's.
    pub fn tempo(&self) -> f64 {
        (self.b.end - self.b.start) / (self.a.end - self.a.start)
    }

    pub fn b_at(&self, a_seconds: f64) -> f64 {
        self.b.start + (a_seconds - self.a.start) * self.tempo()
    }

    pub fn a_at(&self, b_seconds: f64) -> f64 {
        self.a.start + (b_seconds - self.b.start) / self.tempo()
    }

    /// The same line, over another stretch of the first recording.
    pub fn over(&self, a: Range<f64>) -> Self {
        Self { b: self.b_at(a.start)..self.b_at(a.end), a, cents: self.cents }
    }

    /// Without its ends, which a trace knows only roughly.
    pub fn inner(&self) -> Self {
        const EDGE_SECONDS: f64 = 0.5;
        self.over(self.a.start + EDGE_SECONDS..self.a.end - EDGE_SECONDS)
    }
}

/// A recording's power in each band over time.
pub struct BandPowers {
    frames: Vec<Bands>,
    /// The mean over the bands and the frames.
    mean: f32,
}

impl BandPowers {
    pub fn new(levels: &[Frame]) -> Self {
        let powers = &*POWERS;
        let frames: Vec<Bands> =
            levels.iter().map(|frame| frame.map(|level| powers[usize::from(level)])).collect();
        // Padding must not lower it, so frames that are far under a first estimate are left out.
        let mean_over = |least: f32| {
            let means = frames.iter().map(mean).filter(|power| *power >= least);
            let (sum, count) =
                means.fold((0.0, 0.0), |(sum, n), it| (sum + f64::from(it), n + 1.0));
            (sum / f64::max(count, 1.0)) as f32
        };
        Self { mean: mean_over(1e-5 * mean_over(0.0)), frames }
    }

    /// From the first to the last moment that is less than this far under the mean power.
    pub fn span(&self, under_mean_db: f32) -> Range<f64> {
        let least = self.mean * 10_f32.powf(-under_mean_db / 10.0);
        let is_audible = |frame: &Bands| mean(frame) >= least;
        let first = self.frames.iter().position(is_audible).unwrap_or_default();
        let last = self.frames.iter().rposition(is_audible).unwrap_or_default();
        seconds_at(first as f64 - 0.5)..seconds_at(last as f64 + 0.5)
    }

    /// The powers at a fractional frame. A quadratic spline smooths equally at every fraction.
    #[inline(always)]
    fn at(&self, frame: f64) -> Bands {
        let middle = (frame + 0.5) as usize;
        let part = (frame - middle as f64).max(-0.5) as f32;
        let weights = [0.5 * (0.5 - part).powi(2), 0.75 - part * part, 0.5 * (0.5 + part).powi(2)];
        let [before, own, after] = [middle.saturating_sub(1), middle, middle + 1]
            .map(|at| &self.frames[at.min(self.frames.len() - 1)]);
        std::array::from_fn(|n| {
            weights[0] * before[n] + weights[1] * own[n] + weights[2] * after[n]
        })
    }
}

#[inline(always)]
fn mean(bands: &Bands) -> f32 {
    bands.iter().sum::<f32>() / BANDS as f32
}

fn seconds_at(frame: f64) -> f64 {
    FIRST_FRAME_SECONDS + frame * FRAME_SECONDS
}

fn frame_at(seconds: f64) -> f64 {
    (seconds - FIRST_FRAME_SECONDS) / FRAME_SECONDS
}

/// What a comparison of one alignment found.
#[derive(Default)]
pub struct Contrast {
    /// How much louder the first recording is.
    pub level_db: f32,
    /// In order of time. There are none if the pitch differs too much to tell.
    pub differences: Vec<Difference>,
    /// The sum of all frames' squared differences in decibels, listed or not.
    pub misfit: f32,
}

/// One of two recordings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    First,
    Second,
}

/// Which of two recordings may be clipped, as against the other.
pub fn clipped_side(a: &Fidelity, b: &Fidelity) -> Option<Side> {
    let side = if a.crest_db < b.crest_db { Side::First } else { Side::Second };
    ((a.crest_db - b.crest_db).abs() > EXCUSED_CREST_DB).then_some(side)
}

/// Two recordings to compare. Neither is empty.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub a: &'a BandPowers,
    pub b: &'a BandPowers,
    /// If one is clipped, more is excused where both are loud.
    pub is_clipped: bool,
}

impl Pair<'_> {
    pub fn contrast(&self, alignment: &Alignment) -> Contrast {
        // The spline reaches a frame to each side, and must stay within the alignment.
        let first = (frame_at(alignment.a.start) + 1.5).ceil() as usize;
        let frames = first..(frame_at(alignment.a.end) - 0.5) as usize;
        if frames.len() < 2 {
            return Contrast::default();
        }
        let in_b = |frame: usize| frame_at(alignment.b_at(seconds_at(frame as f64)));
        let (gain, gains) = self.fit(frames.clone(), in_b);
        let level_db = DB_PER_LN * gain.ln();
        if alignment.cents.abs() > MAX_COMPARABLE_CENTS {
            return Contrast { level_db, ..Contrast::default() };
        }
        let mut excesses = Vec::with_capacity(frames.len());
        dispatch!(overhear_simd::level(), _ => for frame in frames {
            excesses.push(self.excess_db(frame, in_b(frame), &gains));
        });
        let energies = Vec::from_iter(excesses.array_windows().map(energies));
        let mut totals = Vec::from_iter(energies.iter().map(|(above, below)| above + below));
        let threshold_db = match self.is_clipped {
            true => THRESHOLD_DB.end,
            false => THRESHOLD_DB.start + THRESHOLD_PER_NOISE * quantile(&mut totals, 0.9).sqrt(),
        };
        let differences =
            differences(&energies, threshold_db.min(THRESHOLD_DB.end), first, alignment);
        Contrast { level_db, differences, misfit: totals.iter().sum() }
    }

    /// The gain that fits the second recording to the first: overall, and for each band.
    fn fit(&self, frames: Range<usize>, in_b: impl Fn(usize) -> f64) -> (f32, Bands) {
        let step = frames.len().div_ceil(FITTED_FRAMES);
        let mut pairs: Vec<_> =
            frames.step_by(step).map(|at| (self.a.at(at as f64), self.b.at(in_b(at)))).collect();
        // Pauses hold only each recording's own noise.
        let loudest = pairs.iter().map(|(a, _)| mean(a)).fold(0.0, f32::max);
        pairs.retain(|(a, _)| mean(a) >= 1e-3 * loudest);
        let mut gains: Bands =
            std::array::from_fn(|n| mode(pairs.iter().map(|(a, b)| a[n] / b[n]).collect()));
        let gain = quantile(&mut gains[CORE_BANDS].to_vec(), 0.5);
        let reach = if self.is_clipped { MAX_TONE_GAIN.powi(2) } else { MAX_TONE_GAIN };
        gains[CORE_BANDS].iter_mut().for_each(|it| *it = it.clamp(gain / reach, gain * reach));
        (gain, gains)
    }

    /// By how much each band of a frame of the first recording exceeds the second, under masking.
    #[inline(always)]
    fn excess_db(&self, a_frame: usize, b_frame: f64, gains: &Bands) -> Bands {
        let a = self.a.at(a_frame as f64);
        let slack = TIMING_SLACK_FRAMES + INTERPOLATION_SLACK * (b_frame - b_frame.round()).abs();
        let early = self.b.at(b_frame - slack);
        let (on_time, late) = (self.b.at(b_frame), self.b.at(b_frame + slack));
        let loudness = (mean(&a) / self.a.mean).min(mean(&on_time) / self.b.mean);
        let clipping =
            if self.is_clipped { (loudness / CLIPPED_POWER_SHARE).min(1.0) } else { 0.0 };
        let frame_masking = FRAME_MASKING + clipping * CLIPPING_MASKING;
        let max_gain = 1.0 + clipping * (MAX_CLIPPING_GAIN - 1.0);
        let ratio = mean(&a) / mean(&std::array::from_fn(|n| gains[n] * on_time[n]));
        let frame_gain = ratio.max(1.0 / max_gain).min(max_gain);
        // The value nearest to the first recording's, of those that the second passes through.
        let b: Bands = std::array::from_fn(|n| {
            let least = frame_gain * gains[n] * early[n].min(on_time[n]).min(late[n]);
            a[n].max(least).min(frame_gain * gains[n] * early[n].max(on_time[n]).max(late[n]))
        });
        let louder: Bands = std::array::from_fn(|n| a[n].max(b[n]));
        let floor = frame_masking * mean(&louder) + OVERALL_MASKING * self.a.mean;
        std::array::from_fn(|n| {
            let neighbours = louder[n.saturating_sub(1)] + louder[(n + 1).min(BANDS - 1)];
            let masking = floor + NEIGHBOUR_MASKING * neighbours;
            (DB_PER_LN * ln((a[n] + masking) / (b[n] + masking))).clamp(-MAX_BAND_DB, MAX_BAND_DB)
        })
    }
}

/// The middle of the densest [`MODE_SHARE`] of some ratios, which must not be none.
fn mode(mut ratios: Vec<f32>) -> f32 {
    ratios.sort_unstable_by_key(|ratio| ratio.to_bits());
    let count = ((MODE_SHARE * ratios.len() as f32) as usize).max(1);
    let spread = |run: &[f32]| run[count - 1] / run[0];
    let densest = ratios.windows(count).min_by(|a, b| spread(a).total_cmp(&spread(b)));
    densest.map_or(1.0, |run| run[count / 2])
}

/// The mean squares of two neighbouring frames' excesses: those above zero, and those below.
fn energies([now, next]: &[Bands; 2]) -> (f32, f32) {
    let both: Bands = std::array::from_fn(|n| now[n].midpoint(next[n]));
    (mean(&both.map(|db| db.max(0.0).powi(2))), mean(&both.map(|db| db.min(0.0).powi(2))))
}

/// The runs of frames that differ. `energies` begin at `first_frame` of the first recording.
fn differences(
    energies: &[(f32, f32)],
    threshold_db: f32,
    first_frame: usize,
    alignment: &Alignment,
) -> Vec<Difference> {
    // Each run's seconds, and its energies above and below the second recording.
    let mut runs: Vec<(Range<f64>, f32, f32)> = Vec::new();
    for (frame, &(above, below)) in (first_frame..).zip(energies) {
        if above + below > threshold_db.powi(2) {
            let seconds = seconds_at(frame as f64 - 0.5)..seconds_at(frame as f64 + 1.5);
            match runs.last_mut().filter(|run| run.0.end + MERGED_GAP_SECONDS > seconds.start) {
                Some(run) => *run = (run.0.start..seconds.end, run.1 + above, run.2 + below),
                None => runs.push((seconds, above, below)),
            }
        }
    }
    let difference = |(seconds, above, below): (Range<f64>, f32, f32)| {
        let kind = match above / below {
            ratio if ratio > ONE_SIDED_RATIO => DifferenceKind::Added,
            ratio if ratio < 1.0 / ONE_SIDED_RATIO => DifferenceKind::Muted,
            _ => DifferenceKind::Replaced,
        };
        let Alignment { a, b, .. } = alignment.over(seconds);
        Difference::new(kind, a, b)
    };
    runs.into_iter().map(difference).collect()
}
