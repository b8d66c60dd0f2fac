//! What the index tells of one track, without reading its file.

use overhear_analysis::melody::Phrase;
use overhear_analysis::waveform::OUTLINE_BLOCK_SAMPLES;
use overhear_store::Track;
use overhear_store::json::rounded;
use overhear_store::segment::{Column, melody};

use crate::kinds::phrase::seconds_at;
use crate::{Result, Searcher};

/// A track's phrases, to the millisecond.
pub fn phrases(searcher: &Searcher, track: &Track) -> Result<Vec<Phrase>> {
    let phrases = searcher.stored(track).map(melody::phrases).transpose()?;
    let round = |second: f64| rounded(second.min(track.duration), 3);
    let round_ends = |Phrase { start, end }| Phrase { start: round(start), end: round(end) };
    Ok(phrases.into_iter().flatten().map(round_ends).collect())
}

/// A hash of a track's waveform. Copies that differ only in their tags have the same hash.
pub fn sound_hash(searcher: &Searcher, track: &Track) -> Result<[u8; 32]> {
    Ok(match searcher.column(track, Column::Outline)? {
        // A MIDI file has no waveform.
        [] => track.hash,
        outline => blake3::hash(outline).into(),
    })
}

/// The level, from 0 to 1, of each of `count` equal parts of a track, for drawing its waveform. The
/// level of a MIDI file is the share of the time in which its lines have a note.
pub fn levels(searcher: &Searcher, track: &Track, count: usize) -> Result<Vec<f32>> {
    // For each part, the sum of its levels and their number.
    let mut parts = vec![(0.0, 0.0_f32); count];
    let mut add = |second: f64, level: f32| {
        let index = (second / track.duration * count as f64) as usize;
        if let Some((sum, number)) = parts.get_mut(index) {
            *sum += level;
            *number += 1.0;
        }
    };
    let (outline, _) = searcher.column(track, Column::Outline)?.as_chunks();
    for (block, [least, greatest]) in outline.iter().enumerate() {
        let level = f32::from(greatest.abs_diff(*least)) / 255.0;
        add(seconds_at(block * OUTLINE_BLOCK_SAMPLES), level);
    }
    if outline.is_empty() {
        for line in melody::decode(searcher.column(track, Column::Melody)?).lines {
            line.contour().for_each(|(second, key)| add(second, key.is_some().into()));
        }
    }

    let mut levels = Vec::with_capacity(count);
    for (sum, number) in parts {
        // A part that is shorter than a block may get none, and then repeats the part before it.
        let previous = levels.last().copied().filter(|_| !outline.is_empty());
        levels.push(if number > 0.0 { sum / number } else { previous.unwrap_or(0.0) });
    }
    Ok(levels)
}
