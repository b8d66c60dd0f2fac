//! Reads a container's packets, and decodes them onto the timeline.

use std::io::ErrorKind::UnexpectedEof;
use std::io::Read;
use std::ops::{ControlFlow, RangeInclusive};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::errors::Error;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::well_known as id;
use symphonia::core::formats::{FormatId, FormatReader, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream, ReadOnlySource};
use symphonia::core::packet::Packet;
use symphonia::core::units::TimeBase;

use crate::codec::Codec;
use crate::frames::{ConfirmedFrames, FrameTracker, ReadPosition, TrackedSource};
use crate::timeline::Timeline;
use crate::{AudioError, Damage, Decoded, Encoding, Sink, Tags, adts};

/// The sample rates that are accepted.
const RATES_HZ: RangeInclusive<u32> = 1_000..=768_000;
/// A file may be this much shorter than its header says. Headers round their lengths, and some
/// count the encoder's padding.
const LENGTH_SLACK_SECONDS: f64 = 0.5;
const MPEG: [FormatId; 3] = [id::FORMAT_ID_MP1, id::FORMAT_ID_MP2, id::FORMAT_ID_MP3];

/// Decodes a stream that cannot seek, such as a pipe, with the built-in codecs.
pub fn decode_stream(
    stream: impl Read + Send + Sync + 'static,
    sink: &mut Sink<'_>,
) -> Result<Decoded, AudioError> {
    decode(Box::new(ReadOnlySource::new(stream)), None, sink)
}

/// Decodes `source`, which is the file at `path` if there is one.
pub(crate) fn decode(
    source: Box<dyn MediaSource>,
    path: Option<&Path>,
    sink: &mut Sink<'_>,
) -> Result<Decoded, AudioError> {
    catch_unwind(AssertUnwindSafe(|| {
        let position = Arc::new(ReadPosition::default());
        let mut reader = probe(Box::new(TrackedSource::new(source, position.clone())))?;
        let format = reader.format_info().format;
        let frames = if MPEG.contains(&format) || format == id::FORMAT_ID_ADTS {
            Some(FrameTracker::new(position, path, MPEG.contains(&format)))
        } else {
            position.stop_tracking();
            None
        };
        let track = AudioTrack::first_of(&*reader)?;
        let tags = Tags::read(&mut *reader);
        let packets = match format {
            id::FORMAT_ID_ADTS => Packets::Adts(reader.into_inner()),
            _ => Packets::Of(reader),
        };
        let timeline = Timeline::new(sink);
        Decoder {
            packets,
            adts_format: None,
            format,
            track,
            timeline,
            planes: Vec::new(),
            padding_blocks: Vec::new(),
            encoding: None,
        }
        .run(frames, tags)
    }))
    .unwrap_or(Err(AudioError::DecoderPanicked))
}

/// Finds the reader for the source's container.
pub(crate) fn probe(source: Box<dyn MediaSource>) -> Result<Box<dyn FormatReader>, AudioError> {
    let stream = MediaSourceStream::new(source, Default::default());
    symphonia::default::get_probe()
        .probe(&Hint::new(), stream, Default::default(), Default::default())
        .map_err(|error| match error {
            Error::IoError(error) if error.kind() != UnexpectedEof => error.into(),
            Error::Unsupported(what) if what.contains("probe") => AudioError::Unrecognised,
            error => AudioError::Malformed(error.to_string()),
        })
}

/// The container's track that is being decoded.
struct AudioTrack {
    id: u32,
    params: AudioCodecParameters,
    codec: Codec,
    time_base: Option<TimeBase>,
    /// The length in the header, unless it is only an estimate.
    promised_seconds: Option<f64>,
    /// The samples that an MP3's encoder says it added at the end.
    padding: u64,
}

impl AudioTrack {
    fn first_of(reader: &dyn FormatReader) -> Result<Self, AudioError> {
        let track = reader.default_track(TrackType::Audio).or(reader.first_track(TrackType::Audio));
        let track = track.ok_or(AudioError::NoAudioTrack)?;
        let params = track.codec_params.as_ref().and_then(|params| params.audio());
        let params = params.ok_or(AudioError::NoAudioTrack)?.clone();
        let format = reader.format_info().format;
        // The length of an MP3 or ADTS stream is exact only if it has an encoder's header. A known
        // delay shows that it has one.
        let estimated =
            (MPEG.contains(&format) || format == id::FORMAT_ID_ADTS) && track.delay.is_none();
        let container = reader.media_info();
        let alone = reader.tracks().len() == 1;
        let length = track.time_base.zip(track.duration);
        let length = length.or(container.time_base.zip(container.duration).filter(|_| alone));
        let declared = length.and_then(|(base, duration)| base.calc_duration(duration));
        Ok(Self {
            id: track.id,
            codec: Codec::new(&params)?,
            params,
            time_base: track.time_base,
            padding: track.padding.filter(|_| MPEG.contains(&format)).map_or(0, u64::from),
            promised_seconds: declared.filter(|_| !estimated).map(|time| time.as_secs_f64()),
        })
    }
}

/// Where the packets come from.
enum Packets {
    Of(Box<dyn FormatReader>),
    Adts(MediaSourceStream<'static>),
}

impl Packets {
    fn next(&mut self) -> Result<Option<Packet>, Error> {
        match self {
            Self::Of(reader) => reader.next_packet(),
            Self::Adts(stream) => Ok(Some(adts::next_frame(stream)?)),
        }
    }
}

/// Why decoding ends before the file does.
enum Stop {
    SinkIsDone,
    Failed(AudioError),
}

fn stop_if_done(flow: ControlFlow<()>) -> Result<(), Stop> {
    flow.continue_value().ok_or(Stop::SinkIsDone)
}

/// Decodes one track, packet by packet.
struct Decoder<'a, 'b> {
    packets: Packets,
    /// That of the last ADTS frame.
    adts_format: Option<[u8; 2]>,
    format: FormatId,
    track: AudioTrack,
    timeline: Timeline<'a, 'b>,
    /// The last packet's samples, with a plane for each channel.
    planes: Vec<Vec<f32>>,
    /// The encoder's padding, with its rate. It is output only if more audio follows it, as in
    /// files that were joined.
    padding_blocks: Vec<(u32, Vec<Vec<f32>>)>,
    encoding: Option<Encoding>,
}

impl Decoder<'_, '_> {
    fn run(mut self, frames: Option<FrameTracker<'_>>, tags: Tags) -> Result<Decoded, AudioError> {
        let declared = self.track.promised_seconds;
        let outcome = self.decode_all(frames);
        let seconds = self.timeline.seconds;
        match (outcome, declared) {
            (Err(Stop::SinkIsDone), _) => {}
            // The drive failed, not the file: a later attempt may read all of it.
            (Err(Stop::Failed(error @ AudioError::Io(_))), _) => return Err(error),
            (Err(Stop::Failed(error)), _) if seconds == 0.0 => return Err(error),
            (_, Some(promised_seconds)) if seconds < promised_seconds - LENGTH_SLACK_SECONDS => {
                self.timeline.note(Damage::CutShort { read_seconds: seconds, promised_seconds });
            }
            (Err(Stop::Failed(error)), _) => {
                let cause = match error {
                    AudioError::Malformed(cause) => cause,
                    error => format!("the rest {error}"),
                };
                self.timeline.note(Damage::Stopped { at_seconds: seconds, cause });
            }
            (Ok(()), _) => {}
        }
        match (self.encoding, self.timeline.damage) {
            (Some(encoding), damage) if seconds > 0.0 => {
                Ok(Decoded { tags, encoding, seconds, damage })
            }
            // The MP3 reader accepts almost anything, so no audio from it means another format.
            _ if MPEG.contains(&self.format) => Err(AudioError::Unrecognised),
            (_, Some(_)) => Err(AudioError::Malformed("none of its audio can be decoded".into())),
            (_, None) => Err(AudioError::NoSamples),
        }
    }

    fn decode_all(&mut self, mut frames: Option<FrameTracker<'_>>) -> Result<(), Stop> {
        loop {
            match self.packets.next() {
                Ok(None) => return Ok(()),
                Ok(Some(packet)) if packet.track_id != self.track.id => {}
                Ok(Some(packet)) => match &mut frames {
                    Some(frames) => self.decode_frames(frames.push(packet))?,
                    None => self.decode_timestamped(&packet)?,
                },
                Err(Error::ResetRequired) => {
                    if let Packets::Of(reader) = &self.packets {
                        self.track = AudioTrack::first_of(&**reader).map_err(Stop::Failed)?;
                    }
                    self.timeline.forget_origin();
                }
                // Live WebM and piped WAV end this way after all their audio. Ogg marks its last
                // page, so for Ogg this means a truncated file.
                Err(Error::IoError(error)) if error.kind() == UnexpectedEof => {
                    if self.format != id::FORMAT_ID_OGG {
                        return Ok(());
                    }
                    let truncated = AudioError::Malformed("the file is cut short".into());
                    return Err(Stop::Failed(truncated));
                }
                Err(Error::IoError(error)) => return Err(Stop::Failed(error.into())),
                // The reader has moved past a broken frame header.
                Err(error @ (Error::DecodeError(_) | Error::Unsupported(_)))
                    if frames.is_some() =>
                {
                    tracing::trace!(%error, "skipped a broken frame header");
                }
                Err(error) => return Err(Stop::Failed(AudioError::Malformed(error.to_string()))),
            }
        }
    }

    fn decode_frames(&mut self, confirmed: ConfirmedFrames) -> Result<(), Stop> {
        if confirmed.changed_format {
            self.track.codec = Codec::new(&self.track.params).map_err(Stop::Failed)?;
        }
        if confirmed.lost_frames > 0 {
            self.replace_with_silence(confirmed.lost_frames)?;
        }
        confirmed.frames.iter().try_for_each(|frame| match self.packets {
            Packets::Adts(_) => self.decode_adts(frame),
            Packets::Of(_) => self.decode_packet(frame),
        })
    }

    /// A decoder takes only the format that it was made for, and a station may change its own.
    fn decode_adts(&mut self, frame: &Packet) -> Result<(), Stop> {
        let format = adts::format_of(&frame.data);
        if self.adts_format.replace(format).is_some_and(|last| last != format) {
            let uncommon = || AudioError::NeedsFfmpeg { format: "uncommon AAC".into() };
            let params = adts::parameters(&frame.data).ok_or_else(uncommon);
            self.track.codec = params.and_then(|it| Codec::new(&it)).map_err(Stop::Failed)?;
        }
        self.decode_packet(&adts::payload(frame))
    }

    fn decode_timestamped(&mut self, packet: &Packet) -> Result<(), Stop> {
        let time = self.track.time_base.and_then(|base| base.calc_time(packet.pts));
        // The first packet may be trimmed, so its timestamp is not that of its first sample.
        let time = time.filter(|_| self.timeline.seconds > 0.0);
        let gap_seconds = time.map_or(0.0, |time| self.timeline.gap_before(time.as_secs_f64()));
        if gap_seconds > 0.0 {
            // A gap is damage only in FLAC and Ogg. Elsewhere, pausing a recorder leaves one.
            if [id::FORMAT_ID_FLAC, id::FORMAT_ID_OGG].contains(&self.format) {
                self.timeline.note_gap();
            }
            stop_if_done(self.timeline.fill_with_silence(gap_seconds))?;
        }
        self.decode_packet(packet)
    }

    fn decode_packet(&mut self, packet: &Packet) -> Result<(), Stop> {
        let Some(rate_hz) = self.track.codec.decode(packet, &mut self.planes) else {
            return self.replace_with_silence(1);
        };
        if !RATES_HZ.contains(&rate_hz) {
            return Err(Stop::Failed(AudioError::Rate(rate_hz)));
        }
        self.encoding.get_or_insert_with(|| self.track.codec.encoding(rate_hz, self.planes.len()));
        let past_end = packet.trim_end.get();
        if (1..=self.track.padding).contains(&past_end) {
            let tail = |plane: &mut Vec<f32>| {
                plane.split_off(plane.len().saturating_sub(past_end as usize))
            };
            self.padding_blocks.push((rate_hz, self.planes.iter_mut().map(tail).collect()));
        } else {
            self.padding_blocks.drain(..).try_for_each(|(rate_hz, planes)| {
                stop_if_done(self.timeline.push(rate_hz, &planes))
            })?;
        }
        stop_if_done(self.timeline.push(rate_hz, &self.planes))
    }

    fn replace_with_silence(&mut self, packets: u64) -> Result<(), Stop> {
        self.timeline.note_gap();
        stop_if_done(
            self.timeline.fill_with_silence(packets as f64 * self.timeline.last_block_seconds),
        )
    }
}
