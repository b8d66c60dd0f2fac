//! Narrows every position in every tune down to the best position in each of a few tracks.

use std::collections::HashMap;

use overhear_analysis::melody::{HumFrame, UNITS_PER_SEMITONE};
use overhear_control::{Control, Stopped};

use super::adapt::AdaptedPosition;
use super::align::{HumAligner, KeyShift};
use super::parameters::{
    COARSE, FINALISTS_PER_TUNE, FINE, FRAMES_PER_SHORTLISTED, MIN_SHORTLIST,
    POSITIONS_PER_BEGINNING, SHORTLISTED_PER_FINALIST,
};
use super::score::log_cost;
use super::shortlist::shortlist;
use super::tune::{Position, Tune};
use crate::parallel::map_chunks;

/// How many positions one thread aligns at a time.
const POSITIONS_PER_TASK: usize = 1024;

/// Where a hum matches a track best.
pub struct TuneMatch {
    pub adapted: AdaptedPosition,
    /// See [`log_cost`].
    pub log_cost: f32,
}

impl TuneMatch {
    /// How far the hum is above the tune, on average.
    pub fn semitones_above_tune(&self) -> f32 {
        let shifts = &self.adapted.key_shifts;
        let sum: f32 = shifts.iter().copied().map(f32::from).sum();
        -sum / (shifts.len() as f32 * f32::from(UNITS_PER_SEMITONE))
    }
}

/// A shortlisted position after its first alignment.
struct Finalist {
    position: Position,
    key: KeyShift,
    log_cost: f32,
}

/// The best match in each of the tracks that fit best, best first. There are at least `limit`, if the
/// library has as many.
pub fn rank(
    hum: &[HumFrame],
    tunes: &[Tune<'_>],
    limit: usize,
    control: &Control,
) -> Result<Vec<TuneMatch>, Stopped> {
    let frames: usize = tunes.iter().map(|tune| tune.line.len()).sum();
    let shortlist_length = MIN_SHORTLIST.max(frames / FRAMES_PER_SHORTLISTED);
    let shortlist = shortlist(hum, tunes, shortlist_length, control)?;

    let finalist_count =
        (shortlist_length / SHORTLISTED_PER_FINALIST).max(limit.saturating_mul(FINALISTS_PER_TUNE));
    let coarse = HumAligner::new(hum, COARSE);
    let finalists = finalists(&coarse, tunes, &shortlist, finalist_count, control)?;

    let fine = HumAligner::new(hum, FINE);
    let mut matches = map_chunks(&finalists, POSITIONS_PER_TASK, control, |finalists| {
        let adapt = |Finalist { position, key, .. }: &Finalist| {
            AdaptedPosition::new(&coarse, hum.len(), tunes[position.tune].line, position, *key)
        };
        let adapted: Vec<_> = finalists.iter().map(adapt).collect();
        let positions: Vec<_> = adapted.iter().map(|adapted| adapted.position).collect();
        let key_shift = |index: usize, frame: usize| adapted[index].key_shifts[frame];
        let errors = fine.mean_errors(overhear_simd::level(), tunes, &positions, key_shift);
        let matched = |(adapted, error): (AdaptedPosition, f32)| {
            let Position { tune, tempo, .. } = adapted.position;
            let log_cost = log_cost(error, &tunes[tune], adapted.first_frame, tempo);
            TuneMatch { adapted, log_cost }
        };
        Ok(adapted.into_iter().zip(errors).map(matched).collect())
    })?;
    matches.sort_by(|a, b| a.log_cost.total_cmp(&b.log_cost));
    keep_first_of_each(&mut matches, 1, |matched| tunes[matched.adapted.position.tune].track);
    Ok(matches)
}

/// The `count` positions that align best at the coarse resolution, and the best tunes' beginnings.
fn finalists(
    coarse: &HumAligner,
    tunes: &[Tune<'_>],
    shortlist: &[Position],
    count: usize,
    control: &Control,
) -> Result<Vec<Finalist>, Stopped> {
    let mut aligned = map_chunks(shortlist, POSITIONS_PER_TASK, control, |positions| {
        let key = |position: &Position| coarse.estimate_key(tunes[position.tune].line, position);
        let keys: Vec<KeyShift> = positions.iter().map(key).collect();
        let key_shift = |index: usize, frame: usize| keys[index].at(frame);
        let errors = coarse.mean_errors(overhear_simd::level(), tunes, positions, key_shift);
        let finalist = |((&position, key), error): ((&Position, KeyShift), f32)| {
            let Position { tune, start_frame, tempo } = position;
            Finalist { position, key, log_cost: log_cost(error, &tunes[tune], start_frame, tempo) }
        };
        Ok(positions.iter().zip(keys).zip(errors).map(finalist).collect())
    })?;
    aligned.sort_by(|a, b| a.log_cost.total_cmp(&b.log_cost));
    keep_first_of_each(&mut aligned, FINALISTS_PER_TUNE, |finalist| finalist.position.tune);
    let (beginnings, mut finalists): (Vec<_>, Vec<_>) =
        aligned.into_iter().partition(|finalist| finalist.position.start_frame == 0.0);
    finalists.truncate(count);
    finalists.extend(beginnings.into_iter().take(count / POSITIONS_PER_BEGINNING));
    Ok(finalists)
}

/// Keeps the first `count` items of each group.
fn keep_first_of_each<T>(items: &mut Vec<T>, count: usize, group: impl Fn(&T) -> usize) {
    let mut seen = HashMap::new();
    items.retain(|item| {
        *seen.entry(group(item)).and_modify(|seen| *seen += 1).or_insert(1) <= count
    });
}

#[cfg(test)]
mod tests {
    use overhear_analysis::melody::{Hum, Melody, Note};

    use super::super::doubt::are_sure;
    use super::super::score::score;
    use super::super::test_melodies::{hum_of, random_melody};
    use super::super::tune::tunes;
    use super::*;

    #[test]
    fn any_key_tempo_and_place_is_found_and_reported() {
        let melodies: Vec<_> = (0..40).map(random_melody).collect();
        let tunes = tunes(&melodies);
        let cases = [(0.0, 1.0, 0.0), (20.0, 0.5, -19.3), (31.0, 2.0, 30.0), (9.0, 1.3, -7.5)];
        for (seed, (start, tempo, shift)) in (10..).zip(cases) {
            let hum = hum_of(seed, start, tempo, shift);
            let matches = rank(hum.frames(), &tunes, 2, &Control::default()).unwrap();
            let (best, position) = (&matches[0], matches[0].adapted.position);
            assert_eq!(position.tune, seed as usize);
            let found = tunes[position.tune].line.seconds_at(best.adapted.first_frame as usize);
            assert!((found - start).abs() < 0.5, "{found} for {start}");
            assert!((f64::from(position.tempo) / tempo - 1.0).abs() < 0.06, "{position:?}");
            assert!((best.semitones_above_tune() - shift).abs() < 0.3);
            assert_eq!(are_sure(&hum, &tunes, &matches)[..2], [true, false]);
        }
    }

    #[test]
    fn copies_of_the_tune_do_not_make_it_a_guess() {
        let melodies: Vec<_> = (0..40).chain([10, 10]).map(random_melody).collect();
        let (tunes, hum) = (tunes(&melodies), hum_of(10, 9.0, 1.1, 2.0));
        let matches = rank(hum.frames(), &tunes, 4, &Control::default()).unwrap();
        assert_eq!(are_sure(&hum, &tunes, &matches)[..4], [true, true, true, false]);
    }

    #[test]
    fn one_long_note_is_a_guess_even_where_it_fits_exactly() {
        let note = |second| Note { start: f64::from(second), end: f64::from(second + 1), key: 60 };
        let melodies = [Melody::of_parts(vec![(0..20).map(note).collect()])];
        let hum = Hum::of_keys([Some(50.0); 150].into_iter()).unwrap();
        let matches = rank(hum.frames(), &tunes(&melodies), 1, &Control::default()).unwrap();
        assert!(score(hum.frames(), matches[0].log_cost) < 0.1);
    }
}
