//! Any track as a WAV file, for players that cannot read its own format.

use std::ops::{ControlFlow, Range};

use overhear_analysis::dsp::Resampler;
use overhear_audio::midi::Score;
use overhear_audio::{Block, wav_data, wav_header};
use overhear_store::{MIDI_CODEC, Track};

use crate::{Listening, QueryError, Result};

const SAMPLE_BYTES: u64 = 2;
/// A WAV header counts bytes in 32 bits, and some players take that for a signed number.
const MAX_SAMPLES: u64 = (1 << 30) - 32;
const RATES_HZ: [u32; 4] = [48_000, 44_100, 22_050, 8000];
/// The synthesiser has nothing above half of this.
const MIDI_RATE_HZ: u32 = 22_050;
const CHUNK_BYTES: usize = 1 << 16;

/// A track as 16-bit mono WAV. Its length is known at once, and its bytes are made on demand.
pub struct Wav {
    track: Track,
    rate_hz: u32,
    header: Vec<u8>,
    size: u64,
}

impl Wav {
    /// Reads nothing yet.
    pub fn of(track: Track) -> Self {
        let is_midi = track.encoding.codec == MIDI_CODEC;
        let own = if is_midi { MIDI_RATE_HZ } else { track.encoding.sample_rate };
        let samples_at = |rate_hz: u32| (track.duration * f64::from(rate_hz)).round() as u64;
        let fits = |rate_hz: &u32| *rate_hz <= 2 * own && samples_at(*rate_hz) <= MAX_SAMPLES;
        let mut own_first = RATES_HZ.into_iter().filter(|rate_hz| *rate_hz == own).chain(RATES_HZ);
        let rate_hz = own_first.find(fits).unwrap_or(RATES_HZ[3]);
        let samples = samples_at(rate_hz).min(MAX_SAMPLES);
        let header = wav_header(rate_hz, samples);
        Self { size: header.len() as u64 + samples * SAMPLE_BYTES, track, rate_hz, header }
    }

    /// The file's length in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Gives `write` exactly the bytes in `range`, unless it asks to stop. It also gets empty chunks
    /// while the decoder passes over what comes before them.
    pub fn write(
        &self,
        range: Range<u64>,
        write: &mut dyn FnMut(Vec<u8>) -> ControlFlow<()>,
    ) -> Result<()> {
        let range = range.start..range.end.min(self.size);
        let mut out =
            Window { range, at: 0, chunk: Vec::new(), flow: ControlFlow::Continue(()), write };
        if out.push(self.header.iter().copied(), self.header.len()).is_break() {
            return Ok(());
        }
        if self.track.encoding.codec == MIDI_CODEC {
            let first = out.range.start.saturating_sub(out.at) / SAMPLE_BYTES;
            out.at += first * SAMPLE_BYTES;
            let score = Score::read(&self.track.path).map_err(QueryError::from)?;
            score.play(self.rate_hz, first, &mut |block| out.play(block.samples));
        } else {
            let (mut resampler, mut samples) = (Resampler::new(self.rate_hz), Vec::new());
            Listening::of_track(&self.track).decode(&mut |Block { rate_hz, samples: own }| {
                samples.clear();
                resampler.push(rate_hz, own, &mut samples);
                out.play(&samples)
            })?;
        }
        // The length that was promised may be a little more than there is.
        while out.play(&[0.0; 1024]).is_continue() {}
        Ok(())
    }
}

/// Passes on the part of a stream that lies in a range.
struct Window<'a> {
    range: Range<u64>,
    at: u64,
    chunk: Vec<u8>,
    flow: ControlFlow<()>,
    write: &'a mut dyn FnMut(Vec<u8>) -> ControlFlow<()>,
}

impl Window<'_> {
    fn play(&mut self, samples: &[f32]) -> ControlFlow<()> {
        self.push(wav_data(samples), samples.len() * SAMPLE_BYTES as usize)
    }

    fn push(&mut self, bytes: impl Iterator<Item = u8>, length: usize) -> ControlFlow<()> {
        self.flow?;
        let place = |byte: u64| byte.saturating_sub(self.at).min(length as u64) as usize;
        let (from, to) = (place(self.range.start), place(self.range.end));
        if from < to {
            self.chunk.extend(bytes.take(to).skip(from));
        }
        self.at += length as u64;
        let is_last = self.at >= self.range.end;
        if is_last || self.chunk.is_empty() || self.chunk.len() >= CHUNK_BYTES {
            self.flow = (self.write)(std::mem::take(&mut self.chunk));
        }
        if is_last {
            self.flow = ControlFlow::Break(());
        }
        self.flow
    }
}
