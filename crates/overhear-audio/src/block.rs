//! The blocks of samples that a decoder hands to its caller.

use std::ops::{ControlFlow, Range};

/// A stretch of mono audio. Every sample is finite, and full scale is ±1.
#[derive(Clone, Copy, Debug)]
pub struct Block<'a> {
    /// The sample rate, which may change from one block to the next.
    pub rate_hz: u32,
    /// The samples.
    pub samples: &'a [f32],
    /// Half the difference of left and right, which the mix to mono leaves out. It is empty unless
    /// there are several channels.
    pub side: &'a [f32],
}

impl<'a> Block<'a> {
    /// A block of one channel.
    pub fn mono(rate_hz: u32, samples: &'a [f32]) -> Self {
        Self { rate_hz, samples, side: &[] }
    }

    /// These samples of it.
    pub fn slice(self, range: Range<usize>) -> Self {
        let side = self.side.get(range.clone()).unwrap_or_default();
        Self { samples: &self.samples[range], side, ..self }
    }
}

/// Takes each block in turn, and may end the decoding early.
pub type Sink<'a> = dyn FnMut(Block<'_>) -> ControlFlow<()> + 'a;
