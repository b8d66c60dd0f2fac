//! From every place in every tune down to the best place in each of a few tracks.

use std::collections::HashMap;

use overhear_analysis::melody::{HumFrame, UNITS_PER_SEMITONE};
use rayon::prelude::*;

use super::follow::Followed;
use super::odds::misfit;
use super::scan::shortlist;
use super::warp::{Key, Warper};
use super::{OTHERS_PER_BEGINNING, Place, Tune};

/// The shortlist holds this many places, or one for each [`FRAMES_PER_PLACE`] if that is more.
const SHORTLIST: usize = 4000;
const FRAMES_PER_PLACE: usize = 2000;
/// One in this many of the shortlist is a finalist.
const SHORTLISTED_PER_FINALIST: usize = 25;
/// So that one tune's many verses do not crowd others out.
const FINALISTS_PER_TUNE: usize = 3;
/// One thread's share is at least this many places.
const PLACES_PER_TASK: usize = 1024;

/// Where a hum fits a track best.
pub(super) struct Fit {
    pub followed: Followed,
    pub misfit: f32,
}

impl Fit {
    /// The semitones by which the hum is above the tune, on average.
    pub fn transpose(&self) -> f32 {
        let keys = &self.followed.keys;
        let sum: f32 = keys.iter().copied().map(f32::from).sum();
        -sum / (keys.len() as f32 * f32::from(UNITS_PER_SEMITONE))
    }
}

/// The hum at full resolution, free to be 1 s early or late.
pub(super) fn fine_warper(hum: &[HumFrame]) -> Warper {
    Warper::new(hum, 1, 16)
}

/// The best fit in each of up to `limit` tracks, best first.
pub(super) fn rank(hum: &[HumFrame], tunes: &[Tune<'_>], limit: usize) -> Vec<Fit> {
    let frames: usize = tunes.iter().map(|tune| tune.line.len()).sum();
    let count = SHORTLIST.max(frames / FRAMES_PER_PLACE);
    let wanted = (count / SHORTLISTED_PER_FINALIST).max(limit.saturating_mul(FINALISTS_PER_TUNE));
    let coarse = Warper::new(hum, 2, 9);
    let finalists = finalists(&coarse, tunes, &shortlist(hum, tunes, count), wanted);

    let fine = fine_warper(hum);
    let refit = |finalists: &[(Place, Key)]| {
        let follow = |(place, key): &(Place, Key)| {
            Followed::new(&coarse, hum.len(), tunes[place.tune].line, place, *key)
        };
        let followed: Vec<Followed> = finalists.iter().map(follow).collect();
        let places: Vec<Place> = followed.iter().map(|followed| followed.place).collect();
        let costs = fine
            .costs(overhear_simd::level(), tunes, &places, |at, frame| followed[at].keys[frame]);
        followed.into_iter().zip(costs).map(|(followed, cost)| {
            let Place { tune, tempo, .. } = followed.place;
            Fit { misfit: misfit(cost, &tunes[tune], followed.first_frame, tempo), followed }
        })
    };
    let mut fits: Vec<Fit> = finalists.par_chunks(PLACES_PER_TASK).flat_map_iter(refit).collect();
    fits.sort_by(|a, b| a.misfit.total_cmp(&b.misfit));
    keep_first_of_each(&mut fits, 1, |fit| tunes[fit.followed.place.tune].track);
    fits.truncate(limit);
    fits
}

/// The `wanted` places that warp best before they are fitted to the singer.
fn finalists(
    coarse: &Warper,
    tunes: &[Tune<'_>],
    places: &[Place],
    wanted: usize,
) -> Vec<(Place, Key)> {
    let judge = |places: &[Place]| {
        let key = |place: &Place| coarse.even_key(tunes[place.tune].line, place);
        let keys: Vec<Key> = places.iter().map(key).collect();
        let costs =
            coarse.costs(overhear_simd::level(), tunes, places, |at, frame| keys[at].at(frame));
        let judged = places.iter().zip(keys).zip(costs).map(|((&place, key), cost)| {
            (misfit(cost, &tunes[place.tune], place.start, place.tempo), (place, key))
        });
        judged.collect::<Vec<_>>()
    };
    let mut judged: Vec<_> = places.par_chunks(PLACES_PER_TASK).flat_map_iter(judge).collect();
    judged.sort_by(|a, b| a.0.total_cmp(&b.0));
    keep_first_of_each(&mut judged, FINALISTS_PER_TUNE, |(_, (place, _))| place.tune);
    let (beginnings, others): (Vec<_>, Vec<_>) =
        judged.into_iter().map(|(_, finalist)| finalist).partition(|(place, _)| place.start == 0.0);
    others
        .into_iter()
        .take(wanted)
        .chain(beginnings.into_iter().take(wanted / OTHERS_PER_BEGINNING))
        .collect()
}

fn keep_first_of_each<T>(items: &mut Vec<T>, count: usize, group: impl Fn(&T) -> usize) {
    let mut seen = HashMap::new();
    items.retain(|item| {
        *seen.entry(group(item)).and_modify(|seen| *seen += 1).or_insert(1) <= count
    });
}
