//! The arguments of a library's verbs, as the named tuples of `_requests.py` hold them.

use std::path::PathBuf;

use overhear_library::jobs::{PlaylistLength, PlaylistRequest, TrackRules};
use overhear_library::{Library, Scope, SearchOptions, Span};
use pyo3::prelude::*;

use crate::arrays::at_least;
use crate::errors::of_library;

pub fn scope(within: Option<PathBuf>) -> Scope {
    within.map_or(Scope::Everything, |folder| Scope::Under(vec![folder]))
}

#[derive(FromPyObject)]
enum Source {
    File(PathBuf),
    Track(i64),
}

/// What every search takes.
#[derive(FromPyObject)]
pub struct Request {
    source: Source,
    /// What messages call the audio.
    pub subject: String,
    limit: Option<i64>,
    start: Option<f64>,
    end: Option<f64>,
    within: Option<PathBuf>,
}

impl Request {
    /// The file to listen to, and the part of it.
    pub fn audio(&self, library: &Library) -> PyResult<(PathBuf, Span)> {
        let span = Span::new(self.start, self.end);
        Ok(match self.source {
            Source::File(ref path) => (path.clone(), span),
            Source::Track(id) => {
                let track = library.track(id).map_err(of_library)?;
                (track.path.clone(), span.within(track.span()))
            }
        })
    }

    pub fn options(&self, default_limit: usize) -> PyResult<SearchOptions> {
        let limit = self.limit.map_or(Ok(default_limit), |limit| at_least(1, "limit", limit))?;
        Ok(SearchOptions { limit, scope: scope(self.within.clone()), ..SearchOptions::default() })
    }
}

#[derive(FromPyObject)]
pub struct Playlist {
    seeds: Vec<PathBuf>,
    to: Option<PathBuf>,
    tracks: i64,
    seconds: Option<f64>,
    within: Option<PathBuf>,
    not_in: Vec<PathBuf>,
    not_genres: Vec<String>,
    min_seconds: Option<f64>,
    max_seconds: Option<f64>,
}

impl Playlist {
    pub fn options(self, library: &Library) -> PyResult<(PlaylistRequest, SearchOptions)> {
        let seed = |name: &PathBuf| library.seed(name).map_err(of_library);
        let tracks = PlaylistLength::Tracks(at_least(1, "count", self.tracks)?);
        let playlist = PlaylistRequest {
            seeds: self.seeds.iter().map(seed).collect::<PyResult<_>>()?,
            to: self.to.as_ref().map(seed).transpose()?,
            length: self.seconds.map_or(tracks, PlaylistLength::Seconds),
            rules: TrackRules {
                without_genres: self.not_genres,
                min_seconds: self.min_seconds,
                max_seconds: self.max_seconds,
            },
        };
        let (scope, leave_out) = (scope(self.within), self.not_in);
        Ok((playlist, SearchOptions { scope, leave_out, ..SearchOptions::default() }))
    }
}
