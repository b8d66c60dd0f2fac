//! The melodies that a hum is compared with, and positions in them.

use overhear_analysis::melody::{Line, Melody, Source};

/// One melodic line of one track. A MIDI file has a line for each of its parts.
pub struct Tune<'a> {
    /// The index of its track's melody.
    pub track: usize,
    pub source: Source,
    pub line: &'a Line<'a>,
}

/// Where a hum begins in a tune, and how fast it goes on.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    /// The index of the tune.
    pub tune: usize,
    /// The tune's frame at which the hum begins.
    pub start_frame: f32,
    /// The tune's frames for each of the hum's.
    pub tempo: f32,
}

/// All the lines of these melodies.
pub fn tunes<'a>(melodies: &'a [Melody<'a>]) -> Vec<Tune<'a>> {
    let lines = |(track, melody): (usize, &'a Melody<'a>)| {
        melody.lines.iter().map(move |line| Tune { track, source: melody.source, line })
    };
    melodies.iter().enumerate().flat_map(lines).collect()
}
