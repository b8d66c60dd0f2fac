//! The plays of a recording as CSV, a CUE sheet or Audacity's labels.

use std::fmt::Write;
use std::path::Path;

use overhear_indexing::cue::FRAMES_PER_SECOND;
use overhear_search::Match;
use overhear_store::one_line;
use serde::{Deserialize, Serialize};

use super::csv;
use crate::HeldMatch;
use crate::requests::{RecordingSpan, SearchAnswer};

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
                "query_start,query_end,start,tempo,pitch,score,artist,title,album,path,whole,heard,time\n".into()
            }
            Self::Labels => String::new(),
            Self::Cue => {
                let is_mp3 = recording.extension().is_some_and(|e| e.eq_ignore_ascii_case("mp3"));
                let name = recording.file_name().unwrap_or_default().to_string_lossy();
                format!("FILE {} {}\n", quoted(&name), if is_mp3 { "MP3" } else { "WAVE" })
            }
        }
    }

    /// One play, for a format in which they may come one by one. A CUE sheet is not such a one.
    pub fn entry(self, play: &HeldMatch) -> String {
        self.entries(vec![Entry::Play(play)])
    }

    fn entries(self, entries: Vec<Entry<'_>>) -> String {
        match self {
            Self::Csv => entries.iter().map(row).collect(),
            Self::Labels => entries.iter().map(label).collect(),
            Self::Cue => cue_tracks(&entries),
        }
    }
}

/// What DJs write for a track that they cannot name.
const UNKNOWN_TITLE: &str = "ID";

enum Entry<'a> {
    Play(&'a HeldMatch),
    Unknown(RecordingSpan),
}

/// The whole tracklist of a scan. A CUE sheet always has the unknown stretches, so that no known track
/// seems to run over one.
pub fn tracklist(format: TracklistFormat, scan: &SearchAnswer, with_unknown: bool) -> String {
    let unknown = scan.unknown.iter().filter(|_| with_unknown || format == TracklistFormat::Cue);
    let plays = scan.matches.iter().map(Entry::Play);
    let mut entries = Vec::from_iter(plays.chain(unknown.copied().map(Entry::Unknown)));
    entries.sort_by(|a, b| seconds(a).0.total_cmp(&seconds(b).0));
    format.heading(Path::new(&scan.query)) + &format.entries(entries)
}

fn seconds(entry: &Entry<'_>) -> (f64, f64) {
    match entry {
        Entry::Unknown(stretch) => (stretch.query_start, stretch.query_end),
        Entry::Play(HeldMatch { matched: Match { details, .. }, .. }) => {
            (details.query_start.unwrap_or_default(), details.query_end.unwrap_or_default())
        }
    }
}

fn row(entry: &Entry<'_>) -> String {
    let (start, end) = seconds(entry);
    let mut cells = vec![start.to_string(), end.to_string()];
    match entry {
        Entry::Unknown(_) => {
            cells.extend(["", "", "", "", "", UNKNOWN_TITLE, "", "", "", "", ""].map(String::from))
        }
        Entry::Play(HeldMatch { matched: Match { track, score, details }, time, .. }) => {
            let (tags, path) = (&track.tags, Some(track.path.to_string_lossy().into()));
            let texts = [&tags.artist, &Some(track.title()), &tags.album, &path];
            cells.extend(
                [details.start, details.tempo, details.pitch, Some(*score)].map(csv::number),
            );
            cells.extend(texts.map(|text| csv::text(text.as_deref().unwrap_or_default())));
            cells.extend([csv::number(details.whole), csv::number(details.heard)]);
            cells.push(time.clone().unwrap_or_default());
        }
    }
    csv::row(cells)
}

fn label(entry: &Entry<'_>) -> String {
    let (start, end) = seconds(entry);
    let name = if let Entry::Play(play) = entry { play.track.name() } else { UNKNOWN_TITLE.into() };
    format!("{start:.6}\t{end:.6}\t{}\n", one_line(&name))
}

fn cue_tracks(entries: &[Entry<'_>]) -> String {
    let mut tracks = Vec::from_iter(entries.iter().map(|entry| match entry {
        Entry::Play(HeldMatch { matched: Match { track, .. }, .. }) => {
            (seconds(entry).0, track.title(), track.tags.artist.as_deref())
        }
        Entry::Unknown(stretch) => (stretch.query_start, "Unknown".into(), None),
    }));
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
