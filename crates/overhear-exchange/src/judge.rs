//! Tries a rung on a library's tracks.

use overhear_library::search::phrase::{self, Screen, Survivor, WaveformCache};
use overhear_library::{Control, Details, Findings, Library, Query, Scope, SearchOptions, Track};
use overhear_overlay::Malformed;

use crate::error::Error;
use crate::rung::{MAX_MATCHES, Occurrence, Rung};

/// The tracks that a rung is tried on.
pub enum Candidates {
    /// For the first rung.
    Scope(Scope),
    /// For a later one: the survivors of the rung before.
    Survivors(Vec<Survivor>),
}

/// What a rung says of a track that it does not rule out.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// It may hold a match, so the next rung is needed.
    Survives(Survivor),
    /// It matches here, best first.
    Matches(Track, Vec<Occurrence>),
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

    /// The candidate for the next rung, if that is needed.
    pub fn into_survivor(self) -> Option<Survivor> {
        if let Self::Survives(survivor) = self { Some(survivor) } else { None }
    }
}

impl Rung {
    /// The verdicts on the candidates that it does not rule out. Up to the limit on matches, the
    /// verdict on a track does not depend on which others are judged with it.
    ///
    /// The `cache` spares a phrase search from decoding a track again at a later rung.
    pub fn judge(
        &self,
        library: &Library,
        candidates: Candidates,
        cache: &WaveformCache,
        control: &Control,
    ) -> Result<Vec<Verdict>, Error> {
        let (scope, survivors) = match candidates {
            Candidates::Scope(scope) => (scope, None),
            Candidates::Survivors(survivors) => (Scope::Everything, Some(survivors)),
        };
        let options = SearchOptions { scope, control: control.clone(), ..SearchOptions::default() };
        match self {
            Self::Screen { summary, at_phrases, decode } => {
                let screen = Screen::new(summary).map_err(|_| Malformed)?;
                let searcher = library.searcher(&options)?;
                let narrow = |it| phrase::narrow(&searcher, &screen, it, decode.then_some(cache));
                let survivors = match survivors {
                    Some(survivors) => narrow(survivors)?,
                    None if *decode => narrow(phrase::screen(&searcher, &screen, *at_phrases)?)?,
                    None => phrase::screen(&searcher, &screen, *at_phrases)?,
                };
                Ok(survivors.into_iter().map(Verdict::Survives).collect())
            }
            Self::Query { query, limit } => {
                let limit = (*limit).min(MAX_MATCHES as u64) as usize;
                let findings = match (query, survivors) {
                    (Query::Phrase(query), Some(survivors)) => {
                        // One more than may be sent, so that `outcome` can tell the list was cut.
                        let limit = limit + usize::from(limit == MAX_MATCHES);
                        phrase::verify(
                            &library.searcher(&options)?,
                            query,
                            &survivors,
                            limit,
                            cache,
                        )?
                    }
                    // A phrase always follows a screen, and no other query does.
                    (Query::Phrase(_), None) | (_, Some(_)) => return Err(Malformed.into()),
                    (_, None) => library.findings(query, &SearchOptions { limit, ..options })?,
                };
                Ok(verdicts_by_track(findings))
            }
            Self::File(id) => {
                let whole = Occurrence { score: 1.0, details: Details::default() };
                let offer = |track| Verdict::Matches(track, vec![whole.clone()]);
                Ok(library.downloadable(&id.0)?.into_iter().map(offer).collect())
            }
        }
    }
}

fn verdicts_by_track(Findings { matches, unverified }: Findings) -> Vec<Verdict> {
    let mut by_track: Vec<(Track, Vec<Occurrence>)> = Vec::new();
    for matched in matches {
        let occurrence = Occurrence { score: matched.score, details: matched.details };
        match by_track.iter_mut().find(|(track, _)| track.id == matched.track.id) {
            Some((_, occurrences)) => occurrences.push(occurrence),
            None => by_track.push((matched.track, vec![occurrence])),
        }
    }
    let mut verdicts: Vec<_> =
        by_track.into_iter().map(|(track, list)| Verdict::Matches(track, list)).collect();
    for unread in unverified {
        // The asker learns only that some file was unreadable, so the reason is logged here.
        tracing::warn!(
            "a peer's search skips {}, which {}",
            unread.track.path.display(),
            unread.reason
        );
        verdicts.push(Verdict::Unreadable(unread.track));
    }
    verdicts
}
