//! The parameters for following tracks through a long recording, and for the jobs built on that.

use super::*;

// Following tracks through a long recording.

/// The recording is searched in windows of this length.
pub const FOLLOW_WINDOW_TICKS: u32 = 4 * TICKS_PER_SECOND;
/// For a noisy window that is far off in pitch.
const FAR_AND_NOISY: Stage =
    Stage { pitch_change_cents: FAR.pitch_change_cents, tempo_change: 0.03, ..WARPED_AND_NOISY };
/// The windows in which nothing is recognised take turns at the costly stages. A track that one of them
/// finds late is still followed back to its start.
pub const COSTLY_TURNS: [&[Stage]; 4] = [
    &[FAR_STAGES[0], FAR_STAGES[1], FAR_STAGES[2], FAR_STAGES[5]],
    &[FAR_STAGES[3], FAR_STAGES[4], FAR_AND_NOISY],
    &[FAR_STAGES[0], FAR_STAGES[1], FAR_STAGES[2], FAR_STAGES[6], NOISY],
    &[FAR_STAGES[3], FAR_STAGES[4], WARPED_AND_NOISY],
];
/// After this many unknown windows, it is most likely talk or an unknown song. Then only every second
/// window has a turn.
pub const EAGER_WINDOWS: usize = 8;
/// How far back a track is followed from where it is first recognised: ten minutes.
pub const HISTORY_TICKS: u32 = 150 * FOLLOW_WINDOW_TICKS;
/// A track may go unheard this long, as under talk, and still be followed.
pub const MAX_UNHEARD_TICKS: f64 = 30.0 * SECOND;
/// It may go unheard this long while another known track plays.
pub const MAX_REPLACED_TICKS: f64 = 10.0 * SECOND;
/// A recording has thousands of windows, so a passage needs this much more evidence than a clip.
pub const PASSAGE_MARGIN: f32 = 25.0;
/// A transposed passage needs this much more again, since another piece on the same instrument may fit
/// in any key. Measured: three such passages had up to 12 more than the margin above.
pub const TRANSPOSED_MARGIN: f32 = 20.0;
/// A passage is transposed from about a semitone on.
pub const MIN_TRANSPOSED_CENTS: f32 = 90.0;
/// A window is recognised if it gives this much evidence for a track that is being followed.
pub const RECOGNISED_EVIDENCE: f32 = 12.0;
/// If this share of that track's peaks is heard, the window is not searched for other tracks.
pub const CLEAR_SHARE: f32 = 0.75;
/// The most traces that are followed at once.
pub const MAX_TRACES: usize = 16;
/// A track that repeats itself fits at many places. A new place starts a second trace only if it has
/// this many times the evidence of the first, plus [`RIVAL_MARGIN`].
pub const RIVAL_FACTOR: f32 = 1.1;
/// In evidence. See [`RIVAL_FACTOR`].
pub const RIVAL_MARGIN: f32 = 5.0;
/// A run of missing peaks costs at most this much evidence, so a trace can recover from any gap.
pub const MAX_DEFICIT: f32 = 25.0;
/// A trace's tempo is its slope over this many windows, which is steadier than one window's tempo.
pub const TEMPO_WINDOWS: usize = 4;
/// A place that is this close to where a trace leads belongs to that trace.
pub const SAME_TRACE_TICKS: f64 = 40.0;
/// A track's first and last moments have few peaks. So a passage that comes this close to either end
/// of the track is extended to it.
pub const TRACK_EDGE_TICKS: f64 = 2.0 * SECOND;
/// In a blend or under talk, a stored peak reappears with about this chance.
pub const FAINT_REAPPEAR_CHANCE: f32 = 0.15;
/// A passage goes on into a fade if the peaks there give this much evidence at that chance.
pub const MIN_FADE_EVIDENCE: f32 = 5.0;
/// A window with this much of that evidence still steers a trace. A fit gains less by chance.
pub const MIN_STEERING_EVIDENCE: f32 = 9.0;
/// A trace's tempo lags behind a hand on the pitch fader by up to this share.
pub const MAX_TRACE_TEMPO_JUMP: f64 = 0.035;
/// Where a part is replaced, as another line is over the same bed, the share of a track's peaks that
/// are heard falls by this factor.
pub const REPLACED_HEARD_FACTOR: f32 = 0.45;
/// No passage is expected to keep more of its peaks than this.
pub const MAX_EXPECTED_HEARD_SHARE: f32 = 0.88;
/// A part counts as replaced at this log-likelihood ratio, in a track of up to [`SPOT_PEAKS`].
pub const MIN_REPLACED_EVIDENCE: f32 = 13.0;
/// About the peaks of 15 s.
pub const SPOT_PEAKS: f32 = 330.0;
/// A longer track needs this much more for each factor of e, since it has more places to fail by chance.
pub const REPLACED_EVIDENCE_PER_LOG_LENGTH: f32 = 5.0;
/// A whole play keeps this share of the peaks. An advert's bed without its words keeps less.
pub const MIN_WHOLE_HEARD_SHARE: f32 = 0.6;
/// Peaks this near a track's ends depend on what plays before and after it.
pub const UNSURE_EDGE_TICKS: f64 = 0.15 * SECOND;
/// A track up to this length is a jingle. It may lie across two windows, and be too weak in each.
pub const MAX_JINGLE_TICKS: u32 = 5 * TICKS_PER_SECOND;
/// So jingles are also looked for in a window that starts this much earlier.
pub const JINGLE_OVERLAP_TICKS: u32 = 2 * TICKS_PER_SECOND;
/// A jingle has few triplets, and its neighbours outrank some of its peaks.
pub const JINGLE_STAGE: Stage = Stage { budget_postings: 300e3, candidates: 12, ..NOISY };
/// Two airings of a track overlap by less than this share of it.
pub const MAX_AIRING_OVERLAP: f64 = 0.2;
/// A passage of a whole track needs only this much more evidence than a clip, since chance does not
/// stop just where a track does.
pub const WHOLE_PASSAGE_MARGIN: f32 = 5.0;
/// A passage that starts this early in the recording is extended back too.
pub const RECORDING_EDGE_TICKS: f64 = 0.5 * SECOND;

// Following faint music through a long recording.

/// A faint track is heard in a window at this z-score. The best of seven shifts has 1.5 by chance.
pub const MIN_FAINT_Z: f32 = 3.5;
/// A passage needs this many such windows, so that one confirms the window in which it was found.
pub const MIN_FAINT_WINDOWS: usize = 2;
/// It ends after more than this many others in a row.
pub const MAX_UNHEARD_FAINT_WINDOWS: usize = 2;
/// It is followed back through this many windows.
pub const FAINT_HISTORY_WINDOWS: usize = 10;
/// A faint track lifts the map at its peaks by about this many standard deviations.
pub const FAINT_LIFT: f32 = 0.7;
/// The dense stage runs on every unknown window in a library of up to this size, about 32 hours.
pub const DENSE_SIZE_PER_WINDOW: f32 = 2.0;

// Finding what recurs within a recording.

/// An advert may be aired this often in a day, and each airing is a candidate.
pub const REPEAT_STAGE: Stage =
    Stage { candidates: 200, candidate_growth: 0.0, min_votes: 4, ..UNCHANGED };
/// Less than this does not count as a repeat.
pub const MIN_REPEAT_TICKS: f64 = 2.0 * SECOND;
/// An airing keeps this share of another's peaks. Another verse of a song keeps less.
pub const MIN_REPEAT_HEARD_SHARE: f32 = 0.55;
/// An occurrence holds this share of what recurs.
pub const MIN_OCCURRENCE_SHARE: f64 = 0.7;

// Telling whether two tracks are one recording.

/// The length of the excerpts of a track that are looked up to find its copies.
pub const COPY_EXCERPT_TICKS: u32 = 4 * TICKS_PER_SECOND;
/// How many excerpts are looked up for variants.
pub const VARIANT_EXCERPTS: usize = 4;
/// Whole copies need fewer, since each of the two can find the other.
pub const WHOLE_COPY_EXCERPTS: usize = 3;
/// A copy is clean, so its rarest triplets are enough. This budget is for each segment.
pub const COPY_STAGE: Stage = Stage {
    budget_postings: 3000.0,
    min_votes: 3,
    candidates: 6,
    candidate_growth: 0.0,
    ..UNCHANGED
};
/// For a transfer at another speed. A semitone covers turntables, tape decks and films on video.
pub const SPEED_COPY_STAGE: Stage = Stage {
    density: Density { ranks: 3, ..Density::STORED },
    tempo_change: 0.065,
    pitch_change_cents: 110,
    grid_ticks: WARPED.grid_ticks,
    ..COPY_STAGE
};
/// Under a loud voice, more than this share of the backing's peaks are left.
pub const MIN_VARIANT_SHARE: f32 = 0.25;
/// A whole copy holds this share of the longer track's sound.
pub const WHOLE_COVERAGE: f64 = 0.9;
/// It also lacks no more than this of that sound, however long the tracks are.
pub const MAX_MISSING_TICKS: f64 = 20.0 * SECOND;
/// This share of a variant's sound is in the longer track.
pub const PARTIAL_COVERAGE: f64 = 0.8;
/// Less is enough between tracks of one length, since two loud voices hide much of a backing.
pub const SAME_LENGTH_COVERAGE: f64 = 0.5;
/// Anything shorter is a sample, and not a variant.
pub const MIN_PARTIAL_TICKS: f64 = 12.0 * SECOND;
