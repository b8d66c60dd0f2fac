//! Reads a container's packets, and decodes them onto the timeline.

use std::io::ErrorKind::UnexpectedEof;
use std::ops::{ControlFlow, RangeInclusive};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::errors::Error;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::well_known as id;
use symphonia::core::formats::{FormatId, FormatReader, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream};
use symphonia::core::packet::Packet;
use symphonia::core::units::TimeBase;

use crate::codec::Codec;
use crate::frames::{FrameTracker, Meter, MeteredSource, Trusted};
use crate::timeline::Timeline;
use crate::{AudioError, Damage, Decoded, Encoding, Sink, Tags};

const RATES_HZ: RangeInclusive<u32> = 1_000..=768_000;
/// Headers round their lengths, and count encoder padding or not.
const LENGTH_SLACK_SECONDS: f64 = 0.5;
const MPEG: [FormatId; 3] = [id::FORMAT_ID_MP1, id::FORMAT_ID_MP2, id::FORMAT_ID_MP3];

/// Decodes `source`, which is the file at `path` if there is one.
pub(crate) fn decode(
    source: Box<dyn MediaSource>,
    path: Option<&Path>,
    sink: &mut Sink<'_>,
) -> Result<Decoded, AudioError> {
    catch_unwind(AssertUnwindSafe(|| {
        let meter = Arc::new(Meter::default());
        let reader = probe(Box::new(MeteredSource::new(source, meter.clone())))?;
        let format = reader.format_info().format;
        let frames = if MPEG.contains(&format) || format == id::FORMAT_ID_ADTS {
            Some(FrameTracker::new(meter, path, MPEG.contains(&format)))
        } else {
            meter.switch_off();
            None
        };
        let (track, timeline) = (Track::first_of(&*reader)?, Timeline::new(sink));
        Player {
            reader,
            format,
            track,
            timeline,
            planes: Vec::new(),
            held: Vec::new(),
            encoding: None,
        }
        .run(frames)
    }))
    .unwrap_or(Err(AudioError::DecoderPanicked))
}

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

struct Track {
    id: u32,
    params: AudioCodecParameters,
    codec: Codec,
    time_base: Option<TimeBase>,
    promised_seconds: Option<f64>,
    /// The samples that an MP3's encoder says it added at the end.
    padding: u64,
}

impl Track {
    fn first_of(reader: &dyn FormatReader) -> Result<Self, AudioError> {
        let track = reader.default_track(TrackType::Audio).or(reader.first_track(TrackType::Audio));
        let track = track.ok_or(AudioError::NoAudioTrack)?;
        let params = track.codec_params.as_ref().and_then(|params| params.audio());
        let params = params.ok_or(AudioError::NoAudioTrack)?.clone();
        let format = reader.format_info().format;
        // Bare frames have a true length only in an encoder's header, which gives the delay too.
        let estimated =
            (MPEG.contains(&format) || format == id::FORMAT_ID_ADTS) && track.delay.is_none();
        let whole = reader.media_info();
        let alone = reader.tracks().len() == 1;
        let length = track.time_base.zip(track.duration);
        let length = length.or(whole.time_base.zip(whole.duration).filter(|_| alone));
        let promised = length.and_then(|(base, duration)| base.calc_duration(duration));
        Ok(Self {
            id: track.id,
            codec: Codec::new(&params)?,
            params,
            time_base: track.time_base,
            padding: track.padding.filter(|_| MPEG.contains(&format)).map_or(0, u64::from),
            promised_seconds: promised.filter(|_| !estimated).map(|time| time.as_secs_f64()),
        })
    }
}

/// Why decoding ends before the file does.
enum Stop {
    SinkIsDone,
    Failed(AudioError),
}

fn go_on(flow: ControlFlow<()>) -> Result<(), Stop> {
    flow.continue_value().ok_or(Stop::SinkIsDone)
}

struct Player<'a, 'b> {
    reader: Box<dyn FormatReader>,
    format: FormatId,
    track: Track,
    timeline: Timeline<'a, 'b>,
    planes: Vec<Vec<f32>>,
    /// Declared padding, with its rate. It is played only if the declared end proves false.
    held: Vec<(u32, Vec<Vec<f32>>)>,
    encoding: Option<Encoding>,
}

impl Player<'_, '_> {
    fn run(mut self, frames: Option<FrameTracker<'_>>) -> Result<Decoded, AudioError> {
        let tags = Tags::read(&mut *self.reader);
        let promised = self.track.promised_seconds;
        let outcome = self.play_all(frames);
        let seconds = self.timeline.seconds;
        match (outcome, promised) {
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
            _ if MPEG.contains(&self.format) => Err(AudioError::Unrecognised),
            (_, Some(_)) => Err(AudioError::Malformed("none of its audio can be decoded".into())),
            (_, None) => Err(AudioError::NoSamples),
        }
    }

    fn play_all(&mut self, mut frames: Option<FrameTracker<'_>>) -> Result<(), Stop> {
        loop {
            match self.reader.next_packet() {
                Ok(None) => return Ok(()),
                Ok(Some(packet)) if packet.track_id != self.track.id => {}
                Ok(Some(packet)) => match &mut frames {
                    Some(frames) => self.play_frames(frames.push(packet))?,
                    None => self.play_stamped(&packet)?,
                },
                Err(Error::ResetRequired) => {
                    self.track = Track::first_of(&*self.reader).map_err(Stop::Failed)?;
                    self.timeline.forget_origin();
                }
                // Live WebM and piped WAV end this way after all their audio. Ogg marks its end.
                Err(Error::IoError(error)) if error.kind() == UnexpectedEof => {
                    let cut = AudioError::Malformed("the file is cut short".into());
                    return (self.format != id::FORMAT_ID_OGG)
                        .then_some(())
                        .ok_or(Stop::Failed(cut));
                }
                Err(Error::IoError(error)) => return Err(Stop::Failed(error.into())),
                // The reader has moved past a broken frame header.
                Err(Error::DecodeError(_) | Error::Unsupported(_)) if frames.is_some() => {}
                Err(error) => return Err(Stop::Failed(AudioError::Malformed(error.to_string()))),
            }
        }
    }

    fn play_frames(&mut self, trusted: Trusted) -> Result<(), Stop> {
        if trusted.changed_kind {
            self.track.codec = Codec::new(&self.track.params).map_err(Stop::Failed)?;
        }
        if trusted.lost_frames > 0 {
            self.lose(trusted.lost_frames)?;
        }
        trusted.frames.iter().try_for_each(|frame| self.play(frame))
    }

    fn play_stamped(&mut self, packet: &Packet) -> Result<(), Stop> {
        let time = self.track.time_base.and_then(|base| base.calc_time(packet.pts));
        // The first packet may be trimmed, so its timestamp is not that of its first sample.
        let time = time.filter(|_| self.timeline.seconds > 0.0);
        let gap_seconds = time.map_or(0.0, |time| self.timeline.gap_before(time.as_secs_f64()));
        if gap_seconds > 0.0 {
            // In the other containers, a recorder that was paused leaves such gaps.
            if [id::FORMAT_ID_FLAC, id::FORMAT_ID_OGG].contains(&self.format) {
                self.timeline.note_gap();
            }
            go_on(self.timeline.fill_with_silence(gap_seconds))?;
        }
        self.play(packet)
    }

    fn play(&mut self, packet: &Packet) -> Result<(), Stop> {
        let Some(rate_hz) = self.track.codec.decode(packet, &mut self.planes) else {
            return self.lose(1);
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
            self.held.push((rate_hz, self.planes.iter_mut().map(tail).collect()));
        } else {
            self.held
                .drain(..)
                .try_for_each(|(rate_hz, held)| go_on(self.timeline.play(rate_hz, &held)))?;
        }
        go_on(self.timeline.play(rate_hz, &self.planes))
    }

    fn lose(&mut self, packets: u64) -> Result<(), Stop> {
        self.timeline.note_gap();
        go_on(self.timeline.fill_with_silence(packets as f64 * self.timeline.last_block_seconds))
    }
}
