//! Hands mono blocks to the sink, and keeps count of time and damage.

use std::ops::ControlFlow;

use crate::mix::Mixer;
use crate::{Block, Damage, Sink};

/// Timestamps are rounded and recorders jitter, so a smaller jump is no gap.
const MIN_GAP_SECONDS: f64 = 0.07;
/// A larger jump is a broken timestamp.
const MAX_GAP_SECONDS: f64 = 1800.0;
/// The filled silence may exceed a file's audio by this much. Without a limit, a tiny file with
/// many gaps could cause days of samples.
const MAX_EXCESS_SILENCE_SECONDS: f64 = 3600.0;

/// The output of a decoder: its length so far, and the first damage in it.
pub(crate) struct Timeline<'a, 'b> {
    sink: &'a mut Sink<'b>,
    mixer: Mixer,
    /// Zero until the first block.
    rate_hz: u32,
    /// The timestamp that belongs to second 0 of the output.
    origin_seconds: Option<f64>,
    /// The silence that has been put in gaps.
    filled_seconds: f64,
    pub last_block_seconds: f64,
    pub seconds: f64,
    pub damage: Option<Damage>,
}

impl<'a, 'b> Timeline<'a, 'b> {
    pub fn new(sink: &'a mut Sink<'b>) -> Self {
        Self {
            sink,
            mixer: Mixer::default(),
            rate_hz: 0,
            origin_seconds: None,
            filled_seconds: 0.0,
            last_block_seconds: 0.0,
            seconds: 0.0,
            damage: None,
        }
    }

    /// Mixes one plane for each channel to mono, and hands it to the sink.
    pub fn push(&mut self, rate_hz: u32, planes: &[Vec<f32>]) -> ControlFlow<()> {
        if !self.mixer.mix(planes) {
            self.note(Damage::NotFinite { at_seconds: self.seconds });
        }
        if self.mixer.mono.is_empty() {
            return ControlFlow::Continue(());
        }
        self.rate_hz = rate_hz;
        self.last_block_seconds = self.mixer.mono.len() as f64 / f64::from(rate_hz);
        self.seconds += self.last_block_seconds;
        (self.sink)(Block { rate_hz, samples: &self.mixer.mono, side: &self.mixer.side })
    }

    /// The seconds that are missing before a packet with this timestamp. After a jump that is too
    /// large or goes backwards, time is counted from the new timestamps.
    pub fn gap_before(&mut self, timestamp_seconds: f64) -> f64 {
        let origin = timestamp_seconds - self.seconds;
        let gap = origin - *self.origin_seconds.get_or_insert(origin);
        if (MIN_GAP_SECONDS..MAX_GAP_SECONDS).contains(&gap) {
            return gap;
        }
        if gap.abs() >= MIN_GAP_SECONDS {
            self.origin_seconds = Some(origin);
        }
        0.0
    }

    /// Call this when the timestamps start again, as in a chained Ogg file.
    pub fn forget_origin(&mut self) {
        self.origin_seconds = None;
    }

    /// Hands the sink `seconds` of silence, or as much as [`MAX_EXCESS_SILENCE_SECONDS`] allows.
    pub fn fill_with_silence(&mut self, seconds: f64) -> ControlFlow<()> {
        const SILENCE: [f32; 1024] = [0.0; 1024];
        let audio_seconds = self.seconds - self.filled_seconds;
        let allowed = MAX_EXCESS_SILENCE_SECONDS + audio_seconds - self.filled_seconds;
        let mut left = (seconds.min(allowed) * f64::from(self.rate_hz)).round() as usize;
        while left > 0 {
            let samples = &SILENCE[..left.min(SILENCE.len())];
            left -= samples.len();
            let seconds = samples.len() as f64 / f64::from(self.rate_hz);
            self.seconds += seconds;
            self.filled_seconds += seconds;
            (self.sink)(Block::mono(self.rate_hz, samples))?;
        }
        ControlFlow::Continue(())
    }

    pub fn note_gap(&mut self) {
        self.note(Damage::Gap { at_seconds: self.seconds });
    }

    /// Records `damage`, unless some was found earlier.
    pub fn note(&mut self, damage: Damage) {
        self.damage.get_or_insert(damage);
    }
}
