//! Makes a melody from written notes, such as those of a MIDI file.
//!
//! Each part becomes a line of its own. In a prototype, that put the right tune first for 93% of
//! hums, where the highest note of all parts gave 50%.

use super::line::{Frame, Line, LineBuilder, Melody, Source};
use super::units::FRAME_SECONDS;

/// Notes that start this close together are a chord.
const CHORD_SECONDS: f64 = 0.04;
/// A note that rings on for longer than this hides lower notes that start under it.
const OVERLAP_SECONDS: f64 = 0.15;
/// Longer notes are cut to this length (3 s), since people do not hum them in full.
const MAX_NOTE_FRAMES: usize = 48;
/// The keys in which tunes are usually written: G3 to C6.
const TUNE_KEYS: std::ops::RangeInclusive<u8> = 55..=84;

/// A written note.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Note {
    /// The second at which it starts.
    pub start: f64,
    /// The second at which it ends.
    pub end: f64,
    /// Its MIDI key.
    pub key: u8,
}

impl Melody<'static> {
    /// One line for each part, whose notes must be in order of their starts. The tune may be in
    /// any part, so none is dropped. The likeliest comes first, and identical lines are kept once.
    pub fn of_parts(mut parts: Vec<Vec<Note>>) -> Self {
        parts.sort_by_cached_key(|notes| std::cmp::Reverse(solo_notes(notes)));
        let mut seen = std::collections::HashSet::new();
        let lines = parts.iter().filter_map(|notes| line(&top_voice(notes)));
        let lines = lines.filter(|line| seen.insert(line.clone())).collect();
        Self { source: Source::Notes, lines }
    }
}

/// How many notes sound alone, in the range of a tune.
fn solo_notes(notes: &[Note]) -> usize {
    let apart =
        |a: &Note, b: &Note| b.start - a.start > CHORD_SECONDS && a.end - b.start < OVERLAP_SECONDS;
    let solo = |[before, note, after]: &&[Note; 3]| {
        TUNE_KEYS.contains(&note.key) && apart(before, note) && apart(note, after)
    };
    notes.array_windows().filter(solo).count()
}

/// The highest note of each chord, without the notes that sound mostly under a held one.
fn top_voice(notes: &[Note]) -> Vec<Note> {
    let mut top: Vec<Note> = Vec::new();
    for &note in notes {
        let hidden_after = OVERLAP_SECONDS.max((note.end - note.start) / 2.0);
        match top.last_mut() {
            Some(last) if note.start - last.start < CHORD_SECONDS => {
                if note.key > last.key {
                    *last = note;
                }
            }
            Some(last) if note.key < last.key && last.end - note.start > hidden_after => {}
            _ => top.push(note),
        }
    }
    top
}

fn line(notes: &[Note]) -> Option<Line<'static>> {
    let frame_at = |seconds: f64| (seconds / FRAME_SECONDS).round() as usize;
    let mut line = LineBuilder::default();
    line.rest(frame_at(notes.first()?.start));
    for (number, note) in notes.iter().enumerate() {
        let start = frame_at(note.start);
        let end = frame_at(note.end).max(start + 1);
        let next = notes.get(number + 1).map_or(end, |next| frame_at(next.start));
        let length = end.min(next) - start;
        let kept = length.min(MAX_NOTE_FRAMES);
        for frame in 1..=kept {
            // Mark a gap even at the end of a legato note. Singers make one there, and without it
            // two equal notes would look like one.
            let breaks = frame == kept && frame > 1 && end >= next;
            if frame == kept {
                line.skip(length - kept);
            }
            line.sound(Frame::new(note.key.into(), breaks));
        }
        line.rest(next.saturating_sub(end));
    }
    line.finish()
}
