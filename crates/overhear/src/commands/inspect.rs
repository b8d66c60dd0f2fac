//! `list`, `show` and `status`.

use std::path::PathBuf;

use anyhow::Result;
use indicatif::DecimalBytes;
use overhear_library::requests::{Caller, Request, ShowRequest, TrackDetails};
use overhear_library::{MIDI_CODEC, Phrase, Track, TrackFilter};

use crate::Outcome;
use crate::context::Context;
use crate::output::{self, clock};

#[derive(clap::Args)]
pub struct List {
    /// Only the tracks under this folder
    folder: Option<PathBuf>,
    /// Only the tracks whose tags or path hold all these words
    #[arg(long, value_name = "WORDS", default_value = "", hide_default_value = true)]
    text: String,
    /// List the files that were refused, with the reasons
    #[arg(long, conflicts_with_all = ["folder", "text"])]
    refused: bool,
}

impl List {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let library = context.library()?;
        if self.refused {
            let refusals = library.refusals()?;
            match context.json {
                true => output::json_lines(&refusals)?,
                false => refusals
                    .iter()
                    .try_for_each(|r| output::line(format!("{} {}", r.path.display(), r.reason)))?,
            }
            return Ok(Outcome::Done);
        }
        let tracks = library.tracks(&TrackFilter {
            under: self.folder,
            text: self.text,
            ..TrackFilter::default()
        })?;
        if context.json {
            output::json_lines(&tracks)?;
        } else if tracks.is_empty() {
            output::note("no tracks");
        } else {
            let row = |t: &Track| vec![t.id.to_string(), clock(t.duration), t.name(), location(t)];
            output::table(&[">id", ">length", "track", "file"], tracks.iter().map(row))?;
        }
        Ok(Outcome::Done)
    }
}

/// A track's path, from the working folder if it lies there, and whether it is offline.
pub fn location(track: &Track) -> String {
    let part = track.offset.map(|start| format!(" from {}", clock(start))).unwrap_or_default();
    format!("{}{part}{}", short_path(&track.path), if track.offline { " (offline)" } else { "" })
}

/// A path from the current folder, if it lies in that.
pub fn short_path(path: &std::path::Path) -> String {
    let here = std::env::current_dir().ok().filter(|here| here.parent().is_some());
    let inside = here.and_then(|here| path.strip_prefix(here).ok());
    inside.filter(|inside| !inside.as_os_str().is_empty()).unwrap_or(path).display().to_string()
}

#[derive(clap::Args)]
pub struct Show {
    #[command(flatten)]
    request: ShowRequest,
}

const PHRASES_A_LINE: usize = 6;

impl Show {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let details = self.request.answer(&context.library()?, &Caller::default())?;
        if context.json {
            output::json(&details)?;
            return Ok(Outcome::Done);
        }
        let TrackDetails { track, phrases } = details;
        let (tags, encoding) = (track.tags.clone(), &track.encoding);
        let format = match encoding.codec.as_str() {
            MIDI_CODEC => "MIDI".into(),
            codec => {
                let channels = output::count(encoding.channels as usize, "channel");
                format!("{codec}, {} Hz, {channels}", encoding.sample_rate)
            }
        };
        let fields = [
            ("id", Some(track.id.to_string())),
            ("file", Some(location(&track))),
            ("title", tags.title),
            ("artist", tags.artist),
            ("album", tags.album),
            ("number", tags.track_number.map(|number| number.to_string())),
            ("year", tags.year.map(|year| year.to_string())),
            ("genre", tags.genre),
            ("length", Some(clock(track.duration))),
            ("format", Some(format!("{format}, {}", DecimalBytes(track.bytes)))),
            ("warning", track.warning.map(|warning| format!("the file {warning}"))),
        ];
        let span = |phrase: &Phrase| format!("{}–{}", clock(phrase.start), clock(phrase.end));
        let phrases = phrases.chunks(PHRASES_A_LINE).enumerate().map(|(line, phrases)| {
            let spans: Vec<String> = phrases.iter().map(span).collect();
            (if line == 0 { "phrases" } else { "" }, Some(spans.join("  ")))
        });
        output::table(
            &[],
            fields
                .into_iter()
                .chain(phrases)
                .filter_map(|(name, value)| Some(vec![name.into(), value?])),
        )?;
        Ok(Outcome::Done)
    }
}

pub fn status(context: &Context) -> Result<Outcome> {
    let status = context.library()?.status()?;
    if context.json {
        output::json(&status)?;
        return Ok(Outcome::Done);
    }
    let size =
        format!("{} in {}", DecimalBytes(status.bytes), output::count(status.segments, "segment"));
    let fields = [
        ("database", format!("{} (format {})", status.path.display(), status.format)),
        ("size", size),
        ("tracks", status.tracks.to_string()),
        ("length", clock(status.duration)),
        ("offline", status.offline.to_string()),
        ("refused", status.refused.to_string()),
    ];
    let roots = status
        .roots
        .iter()
        .map(|root| ("scans", output::marked_if_gone(root, status.gone.contains(root))));
    let excluded = status.excluded.iter();
    let excluded = excluded.map(|(folder, pattern)| ("excludes", format!("{pattern} in {folder}")));
    output::table(
        &[],
        fields
            .into_iter()
            .chain(roots)
            .chain(excluded)
            .map(|(name, value)| vec![name.into(), value]),
    )?;
    Ok(Outcome::Done)
}
