//! Any track as a WAV file, for players that cannot read its own format.

use std::ops::{ControlFlow, Range};

use overhear_analysis::dsp::Resampler;
use overhear_audio::midi::Score;
use overhear_audio::{Block, wav_data, wav_header};
use overhear_control::Control;
use overhear_store::{MIDI_CODEC, Track};

use crate::{Listening, QueryError, Result};

const SAMPLE_BYTES: u64 = 2;
/// A WAV header counts bytes in 32 bits, and some players take that for a signed number.
const MAX_SAMPLES: u64 = (1 << 30) - 32;
/// The sample rates that are used, highest first.
const RATES_HZ: [u32; 4] = [48_000, 44_100, 22_050, 8000];
/// The synthesiser makes no sound above half of this.
const MIDI_RATE_HZ: u32 = 22_050;
/// Bytes are handed on in chunks of about this size.
const CHUNK_BYTES: usize = 1 << 16;

/// A track as 16-bit mono WAV. Its length is known at once, and its bytes are made on demand.
pub struct Wav {
    track: Track,
    rate_hz: u32,
    header: Vec<u8>,
    size: u64,
}

impl Wav {
    /// Chooses a sample rate, and reads nothing yet.
    pub fn of(track: Track) -> Self {
        let is_midi = track.encoding.codec == MIDI_CODEC;
        let own_hz = if is_midi { MIDI_RATE_HZ } else { track.encoding.sample_rate };
        let samples_at = |rate_hz: u32| (track.duration * f64::from(rate_hz)).round() as u64;
        // The track's own rate if possible, or else the highest that is not wasteful or too large.
        let suits = |rate_hz: &u32| *rate_hz <= 2 * own_hz && samples_at(*rate_hz) <= MAX_SAMPLES;
        let mut rates = RATES_HZ.into_iter().filter(|rate_hz| *rate_hz == own_hz).chain(RATES_HZ);
        let rate_hz = rates.find(suits).unwrap_or(RATES_HZ[RATES_HZ.len() - 1]);

        let samples = samples_at(rate_hz).min(MAX_SAMPLES);
        let header = wav_header(rate_hz, samples);
        Self { size: header.len() as u64 + samples * SAMPLE_BYTES, track, rate_hz, header }
    }

    /// The file's length in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Gives `sink` exactly the bytes in `range`, in chunks. The sink breaks if it wants no more.
    pub fn write(
        &self,
        range: Range<u64>,
        control: &Control,
        sink: &mut dyn FnMut(Vec<u8>) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut writer = RangeWriter {
            range: range.start..range.end.min(self.size),
            position: 0,
            chunk: Vec::new(),
            is_done: false,
            control,
            sink,
        };
        if writer.push(self.header.iter().copied(), self.header.len()).is_continue() {
            match self.track.encoding.codec == MIDI_CODEC {
                true => self.synthesise(&mut writer)?,
                false => self.decode(&mut writer)?,
            }
        }
        // The header may have promised a few more samples than there are.
        while writer.push_samples(&[0.0; 1024]).is_continue() {}
        Ok(control.check()?)
    }

    /// Unlike a decoder, the synthesiser can skip to the start of the range.
    fn synthesise(&self, writer: &mut RangeWriter<'_>) -> Result<(), QueryError> {
        let first_sample = writer.range.start.saturating_sub(writer.position) / SAMPLE_BYTES;
        writer.position += first_sample * SAMPLE_BYTES;
        let score = Score::read(&self.track.path)?;
        score.play(self.rate_hz, first_sample, &mut |block| writer.push_samples(block.samples));
        Ok(())
    }

    fn decode(&self, writer: &mut RangeWriter<'_>) -> Result<()> {
        let mut resampler = Resampler::new(self.rate_hz);
        let mut resampled = Vec::new();
        Listening::of_track(&self.track).decode(&mut |Block { rate_hz, samples, .. }| {
            resampled.clear();
            resampler.push(rate_hz, samples, &mut resampled);
            writer.push_samples(&resampled)
        })?;
        Ok(())
    }
}

/// Takes a whole stream of bytes, and passes on those that lie in a range.
struct RangeWriter<'a> {
    range: Range<u64>,
    /// How many bytes of the stream it has taken.
    position: u64,
    chunk: Vec<u8>,
    is_done: bool,
    control: &'a Control,
    sink: &'a mut dyn FnMut(Vec<u8>) -> ControlFlow<()>,
}

impl RangeWriter<'_> {
    fn push_samples(&mut self, samples: &[f32]) -> ControlFlow<()> {
        self.push(wav_data(samples), samples.len() * SAMPLE_BYTES as usize)
    }

    /// Takes the next `length` bytes, and breaks once no more are wanted.
    fn push(&mut self, bytes: impl Iterator<Item = u8>, length: usize) -> ControlFlow<()> {
        if self.is_done || self.control.check().is_err() {
            return ControlFlow::Break(());
        }
        let index_of = |byte: u64| byte.saturating_sub(self.position).min(length as u64) as usize;
        let (from, to) = (index_of(self.range.start), index_of(self.range.end));
        if from < to {
            self.chunk.extend(bytes.take(to).skip(from));
        }
        self.position += length as u64;
        self.is_done = self.position >= self.range.end;
        if self.chunk.len() >= CHUNK_BYTES || (self.is_done && !self.chunk.is_empty()) {
            self.is_done |= (self.sink)(std::mem::take(&mut self.chunk)).is_break();
        }
        if self.is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
