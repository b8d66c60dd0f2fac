//! The parameters of the hum matcher.
//!
//! A frame is 64 ms. A pitch unit is a sixteenth of a semitone. A sketch is a melody at a lower
//! resolution, with one byte for every four frames.
//!
//! The values were tuned, without an optimiser, on the sets that `docs/hum.md` lists: mostly on a
//! third of MIR-QBSH and half of IOACAS. No measurement of a single value is on record.

use overhear_analysis::melody::{SKETCH_STEPS_PER_SEMITONE, UNITS_PER_SEMITONE};

// The query.

/// No more of a query's audio than this is decoded.
pub const MAX_QUERY_SECONDS: f64 = 60.0;
/// The routing vector counts intervals over this many frames, which is about a note.
pub const ROUTING_INTERVAL_FRAMES: usize = 5;
/// Wider intervals count as this wide there.
pub const MAX_ROUTING_INTERVAL_SEMITONES: f32 = 12.0;

// The shortlist.

/// The hum is compared with a sketch at this many points.
pub const POINTS: usize = 32;
/// A point's error is capped at this many sketch steps, so that wrong notes do not outweigh right
/// ones. Eight such errors must fit in a byte.
pub const MAX_POINT_ERROR: u8 = 3 * SKETCH_STEPS_PER_SEMITONE as u8;
/// The key is first that of one point. Each of the next points may move it by this many sketch
/// steps, which comes close to their median without sorting.
pub const KEY_PULLS: [i8; 7] = [30, 18, 12, 9, 7, 6, 5];
/// How many tempi are tried. They are spaced evenly in their logarithm.
pub const TEMPI: usize = 17;
/// The slowest of them, as the hum's tempo over the tune's. It covers the documented half speed.
pub const MIN_TEMPO: f32 = 0.48;
/// The fastest. It covers the documented double speed.
pub const MAX_TEMPO: f32 = 2.08;
/// The cost rises by this times the squared logarithm of the tempo, since a match at an unusual
/// tempo is mostly chance.
pub const SHORTLIST_TEMPO_PENALTY: f32 = 40.0;
/// A position is kept only if it is the best within this many sketch values on either side.
pub const LOCAL_BEST_RADIUS: usize = 2;
/// The length of the shortlist in a small library, in positions.
pub const MIN_SHORTLIST: usize = 4000;
/// In a large library, it has one position for this many frames of melody.
pub const FRAMES_PER_SHORTLISTED: usize = 2000;
/// Each step also keeps one tune's beginning for this many other positions. So a poor singer who
/// starts at the beginning still reaches the last alignment.
pub const POSITIONS_PER_BEGINNING: usize = 4;

// Aligning.

/// How finely a hum is aligned.
#[derive(Clone, Copy)]
pub struct Resolution {
    /// The hum's frames in one row of the alignment table.
    pub frames_per_row: usize,
    /// How many rows the hum may be early or late against an even tempo.
    pub reach_rows: usize,
}

/// For the first alignment. It reaches about a second.
pub const COARSE: Resolution = Resolution { frames_per_row: 2, reach_rows: 9 };
/// For the last alignment. It reaches a second too.
pub const FINE: Resolution = Resolution { frames_per_row: 1, reach_rows: 16 };
/// A frame's error is capped at this many pitch units, so that a wrong note costs little more than
/// one that is out of tune.
pub const MAX_FRAME_ERROR: i16 = 5 * UNITS_PER_SEMITONE / 2;
/// The cost, in pitch units, of aligning a break between notes with the middle of a note.
pub const GAP_COST: i16 = 6;
/// The cost, in pitch units, of gaining or losing a row against the even tempo.
pub const STEP_COST: i16 = 8;
/// The key of each half of the hum is estimated from this many points.
pub const KEY_POINTS: usize = 12;
/// This share of the difference between the halves' keys is taken to be drift.
pub const DRIFT_SHARE: f32 = 0.7;
/// The greatest drift over the whole hum, in pitch units.
pub const MAX_DRIFT: f32 = 2.0 * UNITS_PER_SEMITONE as f32;
/// One in this many shortlisted positions is a finalist, and is aligned a second time.
pub const SHORTLISTED_PER_FINALIST: usize = 25;
/// The most finalists from one tune, so that its many verses do not crowd other tunes out.
pub const FINALISTS_PER_TUNE: usize = 3;

// Adapting to the singer.

/// A frame's weight in the local key falls by this factor for each frame of distance, which is to a
/// half in 0.6 s.
pub const KEY_DECAY: f32 = 0.93;
/// An error of more pitch units than this is a wrong note, and moves the key no further.
pub const MAX_KEY_ERROR: i16 = 3 * UNITS_PER_SEMITONE / 2;

// The log cost. It is the logarithm of the mean error in semitones, plus these terms.

/// Added to the mean error, in semitones, so that a perfect match has a finite logarithm.
pub const ERROR_FLOOR_SEMITONES: f32 = 0.02;
/// For a match at a tune's beginning, where people start far more often than at any other place.
pub const BEGINNING_TERM: f32 = -0.16;
/// Singers stretch or drop a first note, so that term fades out and is gone at this frame.
pub const BEGINNING_FRAMES: f32 = 16.0;
/// The length of that fade.
pub const BEGINNING_FADE_FRAMES: f32 = 10.0;
/// For a match that starts after a rest, unless the term for the beginning is better.
pub const AFTER_REST_TERM: f32 = -0.08;
/// A rest is looked for from this many frames before the match's first frame.
pub const REST_FRAMES_BEFORE: usize = 8;
/// It is looked for up to this many frames after it.
pub const REST_FRAMES_AFTER: usize = 2;
/// With this many frames of rest there, the term counts in full.
pub const FULL_REST_FRAMES: usize = 5;
/// Times the squared logarithm of the tempo, since people keep near a tune's own tempo.
pub const TEMPO_TERM: f32 = 0.45;
/// For a melody that was extracted from a recording. It has errors that the right hum pays for too.
pub const RECORDING_TERM: f32 = -0.15;

// The score: a logistic function of the log cost.

/// The log cost at which a hum of [`REFERENCE_SECONDS`] is as often right as wrong, in a library of a
/// thousand songs.
pub const EVEN_ODDS_LOG_COST: f64 = -0.78;
/// The length of hum for which that holds.
pub const REFERENCE_SECONDS: f64 = 8.0;
/// The log odds fall by this much for each unit of log cost.
pub const LOG_ODDS_PER_LOG_COST: f64 = 7.0;
/// They rise by this much for each unit of the logarithm of the hum's length.
pub const LOG_ODDS_PER_LOG_LENGTH: f64 = 2.0;
/// A hum whose pitch varies less than this fits many tunes, so its scores shrink in proportion.
pub const FULL_SCORE_SPREAD_SEMITONES: f64 = 0.7;
/// They shrink to no less than this share, so that they still rank the tunes.
pub const MIN_SPREAD_FACTOR: f64 = 0.01;
/// The scores of a hum that is shorter than this shrink in proportion too.
pub const FULL_SCORE_SECONDS: f64 = 6.0;

// Whether a match is more than a guess: log odds, from its score and from the rest of the library.
// They are a logistic regression on 2,900 searches that docs/hum.md describes, lowered by 0.3 for
// written melodies and 0.6 for recordings. The weight of the hours was set by hand.

/// Two melodies are one tune if they differ by less than this, on average. Measured: other singers
/// of a song differ by 0.6 at the median, and 98% of other tunes by more than this.
pub const MAX_SAME_TUNE_SEMITONES: f32 = 0.72;
/// The log odds of a written melody with a score of one half and no lead, among an hour of those.
pub const WRITTEN_LOG_ODDS: f64 = -1.85;
/// The same for the melody of a recording.
pub const RECORDED_LOG_ODDS: f64 = -4.7;
/// They rise by this much with the score's own log odds.
pub const SCORE_WEIGHT: f64 = 0.77;
/// And by this much with the lead in log cost over the best other tune.
pub const LEAD_WEIGHT: f64 = 16.0;
/// No lead counts for more, since a small library has no close rival for any hum.
pub const MAX_LEAD: f64 = 0.3;
/// They fall by this much each time the hours of that kind of melody grow by a factor of e.
pub const HOURS_WEIGHT: f64 = 0.3;
/// A smaller library counts as this large.
pub const MIN_HOURS: f64 = 0.1;
/// A match needs these log odds if the query is a full recording, whose pitch is mostly that of chords.
pub const FULL_RECORDING_LOG_ODDS: f64 = 2.0;
