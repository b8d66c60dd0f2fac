//! The blocks of samples that a decoder hands to its caller.

use std::ops::ControlFlow;

/// A stretch of mono audio. Every sample is finite, and full scale is ±1.
#[derive(Clone, Copy, Debug)]
pub struct Block<'a> {
    /// The sample rate, which may change from one block to the next.
    pub rate_hz: u32,
    /// The samples.
    pub samples: &'a [f32],
}

/// Takes each block in turn, and may end the decoding early.
pub type Sink<'a> = dyn FnMut(Block<'_>) -> ControlFlow<()> + 'a;
