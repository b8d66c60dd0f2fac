//! Decodes packets into samples, with one interface for all the built-in codecs. A "plane" holds
//! the samples of one channel.

use symphonia::core::codecs::audio::well_known as id;
use symphonia::core::codecs::audio::{
    AudioCodecId, AudioCodecParameters, AudioDecoder, AudioDecoderOptions,
};
use symphonia::core::packet::Packet;

use crate::opus::{self, Opus};
use crate::pcm::Pcm;
use crate::{AudioError, Encoding};

const MPEG: [AudioCodecId; 3] = [id::CODEC_ID_MP1, id::CODEC_ID_MP2, id::CODEC_ID_MP3];

pub(crate) enum Codec {
    Symphonia(Box<dyn AudioDecoder>),
    Opus(Opus),
    Pcm(Pcm),
}

impl Codec {
    pub fn new(params: &AudioCodecParameters) -> Result<Self, AudioError> {
        let codec = if params.codec == id::CODEC_ID_OPUS {
            params.extra_data.as_deref().and_then(Opus::new).map(Self::Opus)
        } else if let Some(pcm) = Pcm::new(params) {
            Some(Self::Pcm(pcm))
        } else {
            // An MP3's declared length is often wrong, and gapless decoding drops all beyond it.
            let options = AudioDecoderOptions::default().gapless(!MPEG.contains(&params.codec));
            let decoder = symphonia::default::get_codecs().make_audio_decoder(params, &options);
            decoder
                .inspect_err(|error| tracing::debug!(%error, "no built-in decoder"))
                .ok()
                .map(Self::Symphonia)
        };
        codec.ok_or_else(|| AudioError::NeedsFfmpeg {
            format: unsupported_name(params.codec).into(),
        })
    }

    /// Fills one plane for each channel and returns their rate, unless the packet is damaged.
    pub fn decode(&mut self, packet: &Packet, planes: &mut Vec<Vec<f32>>) -> Option<u32> {
        match self {
            Self::Opus(decoder) => {
                decoder.decode(&packet.data, packet.trim_end.get() as usize, planes)?;
                Some(opus::RATE_HZ)
            }
            Self::Pcm(pcm) => {
                pcm.decode(&packet.data, planes);
                Some(pcm.rate_hz)
            }
            Self::Symphonia(decoder) => {
                let is_mpeg = MPEG.contains(&decoder.codec_params().codec);
                let buffer = decoder
                    .decode(packet)
                    .inspect_err(|error| tracing::trace!(%error, "damaged packet"))
                    .ok()?;
                buffer.copy_to_vecs_planar(planes);
                if is_mpeg {
                    let delay = buffer.frames().min(packet.trim_start.get() as usize);
                    planes.iter_mut().for_each(|plane| drop(plane.drain(..delay)));
                }
                Some(buffer.spec().rate())
            }
        }
    }

    pub fn encoding(&self, sample_rate: u32, channels: usize) -> Encoding {
        let codec = match self {
            Self::Opus(_) => "opus",
            Self::Pcm(pcm) => pcm.name,
            Self::Symphonia(decoder) => decoder.codec_info().short_name,
        };
        let linear_pcm = codec.starts_with("pcm") && !codec.ends_with("law");
        let lossless = linear_pcm || matches!(codec, "flac" | "alac");
        Encoding { codec: codec.into(), lossless, sample_rate, channels: channels as u32 }
    }
}

/// The name for messages of a codec that is not built in.
fn unsupported_name(codec: AudioCodecId) -> &'static str {
    match codec {
        id::CODEC_ID_AAC => "HE-AAC or surround AAC",
        id::CODEC_ID_AC3 => "AC-3",
        id::CODEC_ID_EAC3 => "E-AC-3",
        id::CODEC_ID_DCA => "DTS",
        id::CODEC_ID_TRUEHD => "TrueHD",
        id::CODEC_ID_WAVPACK => "WavPack",
        id::CODEC_ID_TTA => "TTA",
        id::CODEC_ID_OPUS => "multichannel Opus",
        _ => "uncommon",
    }
}
