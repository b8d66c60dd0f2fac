//! What a screen needs to list and draw tracks.

use overhear_analysis::waveform::OUTLINE_BLOCK_SAMPLES;

use crate::search::phrase::seconds_at;
use crate::store::{Column, melody};
use crate::{Error, Library, Result, Track, TrackFilter};

impl Library {
    /// A number that rises with every change to the database, whichever process makes it.
    pub fn generation(&self) -> Result<i64> {
        self.catalogue().generation()
    }

    /// The ids of the tracks that [`Library::tracks`] would give.
    pub fn track_ids(&self, filter: &TrackFilter) -> Result<Vec<i64>> {
        Ok(self.catalogue().track_keys(filter)?.into_iter().map(|(id, _)| id).collect())
    }

    /// The tracks with these ids, in that order, less those that have been removed.
    pub fn tracks_with_ids(&self, ids: &[i64]) -> Result<Vec<Track>> {
        let tracks = ids.iter().map(|id| self.track(*id));
        tracks.filter(|track| !matches!(track, Err(Error::NoSuchTrack(_)))).collect()
    }

    /// The level, from 0 to 1, of each of `count` equal parts of a track. It comes from the index,
    /// so the file may be offline. A MIDI file's level is how much of the time its voices sound.
    pub fn levels(&self, track: &Track, count: usize) -> Result<Vec<f32>> {
        let snapshot = self.snapshot()?;
        let Some(stored) = snapshot.stored(track.entry) else { return Ok(vec![0.0; count]) };
        let mut parts = vec![(0.0, 0.0_f32); count];
        let mut add = |second: f64, level: f32| {
            if let Some((sum, blocks)) =
                parts.get_mut((second / track.duration * count as f64) as usize)
            {
                (*sum, *blocks) = (*sum + level, *blocks + 1.0);
            }
        };
        let (outline, _) = stored.checked(Column::Outline)?.as_chunks();
        for (block, [least, most]) in outline.iter().enumerate() {
            let level = f32::from(most.abs_diff(*least)) / 255.0;
            add(seconds_at(block * OUTLINE_BLOCK_SAMPLES), level);
        }
        if outline.is_empty() {
            for line in melody::decode(stored.checked(Column::Melody)?).lines {
                line.contour().for_each(|(second, key)| add(second, key.is_some().into()));
            }
        }
        // A part that is shorter than a block is as loud as the one before it.
        let mut last = 0.0;
        let mean = |(sum, blocks): (f32, f32)| {
            let held = if outline.is_empty() { 0.0 } else { last };
            last = if blocks > 0.0 { sum / blocks } else { held };
            last
        };
        Ok(parts.into_iter().map(mean).collect())
    }
}
