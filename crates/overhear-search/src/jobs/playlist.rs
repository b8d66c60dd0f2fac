//! Playlists by sound: around some seeds, or along a path from one track to another.

use std::collections::HashSet;

use overhear_analysis::descriptor::cosine;
use overhear_store::{Stored, Track};

use crate::kinds::clip::copies::shared_sound;
use crate::kinds::clip::follower::Distortion;
use crate::kinds::similar;
use crate::{Error, Listening, QueryError, Result, Searcher};

// The parameters. No measurement is on record for them.

/// The most tracks in a playlist.
pub const MAX_PLAYLIST_TRACKS: usize = 2000;
/// The most tracks by one artist in a row.
const MAX_ARTIST_RUN: usize = 2;
/// The previous track's share in the sound that the next one is chosen by. The target has the rest.
const PREVIOUS_SHARE: f32 = 0.4;
/// Tracks whose descriptors have a lower cosine are not copies, so their peaks are not compared.
const MIN_COPY_COSINE: f32 = 0.7;

/// A sound to start from or to end at.
#[derive(Clone, Debug)]
pub struct Seed {
    vector: Vec<f32>,
    /// An indexed seed is part of the playlist.
    track: Option<Track>,
}

impl Seed {
    /// The sound of a file that is not indexed.
    pub fn hear(audio: Listening<'_>) -> Result<Self> {
        let descriptor = similar::hear(audio).map_err(|error| error.in_file(audio.path))?;
        Ok(Self { vector: descriptor.unit_vector(), track: None })
    }

    /// The sound of an indexed track, which need not be among the searcher's selected ones.
    pub fn of_track(searcher: &Searcher, track: Track) -> Result<Self> {
        match searcher.stored(&track).map(similar::stored_query).transpose()?.flatten() {
            Some(descriptor) => Ok(Self { vector: descriptor.unit_vector(), track: Some(track) }),
            None => Err(Error::Unusable { path: track.path, cause: QueryError::Silent }),
        }
    }

    fn to_pick(&self) -> Option<Pick> {
        Some(Pick { track: self.track.clone()?, vector: self.vector.clone() })
    }
}

/// How long a playlist is to be. It is shorter if the library runs out.
#[derive(Clone, Copy, Debug)]
pub enum PlaylistLength {
    /// This many tracks.
    Tracks(usize),
    /// As near to this many seconds as whole tracks come.
    Seconds(f64),
}

impl PlaylistLength {
    fn is_valid(self) -> bool {
        match self {
            Self::Tracks(count) => (1..=MAX_PLAYLIST_TRACKS).contains(&count),
            Self::Seconds(seconds) => seconds > 0.0 && seconds.is_finite(),
        }
    }

    /// The number of tracks or of seconds.
    fn amount(self) -> f64 {
        match self {
            Self::Tracks(count) => count as f64,
            Self::Seconds(seconds) => seconds,
        }
    }

    /// How much of that amount a track takes up.
    fn amount_of(self, track: &Track) -> f64 {
        match self {
            Self::Tracks(_) => 1.0,
            Self::Seconds(_) => track.duration,
        }
    }
}

/// Which tracks to leave out.
#[derive(Clone, Debug, Default)]
pub struct TrackRules {
    /// Those that have one of these genres, in upper or lower case.
    pub without_genres: Vec<String>,
    /// Those that are shorter.
    pub min_seconds: Option<f64>,
    /// Those that are longer.
    pub max_seconds: Option<f64>,
}

impl TrackRules {
    fn allow(&self, track: &Track) -> bool {
        let genres = track.tags.genre.as_deref().unwrap_or_default().to_lowercase();
        let has_genre = |genre: &String| {
            let genre = genre.trim().to_lowercase();
            genres == genre || genres.split([';', '/', ',']).any(|own| own.trim() == genre)
        };
        !track.offline
            && !self.without_genres.iter().any(has_genre)
            && self.min_seconds.is_none_or(|min| track.duration >= min)
            && self.max_seconds.is_none_or(|max| track.duration <= max)
    }
}

/// What playlist to make.
#[derive(Clone, Debug)]
pub struct PlaylistPlan {
    /// Each of these in turn is the target that the next track should sound like.
    pub seeds: Vec<Seed>,
    /// The sound that the target moves towards, and at which the playlist ends.
    pub to: Option<Seed>,
    /// How long it is, with its seeds.
    pub length: PlaylistLength,
    /// What it leaves out. Offline tracks are always left out.
    pub rules: TrackRules,
}

/// A playlist of the seeds and the searcher's tracks. No recording comes twice, and no artist is
/// chosen three times in a row.
pub fn playlist(searcher: &Searcher, request: &PlaylistPlan) -> Result<Vec<Track>> {
    let PlaylistPlan { seeds, to, length, .. } = request;
    if seeds.is_empty() || !length.is_valid() {
        return Err(Error::BadPlaylist { max_tracks: MAX_PLAYLIST_TRACKS });
    }
    let mut picker = Picker::new(searcher, request)?;
    let last = to.as_ref().and_then(|seed| seed.track.as_ref());
    // Both are in tracks or in seconds, as the length is, and leave out the last track.
    let capacity = length.amount() - last.map_or(0.0, |last| length.amount_of(last));
    let mut filled = 0.0;

    let mut playlist: Vec<Track> = Vec::new();
    let mut previous = seeds[0].vector.clone();
    for turn in 0..MAX_PLAYLIST_TRACKS - usize::from(last.is_some()) {
        searcher.control().step("choosing", filled as u64, Some(capacity as u64))?;
        let seed = &seeds[turn % seeds.len()];
        let is_new = |pick: &Pick| !playlist.iter().chain(last).any(|it| it.id == pick.track.id);
        let pick = match seed.to_pick().filter(|pick| turn < seeds.len() && is_new(pick)) {
            Some(seed_itself) => Some(seed_itself),
            None => {
                let target = match to {
                    Some(to) => blend(&seed.vector, &to.vector, (filled / capacity) as f32),
                    None => seed.vector.clone(),
                };
                // Near the end, the last track's artist counts towards a run too.
                let mean_amount = filled / playlist.len().max(1) as f64;
                let after = last.filter(|_| filled + 2.0 * mean_amount >= capacity);
                picker.pick(&blend(&target, &previous, PREVIOUS_SHARE), &playlist, after)?
            }
        };
        let Some(Pick { track, vector }) = pick else { break };
        // A track is added if at least half of it fits.
        if turn > 0 && filled + length.amount_of(&track) / 2.0 > capacity {
            break;
        }
        filled += length.amount_of(&track);
        previous = vector;
        playlist.push(track);
    }
    playlist.extend(last.cloned());
    Ok(playlist)
}

/// The unit vector that is `share` of the way from `a` to `b`.
fn blend(a: &[f32], b: &[f32], share: f32) -> Vec<f32> {
    let share = if share.is_finite() { share.clamp(0.0, 1.0) } else { 0.0 };
    let mixed: Vec<f32> = a.iter().zip(b).map(|(a, b)| a + share * (b - a)).collect();
    let length = cosine(&mixed, &mixed).sqrt().max(f32::EPSILON);
    mixed.iter().map(|value| value / length).collect()
}

/// A track, and the unit vector of its descriptor.
#[derive(Clone)]
struct Pick {
    track: Track,
    vector: Vec<f32>,
}

/// Chooses tracks by sound, and never one recording twice.
struct Picker<'a> {
    searcher: &'a Searcher,
    /// The tracks that the rules allow, in order of entry.
    allowed: Vec<Track>,
    /// The indexed seeds, and the tracks that have been chosen.
    picked: Vec<Pick>,
    /// The entries of those, and of the copies of them that have been met.
    used: HashSet<u64>,
}

impl<'a> Picker<'a> {
    fn new(searcher: &'a Searcher, request: &PlaylistPlan) -> Result<Self> {
        let mut allowed = searcher.tracks()?;
        allowed.retain(|track| request.rules.allow(track));
        allowed.sort_unstable_by_key(|track| track.entry);
        let picked: Vec<_> =
            request.seeds.iter().chain(&request.to).filter_map(Seed::to_pick).collect();
        let used = picked.iter().map(|pick| pick.track.entry).collect();
        Ok(Self { searcher, allowed, picked, used })
    }

    /// The nearest track to `target` that may come between `before` and `after`.
    fn pick(
        &mut self,
        target: &[f32],
        before: &[Track],
        after: Option<&Track>,
    ) -> Result<Option<Pick>> {
        let barred = barred_artist(before, after);
        while let Some((stored, pick)) = self.nearest(target, &barred)? {
            self.used.insert(stored.entry());
            if !self.is_copy_of_picked(stored, &pick)? {
                self.picked.push(pick.clone());
                return Ok(Some(pick));
            }
        }
        Ok(None)
    }

    fn allowed_track(&self, entry: u64) -> Option<&Track> {
        Some(&self.allowed[self.allowed.binary_search_by_key(&entry, |track| track.entry).ok()?])
    }

    fn nearest(
        &self,
        target: &[f32],
        barred_artist: &Option<String>,
    ) -> Result<Option<(Stored<'a>, Pick)>> {
        let is_allowed = |entry| {
            let is_unbarred = |track| barred_artist.is_none() || artist(track) != *barred_artist;
            !self.used.contains(&entry) && self.allowed_track(entry).is_some_and(is_unbarred)
        };
        let (segments, control) = (self.searcher.view().segments(), self.searcher.control());
        let Some(stored) = similar::nearest(segments, target, 1, &is_allowed, control)?.pop()
        else {
            return Ok(None);
        };
        let track = self.allowed_track(stored.entry()).expect("it passed `is_allowed`").clone();
        let vector = similar::stored_query(stored)?.map(|descriptor| descriptor.unit_vector());
        Ok(vector.map(|vector| (stored, Pick { track, vector })))
    }

    fn is_copy_of_picked(&self, stored: Stored<'_>, Pick { track, vector }: &Pick) -> Result<bool> {
        for other in self.picked.iter().filter(|it| cosine(vector, &it.vector) >= MIN_COPY_COSINE) {
            let Some(other_stored) = self.searcher.stored(&other.track) else { continue };
            if (other.track.hash, other.track.offset) == (track.hash, track.offset)
                || shared_sound([stored, other_stored], Distortion::Speed, self.searcher.control())?
                    .is_some_and(|shared| !shared.is_only_a_sample)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn artist(track: &Track) -> Option<String> {
    track.tags.artist.as_deref().map(str::to_lowercase)
}

/// The artist whose run would be too long with one more track between `before` and `after`.
fn barred_artist(before: &[Track], after: Option<&Track>) -> Option<String> {
    let name = artist(before.last()?)?;
    let is_theirs = |track: &&Track| artist(track).as_ref() == Some(&name);
    let run = before.iter().rev().take_while(is_theirs).count()
        + after.iter().copied().filter(is_theirs).count();
    (run >= MAX_ARTIST_RUN).then_some(name)
}
