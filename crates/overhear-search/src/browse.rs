//! What can be told of one track from its stored analyses, without its file.

use overhear_analysis::melody::Phrase;
use overhear_analysis::waveform::OUTLINE_BLOCK_SAMPLES;
use overhear_store::Track;
use overhear_store::json::rounded;
use overhear_store::segment::{Column, melody};

use crate::phrase::seconds_at;
use crate::{Result, Searcher};

impl Searcher {
    /// A track's phrases, to the millisecond.
    pub fn phrases(&self, track: &Track) -> Result<Vec<Phrase>> {
        let found = self.snapshot.stored(track.entry).map(melody::phrases).transpose()?;
        let round = |second: f64| rounded(second.min(track.duration), 3);
        let rounded = |Phrase { start, end }| Phrase { start: round(start), end: round(end) };
        Ok(found.into_iter().flatten().map(rounded).collect())
    }

    /// A hash of what a track sounds like. Copies that differ only in their tags have the same.
    pub fn sound_hash(&self, track: &Track) -> Result<[u8; 32]> {
        let snapshot = &self.snapshot;
        let outline = snapshot.stored(track.entry).map(|stored| stored.checked(Column::Outline));
        Ok(match outline.transpose()?.unwrap_or_default() {
            // A MIDI file has no waveform.
            [] => track.hash,
            outline => blake3::hash(outline).into(),
        })
    }

    /// The level, from 0 to 1, of each of `count` equal parts of a track. It comes from the index,
    /// so the file may be offline. A MIDI file's level is how much of the time its voices sound.
    pub fn levels(&self, track: &Track, count: usize) -> Result<Vec<f32>> {
        let snapshot = &self.snapshot;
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
