//! A fast decoder for the three kinds of PCM that nearly all WAV files hold. Clips often come as
//! WAV, and Symphonia's general decoder would take as long as the rest of their search.

use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::codecs::audio::well_known as id;

type ReadChannel = fn(bytes: &[u8], channels: usize, channel: usize, plane: &mut Vec<f32>);

pub(crate) struct Pcm {
    pub name: &'static str,
    pub rate_hz: u32,
    channels: usize,
    read: ReadChannel,
}

impl Pcm {
    pub fn new(params: &AudioCodecParameters) -> Option<Self> {
        let (name, bits, read): (_, _, ReadChannel) = match params.codec {
            id::CODEC_ID_PCM_S16LE => ("pcm_s16le", 16, |bytes, channels, channel, plane| {
                let sample = |bytes| f32::from(i16::from_le_bytes(bytes)) / 32_768.0;
                read_channel(bytes, channels, channel, plane, sample);
            }),
            id::CODEC_ID_PCM_S24LE => ("pcm_s24le", 24, |bytes, channels, channel, plane| {
                let sample =
                    |[a, b, c]: [u8; 3]| i32::from_le_bytes([0, a, b, c]) as f32 / 2_147_483_648.0;
                read_channel(bytes, channels, channel, plane, sample);
            }),
            id::CODEC_ID_PCM_F32LE => ("pcm_f32le", 32, |bytes, channels, channel, plane| {
                read_channel(bytes, channels, channel, plane, f32::from_le_bytes);
            }),
            _ => return None,
        };
        let rate_hz = params.sample_rate?;
        let channels = params.channels.as_ref()?.count();
        let packed = params.bits_per_coded_sample.is_none_or(|coded| coded == bits);
        (packed && channels > 0).then_some(Self { name, rate_hz, channels, read })
    }

    pub fn decode(&self, packet: &[u8], planes: &mut Vec<Vec<f32>>) {
        planes.resize_with(self.channels, Vec::new);
        for (channel, plane) in planes.iter_mut().enumerate() {
            (self.read)(packet, self.channels, channel, plane);
        }
    }
}

fn read_channel<const BYTES: usize>(
    bytes: &[u8],
    channels: usize,
    channel: usize,
    plane: &mut Vec<f32>,
    sample: impl Fn([u8; BYTES]) -> f32,
) {
    let (samples, _) = bytes.as_chunks::<BYTES>();
    plane.clear();
    // With a constant stride, the loop is vectorised.
    match (channels, channel) {
        (1, _) => plane.extend(samples.iter().map(|bytes| sample(*bytes))),
        (2, 0) => plane.extend(samples.as_chunks().0.iter().map(|[left, _]| sample(*left))),
        (2, _) => plane.extend(samples.as_chunks().0.iter().map(|[_, right]| sample(*right))),
        _ => plane.extend(samples.chunks_exact(channels).map(|frame| sample(frame[channel]))),
    }
}
