//! Decodes the 8-bit waveform of a query or of a track.

use std::collections::HashMap;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use overhear_analysis::WAVEFORM_RATE_HZ;
use overhear_analysis::dsp::Resampler;
use overhear_analysis::waveform::{OUTLINE_BLOCK_SAMPLES, quantise};
use overhear_audio::AudioError;
use overhear_store::Track;
use overhear_store::segment::Column;
use overhear_warp::range::STORED_BLOCK;
use parking_lot::Mutex;

use super::parameters::DECODER_TOLERANCE;
use crate::{Error, Listening, QueryError, Result, Searcher};

// The outlines that indexing stores are those that the lower bound expects.
const _: () = assert!(OUTLINE_BLOCK_SAMPLES == STORED_BLOCK);

/// The sample of the waveform that is nearest to a second.
pub fn sample_at(seconds: f64) -> usize {
    (seconds * f64::from(WAVEFORM_RATE_HZ)).round() as usize
}

/// The second of a sample of the waveform.
pub fn seconds_at(sample: usize) -> f64 {
    sample as f64 / f64::from(WAVEFORM_RATE_HZ)
}

/// The `wanted` samples of the audio's waveform, or as many as it has, and how many were decoded in
/// all. The cut is made after resampling, so a part has exactly the samples that the whole has.
pub fn read_waveform(audio: Listening<'_>, wanted: Range<usize>) -> Result<(Vec<u8>, usize)> {
    let mut resampler = Resampler::new(WAVEFORM_RATE_HZ);
    let mut resampled = Vec::new();
    let mut waveform = Vec::new();
    let mut decoded = 0_usize;
    // Moves the wanted part of `resampled` to the waveform, and returns whether more is wanted.
    let mut keep = |resampled: &mut Vec<f32>| {
        let index_of = |sample: usize| sample.saturating_sub(decoded).min(resampled.len());
        quantise(&resampled[index_of(wanted.start)..index_of(wanted.end)], &mut waveform);
        decoded += resampled.len();
        resampled.clear();
        decoded < wanted.end
    };
    audio.decode(&mut |block| {
        resampler.push(block.rate_hz, block.samples, &mut resampled);
        if keep(&mut resampled) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    resampler.finish(&mut resampled);
    keep(&mut resampled);
    Ok((waveform, decoded))
}

/// All of a track's waveform, or `None` if its file cannot be read as it was indexed.
pub fn whole_waveform(
    searcher: &Searcher,
    track: &Track,
    cache: &WaveformCache,
) -> Result<Option<Arc<Vec<u8>>>> {
    let waveform = cache.read(searcher, track, usize::MAX)?;
    Ok(waveform.inspect_err(|why| tracing::warn!("{} {why}", track.path.display())).ok())
}

/// The least and greatest sample in each block of a track. It is empty if the track is gone.
pub(super) fn outline_of<'a>(searcher: &'a Searcher, track: &Track) -> Result<&'a [[u8; 2]]> {
    Ok(searcher.column(track, Column::Outline)?.as_chunks().0)
}

/// Why an indexed track's waveform cannot be had. The search goes on without that track. Each message
/// continues a sentence that starts with the file's name.
#[derive(Debug, thiserror::Error)]
pub(super) enum Unreadable {
    #[error("is offline")]
    Offline,
    #[error("has changed since it was indexed")]
    Changed,
    #[error(transparent)]
    Other(QueryError),
}

/// Decoded waveforms of one library's tracks, kept for later steps or queries. The default keeps none.
#[derive(Default)]
pub struct WaveformCache {
    max_bytes: usize,
    by_entry: Mutex<HashMap<u64, Arc<Vec<u8>>>>,
}

impl WaveformCache {
    /// Keeps the first waveforms that are decoded, up to this size in all. An hour takes 40 MB.
    pub fn new(max_bytes: usize) -> Self {
        Self { max_bytes, ..Self::default() }
    }

    /// At least the first `samples` of a track's waveform, or all of a shorter one. The outer error
    /// ends the search, and the inner one concerns this track alone.
    pub(super) fn read(
        &self,
        searcher: &Searcher,
        track: &Track,
        samples: usize,
    ) -> Result<Result<Arc<Vec<u8>>, Unreadable>> {
        let outline = outline_of(searcher, track)?;
        let blocks = samples.div_ceil(STORED_BLOCK).min(outline.len());
        if let Some(cached) = self.by_entry.lock().get(&track.entry)
            && cached.len().div_ceil(STORED_BLOCK) >= blocks
        {
            return Ok(Ok(cached.clone()));
        }
        let audio = Listening::of_track(track).with_control(searcher.control());
        Ok(match read_waveform(audio, 0..blocks * STORED_BLOCK) {
            Ok((waveform, _)) if has_outline(&waveform, &outline[..blocks]) => {
                Ok(self.insert(track.entry, waveform))
            }
            Ok(_) => Err(Unreadable::Changed),
            Err(Error::Query(QueryError::Audio(AudioError::Missing))) => Err(Unreadable::Offline),
            Err(Error::Query(error)) => Err(Unreadable::Other(error)),
            Err(error) => return Err(error),
        })
    }

    /// Keeps the waveform if there is room, and returns it in any case.
    fn insert(&self, entry: u64, mut waveform: Vec<u8>) -> Arc<Vec<u8>> {
        waveform.shrink_to_fit();
        let waveform = Arc::new(waveform);
        let mut by_entry = self.by_entry.lock();
        by_entry.remove(&entry);
        let used_bytes: usize = by_entry.values().map(|cached| cached.len()).sum();
        if used_bytes + waveform.len() <= self.max_bytes {
            by_entry.insert(entry, waveform.clone());
        }
        waveform
    }
}

/// Whether `waveform` is the one that the stored `outline` was made from.
fn has_outline(waveform: &[u8], outline: &[[u8; 2]]) -> bool {
    let agrees = |(block, [least, greatest]): (&[u8], &[u8; 2])| {
        block.iter().copied().fold(u8::MAX, u8::min).abs_diff(*least) <= DECODER_TOLERANCE
            && block.iter().copied().fold(0, u8::max).abs_diff(*greatest) <= DECODER_TOLERANCE
    };
    waveform.len().div_ceil(STORED_BLOCK) == outline.len()
        && waveform.chunks(STORED_BLOCK).zip(outline).all(agrees)
}
