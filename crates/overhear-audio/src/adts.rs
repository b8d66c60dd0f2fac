//! Splits a bare AAC stream into frames. Symphonia's reader drops their headers, and with them any
//! change of rate or channels.

use std::io;

use symphonia::core::audio::Channels;
use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::codecs::audio::well_known::CODEC_ID_AAC;
use symphonia::core::io::{MediaSourceStream, ReadBytes};
use symphonia::core::packet::Packet;
use symphonia::core::units::{Duration, Timestamp};

/// The size of a header without its checksum (ISO 14496-3, section 1.A.2.2).
const HEADER_BYTES: usize = 7;
/// The rates that a header's index stands for.
const RATES_HZ: [u32; 13] = [
    96_000, 88_200, 64_000, 48_000, 44_100, 32_000, 24_000, 22_050, 16_000, 12_000, 11_025, 8000,
    7350,
];

/// The next frame, with its header. Anything before it is skipped.
pub(crate) fn next_frame(stream: &mut MediaSourceStream<'_>) -> io::Result<Packet> {
    let mut header = [0_u8; HEADER_BYTES];
    loop {
        header.rotate_left(1);
        header[HEADER_BYTES - 1] = stream.read_byte()?;
        let has_sync = header[0] == 0xff && header[1] & 0xf6 == 0xf0;
        let bytes =
            (u32::from_be_bytes([0, header[3], header[4], header[5]]) >> 5) as usize & 0x1fff;
        if has_sync && rate_hz(&header).is_some() && bytes > header_bytes(&header) {
            let mut frame = header.to_vec();
            frame.resize(bytes, 0);
            stream.read_buf_exact(&mut frame[HEADER_BYTES..])?;
            return Ok(Packet::new(0, Timestamp::ZERO, Duration::ZERO, frame));
        }
    }
}

/// What a decoder needs for a frame, unless the frame holds several blocks of audio.
pub(crate) fn parameters(frame: &[u8]) -> Option<AudioCodecParameters> {
    let channels = u16::from_be_bytes([frame[2], frame[3]]) >> 6 & 7;
    let mut params = AudioCodecParameters::new();
    params.for_codec(CODEC_ID_AAC).with_sample_rate(rate_hz(frame)?);
    params.with_channels(Channels::Discrete(channels));
    (channels > 0 && frame[6] & 3 == 0).then_some(params)
}

/// A number that changes with a frame's rate and channels.
pub(crate) fn format_of(frame: &[u8]) -> [u8; 2] {
    [frame[2] & 0x3d, frame[3] & 0xc0]
}

/// A frame without its header.
pub(crate) fn payload(frame: &Packet) -> Packet {
    Packet::new(0, frame.pts, frame.dur, &frame.data[header_bytes(&frame.data)..])
}

fn rate_hz(header: &[u8]) -> Option<u32> {
    RATES_HZ.get(usize::from(header[2] >> 2 & 0xf)).copied()
}

fn header_bytes(header: &[u8]) -> usize {
    let has_checksum = header[1] & 1 == 0;
    HEADER_BYTES + if has_checksum { 2 } else { 0 }
}
