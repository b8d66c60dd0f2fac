//! Verifies a candidate: how well a place in a track explains a few seconds of the query.
//!
//! First the tempo, offset and pitch are fitted. Then each stored peak gives a log-likelihood ratio,
//! of the query's peaks with the track playing against the same peaks by chance.

use std::f32::consts::TAU;
use std::ops::Range;
use std::sync::LazyLock;

use overhear_analysis::peaks::{LOWEST_HZ, MAX_CENTS, Peak};
use overhear_store::Stored;
use overhear_store::segment::Column;
use overhear_store::segment::peaks::StoredPeaks;

use super::mapping::Mapping;
use super::parameters::*;

const TEMPO_STEPS: usize = 2 * (MAX_TEMPO_CHANGE / TEMPO_STEP) as usize + 1;
/// A window's peaks are sorted into buckets of pitch, so that those near a pitch are found at once.
const BUCKET_CENTS: i32 = 8;
const BUCKETS: usize = MAX_CENTS as usize / BUCKET_CENTS as usize + 1;

/// A track's peaks. Their checksum is not verified.
pub fn stored_peaks(track: Stored<'_>) -> StoredPeaks<'_> {
    StoredPeaks::new(track.unchecked(Column::Peaks))
}

/// The part of `peaks`, which are in order of time, that lies in `ticks`.
pub fn peaks_during<'a>(peaks: &'a [Peak], ticks: &Range<u32>) -> &'a [Peak] {
    let index_at = |tick| peaks.partition_point(|peak| peak.tick < tick);
    &peaks[index_at(ticks.start)..index_at(ticks.end)]
}

/// How far distortion may move a peak of this pitch.
pub fn tolerance_cents(cents: i32) -> f32 {
    static BY_SEMITONE: LazyLock<[f32; 64]> = LazyLock::new(|| {
        std::array::from_fn(|semitone| {
            let hertz = LOWEST_HZ * ((semitone as f32 + 0.5) / 12.0).exp2();
            PEAK_TOLERANCE_CENTS + 1200.0 * (1.0 + PEAK_TOLERANCE_HZ / hertz).log2()
        })
    });
    BY_SEMITONE[(cents / 100).clamp(0, 63) as usize]
}

/// A candidate's fitted mapping, and the evidence for it.
#[derive(Clone, Copy, Debug)]
pub struct Verification {
    pub mapping: Mapping,
    /// The log of how much likelier the query is if the track plays in it than if it does not.
    pub evidence: f32,
    /// How much of that evidence another piece could have given by playing some of the same notes.
    pub shared_notes_evidence: f32,
    /// The window's tonality, times the share of the track's peaks that are missing from it.
    pub doubt: f32,
}

impl Verification {
    /// Whether the evidence reaches `threshold` without the part that shared notes could explain.
    pub fn passes(&self, threshold: f32) -> bool {
        self.evidence - self.shared_notes_evidence >= threshold
    }

    /// Whether the track goes on in this window as the `previous` window's mapping predicts.
    pub fn continues(&self, previous: Mapping) -> bool {
        self.evidence > CHANCE_WINDOW_EVIDENCE
            && (self.mapping.tempo / previous.tempo - 1.0).abs() < MAX_TEMPO_JUMP
    }
}

/// A query's peak, named by its tick and its cents.
pub type PeakId = (u32, u16);

/// What one stored peak says for or against a track.
#[derive(Clone, Copy, Debug)]
pub struct PeakEvidence {
    /// Where the query should have the peak.
    pub query_tick: f64,
    /// Positive if the peak was heard, and negative if it is missing.
    pub evidence: f32,
    /// How many times likelier the query's peak is as this one than by chance.
    density: f32,
    note_discount: f32,
    /// The query's peak that is likeliest to be it.
    pub query_peak: PeakId,
}

impl PeakEvidence {
    pub fn is_heard(&self) -> bool {
        self.evidence > 0.0
    }

    /// The evidence if the track is faint, so that a missing peak says little.
    pub fn faint_evidence(&self) -> f32 {
        let evidence = (1.0 - FAINT_REAPPEAR_CHANCE + FAINT_REAPPEAR_CHANCE * self.density).ln();
        evidence.min(evidence / (1.0 + self.note_discount))
    }

    /// Counts the peak as missing, because another track explains it.
    pub fn disown(&mut self) {
        self.evidence = -self.evidence.abs();
        self.density = 0.0;
    }
}

struct QueryPeak {
    /// From the window's start.
    tick: f32,
    cents: f32,
    /// One over the density of chance peaks here, for each tick and cent.
    rarity: f32,
}

/// A stored peak and a query's peak that may be the same one. Times count from the mapping's pivot,
/// at the track's tempo as far as that is known.
struct PeakPair {
    track_ticks: f32,
    query_ticks: f32,
    error_cents: f32,
    weight: f32,
}

/// A few seconds of a query, prepared for verifying many candidates.
pub struct QueryWindow<'a> {
    pub ticks: Range<u32>,
    /// In order of time.
    pub peaks: &'a [Peak],
    by_pitch: Vec<QueryPeak>,
    /// Where each bucket starts in `by_pitch`, and where the last one ends.
    bucket_starts: Vec<u32>,
    /// From 0 for noise to 1 for clean notes.
    pub tonality: f32,
}

impl<'a> QueryWindow<'a> {
    /// The window over `ticks`. The peaks must be in order of time.
    pub fn new(peaks: &'a [Peak], ticks: Range<u32>) -> Self {
        let peaks = peaks_during(peaks, &ticks);
        let mut sorted = peaks.to_vec();
        sorted.sort_unstable_by_key(|peak| peak.cents);
        let mut bucket_starts = vec![0_u32; BUCKETS + 1];
        sorted.iter().for_each(|peak| bucket_starts[bucket(peak.cents.into()) + 1] += 1);
        (0..BUCKETS).for_each(|bucket| bucket_starts[bucket + 1] += bucket_starts[bucket]);

        // Music has most of its peaks on a few pitches and on its beats, so a match there says less.
        let length = ticks.len() as f32;
        let mean_at_once = 1.0 + (2 * TIME_DENSITY_TICKS + 1) as f32 * peaks.len() as f32 / length;
        let prepare = |peak: &Peak| {
            let cents = f32::from(peak.cents);
            let reach = PITCH_DENSITY_TOLERANCES * tolerance_cents(peak.cents.into());
            let at_this_pitch = near_pitch(&bucket_starts, cents, reach).len() as f32;
            let peaks_per_cent = at_this_pitch / (2.0 * reach + BUCKET_CENTS as f32);

            let moment = peak.tick.saturating_sub(TIME_DENSITY_TICKS)
                ..peak.tick.saturating_add(TIME_DENSITY_TICKS + 1);
            let at_once = peaks_during(peaks, &moment).len() as f32;
            let time_density = (at_once / mean_at_once).max(MIN_TIME_DENSITY);

            let strength =
                STRONG_PEAK_FACTOR / (1.0 + (f32::from(peak.rank) / HALF_STRENGTH_RANK).powi(2));
            let rarity = strength * length / (peaks_per_cent * time_density);
            QueryPeak { tick: (peak.tick - ticks.start) as f32, cents, rarity }
        };
        let by_pitch = sorted.iter().map(prepare).collect();
        Self { ticks, peaks, by_pitch, bucket_starts, tonality: tonality(peaks) }
    }

    pub fn middle_tick(&self) -> f64 {
        (f64::from(self.ticks.start) + f64::from(self.ticks.end)) / 2.0
    }

    /// Fits a mapping near the pivot of the `rough` one, and sums the evidence for it.
    pub fn verify(&self, track: Stored<'_>, rough: Mapping) -> Verification {
        let mapping = self.fit(track, rough);
        let mut evidence = 0.0;
        let (mut heard, mut stored) = (0.0, 0.0_f32);
        self.weigh_peaks(track, mapping, |peak| {
            evidence += peak.evidence;
            heard += f32::from(peak.is_heard());
            stored += 1.0;
        });
        // Missing peaks count against a match only if the query is clean and tonal.
        let missing_share = 1.0 - heard / stored.max(1.0);
        let doubt = self.tonality * missing_share;
        Verification {
            mapping,
            evidence,
            shared_notes_evidence: SHARED_NOTES_EVIDENCE * doubt,
            doubt,
        }
    }

    /// Gives `visit` the evidence of each stored peak that `mapping` puts in the window.
    pub fn weigh_peaks(
        &self,
        track: Stored<'_>,
        mapping: Mapping,
        mut visit: impl FnMut(PeakEvidence),
    ) {
        let track_tick = |tick: u32| mapping.track_tick_at(tick.into()).ceil() as u32;
        let track_ticks = track_tick(self.ticks.start)..track_tick(self.ticks.end);
        let mut note_tick = 0;
        let mut note_discount = 0.0;
        // A change of pitch may take a peak to where none are picked. It is then not missing.
        let is_in_range =
            |stored: &Peak| PICKED_CENTS.contains(&(f32::from(stored.cents) + mapping.cents));
        for stored in stored_peaks(track).during(track_ticks).filter(is_in_range) {
            let query_tick = mapping.query_tick_at(stored.tick.into());
            let tick = (query_tick - f64::from(self.ticks.start)) as f32;
            let (density, query_peak) =
                self.likeliest(tick, f32::from(stored.cents) + mapping.cents);
            let reappears = REAPPEAR_CHANCE - REAPPEAR_CHANCE_PER_RANK * f32::from(stored.rank);
            let evidence = (1.0 - reappears + reappears * density).ln();

            if stored.tick > note_tick + NOTE_TICKS {
                note_tick = stored.tick;
                note_discount = 0.0;
            }
            // Only evidence for the track is discounted.
            let discounted = evidence.min(evidence / (1.0 + note_discount));
            visit(PeakEvidence {
                query_tick,
                evidence: discounted,
                density,
                note_discount,
                query_peak,
            });
            note_discount += if evidence > 0.0 { PARTIAL_DISCOUNT } else { 0.0 };
        }
    }

    /// The query's peak that best explains one expected at this time and pitch, and how many times
    /// likelier it is as that peak than by chance.
    #[inline(always)]
    fn likeliest(&self, tick: f32, cents: f32) -> (f32, PeakId) {
        let typical_cents = FINE_ERROR_TOLERANCES * tolerance_cents(cents as i32);
        let mut best_likelihood = 0.0;
        let mut best = (0.0, 0.0);
        for peak in self.near(cents, MAX_PITCH_ERRORS * typical_cents) {
            let late = (peak.tick - tick) / FINE_ERROR_TICKS;
            let sharp = (peak.cents - cents) / typical_cents;
            // A bivariate t distribution with four degrees of freedom, since some errors are large.
            let tail = 1.0 / (1.0 + (late * late + sharp * sharp) / 4.0);
            let likelihood = peak.rarity * tail * tail * tail;
            if likelihood > best_likelihood {
                best_likelihood = likelihood;
                best = (peak.tick, peak.cents);
            }
        }
        let density = best_likelihood / (TAU * FINE_ERROR_TICKS * typical_cents);
        (density, (self.ticks.start + best.0 as u32, best.1 as u16))
    }

    /// Takes the tempo that most pairs of peaks support, and refines it by robust least squares.
    pub fn fit(&self, track: Stored<'_>, rough: Mapping) -> Mapping {
        let pairs = self.pairs(track, rough);
        let mut tempo = best_supported_tempo(&pairs).unwrap_or(1.0);
        let (mut offset, mut cents) = (0.0, 0.0);
        for outlier_ticks in OUTLIER_TICKS {
            // The weighted sums for a regression of the error in time (y) on time (x).
            let (mut w, mut wx, mut wxx) = (OFFSET_PRIOR_WEIGHT, 0.0, TEMPO_PRIOR_WEIGHT);
            let (mut wy, mut wxy, mut w_cents) = (0.0, 0.0, 0.0);
            for pair in &pairs {
                let x = pair.query_ticks;
                let y = pair.track_ticks - offset - tempo * x;
                let weight = pair.weight * (1.0 - (y / outlier_ticks).powi(2)).max(0.0);
                w += weight;
                wx += weight * x;
                wxx += weight * x * x;
                wy += weight * y;
                wxy += weight * x * y;
                w_cents += weight * pair.error_cents;
            }
            let slope = (w * wxy - wx * wy) / (w * wxx - wx * wx).max(1.0);
            offset += (wy - slope * wx) / w;
            tempo += slope;
            cents = w_cents / w;
        }
        Mapping {
            query_tick: rough.query_tick,
            track_tick: rough.track_tick + f64::from(offset),
            tempo: (rough.tempo
                * f64::from(tempo.clamp(1.0 - MAX_TEMPO_CHANGE, 1.0 + MAX_TEMPO_CHANGE)))
            .clamp(TEMPI.start, TEMPI.end),
            cents: rough.cents + cents,
        }
    }

    /// The pairs of peaks that could be the same at some tempo near the rough one.
    fn pairs(&self, track: Stored<'_>, rough: Mapping) -> Vec<PeakPair> {
        let fastest = Mapping { tempo: rough.tempo * (1.0 + f64::from(MAX_TEMPO_CHANGE)), ..rough };
        let track_tick = |tick: u32| fastest.track_tick_at(tick.into()) as u32;
        let reachable = track_tick(self.ticks.start)..track_tick(self.ticks.end);
        let pivot_tick = (rough.query_tick - f64::from(self.ticks.start)) as f32;
        let mut pairs = Vec::with_capacity(128);
        for stored in stored_peaks(track).during(reachable) {
            let track_ticks = (f64::from(stored.tick) - rough.track_tick) as f32;
            let cents = f32::from(stored.cents) + rough.cents;
            let reach_cents = tolerance_cents(cents as i32) + ROUGH_ERROR_CENTS;
            for peak in self.near(cents, reach_cents) {
                let query_ticks = (peak.tick - pivot_tick) * rough.tempo as f32;
                let error_cents = peak.cents - cents;
                let reach_ticks = MAX_TEMPO_CHANGE * query_ticks.abs() + ROUGH_ERROR_TICKS;
                if (track_ticks - query_ticks).abs() <= reach_ticks
                    && error_cents.abs() <= reach_cents
                {
                    // Twice the area, in ticks times cents, in which a chance peak would pair up.
                    let area = 8.0 * ROUGH_ERROR_TICKS * reach_cents;
                    let weight = (1.0 + peak.rarity / area).ln();
                    pairs.push(PeakPair { track_ticks, query_ticks, error_cents, weight });
                }
            }
        }
        pairs
    }

    fn near(&self, cents: f32, reach_cents: f32) -> &[QueryPeak] {
        &self.by_pitch[near_pitch(&self.bucket_starts, cents, reach_cents)]
    }
}

/// Each pair supports a range of tempi. This is the tempo with the greatest weight of support.
fn best_supported_tempo(pairs: &[PeakPair]) -> Option<f32> {
    let step_of = |tempo: f32| {
        (((tempo - 1.0 + MAX_TEMPO_CHANGE) / TEMPO_STEP + 1.0) as usize).min(TEMPO_STEPS)
    };
    // How the support changes from each step to the next.
    let mut changes = [0.0_f32; TEMPO_STEPS + 1];
    for pair in pairs.iter().filter(|pair| pair.query_ticks.abs() > MIN_TEMPO_BASELINE_TICKS) {
        let tempo = pair.track_ticks / pair.query_ticks;
        let slack = ROUGH_ERROR_TICKS / pair.query_ticks.abs();
        changes[step_of(tempo - slack)] += pair.weight;
        changes[step_of(tempo + slack)] -= pair.weight;
    }
    let (mut support, mut best_support) = (0.0, 0.0);
    let mut best_tempo = None;
    for (step, change) in changes[..TEMPO_STEPS].iter().enumerate() {
        support += change;
        if support > best_support {
            best_support = support;
            best_tempo = Some(1.0 - MAX_TEMPO_CHANGE + step as f32 * TEMPO_STEP);
        }
    }
    best_tempo
}

/// 1 if all the peaks lie on one scale of semitones, in any tuning, and about 0 for noise. It is the
/// squared length of their circular mean, with one turn to a semitone.
fn tonality(peaks: &[Peak]) -> f32 {
    static UNIT_CIRCLE: LazyLock<[(f32, f32); 100]> =
        LazyLock::new(|| std::array::from_fn(|cents| (TAU * cents as f32 / 100.0).sin_cos()));
    let points = peaks.iter().map(|peak| UNIT_CIRCLE[usize::from(peak.cents % 100)]);
    let (x, y) = points.fold((0.0, 0.0), |sum, point| (sum.0 + point.0, sum.1 + point.1));
    (x * x + y * y) / (peaks.len().max(1) as f32).powi(2)
}

fn bucket(cents: i32) -> usize {
    ((cents / BUCKET_CENTS).max(0) as usize).min(BUCKETS - 1)
}

/// The indices, in order of pitch, of the peaks in the buckets within `reach_cents` of a pitch.
fn near_pitch(bucket_starts: &[u32], cents: f32, reach_cents: f32) -> Range<usize> {
    let lowest = bucket((cents - reach_cents) as i32);
    let highest = bucket((cents + reach_cents) as i32);
    bucket_starts[lowest] as usize..bucket_starts[highest + 1] as usize
}
