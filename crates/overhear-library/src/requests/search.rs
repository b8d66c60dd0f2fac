//! A search of any kind.

use std::io::{self, Read};

use overhear_search::{Findings, Listening, Query, Question, Unverified};
use overhear_store::{Span, Track};
use serde::Serialize;
use tempfile::NamedTempFile;
use utoipa::ToSchema;

use super::query::audio_of;
use super::{Caller, QueryOptions, RecordingSpan, Repeat, Request, Source};
use crate::{Error, HeldMatch, Library, Merged, PeerSearch, Reach, Result, SearchOptions};

/// An hour and a half at the quality of a CD. A stream that never ends must not fill the disk.
const MAX_STREAM_BYTES: u64 = 1_000_000_000;

/// A question about some audio.
pub struct SearchRequest {
    /// The kind of search, with its own options.
    pub question: Question,
    /// The audio.
    pub source: Source,
    /// The options that every kind has.
    pub options: QueryOptions,
}

/// The answer to a search or a scan.
#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct SearchAnswer {
    /// The query's path, or `-` if it has none.
    pub query: String,
    /// Best first or, for a scan, in order of time.
    pub matches: Vec<HeldMatch>,
    /// Tracks that may hold a phrase, but whose files could not be read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unverified: Vec<Unverified>,
    /// For a scan: the stretches of ten seconds or more in which no known track plays.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unknown: Vec<RecordingSpan>,
    /// For a scan with `repeats`: what recurs in the recording, in order of first occurrence.
    pub repeats: Option<Vec<Repeat>>,
    /// For a scan: what is wrong with the recording, if some of it could not be read.
    pub warning: Option<String>,
    /// Whether nothing matched a clip that was too short to tell. A longer one may match.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub too_short: bool,
    /// Whether a hum has only guesses, and sounds like a full recording. Try `find` or `versions`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub not_one_voice: bool,
    /// How far the search got, if peers were asked.
    pub peers: Option<Reach>,
}

/// A search whose audio has been summarised, for a front that shows peers' answers as they come.
pub struct PreparedSearch {
    /// As in [`SearchAnswer::query`].
    pub name: String,
    /// The summary.
    pub query: Query,
    /// Where to search.
    pub options: SearchOptions,
}

impl PreparedSearch {
    /// The answer that has these findings.
    pub fn answer(
        &self,
        matches: Vec<HeldMatch>,
        unverified: Vec<Unverified>,
        peers: Option<Reach>,
    ) -> SearchAnswer {
        let too_short = matches.is_empty() && self.query.is_short();
        let not_one_voice = self.query.is_not_one_voice() && matches.iter().all(|it| it.is_guess());
        let query = self.name.clone();
        SearchAnswer {
            query,
            matches,
            unverified,
            too_short,
            not_one_voice,
            peers,
            ..SearchAnswer::default()
        }
    }
}

impl SearchRequest {
    /// Checks the options, and summarises the audio.
    pub fn prepare(self, library: &Library, caller: &Caller) -> Result<PreparedSearch> {
        let Self { question, source, options } = self;
        question.check()?;
        options.check()?;
        let span = options.span();
        let hear =
            |audio: Listening<'_>| Query::hear(&question, audio.with_control(&caller.control));
        let (path, query) = match source {
            Source::File(path) => {
                let tracks = library.unchanged_tracks(&path)?;
                let stored =
                    stored_query(library, &question, tracks.iter().find(|t| t.span() == span))?;
                let query = stored.map_or_else(|| hear(Listening::new(&path, span)), Ok)?;
                (Some(path), query)
            }
            Source::Track(id) => {
                let track = library.located_track(id)?;
                let is_current =
                    track.offline || !library.unchanged_tracks(&track.path)?.is_empty();
                let whole = (is_current && span == Span::WHOLE).then_some(&track);
                let query = match stored_query(library, &question, whole)? {
                    Some(query) => query,
                    None => hear(audio_of(&track, span)?)?,
                };
                (Some(track.path), query)
            }
            Source::Upload { path, limit_seconds } => {
                (None, hear(Listening::new(&path, span.limited_to(limit_seconds)))?)
            }
            Source::Stream(stream) => (None, hear(Listening::new(saved(stream)?.path(), span))?),
        };
        let mut options = options.search_options(caller, question.default_limit());
        let name = path.as_ref().map_or("-".into(), |path| path.to_string_lossy().into());
        options.leave_out.extend(path.filter(|_| question.leaves_out_query()));
        Ok(PreparedSearch { name, query, options })
    }
}

impl Request for SearchRequest {
    type Answer = SearchAnswer;

    fn answer(self, library: &Library, caller: &Caller) -> Result<SearchAnswer> {
        let search @ PreparedSearch { query, options, .. } = &self.prepare(library, caller)?;
        let Findings { matches, unverified } = library.findings(query, options)?;
        let (matches, peers) = match &caller.peers {
            Some(peers) => {
                let Merged { matches, peers } =
                    PeerSearch::new(query.clone(), matches, options.limit)
                        .run(library, &**peers)?;
                (matches, Some(peers))
            }
            None => (matches.into_iter().map(HeldMatch::from).collect(), None),
        };
        Ok(search.answer(matches, unverified, peers))
    }
}

/// An indexed track is not decoded if what is stored of it will do. So it may be offline.
fn stored_query(
    library: &Library,
    question: &Question,
    track: Option<&Track>,
) -> Result<Option<Query>> {
    let Some(track) = track else { return Ok(None) };
    Ok(Query::from_index(question, &library.searcher(&SearchOptions::default())?, track)?)
}

/// Many formats can be read only from something that seeks.
fn saved(stream: Box<dyn Read + Send>) -> Result<NamedTempFile> {
    let mut file = NamedTempFile::new().map_err(Error::Stream)?;
    let bytes =
        io::copy(&mut stream.take(MAX_STREAM_BYTES + 1), &mut file).map_err(Error::Stream)?;
    if bytes > MAX_STREAM_BYTES {
        return Err(Error::StreamTooLarge { max_bytes: MAX_STREAM_BYTES });
    }
    Ok(file)
}
