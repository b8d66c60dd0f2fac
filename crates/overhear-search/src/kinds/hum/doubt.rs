//! Whether the best match is the tune that was meant, or only the best of many that fit by chance.
//!
//! A score says how well one tune fits. The more melody is searched, the better some tune fits by
//! chance, and the extracted melodies of recordings offer more chances than written ones. A match by
//! chance also has others close behind it.

use overhear_analysis::melody::{FRAME_SECONDS, Hum, HumFrame, LONGEST_HUM_FRAMES, Source};

use super::align::HumAligner;
use super::parameters::*;
use super::rank::TuneMatch;
use super::score::score;
use super::tune::{Position, Tune};

/// For each of the `matches`, which come best first, whether it is more than a guess.
pub fn are_sure(hum: &Hum, tunes: &[Tune<'_>], matches: &[TuneMatch]) -> Vec<bool> {
    let Some(best) = matches.first() else { return Vec::new() };
    let is_same = are_same_tune(tunes, best, matches);
    let source_of = |matched: &TuneMatch| tunes[matched.adapted.position.tune].source;
    // A recording is credited for its own errors, but that is no reason to doubt a written melody.
    let cost_as_rival = |rival: &TuneMatch| match (source_of(best), source_of(rival)) {
        (Source::Notes, Source::Recording) => rival.log_cost - RECORDING_TERM,
        _ => rival.log_cost,
    };
    let rivals = matches.iter().zip(&is_same).filter(|(_, is_same)| !**is_same);
    let rival_cost = rivals.map(|(rival, _)| cost_as_rival(rival)).fold(f32::INFINITY, f32::min);
    let hours_of = |source| {
        let lines = tunes.iter().filter(|tune| tune.source == source);
        lines.map(|tune| tune.line.len()).sum::<usize>() as f64 * FRAME_SECONDS / 3600.0
    };
    let (written_hours, recorded_hours) = (hours_of(Source::Notes), hours_of(Source::Recording));
    let is_sure = |matched: &TuneMatch| {
        let (hours, base) = match source_of(matched) {
            Source::Notes => (written_hours, WRITTEN_LOG_ODDS),
            Source::Recording => (recorded_hours, RECORDED_LOG_ODDS),
        };
        let score = score(hum.frames(), matched.log_cost);
        let lead = f64::from(rival_cost - matched.log_cost).min(MAX_LEAD);
        let log_odds = base + SCORE_WEIGHT * (score / (1.0 - score)).ln() + LEAD_WEIGHT * lead
            - HOURS_WEIGHT * hours.max(MIN_HOURS).ln();
        log_odds > if hum.is_one_voice() { 0.0 } else { FULL_RECORDING_LOG_ODDS }
    };
    matches.iter().zip(is_same).map(|(matched, is_same)| is_same && is_sure(matched)).collect()
}

/// Whether each match is a copy or a version of the best one's tune. A tune that fits the hum by
/// chance parts from the best one beyond the hum's ends, so they are compared over a longer stretch.
fn are_same_tune(tunes: &[Tune<'_>], best: &TuneMatch, matches: &[TuneMatch]) -> Vec<bool> {
    let own = best.adapted.position;
    let line = tunes[own.tune].line;
    let length = LONGEST_HUM_FRAMES.min(line.len());
    let first = (own.start_frame.max(0.0) as usize).min(line.len() - length);
    let frames = (first..first + length).map(|at| HumFrame::of_written(line.frame(at)));
    let aligner = HumAligner::new(&Vec::from_iter(frames), COARSE);

    let position = |matched: &TuneMatch| {
        let other = matched.adapted.position;
        let tempo = other.tempo / own.tempo;
        let start_frame = other.start_frame + (first as f32 - own.start_frame) * tempo;
        Position { start_frame, tempo, ..other }
    };
    let positions = Vec::from_iter(matches.iter().map(position));
    let key = |position: &Position| aligner.estimate_key(tunes[position.tune].line, position);
    let keys = Vec::from_iter(positions.iter().map(key));
    let key_shift = |index: usize, frame: usize| keys[index].at(frame);
    let errors = aligner.mean_errors(overhear_simd::level(), tunes, &positions, key_shift);
    let is_same = |(at, error): (usize, f32)| at == 0 || error < MAX_SAME_TUNE_SEMITONES;
    errors.into_iter().enumerate().map(is_same).collect()
}
