//! Splits a melody into phrases at its silences.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::line::Melody;
use super::units::FRAME_SECONDS;

/// A silence of at least this long ends a phrase.
const SILENCE_SECONDS: f64 = 0.3;
/// A stretch of pitch that is shorter than this is not a phrase.
const MIN_PHRASE_SECONDS: f64 = 0.5;
/// A longer stretch is split, though it has no silence.
const MAX_PHRASE_SECONDS: f64 = 12.0;
/// Such a split leaves at least this much on each side.
const MIN_PIECE_SECONDS: f64 = 4.0;

/// A musical phrase: a stretch of a track's melody between two silences.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Phrase {
    /// The second at which it starts.
    pub start: f64,
    /// The second at which it ends.
    pub end: f64,
}

impl Melody<'_> {
    /// The phrases of the first line, in order, in a track that is `seconds` long.
    ///
    /// A phrase is what lies between silences of 0.3 s in the pitch, if it lasts 0.5 s. One that
    /// goes on for more than 12 s is cut at its longest break from 4 to 12 s in (the latest of
    /// equals), and so on. A track in which no phrase is found is cut into equal pieces of up to 12
    /// s.
    pub fn phrases(&self, seconds: f64) -> Vec<Phrase> {
        let notes = self.sounding();
        let stretches = notes.chunk_by(|a, b| b.start - a.end < SILENCE_SECONDS);
        let mut phrases: Vec<Phrase> = stretches.flat_map(split).collect();
        for phrase in &mut phrases {
            phrase.end = phrase.end.min(seconds);
        }
        phrases.retain(|phrase| phrase.end - phrase.start >= MIN_PHRASE_SECONDS);
        if phrases.is_empty() {
            let pieces = (seconds / MAX_PHRASE_SECONDS).ceil();
            let edge = |piece: usize| seconds * piece as f64 / pieces;
            let piece = |piece| Phrase { start: edge(piece), end: edge(piece + 1) };
            phrases.extend((0..pieces as usize).map(piece));
        }
        phrases
    }

    /// The time of each frame that has a pitch. A frame in which a long note was shortened spans
    /// the time that was cut.
    fn sounding(&self) -> Vec<Range<f64>> {
        let Some(line) = self.lines.first() else { return Vec::new() };
        let pitched = (0..line.len()).filter(|&at| !line.frame(at).is_gap());

        pitched.map(|at| line.seconds_at(at)..line.seconds_at(at + 1)).collect()
    }
}

/// Splits a stretch without silence into phrases of at most [`MAX_PHRASE_SECONDS`].
fn split(mut frames: &[Range<f64>]) -> Vec<Phrase> {
    let mut phrases = Vec::new();
    while let (Some(first), Some(last)) = (frames.first(), frames.last()) {
        let mut length = frames.len();
        if last.end - first.start > MAX_PHRASE_SECONDS {
            let starting_by = |second: f64| frames.partition_point(|frame| frame.start <= second);
            let earliest = starting_by(first.start + MIN_PIECE_SECONDS);
            let latest =
                starting_by((first.start + MAX_PHRASE_SECONDS).min(last.end - MIN_PIECE_SECONDS));
            let break_before = |&at: &usize| {
                ((frames[at].start - frames[at - 1].end) / FRAME_SECONDS).round() as u32
            };
            length = (earliest..latest).max_by_key(break_before).unwrap_or(earliest);
        }
        phrases.push(Phrase { start: first.start, end: frames[length - 1].end });
        frames = &frames[length..];
    }
    phrases
}
