//! The payloads of a search, and what each says of a library's tracks.

use overhear_library::search::phrase::{Bound, Screen, Summary, Survivor, Waveforms};
use overhear_library::{Details, Findings, Library, Query, Scope, SearchOptions, Track};
use overhear_overlay::{Malformed, Search};
use serde::{Deserialize, Serialize};

use crate::{Error, FileId, decode, encode};

/// The most matches that a peer gives for one query.
pub const MAX_MATCHES: usize = 1000;
/// The size limit of any query but a phrase. The longest `versions` query has under 3 kB.
const MAX_SMALL_QUERY_BYTES: usize = 4096;
/// Survivors that each thread screens between two calls of [`Effort::proceed`].
const NARROWED_A_THREAD: usize = 4;

/// One step of a search's ladder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Rung {
    /// A lower bound of a phrase. It rules places out, and finds no match.
    Screen {
        /// The bound.
        summary: Summary,
        /// Whether a match must begin where a phrase of the track does.
        at_phrases: bool,
        /// Whether to try it on the samples of what survives the stored outlines.
        decode: bool,
    },
    /// The query itself, which ends every ladder.
    Query {
        /// The query.
        query: Query,
        /// How many matches the asker wants.
        limit: u64,
    },
    /// Who offers this file for download?
    File(FileId),
}

/// Where and how well a track matches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    /// From 0 to 1.
    pub score: f64,
    /// The rest.
    pub details: Details,
}

/// What a rung says of a track that it does not rule out.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// It may hold a match, so the next rung is needed.
    Survives(Survivor),
    /// It matches here, best first.
    Matches(Track, Vec<Place>),
    /// It may hold a match, but its file cannot be read.
    Unreadable(Track),
}

impl Verdict {
    /// The track.
    pub fn track(&self) -> &Track {
        match self {
            Self::Survives(Survivor { track, .. }) => track,
            Self::Matches(track, _) | Self::Unreadable(track) => track,
        }
    }

    /// What the next rung looks at, if it is needed.
    pub fn into_survivor(self) -> Option<Survivor> {
        if let Self::Survives(survivor) = self { Some(survivor) } else { None }
    }
}

/// The tracks that a rung is tried on.
pub enum Among {
    /// For the first rung. It may be a single file.
    Scope(Scope),
    /// For a later one: survivors of the rung before.
    Survivors(Vec<Survivor>),
}

/// What judging may use.
#[derive(Clone, Copy)]
pub struct Effort<'a> {
    /// Spares decoding a track again for a later rung or query.
    pub waveforms: &'a Waveforms,
    /// A phrase search asks this as it goes, and stops once it says no.
    pub proceed: &'a (dyn Fn() -> bool + Sync),
}

/// The search of other peers for `limit` matches of `query`: a flood of the whole network.
pub fn search_for(query: &Query, limit: usize) -> Search {
    let (mut rungs, mut one_puller) = (Vec::new(), true);
    if let Query::Phrase(phrase) = query {
        let summaries = phrase.query.ladder(phrase.bound);
        let (count, at_phrases) = (summaries.len(), phrase.at_phrases);
        // Decoding is dear, so it waits until the query itself would have to be pulled.
        let screen =
            |(summary, number)| Rung::Screen { summary, at_phrases, decode: number == count };
        rungs.extend(summaries.into_iter().zip(1..).map(screen));
        one_puller = phrase.bound == Bound::Outline;
    }
    let query = match query.clone() {
        Query::Find(clip) => Query::Find(clip.most_telling()),
        query => query,
    };
    rungs.push(Rung::Query { query, limit: limit as u64 });
    Search { one_puller, ..Search::new(rungs.iter().map(encode).collect()) }
}

impl Rung {
    /// Reads a payload that may come from anyone.
    pub fn parse(payload: &[u8]) -> Result<Self, Malformed> {
        match decode(payload)? {
            rung @ (Self::Screen { .. } | Self::Query { query: Query::Phrase(_), .. }) => Ok(rung),
            rung if payload.len() <= MAX_SMALL_QUERY_BYTES => Ok(rung),
            _ => Err(Malformed),
        }
    }

    /// The verdicts on the tracks that it does not rule out. Up to its limit on matches, the verdict
    /// on a track does not depend on which others are judged with it.
    pub fn judge(
        &self,
        library: &Library,
        among: Among,
        effort: Effort<'_>,
    ) -> Result<Vec<Verdict>, Error> {
        let (query, limit) = match self {
            Self::Screen { summary, at_phrases, decode } => {
                let screen = Screen::new(summary).map_err(|_| Malformed)?;
                let survivors = survivors(library, &screen, *at_phrases, *decode, among, effort)?;
                return Ok(survivors.into_iter().map(Verdict::Survives).collect());
            }
            Self::File(id) => {
                let offer = |track| {
                    Verdict::Matches(track, vec![Place { score: 1.0, details: Details::default() }])
                };
                return Ok(library.downloadable(&id.0)?.into_iter().map(offer).collect());
            }
            Self::Query { query, limit } => (query, (*limit).min(MAX_MATCHES as u64) as usize),
        };
        let findings = match (query, among) {
            (Query::Phrase(phrase), Among::Survivors(survivors)) => {
                let proceed = |_cells| (effort.proceed)();
                // One more than may be sent, so that `outcome` can tell that some were left out.
                let limit = limit + usize::from(limit == MAX_MATCHES);
                let findings = library.searcher(&SearchOptions::default())?.verify_phrase(
                    phrase,
                    &survivors,
                    limit,
                    effort.waveforms,
                    &proceed,
                )?;
                findings.ok_or(Error::Stopped)?
            }
            (Query::Phrase(_), Among::Scope(_)) | (_, Among::Survivors(_)) => {
                return Err(Malformed.into());
            }
            (_, Among::Scope(scope)) => library
                .findings(query, &SearchOptions { limit, scope, ..SearchOptions::default() })?,
        };
        Ok(by_track(findings))
    }
}

fn survivors(
    library: &Library,
    screen: &Screen,
    at_phrases: bool,
    decode: bool,
    among: Among,
    Effort { waveforms, proceed }: Effort<'_>,
) -> Result<Vec<Survivor>, Error> {
    let candidates = match among {
        Among::Survivors(survivors) => survivors,
        Among::Scope(scope) => {
            let options = SearchOptions { scope, ..SearchOptions::default() };
            let screened =
                library.searcher(&options)?.screen_phrase(screen, at_phrases, proceed)?;
            match screened.ok_or(Error::Stopped)? {
                survivors if decode => survivors,
                survivors => return Ok(survivors),
            }
        }
    };
    let (searcher, mut left) = (library.searcher(&SearchOptions::default())?, Vec::new());
    for batch in candidates.chunks(NARROWED_A_THREAD * rayon::current_num_threads()) {
        proceed().then_some(()).ok_or(Error::Stopped)?;
        left.extend(searcher.narrow_phrase(screen, batch.to_vec(), decode.then_some(waveforms))?);
    }
    Ok(left)
}

fn by_track(Findings { matches, unverified }: Findings) -> Vec<Verdict> {
    let mut tracks: Vec<(Track, Vec<Place>)> = Vec::new();
    for found in matches {
        let place = Place { score: found.score, details: found.details };
        match tracks.iter_mut().find(|(track, _)| track.id == found.track.id) {
            Some((_, places)) => places.push(place),
            None => tracks.push((found.track, vec![place])),
        }
    }
    let matched = tracks.into_iter().map(|(track, places)| Verdict::Matches(track, places));
    matched
        .chain(unverified.into_iter().map(|unverified| Verdict::Unreadable(unverified.track)))
        .collect()
}
