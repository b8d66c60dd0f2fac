//! Decodes a file once, into the analyses of its tracks.

use std::ops::ControlFlow;
use std::path::Path;

use overhear_analysis::{Analyzer, Wanted};
use overhear_audio::{AudioError, Block, Encoding, Tags};
use overhear_store::segment::Record;
use overhear_store::{Span, is_long_enough};

use crate::cue::CueTrack;
use crate::error::FileError;
use crate::sheets::Layout;

/// Bounds the memory that one file's analyses take.
const MAX_HOURS: f64 = 100.0;

/// Called as the work advances. It breaks when the result is no longer wanted.
pub type Heartbeat<'a> = dyn Fn() -> ControlFlow<()> + 'a;

pub struct AnalysedTrack {
    /// Where it starts, if its file has several tracks.
    pub offset_seconds: Option<f64>,
    pub seconds: f64,
    pub tags: Tags,
    pub encoding: Encoding,
    pub record: Record,
}

/// A file's tracks, and what is wrong with it.
pub type Analysed = (Vec<AnalysedTrack>, Option<String>);

pub fn analyse(
    path: &Path,
    layout: &Layout,
    heartbeat: &Heartbeat<'_>,
) -> Result<Analysed, FileError> {
    let (sheet, fault) = match layout {
        Layout::Whole => return analyse_parts(path, &[], heartbeat).map(Option::unwrap_or_default),
        Layout::Broken { sheet, fault } => (sheet, fault.as_str()),
        Layout::Tracks { sheet, tracks } => match analyse_parts(path, tracks, heartbeat)? {
            Some(analysed) => return Ok(analysed),
            None => (sheet, "has a track that starts after the file's end"),
        },
    };
    let (tracks, damage) = analyse(path, &Layout::Whole, heartbeat)?;
    Ok((tracks, damage.or(Some(format!("is indexed as one track, because {sheet} {fault}")))))
}

/// There is no result if the file ends before its last track starts.
fn analyse_parts(
    path: &Path,
    listed: &[CueTrack],
    heartbeat: &Heartbeat<'_>,
) -> Result<Option<Analysed>, FileError> {
    // What comes before a sheet's first track is a pause or a hidden track.
    let opening = CueTrack::default();
    let has_opening = listed.first().is_none_or(|first| first.start_seconds > 0.0);
    let parts: Vec<&CueTrack> = has_opening.then_some(&opening).into_iter().chain(listed).collect();

    let (mut analyzer, mut seconds, mut finished) =
        (Analyzer::new(Wanted::STORED), 0.0, Vec::new());
    let decoded = overhear_audio::decode_file(path, &mut |block| {
        loop {
            let end = parts.get(finished.len() + 1).map(|next| next.start_seconds);
            let span = Span::new(Some(parts[finished.len()].start_seconds), end);
            let inside = span.samples_of(block, seconds);
            let Block { rate_hz, samples, side } = block.slice(inside.clone());
            analyzer.push(rate_hz, samples);
            analyzer.push_side(side);
            if inside.end == block.samples.len() {
                break;
            }
            finished.push(finish(std::mem::replace(&mut analyzer, Analyzer::new(Wanted::STORED))));
        }
        let Block { rate_hz, samples, .. } = block;
        seconds += samples.len() as f64 / f64::from(rate_hz);
        if seconds > MAX_HOURS * 3600.0 { ControlFlow::Break(()) } else { heartbeat() }
    });
    let decoded = match decoded {
        Err(AudioError::IsMidi) => return Ok(Some(crate::midi::analyse(path)?)),
        decoded => decoded?,
    };
    finished.push(finish(analyzer));
    if finished.len() < parts.len() {
        return Ok(None);
    }

    let (mut tracks, mut refusal) = (Vec::new(), FileError::Silent);
    for (part, result) in parts.iter().zip(finished) {
        match result {
            Ok((seconds, record)) => tracks.push(AnalysedTrack {
                offset_seconds: (!listed.is_empty()).then_some(part.start_seconds),
                seconds,
                tags: if listed.is_empty() {
                    decoded.tags.clone()
                } else {
                    tags_of(part, &decoded.tags)
                },
                encoding: decoded.encoding.clone(),
                record,
            }),
            // Albums have silent tracks, which are left out.
            Err(error) => refusal = error,
        }
    }
    if tracks.is_empty() {
        return Err(refusal);
    }
    let cut = (seconds > MAX_HOURS * 3600.0)
        .then(|| format!("is indexed only up to the limit of {MAX_HOURS} hours"));
    Ok(Some((tracks, cut.or(decoded.damage.map(|damage| damage.to_string())))))
}

fn finish(analyzer: Analyzer) -> Result<(f64, Record), FileError> {
    let analysis = analyzer.finish();
    if !is_long_enough(analysis.seconds) {
        return Err(FileError::TooShort { seconds: analysis.seconds });
    }
    analysis.audible.then(|| (analysis.seconds, Record::new(&analysis))).ok_or(FileError::Silent)
}

/// The sheet's tags, and the file's where the sheet has none.
fn tags_of(part: &CueTrack, file: &Tags) -> Tags {
    let (own, file) = (part.tags.clone(), file.clone());
    Tags {
        title: own.title.or(Some(format!("Track {}", own.track_number.unwrap_or(0)))),
        artist: own.artist.or(file.artist),
        album: own.album.or(file.album).or(file.title),
        genre: own.genre.or(file.genre),
        year: own.year.or(file.year),
        track_number: own.track_number,
    }
}
