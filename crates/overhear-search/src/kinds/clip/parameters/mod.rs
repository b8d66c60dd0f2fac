//! The parameters of the clip matcher.
//!
//! The parent module explains the words. A tick is 4 ms, and evidence is a natural logarithm. "From the prototype" marks a value that was measured in a prototype, on 5 s
//! clips under nine kinds of distortion. No measurement is on record for a value that names no origin.

mod following;

use std::ops::Range;

pub use following::*;
use overhear_analysis::peaks::TICKS_PER_SECOND;
use overhear_store::segment::triplets::Density;

/// One second, in ticks.
pub const SECOND: f64 = TICKS_PER_SECOND as f64;

// The query.

/// The longest query. All of its peaks are held in memory.
pub const MAX_QUERY_SECONDS: f64 = 24.0 * 3600.0;
/// A clip is cut into windows of about this length.
pub const CLIP_WINDOW_TICKS: u32 = 6 * TICKS_PER_SECOND;
/// The evidence map covers this much of a clip, from its first sound on: three dense windows.
pub const MAP_FRAMES: usize = 3 * DENSE_WINDOW_FRAMES;
/// A clip without a match may just be too short, if its map has fewer frames than this: 3 s. Through
/// measured rooms, a tenth of shorter clips or more are missed.
pub const TELLING_FRAMES: usize = 92;
/// The size of the map that is sent to peers. With the peaks, that query stays under 16 kB.
pub const MAX_SENT_MAP_BYTES: usize = 13_500;
/// The most peaks that are sent to peers. At four bytes each, the query stays under 2 kB.
pub const MAX_SENT_PEAKS: usize = 430;
/// A peer's clip is refused if it has this many peaks in one second, or half as many with a rank
/// under [`STRONG_RANKS`]. Real audio never has, and the search would take too long.
pub const MAX_PEAKS_PER_SECOND: usize = 400;
/// The ranks of the peaks that the densest stage makes triplets from.
pub const STRONG_RANKS: u8 = 12;

// The stages.

/// One attempt at a window: what distortion it allows for, and how much work it may do.
#[derive(Clone, Copy)]
pub struct Stage {
    /// How many triplets it makes from the query's peaks.
    pub density: Density,
    /// A long clip is looked up in this many of its windows, evenly spread.
    pub max_windows: usize,
    /// The query's tempo over the track's, in the middle of the range that it tries.
    pub tempo: f32,
    /// The greatest change from that tempo, as a share of it.
    pub tempo_change: f32,
    /// The greatest change of pitch.
    pub pitch_change_cents: i32,
    /// Votes for places this close in time are counted together.
    pub grid_ticks: u32,
    /// A candidate needs about this many votes. A single vote is nearly always chance.
    pub min_votes: u16,
    /// About how many postings it may read.
    pub budget_postings: f32,
    /// How many candidates it verifies in a small library.
    pub candidates: usize,
    /// The number of candidates grows with this power of the library's size, because in a large
    /// library more places outvote the right one by chance.
    pub candidate_growth: f32,
}

/// For a clean clip at the track's own tempo and pitch.
pub const UNCHANGED: Stage = Stage {
    density: Density::STORED,
    max_windows: 8,
    tempo: 1.0,
    tempo_change: 0.0,
    pitch_change_cents: 0,
    grid_ticks: 16,
    min_votes: 2,
    budget_postings: 30e3,
    candidates: 12,
    candidate_growth: 0.3,
};
/// For a clean clip at another tempo or pitch. Its limits cover 10% and two
/// semitones; the 215 cents are from the prototype.
pub const WARPED: Stage = Stage {
    density: Density { ranks: 6, successors: 5, pairs: 6, slack: 1.1 },
    tempo_change: 0.115,
    pitch_change_cents: 215,
    grid_ticks: 80,
    budget_postings: 2e6,
    candidates: 30,
    ..UNCHANGED
};
/// For a clip in which noise outranks the track's peaks, so that weaker peaks must be used too.
pub const NOISY: Stage = Stage {
    density: Density { ranks: STRONG_RANKS, successors: 8, pairs: 28, slack: 1.0 },
    budget_postings: 4e6,
    candidates: 40,
    ..UNCHANGED
};
/// For both kinds of distortion at once.
pub const WARPED_AND_NOISY: Stage = Stage {
    density: Density { ranks: 11, successors: 8, pairs: 28, slack: 1.1 },
    budget_postings: 20e6,
    candidates: 150,
    ..WARPED
};
/// The cheapest comes first, and most clips need no other.
pub const STAGES: [Stage; 4] = [UNCHANGED, WARPED, NOISY, WARPED_AND_NOISY];
/// For a clean clip at up to 7 semitones from the track's pitch.
const FAR: Stage = Stage {
    density: Density { ranks: 7, successors: 6, pairs: 10, slack: 1.1 },
    max_windows: 3,
    pitch_change_cents: 735,
    ..WARPED
};
/// Their ranges of tempo adjoin, and reach from half to double.
pub const FAR_STAGES: [Stage; 7] = [
    Stage { tempo: 1.225, ..FAR },
    Stage { tempo: 0.816, ..FAR },
    FAR,
    Stage { tempo: 1.5, ..FAR },
    Stage { tempo: 0.667, ..FAR },
    Stage { tempo: 1.837, ..FAR },
    Stage { tempo: 0.544, ..FAR },
];
/// No mapping has a tempo outside this range, which is a little wider than that of the stages.
pub const TEMPI: Range<f64> = 0.45..2.2;
/// In a library over this size, the stage for noise is cheaper than the dense stage, and so goes
/// first. It is about 300 hours.
pub const LARGE_LIBRARY_SIZE: f32 = 20.0;

// The dense stage.

/// The longest window, about 5 s. With 64 places, it spans a whole number of buckets.
pub const DENSE_WINDOW_FRAMES: usize = 161;
/// The pitches at which a track may be audible.
#[derive(Clone, Copy)]
pub struct Band {
    pub min_cents: u16,
    /// A track has about this many peaks of each rank there, in a frame.
    pub peaks_per_rank_frame: f32,
}

/// A small loudspeaker gives little below 1 kHz, where a crowd is loudest. From the prototype.
pub const HIGH_BAND: Band = Band { min_cents: 3986, peaks_per_rank_frame: 0.04 };
/// They are scanned in this order. A track has 22 peaks a second in all, in eight ranks.
pub const BANDS: [Band; 2] = [Band { min_cents: 0, peaks_per_rank_frame: 0.088 }, HIGH_BAND];
/// A place is scored by about this many of its peaks, the strongest. The time grows with it.
pub const DENSE_PEAKS: f32 = 56.0;
/// In a large library, fewer.
pub const LARGE_DENSE_PEAKS: f32 = 42.0;
/// The ranks that the prototype scanned.
pub const DENSE_MIN_RANKS: u8 = 3;
/// The standard deviation of chance scores, in steps of a byte. A score saturates at 12 of those.
pub const DENSE_SPREAD_STEPS: f32 = 10.5;
/// A track has one candidate for each stretch of this length, about nine minutes.
pub const DENSE_STRETCH_FRAMES: usize = 1 << 14;
/// How many places are scored with all their peaks in a small library.
pub const DENSE_CANDIDATES: f32 = 60.0;
/// That number grows with this power of the library's size.
pub const DENSE_CANDIDATE_GROWTH: f32 = 0.6;
/// It is also at least the number of matches that are wanted, up to this.
pub const MAX_DENSE_COPIES: usize = 1000;
/// A place is tried this many steps earlier and later.
pub const OVERLAY_SHIFT_STEPS: i32 = 3;
/// The length of such a step.
pub const OVERLAY_SHIFT_FRAMES: f32 = 1.0 / 3.0;
/// A z-score of fewer values is scaled as if there were this many.
pub const MIN_OVERLAID_PEAKS: usize = 8;

// Judging.

/// The judge sees a stage's candidates, best first, until it has refused this many.
pub const INDEX_REFUSALS: usize = 3;
/// The same for the dense stage.
pub const DENSE_REFUSALS: usize = 5;
/// It sees no candidate of the index with less evidence than this.
pub const MIN_JUDGED_EVIDENCE: f32 = 8.0;
/// Nor one of the dense stage with a lower z-score.
pub const MIN_JUDGED_Z: f32 = 4.5;
/// A candidate this near the track's own tempo, as a share of it, is also tried at exactly that.
pub const NEARLY_UNCHANGED_TEMPO: f64 = 0.03;
/// The same for its pitch.
pub const NEARLY_UNCHANGED_CENTS: f32 = 15.0;
/// A fitted tempo and pitch gain about this much by chance.
pub const UNCHANGED_BONUS_Z: f32 = 0.5;
/// A candidate is compared with the rivals at these places in their order, counted from 0, for each
/// unit of the library's size. So a larger library has the same cues.
pub const RIVAL_RANKS: [f32; 2] = [1.0, 4.0];
/// No rival counts for less. This is what noise gives in the fitted library, and a smaller one has less.
pub const MIN_RIVAL_Z: f32 = 5.0;
/// A rival that has this share of a candidate's peaks is a copy of it.
pub const COPY_PEAK_SHARE: f32 = 0.6;
/// A copy has at least this share of its z-score.
pub const COPY_Z_SHARE: f32 = 0.6;
/// A candidate that is this near a match before the dense stage is judged again, among its rivals.
pub const DOUBTFUL_LOG_ODDS: f32 = -8.0;
/// The log odds that a match needs in a library of up to 16 hours. docs/searching.md has the curve of
/// misses against false matches.
pub const BASE_LOG_ODDS: f32 = 1.8;
/// They rise by this much each time the library grows by a factor of e. With it, the highest of 70
/// unknown clips come about as near to a match among 7,000 hours as among 18.
pub const LOG_ODDS_PER_LOG_SIZE: f32 = 0.7;
/// A match with this much more ends the search. Before the dense stage, no other counts.
pub const DECISIVE_LOG_ODDS: f32 = 3.0;
/// Turns the map's z-score into evidence. For independent normal values it would be a half.
pub const EVIDENCE_PER_SQUARED_Z: f32 = 1.0 / 3.0;

// Looking triplets up.

/// Distortion moves a peak by up to these cents plus [`PEAK_TOLERANCE_HZ`]. From the prototype.
pub const PEAK_TOLERANCE_CENTS: f32 = 4.0;
/// The part of the tolerance that matters for low peaks. From the prototype.
pub const PEAK_TOLERANCE_HZ: f32 = 1.5;
/// An interval may be off by this share of the sum of its two peaks' tolerances.
pub const INTERVAL_TOLERANCE_SHARE: f32 = 0.7;
/// An anchor's pitch may be off by this much beyond its tolerance and the stage's pitch change.
pub const ANCHOR_MARGIN_CENTS: i32 = 4;
/// Distortion changes the gap between two peaks by up to this much.
pub const GAP_TOLERANCE_TICKS: i32 = 6;
/// The log of the chance that a triplet is in the index falls by this for each step of its weakness, which is mostly the sum of its peaks' ranks.
pub const LOG_CHANCE_PER_WEAKNESS: f32 = 0.1;
/// The chance that distortion has moved a triplet to a neighbouring cell, relative to its own cell.
pub const NEIGHBOUR_CELL_CHANCE: f32 = 0.25;
/// Finding a run of postings in one segment takes as long as reading this many postings.
pub const SEEK_COST_POSTINGS: f32 = 100.0;
/// A full segment has about this many postings.
pub const SEGMENT_POSTINGS: f32 = 100e6;
/// Most anchors lie within three octaves. This tells what share of a cell a look-up reads.
pub const ANCHOR_RANGE_CENTS: f32 = 3600.0;

// Voting.

/// At another tempo, only the peaks this near a window's middle vote. The others would miss it.
pub const MAX_VOTING_REACH_TICKS: i32 = 3 * TICKS_PER_SECOND as i32;
/// Votes for pitch changes this close are counted together.
pub const PITCH_GRID_CENTS: i32 = 48;
/// A vote's weight rises by this much each time its triplet is twice as rare in the library.
pub const WEIGHT_PER_RARITY_BIT: f32 = 2.0;
/// This is subtracted from each weight, so that common triplets count for little.
pub const WEIGHT_OFFSET: f32 = 17.0;
/// The weight of the commonest triplets.
pub const MIN_WEIGHT: f32 = 2.0;
/// A triplet's rarity is multiplied by this power of its chance of being in the index.
pub const CHANCE_EXPONENT: f32 = 0.7;
/// Rarity is estimated as if the library had at least this many postings.
pub const MIN_RARITY_POSTINGS: f32 = 1e6;
/// Rarity is estimated as if each triplet had this many more postings.
pub const RARITY_PSEUDOCOUNT: f32 = 2.0;

// Fitting a candidate's tempo, offset and pitch.

/// The greatest change of tempo that a fit can find, as a share of the tempo that it starts from.
pub const MAX_TEMPO_CHANGE: f32 = 0.125;
/// The resolution of the first estimate of the tempo.
pub const TEMPO_STEP: f32 = 0.005;
/// How far in time a true peak may be from where a candidate's votes put it.
pub const ROUGH_ERROR_TICKS: f32 = 7.0;
/// How far in pitch it may be, beyond the peak's own tolerance.
pub const ROUGH_ERROR_CENTS: f32 = 6.0;
/// Peaks closer than this to the candidate's pivot say too little about the tempo.
pub const MIN_TEMPO_BASELINE_TICKS: f32 = 4.0 * ROUGH_ERROR_TICKS;
/// For each round of least squares, the error at which a pair of peaks stops counting.
pub const OUTLIER_TICKS: [f32; 2] = [ROUGH_ERROR_TICKS + 2.0, ROUGH_ERROR_TICKS];
/// The weight that holds the offset to its last estimate, in units of a pair's weight.
pub const OFFSET_PRIOR_WEIGHT: f32 = 0.1;
/// The weight that holds the tempo to its last estimate, in a pair's weight times squared ticks.
pub const TEMPO_PRIOR_WEIGHT: f32 = 1e4;

// Weighing the evidence of each stored peak.

/// The pitches at which peaks are picked, with some room for a fit's error.
pub const PICKED_CENTS: Range<f32> = 50.0..6350.0;
/// The typical error in time of a true peak, once the candidate is fitted.
pub const FINE_ERROR_TICKS: f32 = 3.0;
/// The typical error in pitch, as a share of the peak's tolerance.
pub const FINE_ERROR_TOLERANCES: f32 = 0.4;
/// A query's peak that is more typical errors than this off in pitch is not considered.
pub const MAX_PITCH_ERRORS: f32 = 4.0;
/// The chance that a stored peak of rank 0 reappears in the query. The prototype used 0.45 for
/// every rank.
pub const REAPPEAR_CHANCE: f32 = 0.55;
/// That chance falls by this much for each rank.
pub const REAPPEAR_CHANCE_PER_RANK: f32 = 0.035;
/// The density of a query's peaks at one pitch is counted within this many tolerances of it.
pub const PITCH_DENSITY_TOLERANCES: f32 = 1.5;
/// Their density at one time is counted within this many ticks on either side.
pub const TIME_DENSITY_TICKS: u32 = 4;
/// That density counts as at least this share of the window's mean.
pub const MIN_TIME_DENSITY: f32 = 0.7;
/// A stored peak is strong, and tends to reappear as a strong one. So the likelihood of a query's
/// peak of rank 0 is multiplied by this.
pub const STRONG_PEAK_FACTOR: f32 = 2.2;
/// The rank at which that factor has fallen to half.
pub const HALF_STRENGTH_RANK: f32 = 11.0;
/// Stored peaks this close in time may be partials of one note.
pub const NOTE_TICKS: u32 = 12;
/// The partials of a note agree or differ together. So after n of them have agreed, the next one's
/// evidence is divided by 1 + n times this.
pub const PARTIAL_DISCOUNT: f32 = 0.7;

// Deciding.

/// The postings of about 16 hours of music, which is the unit of a library's size.
pub const UNIT_LIBRARY_POSTINGS: f32 = 1.5e6;
/// The evidence that a match needs in a library of up to that size.
pub const BASE_THRESHOLD: f32 = 21.5;
/// The threshold rises by this much each time the library grows by a factor of e. Measured: chance
/// passes each further 2.3 of evidence e times less often.
pub const THRESHOLD_PER_LOG_SIZE: f32 = 2.3;
/// The most evidence that another piece can gather by playing some of the same notes. Chosen on
/// 1,960 clips of synthesised pieces that share their instruments' samples with the library.
pub const SHARED_NOTES_EVIDENCE: f32 = 140.0;
/// A match with this much more evidence than the threshold is sure, and ends the search. One with
/// less goes to the judge.
pub const SURE_MARGIN: f32 = 50.0;
/// That is so only if the clip's tonality, times the share of the track's peaks that are missing, is
/// under this. Nine in ten clean clips are, and pieces on the same samples had 0.085 or more.
pub const MAX_SURE_DOUBT: f32 = 0.035;
/// With more doubt, it still needs no odds if clip and track have one of these shares of each other's
/// peaks, and that much more evidence than the threshold. A stretched clip or a jingle often does. In
/// the fitted music, only pieces with the very same notes did so by chance.
pub const SURE_AGREEMENTS: [(f32, f32); 3] = [(0.8, SURE_MARGIN), (0.85, 10.0), (0.9, 0.0)];
/// A match that is not sure is dropped if the best one has this many times its evidence. It is
/// then a track that happens to share a few notes.
pub const MAX_EVIDENCE_RATIO: f32 = 5.0;
/// The evidence that gives a score of one half. Peers compare scores, so this must not change.
pub const HALF_SCORE_EVIDENCE: f64 = 25.0;

// Extending a match to neighbouring windows.

/// A candidate is extended only if it has this share of the threshold in its own window.
pub const EXTENSION_THRESHOLD_SHARE: f32 = 0.5;
/// A window can have this much evidence by chance. Only what it has beyond that counts.
pub const CHANCE_WINDOW_EVIDENCE: f32 = 6.0;
/// A window continues a match only if its tempo differs by less than this share.
pub const MAX_TEMPO_JUMP: f64 = 0.02;
