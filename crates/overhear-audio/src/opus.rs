//! Decodes Opus. Symphonia reads its containers, but has no decoder for it.

use rusty_opus::OpusDecoder;
use rusty_opus::multistream::OpusMSDecoder;

pub(crate) const RATE_HZ: u32 = 48_000;
/// A packet holds at most 120 ms.
const MAX_FRAMES: usize = 5760;

enum Streams {
    One(Box<OpusDecoder>),
    Surround(OpusMSDecoder),
}

pub(crate) struct Opus {
    streams: Streams,
    channels: usize,
    /// What is left of the header's pre-skip: the encoder's delay, which is not music.
    frames_to_skip: usize,
    interleaved: Vec<f32>,
}

impl Opus {
    /// Makes a decoder from the identification header (RFC 7845, section 5.1). Returns `None` for
    /// an unusual channel layout.
    pub fn new(header: &[u8]) -> Option<Self> {
        let &[version, channels, skip_0, skip_1, _, _, _, _, _, _, family] = header.get(8..19)?
        else {
            return None;
        };
        // MP4 stores the same fields big-endian, under version 0.
        let read = if version == 0 { u16::from_be_bytes } else { u16::from_le_bytes };
        let rate = RATE_HZ as i32;
        let channels = usize::from(channels);
        let streams = match family {
            0 => Streams::One(Box::new(OpusDecoder::new(rate, channels).ok()?)),
            _ => Streams::Surround(OpusMSDecoder::new(rate, channels, family.into()).ok()?),
        };
        let interleaved = vec![0.0; MAX_FRAMES * channels];
        Some(Self { streams, channels, frames_to_skip: read([skip_0, skip_1]).into(), interleaved })
    }

    /// Decodes one packet into a plane for each channel, less `padding_frames` at its end.
    pub fn decode(
        &mut self,
        packet: &[u8],
        padding_frames: usize,
        planes: &mut Vec<Vec<f32>>,
    ) -> Option<()> {
        let frames = frames_in(packet)?;
        let output = self.interleaved.get_mut(..frames * self.channels)?;
        let decoded = match &mut self.streams {
            Streams::One(decoder) => decoder.decode(packet, frames, output),
            Streams::Surround(decoder) => decoder.decode(packet, frames, output),
        };
        let frames = decoded.inspect_err(|error| tracing::trace!(?error, "damaged packet")).ok()?;
        let skipped = self.frames_to_skip.min(frames);
        self.frames_to_skip -= skipped;
        let kept = skipped..frames.saturating_sub(padding_frames).max(skipped);
        planes.resize_with(self.channels, Vec::new);
        for (channel, plane) in planes.iter_mut().enumerate() {
            plane.clear();
            plane.extend(kept.clone().map(|frame| output[frame * self.channels + channel]));
        }
        Some(())
    }
}

/// A packet's length at 48 kHz, from its table of contents (RFC 6716, section 3.1).
fn frames_in(packet: &[u8]) -> Option<usize> {
    let config = usize::from(packet.first()? >> 3);
    let each = match config {
        0..12 => [480, 960, 1920, 2880][config % 4],
        12..16 => [480, 960][config % 2],
        _ => [120, 240, 480, 960][config % 4],
    };
    let count = match packet[0] & 3 {
        0 => 1,
        1 | 2 => 2,
        _ => packet.get(1)? & 63,
    };
    Some(each * usize::from(count))
}
