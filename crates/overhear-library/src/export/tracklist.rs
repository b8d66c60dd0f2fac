//! The plays of a recording as CSV, a CUE sheet or Audacity's labels.

use std::fmt::Write;
use std::path::Path;

use overhear_indexing::cue::FRAMES_PER_SECOND;
use overhear_search::Match;
use overhear_store::one_line;
use serde::{Deserialize, Serialize};

use super::csv;

/// A longer gap between two plays is a track of its own in a CUE sheet.
const UNKNOWN_SECONDS: f64 = 10.0;

/// A way to write a tracklist.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TracklistFormat {
    /// A row for each play, under a header.
    Csv,
    /// A CUE sheet, to be kept beside the recording.
    Cue,
    /// Audacity's labels.
    Labels,
}

impl TracklistFormat {
    /// What comes before the first play.
    pub fn heading(self, recording: &Path) -> String {
        match self {
            Self::Csv => {
                "query_start,query_end,start,tempo,pitch,score,artist,title,album,path\n".into()
            }
            Self::Labels => String::new(),
            Self::Cue => {
                let is_mp3 = recording.extension().is_some_and(|e| e.eq_ignore_ascii_case("mp3"));
                let name = recording.file_name().unwrap_or_default().to_string_lossy();
                format!("FILE {} {}\n", quoted(&name), if is_mp3 { "MP3" } else { "WAVE" })
            }
        }
    }

    /// The plays, which must be in order of time. But for a CUE sheet, they may come one by one.
    pub fn entries<'a>(self, plays: impl IntoIterator<Item = &'a Match>) -> String {
        let plays = plays.into_iter();
        match self {
            Self::Csv => plays.map(row).collect(),
            Self::Labels => plays.map(label).collect(),
            Self::Cue => cue_tracks(plays),
        }
    }
}

/// The whole tracklist of a recording, whose plays are in order of time.
pub fn tracklist<'a>(
    format: TracklistFormat,
    recording: &Path,
    plays: impl IntoIterator<Item = &'a Match>,
) -> String {
    format.heading(recording) + &format.entries(plays)
}

fn seconds(play: &Match) -> (f64, f64) {
    (play.details.query_start.unwrap_or_default(), play.details.query_end.unwrap_or_default())
}

fn row(Match { track, score, details }: &Match) -> String {
    let numbers = [
        details.query_start,
        details.query_end,
        details.start,
        details.tempo,
        details.pitch,
        Some(*score),
    ];
    let (tags, path) = (&track.tags, Some(track.path.to_string_lossy().into()));
    let texts = [&tags.artist, &Some(track.title()), &tags.album, &path]
        .map(|text| csv::text(text.as_deref().unwrap_or_default()));
    csv::row(numbers.map(csv::number).into_iter().chain(texts))
}

fn label(play: &Match) -> String {
    let (start, end) = seconds(play);
    format!("{start:.6}\t{end:.6}\t{}\n", one_line(&play.track.name()))
}

fn cue_tracks<'a>(plays: impl Iterator<Item = &'a Match>) -> String {
    let (mut tracks, mut known_to) = (Vec::new(), 0.0_f64);
    for play in plays {
        let (start, end) = seconds(play);
        if start > known_to + UNKNOWN_SECONDS {
            tracks.push((known_to, "Unknown".into(), None));
        }
        tracks.push((start, play.track.title(), play.track.tags.artist.as_deref()));
        known_to = known_to.max(end);
    }
    if tracks.is_empty() {
        tracks.push((0.0, "Unknown".into(), None));
    }
    let (mut text, mut free_frame) = (String::new(), 0);
    for (number, (start, title, artist)) in (1..).zip(tracks) {
        let frame = ((start * f64::from(FRAMES_PER_SECOND)).round() as u32).max(free_frame);
        let (second, frames) = (frame / FRAMES_PER_SECOND, frame % FRAMES_PER_SECOND);
        writeln!(text, "  TRACK {number:02} AUDIO\n    TITLE {}", quoted(&title)).ok();
        text.extend(artist.map(|artist| format!("    PERFORMER {}\n", quoted(artist))));
        writeln!(text, "    INDEX 01 {:02}:{:02}:{frames:02}", second / 60, second % 60).ok();
        free_frame = frame + 1;
    }
    text
}

/// A CUE sheet has no way to escape a quote.
fn quoted(text: &str) -> String {
    format!("\"{}\"", one_line(text).replace('"', "'"))
}
