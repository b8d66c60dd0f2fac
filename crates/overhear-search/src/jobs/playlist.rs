//! Playlists by sound: around some seeds, or along a path from one track to another.

use std::collections::HashSet;

use overhear_analysis::descriptor::cosine;
use overhear_store::segment::{Column, sound};
use overhear_store::{Stored, Track};

use crate::clip::copies::kinship;
use crate::view::View;
use crate::{Error, Listening, QueryError, Result, Searcher, similar};

/// The most tracks in a playlist.
pub const MAX_PLAYLIST_TRACKS: usize = 2000;
/// The most tracks by one artist in a row.
const MAX_ARTIST_RUN: usize = 2;
/// How much the last track draws the next one, beside the seed or the path.
const SMOOTHING: f32 = 0.4;
/// Tracks that sound less alike than this are not one recording.
const COPY_COSINE: f32 = 0.7;

/// A sound to start from or to end at.
#[derive(Clone, Debug)]
pub struct Seed {
    vector: Vec<f32>,
    /// An indexed seed is part of the playlist.
    track: Option<Track>,
}

/// How long a playlist is to be. It is shorter if the library runs out.
#[derive(Clone, Copy, Debug)]
pub enum PlaylistLength {
    /// This many tracks.
    Tracks(usize),
    /// As near to this many seconds as whole tracks come.
    Seconds(f64),
}

/// Which tracks to leave out.
#[derive(Clone, Debug, Default)]
pub struct TrackRules {
    /// Those that have one of these genres, in any case.
    pub without_genres: Vec<String>,
    /// Those that are shorter.
    pub min_seconds: Option<f64>,
    /// Those that are longer.
    pub max_seconds: Option<f64>,
}

/// What playlist to make.
#[derive(Clone, Debug)]
pub struct PlaylistOptions {
    /// The tracks take turns at being near each of these.
    pub seeds: Vec<Seed>,
    /// Where the playlist drifts to and ends.
    pub to: Option<Seed>,
    /// How long it is, with its seeds.
    pub length: PlaylistLength,
    /// What it leaves out. Offline tracks are always left out.
    pub rules: TrackRules,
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
            && self.min_seconds.is_none_or(|least| track.duration >= least)
            && self.max_seconds.is_none_or(|most| track.duration <= most)
    }
}

impl Seed {
    /// The sound of a file that is not indexed.
    pub fn hear(audio: Listening<'_>) -> Result<Self> {
        let descriptor = similar::hear(audio).map_err(|error| error.about(audio.path))?;
        Ok(Self { vector: descriptor.unit_vector(), track: None })
    }
}

impl Searcher {
    /// The sound of an indexed track, which need not be among the selected ones.
    pub fn seed(&self, track: Track) -> Result<Seed> {
        let stored = self.snapshot.stored(track.entry).map(|s| s.checked(Column::Descriptor));
        let Some((descriptor, _)) = stored.transpose()?.and_then(sound::decode) else {
            return Err(Error::Unusable { path: track.path, cause: QueryError::Silent });
        };
        Ok(Seed { vector: descriptor.unit_vector(), track: Some(track) })
    }

    /// No recording comes twice, and no artist three times in a row.
    pub fn playlist(&self, options: &PlaylistOptions) -> Result<Vec<Track>> {
        let PlaylistOptions { seeds, to, length, rules } = options;
        let (goal, size): (f64, fn(&Track) -> f64) = match *length {
            PlaylistLength::Tracks(count) => (count as f64, |_| 1.0),
            PlaylistLength::Seconds(seconds) => (seconds, |track| track.duration),
        };
        let too_many = matches!(*length, PlaylistLength::Tracks(n) if n > MAX_PLAYLIST_TRACKS);
        if seeds.is_empty() || too_many || !(goal > 0.0 && goal.is_finite()) {
            return Err(Error::BadPlaylist);
        }
        let mut allowed = self.tracks()?;
        allowed.retain(|track| rules.allow(track));
        allowed.sort_unstable_by_key(|track| track.entry);

        let given =
            seeds.iter().chain(to).filter_map(|s| Some((s.track.clone()?, s.vector.clone())));
        let taken: Vec<_> = given.collect();
        let spent = taken.iter().map(|(track, _)| track.entry).collect();
        let mut picker = Picker { view: self.view(), allowed, taken, spent };

        let last = to.as_ref().and_then(|seed| seed.track.as_ref());
        let (mut playlist, mut filled) = (Vec::<Track>::new(), 0.0);
        let room = goal - last.map_or(0.0, size);
        let mut previous = seeds[0].vector.clone();
        for turn in 0..MAX_PLAYLIST_TRACKS - usize::from(last.is_some()) {
            let seed = &seeds[turn % seeds.len()];
            let is_new = |track: &&Track| !playlist.iter().chain(last).any(|t| t.id == track.id);
            let own = seed.track.as_ref().filter(|_| turn < seeds.len()).filter(is_new);
            let next = match own {
                Some(track) => Some((track.clone(), seed.vector.clone())),
                None => {
                    let along = |to: &Seed| blend(&seed.vector, &to.vector, (filled / room) as f32);
                    let target = to.as_ref().map_or(seed.vector.clone(), along);
                    let typical = filled / playlist.len().max(1) as f64;
                    let before_last = last.filter(|_| filled + 2.0 * typical >= room);
                    picker.next(&blend(&target, &previous, SMOOTHING), &playlist, before_last)?
                }
            };
            let fits = |(track, _): &(Track, _)| turn == 0 || filled + size(track) / 2.0 <= room;
            let Some((track, vector)) = next.filter(fits) else { break };
            (filled, previous) = (filled + size(&track), vector);
            playlist.push(track);
        }
        playlist.extend(last.cloned());
        Ok(playlist)
    }
}

/// The unit vector that is `share` of the way from `a` to `b`.
fn blend(a: &[f32], b: &[f32], share: f32) -> Vec<f32> {
    let share = if share.is_finite() { share.clamp(0.0, 1.0) } else { 0.0 };
    let mixed: Vec<f32> = a.iter().zip(b).map(|(a, b)| a + share * (b - a)).collect();
    let length = cosine(&mixed, &mixed).sqrt().max(f32::EPSILON);
    mixed.iter().map(|value| value / length).collect()
}

struct Picker<'a> {
    view: View<'a>,
    /// In order of entry.
    allowed: Vec<Track>,
    /// The seeds and the picks, with their sounds.
    taken: Vec<(Track, Vec<f32>)>,
    /// The entries of those, and of their copies.
    spent: HashSet<u64>,
}

impl<'a> Picker<'a> {
    /// The nearest track to `target` that may come between `before` and `after`.
    fn next(
        &mut self,
        target: &[f32],
        before: &[Track],
        after: Option<&Track>,
    ) -> Result<Option<(Track, Vec<f32>)>> {
        let artist = |track: &Track| track.tags.artist.as_deref().map(str::to_lowercase);
        let run_of = |name: &Option<String>| {
            let is_same = |track: &&Track| name.is_some() && artist(track) == *name;
            before.iter().rev().take_while(is_same).count()
                + after.into_iter().filter(is_same).count()
        };
        let barred = before.last().map(artist).filter(|name| run_of(name) >= MAX_ARTIST_RUN);
        while let Some((stored, vector)) =
            self.nearest(target, |track| barred.as_ref().is_none_or(|name| artist(track) != *name))?
        {
            self.spent.insert(stored.entry());
            let track = self.track(stored.entry()).expect("only allowed tracks are near").clone();
            if !self.is_taken(&track, stored, &vector)? {
                self.taken.push((track.clone(), vector.clone()));
                return Ok(Some((track, vector)));
            }
        }
        Ok(None)
    }

    fn track(&self, entry: u64) -> Option<&Track> {
        Some(&self.allowed[self.allowed.binary_search_by_key(&entry, |track| track.entry).ok()?])
    }

    fn nearest(
        &self,
        target: &[f32],
        may_come: impl Fn(&Track) -> bool,
    ) -> Result<Option<(Stored<'a>, Vec<f32>)>> {
        let allow =
            |entry| !self.spent.contains(&entry) && self.track(entry).is_some_and(&may_come);
        let Some(stored) = similar::nearest(self.view.segments(), target, 1, allow)?.pop() else {
            return Ok(None);
        };
        let sound = sound::decode(stored.checked(Column::Descriptor)?);
        Ok(sound.map(|(own, _)| (stored, own.unit_vector())))
    }

    fn is_taken(&self, track: &Track, stored: Stored<'_>, vector: &[f32]) -> Result<bool> {
        for (other, other_vector) in &self.taken {
            let alike = cosine(vector, other_vector) >= COPY_COSINE;
            if let Some(other_stored) = self.view.stored(other.entry).filter(|_| alike)
                && ((other.hash, other.offset) == (track.hash, track.offset)
                    || kinship([stored, other_stored])?.is_some())
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
