//! Decodes the 8-bit waveform of a query or of a track.

use std::collections::HashMap;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use overhear_analysis::WAVEFORM_RATE_HZ;
use overhear_analysis::dsp::Resampler;
use overhear_analysis::waveform::{OUTLINE_BLOCK_SAMPLES, quantise};
use overhear_warp::range::STORED_BLOCK;
use parking_lot::Mutex;

use crate::{Listening, Result};

const _: () = assert!(OUTLINE_BLOCK_SAMPLES == STORED_BLOCK);

/// The sample of the waveform that is nearest to a second.
pub fn sample_at(seconds: f64) -> usize {
    (seconds * f64::from(WAVEFORM_RATE_HZ)).round() as usize
}

/// The second of a sample of the waveform.
pub fn seconds_at(sample: usize) -> f64 {
    sample as f64 / f64::from(WAVEFORM_RATE_HZ)
}

/// The `wanted` samples of the audio's waveform, or as many as it has, and how many were read in all.
/// The cut is made after resampling, so a part has the very samples of the whole.
pub fn read_waveform(audio: Listening<'_>, wanted: Range<usize>) -> Result<(Vec<u8>, usize)> {
    let (mut resampler, mut resampled) = (Resampler::new(WAVEFORM_RATE_HZ), Vec::new());
    let (mut waveform, mut read) = (Vec::new(), 0_usize);
    let mut keep = |resampled: &mut Vec<f32>| {
        let place = |sample: usize| sample.saturating_sub(read).min(resampled.len());
        quantise(&resampled[place(wanted.start)..place(wanted.end)], &mut waveform);
        read += resampled.len();
        resampled.clear();
        if read < wanted.end { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    audio.decode(&mut |block| {
        resampler.push(block.rate_hz, block.samples, &mut resampled);
        keep(&mut resampled)
    })?;
    resampler.finish(&mut resampled);
    let _ = keep(&mut resampled);
    Ok((waveform, read))
}

/// Whether `waveform` has the stored `outline`, to within the step that decoders may differ by.
pub(super) fn has_outline(waveform: &[u8], outline: &[[u8; 2]]) -> bool {
    let agrees = |(block, [least, greatest]): (&[u8], &[u8; 2])| {
        block.iter().copied().fold(u8::MAX, u8::min).abs_diff(*least) <= 1
            && block.iter().copied().fold(0, u8::max).abs_diff(*greatest) <= 1
    };
    waveform.len().div_ceil(STORED_BLOCK) == outline.len()
        && waveform.chunks(STORED_BLOCK).zip(outline).all(agrees)
}

/// Decoded waveforms of one library's tracks, kept for later stages or queries. The default keeps none.
#[derive(Default)]
pub struct Waveforms {
    max_bytes: usize,
    by_entry: Mutex<HashMap<u64, Arc<Vec<u8>>>>,
}

impl Waveforms {
    /// Keeps the first that are decoded, up to this size in all. An hour takes 40 MB.
    pub fn keeping(max_bytes: usize) -> Self {
        Self { max_bytes, ..Self::default() }
    }

    /// The start of a track's waveform, if at least this many stored blocks of it are kept.
    pub(super) fn get(&self, entry: u64, blocks: usize) -> Option<Arc<Vec<u8>>> {
        let kept = self.by_entry.lock();
        kept.get(&entry).filter(|waveform| waveform.len().div_ceil(STORED_BLOCK) >= blocks).cloned()
    }

    pub(super) fn offer(&self, entry: u64, mut waveform: Vec<u8>) -> Arc<Vec<u8>> {
        waveform.shrink_to_fit();
        let waveform = Arc::new(waveform);
        let mut kept = self.by_entry.lock();
        kept.remove(&entry);
        if kept.values().chain([&waveform]).map(|kept| kept.len()).sum::<usize>() <= self.max_bytes
        {
            kept.insert(entry, waveform.clone());
        }
        waveform
    }
}
