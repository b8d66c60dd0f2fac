//! What recurs within one recording.
//!
//! The recording is indexed as if it were a track, and each of its windows is looked up in that. The
//! other places that match are followed in both directions, and what most of them share is a repeat.

use std::ops::Range;

use overhear_analysis::Analysis;
use overhear_analysis::peaks::Peak;
use overhear_control::Control;
use overhear_store::SegmentSet;
use overhear_store::segment::{Column, Record};
use rayon::prelude::*;

use super::parameters::*;
use super::passage::{Passage, TracedPassage};
use super::score::threshold;
use super::stage::{VerifiedCandidate, search_window};
use super::trace::{Agreement, Trace};
use super::window::QueryWindow;
use crate::Result;
use crate::view::View;

/// The occurrences of each repeat, in ticks. Both are in order of time.
pub fn repeats(peaks: Vec<Peak>, control: &Control) -> Result<Vec<Vec<Range<f64>>>> {
    let end_tick = peaks.last().map_or(0, |last| last.tick + 1);
    let analysis = Analysis { peaks, seconds: f64::from(end_tick) / SECOND, ..Analysis::default() };
    let record = Record::new(&analysis);
    let index = SegmentSet::of_peaks(record.ticks, record.as_ref().column(Column::Peaks))?;
    let (view, peaks) = (&View::of_all(&index), &analysis.peaks);

    let mut repeats: Vec<Vec<Range<f64>>> = Vec::new();
    // One flag for each second.
    let mut is_listed = vec![false; (f64::from(end_tick) / SECOND) as usize + 1];
    let seconds =
        |ticks: &Range<f64>| (ticks.start / SECOND).ceil() as usize..(ticks.end / SECOND) as usize;
    let mut start = 0;
    while start < end_tick {
        control.check()?;
        let window = QueryWindow::new(peaks, start..start + FOLLOW_WINDOW_TICKS);
        let own = f64::from(start)..f64::from(window.ticks.end);
        start += FOLLOW_WINDOW_TICKS / 2;
        let is_new = |ticks: &Range<f64>| {
            let flags = is_listed.get(seconds(ticks)).unwrap_or_default();
            2 * flags.iter().filter(|is_listed| **is_listed).count() < flags.len().max(1)
        };
        let places = if is_new(&own) { other_places(view, &window) } else { Vec::new() };
        // A part of a listed repeat may also occur by itself, and that is no new repeat.
        if !places.iter().all(|it| is_new(&(own.start + it.shift_ticks..own.end + it.shift_ticks)))
        {
            continue;
        }
        let mut traced: Vec<_> =
            places.par_iter().filter_map(|it| follow(it, peaks, &window)).collect();
        // The windows that all these passages hold would only give them again.
        let ends = traced.iter().map(|it| it.passage.query_ticks.end as u32);
        start = start.max(ends.min().unwrap_or_default());
        traced.retain(|it| is_repeat(it, view));
        let occurrences = occurrences(&Vec::from_iter(traced.into_iter().map(|it| it.passage)));
        if occurrences.len() > 1 && occurrences.iter().all(is_new) {
            for ticks in &occurrences {
                is_listed.get_mut(seconds(ticks)).unwrap_or_default().fill(true);
            }
            repeats.push(occurrences);
        }
    }
    repeats.sort_by(|a, b| a[0].start.total_cmp(&b[0].start));
    Ok(repeats)
}

/// Another place that holds what a window does.
struct OtherPlace<'a> {
    candidate: VerifiedCandidate<'a>,
    /// How much later it lies.
    shift_ticks: f64,
}

fn other_places<'a>(view: &View<'a>, window: &QueryWindow<'_>) -> Vec<OtherPlace<'a>> {
    let place = |candidate @ VerifiedCandidate { track, verification }: VerifiedCandidate<'a>| {
        let middle = window.middle_tick();
        let shift_ticks = verification.mapping.track_tick_at(middle) - middle;
        if shift_ticks.abs() <= MIN_REPEAT_TICKS || !verification.passes(threshold(view)) {
            return None;
        }
        let mut peaks = Vec::new();
        window.weigh_peaks(track, verification.mapping, |peak| peaks.push(peak));
        let is_heard = Agreement::of(&peaks).heard_share >= MIN_REPEAT_HEARD_SHARE;
        is_heard.then_some(OtherPlace { candidate, shift_ticks })
    };
    search_window(view, window, &REPEAT_STAGE).into_iter().filter_map(place).collect()
}

/// Follows a place from the window in both directions. A passage that reaches its own other place is
/// a loop, so it is followed no further than that.
fn follow(
    place: &OtherPlace<'_>,
    peaks: &[Peak],
    window: &QueryWindow<'_>,
) -> Option<TracedPassage> {
    let OtherPlace { candidate, shift_ticks } = *place;
    let window_at = |start: u32| QueryWindow::new(peaks, start..start + FOLLOW_WINDOW_TICKS);
    let reach = (shift_ticks.abs() as u32).div_ceil(FOLLOW_WINDOW_TICKS);
    let earlier =
        (1..=reach).map_while(|n| window.ticks.start.checked_sub(n * FOLLOW_WINDOW_TICKS));
    let mut trace = Trace::new(candidate, window, earlier.map(window_at));
    for start in (1..=reach).map(|n| window.ticks.start + n * FOLLOW_WINDOW_TICKS) {
        if f64::from(start) >= trace.last_heard_tick + f64::from(FOLLOW_WINDOW_TICKS) {
            break;
        }
        trace.advance(candidate.track, &window_at(start));
    }
    trace.finish(&Default::default())
}

fn is_repeat(TracedPassage { passage, heard_share, .. }: &TracedPassage, view: &View<'_>) -> bool {
    let shift_ticks = (passage.track_ticks.start - passage.query_ticks.start).abs();
    *heard_share >= MIN_REPEAT_HEARD_SHARE
        && passage.evidence >= threshold(view) + PASSAGE_MARGIN
        && (MIN_REPEAT_TICKS..shift_ticks + SECOND).contains(&length(&passage.query_ticks))
}

/// The stretch that half of the passages hold, wherever most of it occurs. Two adverts that follow
/// each other now and then are thus two repeats.
fn occurrences(passages: &[Passage]) -> Vec<Range<f64>> {
    let sorted = |edge: fn(&Passage) -> f64| {
        let mut ticks = Vec::from_iter(passages.iter().map(edge));
        ticks.sort_by(f64::total_cmp);
        ticks
    };
    let (starts, ends) = (sorted(|it| it.query_ticks.start), sorted(|it| it.query_ticks.end));
    let Some(&start) = starts.get(passages.len() / 2) else { return Vec::new() };
    let own = start..ends[(passages.len() - 1) / 2];
    let holds_it = |it: &&Passage| {
        let shared = it.query_ticks.start.max(own.start)..it.query_ticks.end.min(own.end);
        length(&own) >= MIN_REPEAT_TICKS && length(&shared) >= MIN_OCCURRENCE_SHARE * length(&own)
    };
    let shifted = |it: &Passage| {
        let shift = it.track_ticks.start - it.query_ticks.start;
        (own.start + shift).max(0.0)..own.end + shift
    };
    let mut occurrences =
        Vec::from_iter(passages.iter().filter(holds_it).map(shifted).chain([own.clone()]));
    occurrences.sort_by(|a, b| a.start.total_cmp(&b.start));
    occurrences.dedup_by(|next, last| next.start + SECOND < last.end);
    occurrences
}

fn length(ticks: &Range<f64>) -> f64 {
    ticks.end - ticks.start
}
