//! A few seconds of a query, and how well a place in a track explains them.

use std::f32::consts::TAU;
use std::ops::Range;
use std::sync::LazyLock;

use overhear_analysis::peaks::{LOWEST_HZ, MAX_CENTS, Peak};
use overhear_store::segment::peaks::StoredPeaks;

pub const MAX_TEMPO_CHANGE: f32 = 0.125;
const TEMPO_STEP: f32 = 0.005;
const TEMPO_STEPS: usize = 2 * (MAX_TEMPO_CHANGE / TEMPO_STEP) as usize + 1;
const BUCKET_CENTS: i32 = 8;
const BUCKETS: usize = MAX_CENTS as usize / BUCKET_CENTS as usize + 1;
/// How far a true peak may be from where a first guess puts it.
const ROUGH_TICKS: f32 = 7.0;
const ROUGH_CENTS: f32 = 6.0;
/// The typical error of a true peak once the alignment is fitted.
const FINE_TICKS: f32 = 3.0;
/// Less than this in a window is chance, and a window where the track is not heard says nothing.
pub const AGREEING_EVIDENCE: f32 = 6.0;
/// Peaks this close in time may belong to one note.
const NOTE_TICKS: u32 = 12;
/// The most evidence that other music on the same scale can gather. Measured on pieces that share
/// an instrument's samples: their runs, chords and held notes agree far more often than chance.
const SHARED_NOTES_EVIDENCE: f32 = 140.0;

/// How far damage moves a peak of this pitch: 4 cents and 1.5 Hz.
pub fn tolerance_cents(cents: i32) -> f32 {
    static BY_SEMITONE: LazyLock<[f32; 64]> = LazyLock::new(|| {
        std::array::from_fn(|semitone| {
            let hertz = LOWEST_HZ * ((semitone as f32 + 0.5) / 12.0).exp2();
            4.0 + 1200.0 * (1.0 + 1.5 / hertz).log2()
        })
    });
    BY_SEMITONE[(cents / 100).clamp(0, 63) as usize]
}

/// How a query lies over a track.
#[derive(Clone, Copy, Debug)]
pub struct Alignment {
    /// A moment in the query.
    pub query_tick: f64,
    /// The same moment in the track.
    pub track_tick: f64,
    /// The query's tempo over the track's.
    pub tempo: f64,
    /// The query's pitch above the track's.
    pub cents: f32,
}

impl Alignment {
    pub fn track_tick_at(&self, query_tick: f64) -> f64 {
        self.track_tick + (query_tick - self.query_tick) * self.tempo
    }

    pub fn query_tick_at(&self, track_tick: f64) -> f64 {
        self.query_tick + (track_tick - self.track_tick) / self.tempo
    }

    /// Through the same moment, at the tempo that leads to `other`'s.
    pub fn aimed_at(self, other: Self) -> Self {
        let baseline = other.query_tick - self.query_tick;
        let tempo = (other.track_tick - self.track_tick) / baseline;
        if baseline.abs() < 1.0 { self } else { Self { tempo, ..self } }
    }

    /// The same line, through another moment.
    pub fn through(&self, query_tick: f64) -> Self {
        Self { query_tick, track_tick: self.track_tick_at(query_tick), ..*self }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Fit {
    pub alignment: Alignment,
    /// The log of how much likelier the window is if the track plays in it than if it does not.
    pub evidence: f32,
    /// How much of the evidence another piece might have given, by playing some of the same notes.
    pub doubt: f32,
}

impl Fit {
    /// Whether it has `least` evidence beyond doubt.
    pub fn proves(&self, least: f32) -> bool {
        self.evidence - self.doubt >= least
    }

    /// Whether the track goes on in this window as it was `expected` to.
    pub fn continues(&self, expected: Alignment) -> bool {
        self.evidence > AGREEING_EVIDENCE && (self.alignment.tempo - expected.tempo).abs() < 0.02
    }
}

/// What one stored peak says, for or against a track.
#[derive(Clone, Copy, Debug)]
pub struct Sign {
    /// Where the query should have it.
    pub tick: f64,
    pub evidence: f32,
    /// The tick and pitch of the query's peak that is likeliest to be it.
    pub heard: (u32, u16),
}

struct Heard {
    /// From the window's start.
    tick: f32,
    cents: f32,
    /// How unlikely a chance peak is just here: one over their density in a tick and a cent.
    surprise: f32,
}

/// A stored peak, and a query's peak that may be the same.
struct Pair {
    /// Both from the guess's moment.
    track_ticks: f32,
    query_ticks: f32,
    cents_off: f32,
    weight: f32,
}

pub struct Window<'a> {
    pub ticks: Range<u32>,
    /// In order of time.
    pub peaks: &'a [Peak],
    by_pitch: Vec<Heard>,
    bucket_starts: Vec<u32>,
    tunefulness: f32,
}

impl<'a> Window<'a> {
    /// The part of `peaks`, which are in order of time, that lies in `ticks`.
    pub fn new(peaks: &'a [Peak], ticks: Range<u32>) -> Self {
        let place = |tick| peaks.partition_point(|peak| peak.tick < tick);
        let peaks = &peaks[place(ticks.start)..place(ticks.end)];
        let mut sorted = peaks.to_vec();
        sorted.sort_unstable_by_key(|peak| peak.cents);
        let mut bucket_starts = vec![0_u32; BUCKETS + 1];
        sorted.iter().for_each(|peak| bucket_starts[bucket(peak.cents.into()) + 1] += 1);
        (0..BUCKETS).for_each(|bucket| bucket_starts[bucket + 1] += bucket_starts[bucket]);

        let length = ticks.len() as f32;
        let heard = |peak: &Peak| {
            let cents = f32::from(peak.cents);
            // Music crowds on a few pitches and on its beats, where a coincidence says little.
            let reach = 1.5 * tolerance_cents(peak.cents.into());
            let near = near(&bucket_starts, cents, reach).len() as f32;
            let per_cent = near / (2.0 * reach + BUCKET_CENTS as f32);
            let place = |tick| peaks.partition_point(|other| other.tick < tick);
            let at_once =
                (place(peak.tick.saturating_add(5)) - place(peak.tick.saturating_sub(4))) as f32;
            let bunching = (at_once / (1.0 + 9.0 * peaks.len() as f32 / length)).max(0.7);
            // A stored peak is strong, so it tends to come back as a strong one.
            let strength = 2.2 / (1.0 + (f32::from(peak.rank) / 11.0).powi(2));
            let surprise = strength * length / (per_cent * bunching);
            Heard { tick: (peak.tick - ticks.start) as f32, cents, surprise }
        };
        let by_pitch = sorted.iter().map(heard).collect();
        Self { ticks, peaks, by_pitch, bucket_starts, tunefulness: tunefulness(peaks) }
    }

    pub fn middle_tick(&self) -> f64 {
        (f64::from(self.ticks.start) + f64::from(self.ticks.end)) / 2.0
    }

    /// Finds the best alignment through the guess's moment, and weighs it.
    pub fn fit(&self, track: StoredPeaks<'_>, guess: Alignment) -> Fit {
        let alignment = self.align(track, guess);
        let (mut evidence, mut heard, mut stored) = (0.0, 0.0, 0.0_f32);
        self.weigh(track, alignment, |sign| {
            evidence += sign.evidence;
            (heard, stored) = (heard + f32::from(sign.evidence > 0.0), stored + 1.0);
        });
        // Noise excuses the peaks that are missing. Clean notes do not.
        let doubt = SHARED_NOTES_EVIDENCE * self.tunefulness * (1.0 - heard / stored.max(1.0));
        Fit { alignment, evidence, doubt }
    }

    /// Gives the sign of each stored peak in the window.
    pub fn weigh(&self, track: StoredPeaks<'_>, alignment: Alignment, mut visit: impl FnMut(Sign)) {
        let track_tick = |tick: u32| alignment.track_tick_at(tick.into()).ceil() as u32;
        let (mut note_tick, mut agreeing) = (0, 0.0);
        for stored in track.during(track_tick(self.ticks.start)..track_tick(self.ticks.end)) {
            let query_tick = alignment.query_tick_at(stored.tick.into());
            let tick = (query_tick - f64::from(self.ticks.start)) as f32;
            let cents = f32::from(stored.cents) + alignment.cents;
            let spread = 0.4 * tolerance_cents(cents as i32);
            let (mut likeliest, mut peak) = (0.0, (0.0, 0.0));
            for heard in &self.by_pitch[near(&self.bucket_starts, cents, 4.0 * spread)] {
                let (late, sharp) =
                    ((heard.tick - tick) / FINE_TICKS, (heard.cents - cents) / spread);
                // A two-dimensional t distribution: errors are mostly small, but not always.
                let tail = 1.0 / (1.0 + (late * late + sharp * sharp) / 4.0);
                let likelihood = heard.surprise * tail * tail * tail;
                if likelihood > likeliest {
                    (likeliest, peak) = (likelihood, (heard.tick, heard.cents));
                }
            }
            let density = likeliest / (TAU * FINE_TICKS * spread);
            let survives = 0.55 - 0.035 * f32::from(stored.rank);
            let evidence = (1.0 - survives + survives * density).ln();
            // The partials of one note agree or differ together, so each further one says less.
            if stored.tick > note_tick + NOTE_TICKS {
                (note_tick, agreeing) = (stored.tick, 0.0);
            }
            visit(Sign {
                tick: query_tick,
                evidence: evidence.min(evidence / (1.0 + agreeing)),
                heard: (self.ticks.start + peak.0 as u32, peak.1 as u16),
            });
            agreeing += if evidence > 0.0 { 0.7 } else { 0.0 };
        }
    }

    fn align(&self, track: StoredPeaks<'_>, guess: Alignment) -> Alignment {
        let pairs = self.pairs(track, guess);
        // Each pair supports a range of tempi.
        let mut changes = [0.0_f32; TEMPO_STEPS + 1];
        for pair in pairs.iter().filter(|pair| pair.query_ticks.abs() > 4.0 * ROUGH_TICKS) {
            let (tempo, slack) =
                (pair.track_ticks / pair.query_ticks, ROUGH_TICKS / pair.query_ticks.abs());
            let step = |tempo: f32| {
                (((tempo - 1.0 + MAX_TEMPO_CHANGE) / TEMPO_STEP + 1.0) as usize).min(TEMPO_STEPS)
            };
            changes[step(tempo - slack)] += pair.weight;
            changes[step(tempo + slack)] -= pair.weight;
        }
        let (mut support, mut best) = (0.0, (0.0, guess.tempo as f32));
        for (step, change) in changes[..TEMPO_STEPS].iter().enumerate() {
            support += change;
            if support > best.0 {
                best = (support, 1.0 - MAX_TEMPO_CHANGE + step as f32 * TEMPO_STEP);
            }
        }

        let (mut offset, mut tempo, mut cents) = (0.0, best.1, 0.0);
        for reach in [ROUGH_TICKS + 2.0, ROUGH_TICKS] {
            // Weighted least squares, held gently to the line so far.
            let (mut w, mut wx, mut wxx, mut wy, mut wxy, mut wc) = (0.1, 0.0, 1e4, 0.0, 0.0, 0.0);
            for pair in &pairs {
                let (x, y) =
                    (pair.query_ticks, pair.track_ticks - offset - tempo * pair.query_ticks);
                let weight = pair.weight * (1.0 - (y / reach).powi(2)).max(0.0);
                (w, wx, wxx) = (w + weight, wx + weight * x, wxx + weight * x * x);
                (wy, wxy, wc) =
                    (wy + weight * y, wxy + weight * x * y, wc + weight * pair.cents_off);
            }
            let slope = (w * wxy - wx * wy) / (w * wxx - wx * wx).max(1.0);
            (offset, tempo, cents) = (offset + (wy - slope * wx) / w, tempo + slope, wc / w);
        }
        Alignment {
            query_tick: guess.query_tick,
            track_tick: guess.track_tick + f64::from(offset),
            tempo: tempo.clamp(1.0 - MAX_TEMPO_CHANGE, 1.0 + MAX_TEMPO_CHANGE).into(),
            cents: guess.cents + cents,
        }
    }

    fn pairs(&self, track: StoredPeaks<'_>, guess: Alignment) -> Vec<Pair> {
        let widest = Alignment { tempo: 1.0 + f64::from(MAX_TEMPO_CHANGE), ..guess };
        let track_tick = |tick: u32| widest.track_tick_at(tick.into()) as u32;
        let pivot = (guess.query_tick - f64::from(self.ticks.start)) as f32;
        let mut pairs = Vec::with_capacity(128);
        for stored in track.during(track_tick(self.ticks.start)..track_tick(self.ticks.end)) {
            let track_ticks = (f64::from(stored.tick) - guess.track_tick) as f32;
            let cents = f32::from(stored.cents) + guess.cents;
            let reach = tolerance_cents(cents as i32) + ROUGH_CENTS;
            for heard in &self.by_pitch[near(&self.bucket_starts, cents, reach)] {
                let (query_ticks, cents_off) = (heard.tick - pivot, heard.cents - cents);
                let slack = MAX_TEMPO_CHANGE * query_ticks.abs() + ROUGH_TICKS;
                if (track_ticks - query_ticks).abs() <= slack && cents_off.abs() <= reach {
                    let weight = (1.0 + heard.surprise / (8.0 * ROUGH_TICKS * reach)).ln();
                    pairs.push(Pair { track_ticks, query_ticks, cents_off, weight });
                }
            }
        }
        pairs
    }
}

/// 1 if all the peaks lie on one scale of semitones, in any tuning, and about 0 for noise.
fn tunefulness(peaks: &[Peak]) -> f32 {
    static ROUND_A_SEMITONE: LazyLock<[(f32, f32); 100]> =
        LazyLock::new(|| std::array::from_fn(|cents| (TAU * cents as f32 / 100.0).sin_cos()));
    let points = peaks.iter().map(|peak| ROUND_A_SEMITONE[usize::from(peak.cents % 100)]);
    let (x, y) = points.fold((0.0, 0.0), |sum, point| (sum.0 + point.0, sum.1 + point.1));
    (x * x + y * y) / (peaks.len().max(1) as f32).powi(2)
}

fn bucket(cents: i32) -> usize {
    ((cents / BUCKET_CENTS).max(0) as usize).min(BUCKETS - 1)
}

/// The places, in order of pitch, of about the peaks within `reach_cents` of a pitch.
fn near(bucket_starts: &[u32], cents: f32, reach_cents: f32) -> Range<usize> {
    let (low, high) = (bucket((cents - reach_cents) as i32), bucket((cents + reach_cents) as i32));
    bucket_starts[low] as usize..bucket_starts[high + 1] as usize
}
