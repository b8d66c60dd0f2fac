//! A track that may be a copy, with what was measured of it.

use std::ops::Range;

use overhear_analysis::band_levels::Frame;
use overhear_analysis::fidelity::Fidelity;
use overhear_store::Track;
use overhear_store::segment::{Column, fidelity};

use super::parameters::{SURE_SILENCE_DB, SURE_SOUND_DB};
use crate::jobs::differences::BandPowers;
use crate::{Result, Searcher};

/// What the decoding pass measured. MIDI files lack it, and so do tracks from a database of format 1.
/// That of a file which may have changed does not count.
pub struct Measures<'a> {
    pub levels: &'a [Frame],
    pub fidelity: Fidelity,
    /// From its first sure sound to its last, in seconds.
    pub sound: Range<f64>,
    /// Outside these seconds it is surely silent.
    pub extent: Range<f64>,
}

impl<'a> Measures<'a> {
    pub fn of(searcher: &'a Searcher, track: &Track) -> Result<Option<Self>> {
        let Some(stored) = searcher.stored(track).filter(|_| !track.touched) else {
            return Ok(None);
        };
        let (levels, _) = stored.checked(Column::BandLevels)?.as_chunks();
        Ok(fidelity::of(stored)?.filter(|_| !levels.is_empty()).map(|fidelity| {
            let powers = BandPowers::new(levels);
            let (sound, extent) = (powers.span(SURE_SOUND_DB), powers.span(SURE_SILENCE_DB));
            Self { levels, fidelity, sound, extent }
        }))
    }
}

/// One of the tracks that are compared.
pub struct TrackCopy<'a> {
    pub track: Track,
    /// Its share of its file's size.
    pub bytes: u64,
    /// Whether it is in a folder that the user wants to keep.
    pub is_kept: bool,
    pub measures: Option<Measures<'a>>,
}

impl TrackCopy<'_> {
    /// Equal for the same part of files with the same bytes.
    pub fn content(&self) -> ([u8; 32], Option<u64>, u64) {
        (self.track.hash, self.track.offset.map(f64::to_bits), self.track.duration.to_bits())
    }

    /// Whether there is evidence to compare the two by.
    pub fn is_comparable_with(&self, other: &Self) -> bool {
        let is_identical = self.content() == other.content();
        (self.measures.is_some() && other.measures.is_some())
            || (is_identical && !self.track.touched && !other.track.touched)
    }

    /// In bits a second.
    pub fn bit_rate(&self) -> f64 {
        8.0 * self.bytes as f64 / self.track.duration
    }

    /// Roughly the bit rate at which MP3 would be as good. Raw PCM counts for little, so that a
    /// compressed copy of the same samples goes first.
    pub fn weighted_bit_rate(&self) -> f64 {
        let worth = match self.track.encoding.codec.as_str() {
            "opus" => 1.5,
            "aac" | "vorbis" => 1.25,
            codec if codec.starts_with("pcm") => 0.1,
            _ => 1.0,
        };
        worth * self.bit_rate()
    }
}
