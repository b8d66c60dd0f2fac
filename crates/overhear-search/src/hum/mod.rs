//! Which tune is this: a hum against the melodies of MIDI files and recordings.
//!
//! `scan` shortlists places at even tempi, `warp` aligns the hum with them, `follow` fits the best
//! to the singer's key and tempo for a last alignment, and `odds` scores that. `rank` joins them.

mod follow;
mod odds;
mod rank;
mod scan;
#[cfg(test)]
mod tests;
mod warp;

use std::ops::ControlFlow;

use overhear_analysis::SPECTRUM_RATE_HZ;
use overhear_analysis::dsp::Resampler;
pub use overhear_analysis::melody::Hum;
use overhear_analysis::melody::{FRAME_SECONDS, Line, Melody, Source, UNITS_PER_SEMITONE};
use overhear_audio::AudioError;
use overhear_audio::midi::Score;
use overhear_store::json::rounded;
use overhear_store::segment::{Column, melody};
use overhear_store::{Span, Stored, Track};
use serde::Serialize;

use super::{Details, Hit};
use crate::listen::check_span;
use crate::view::View;
use crate::{Error, Listening, QueryError, Result, Searcher};

/// No more of a query than this is listened to.
const LONGEST_SECONDS: f64 = 60.0;
/// A match that scores less than this is a guess.
const SURE_SCORE: f64 = 0.5;
/// Tunes' beginnings have a share of their own in each shortlist: one to this many other places.
/// So the hum of a poor singer who starts there reaches the last alignment.
const OTHERS_PER_BEGINNING: usize = 4;

/// One line of one track.
struct Tune<'a> {
    track: usize,
    source: Source,
    line: &'a Line<'a>,
}

/// A way to lay the hum over a tune.
#[derive(Clone, Copy, Debug)]
struct Place {
    tune: usize,
    /// The line's frame at which the hum begins.
    start: f32,
    /// The line's frames to one of the hum's.
    tempo: f32,
}

fn tunes<'a>(melodies: &'a [Melody<'a>]) -> Vec<Tune<'a>> {
    let lines = |(track, melody): (usize, &'a Melody<'a>)| {
        melody.lines.iter().map(move |line| Tune { track, source: melody.source, line })
    };
    melodies.iter().enumerate().flat_map(lines).collect()
}

pub(super) fn hear(audio: Listening<'_>) -> Result<Hum> {
    check_span(audio.span)?;
    let to_seconds = audio.span.to_seconds.min(audio.span.from_seconds + LONGEST_SECONDS);
    let span = Span { to_seconds, ..audio.span };
    let (mut resampler, mut samples) = (Resampler::new(SPECTRUM_RATE_HZ), Vec::new());
    let decoded = Listening { span, ..audio }.decode(&mut |block| {
        resampler.push(block.rate_hz, block.samples, &mut samples);
        ControlFlow::Continue(())
    });
    if let Err(Error::Query(QueryError::Audio(AudioError::IsMidi))) = decoded {
        let melody = melody::of_score(&Score::read(audio.path).map_err(QueryError::from)?);
        let contour = melody.lines.iter().take(1).flat_map(Line::contour);
        let wanted = contour.filter(|(second, _)| (span.from_seconds..to_seconds).contains(second));
        return Ok(Hum::of_keys(wanted.map(|(_, key)| key)).map_err(QueryError::from)?);
    }
    decoded?;
    resampler.finish(&mut samples);
    Ok(Hum::of_samples(&samples).map_err(QueryError::from)?)
}

pub(super) fn search(view: &View<'_>, hum: &Hum, limit: usize) -> Result<Vec<Hit>> {
    let tracks: Vec<Stored<'_>> = view.tracks().collect();
    let melodies: Vec<_> =
        tracks.iter().map(|track| melody::decode(track.unchecked(Column::Melody))).collect();
    let tunes = tunes(&melodies);
    let hit = |fit: rank::Fit| {
        let Place { tune, tempo, .. } = fit.followed.place;
        let (track, line) = (tracks[tunes[tune].track], tunes[tune].line);
        track.checked(Column::Melody)?;
        let score = odds::score(hum.frames(), fit.misfit);
        let details = Details {
            start: Some(rounded(line.seconds_at(fit.followed.first_frame as usize), 2)),
            tempo: Some(rounded(tempo.into(), 2)),
            pitch: Some(rounded(fit.transpose().into(), 1)),
            guess: Some(score < SURE_SCORE),
            ..Details::default()
        };
        Ok(Hit { entry: track.entry(), score, details })
    };
    rank::rank(hum.frames(), &tunes, limit).into_iter().map(hit).collect()
}

/// A moment of a hum, and the moment of a tune that it is aligned with.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct OverlayPoint {
    /// Seconds since the hum's first note, with its long rests cut short.
    pub hum_second: f64,
    /// The second in the track.
    pub track_second: f64,
    /// The hum's MIDI pitch, moved into the tune's key. None in a rest.
    pub hummed: Option<f32>,
    /// The tune's MIDI pitch. None in a rest, or between notes.
    pub written: Option<f32>,
}

impl Searcher {
    /// The hum laid over the place in `track` that it fits best, for drawing. Empty if the track
    /// has no melody.
    pub fn hum_overlay(&self, hum: &Hum, track: &Track) -> Result<Vec<OverlayPoint>> {
        let (snapshot, hum) = (&self.snapshot, hum.frames());
        let stored = snapshot.stored(track.entry).map(|track| track.checked(Column::Melody));
        let melodies = [melody::decode(stored.transpose()?.unwrap_or_default())];
        let tunes = tunes(&melodies);
        let Some(fit) = rank::rank(hum, &tunes, 1).pop() else { return Ok(Vec::new()) };
        let (place, line) = (&fit.followed.place, tunes[fit.followed.place.tune].line);
        let (path, _) = rank::fine_warper(hum).path(line, place, |frame| fit.followed.keys[frame]);
        let transpose = fit.transpose();
        let point = |step: &warp::Step| {
            let (sung, at) = (hum[step.hum_frame as usize], step.line_frame as usize);
            let written = f32::from(line.frame(at).pitch()) / f32::from(UNITS_PER_SEMITONE);
            OverlayPoint {
                hum_second: rounded(f64::from(step.hum_frame) * FRAME_SECONDS, 3),
                track_second: rounded(line.seconds_at(at), 3),
                hummed: (!sung.is_rest()).then(|| sung.key() - transpose),
                written: (!line.frame(at).is_gap()).then_some(written),
            }
        };
        Ok(path.iter().map(point).collect())
    }
}
