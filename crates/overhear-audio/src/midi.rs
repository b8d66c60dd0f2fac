//! Reads a standard MIDI file into notes that are timed in seconds.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::io::Read;
use std::path::Path;

use midly::{Format, MetaMessage, MidiMessage, Timing, TrackEventKind};
use serde::Serialize;

pub use crate::error::MidiError;
use crate::error::{AudioError, MAX_MIDI_BYTES, MAX_MIDI_HOURS};

/// General MIDI keeps channel 10, counted from 1, for drums.
const DRUM_CHANNEL: u8 = 9;
/// The tempo until a file sets one: 120 beats a minute.
const DEFAULT_SECONDS_PER_BEAT: f64 = 0.5;

/// One key, pressed once.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Note {
    /// The second at which the key is struck.
    pub start: f64,
    /// The second at which it is released.
    pub end: f64,
    /// The key: 60 is middle C.
    pub key: u8,
    /// How hard it is struck, from 1 to 127.
    pub velocity: u8,
}

/// The notes of one channel of one track.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Part {
    /// The track, counted from 0.
    pub track: usize,
    /// The channel, counted from 0.
    pub channel: u8,
    /// Its notes, in order of their starts.
    pub notes: Vec<Note>,
}

/// What a MIDI file plays, drums aside.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Score {
    /// The title of a karaoke file.
    pub title: Option<String>,
    /// When the last note ends.
    pub seconds: f64,
    /// The parts that have notes.
    pub parts: Vec<Part>,
    /// What is wrong with the file, if only some of it could be read.
    pub damage: Option<String>,
}

impl Score {
    /// Reads a file of type 0 or 1.
    pub fn read(path: &Path) -> Result<Self, AudioError> {
        let mut bytes = Vec::new();
        crate::sniff::open(path)?.take(MAX_MIDI_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        Ok(Self::parse(&bytes)?)
    }

    /// Parses the bytes of a file of type 0 or 1.
    pub fn parse(bytes: &[u8]) -> Result<Self, MidiError> {
        if bytes.len() > MAX_MIDI_BYTES {
            return Err(MidiError::TooLarge);
        }
        let broken = |error: midly::Error| MidiError::Broken(error.kind().message().into());
        let (header, tracks) = midly::parse(bytes).map_err(broken)?;
        if header.format == Format::Sequential {
            return Err(MidiError::Patterns);
        }
        let declared_tracks = tracks.size_hint().0;
        let mut events = Vec::new();
        let mut damage = None;
        let mut found = 0;
        for (track, reader) in tracks.flatten().enumerate() {
            let mut tick = 0;
            let mut has_end = false;
            for event in reader.map_while(Result::ok) {
                tick += u64::from(event.delta.as_int());
                events.push((tick, track, event.kind));
                has_end = event.kind == TrackEventKind::Meta(MetaMessage::EndOfTrack);
                if has_end {
                    break;
                }
            }
            found += 1;
            if !has_end {
                damage.get_or_insert(format!("track {found} breaks off"));
            }
        }
        if found < declared_tracks {
            damage.get_or_insert(format!("it has {found} of its {declared_tracks} tracks"));
        }
        events.sort_by_key(|&(tick, ..)| tick);

        let mut builder = ScoreBuilder::new(header.timing)?;
        for (tick, track, kind) in events {
            builder.add_event(tick, track, kind);
        }
        let score = builder.finish(damage);
        match score.damage {
            Some(damage) if score.parts.is_empty() => Err(MidiError::Broken(damage)),
            None if score.parts.is_empty() => Err(MidiError::NoNotes),
            _ if score.seconds > MAX_MIDI_HOURS * 3600.0 => Err(MidiError::TooLarge),
            _ => Ok(score),
        }
    }
}

/// Turns the events of all tracks, given in order of time, into notes.
struct ScoreBuilder {
    /// `None` under SMPTE timing, where a tick has a fixed length whatever the tempo.
    ticks_per_beat: Option<f64>,
    seconds_per_tick: f64,
    tick: u64,
    second: f64,
    title: Option<String>,
    parts: BTreeMap<(usize, u8), Vec<Note>>,
    /// The notes that are not yet released, oldest first, by track, channel and key.
    held: HashMap<(usize, u8, u8), VecDeque<usize>>,
}

impl ScoreBuilder {
    fn new(timing: Timing) -> Result<Self, MidiError> {
        let (ticks_per_beat, seconds_per_tick) = match timing {
            Timing::Metrical(ticks) => {
                let ticks = f64::from(ticks.as_int());
                (Some(ticks), DEFAULT_SECONDS_PER_BEAT / ticks)
            }
            Timing::Timecode(rate, ticks) => {
                (None, 1.0 / f64::from(rate.as_f32()) / f64::from(ticks))
            }
        };
        if seconds_per_tick.is_infinite() {
            return Err(MidiError::Broken("its header gives time no unit".into()));
        }
        Ok(Self {
            ticks_per_beat,
            seconds_per_tick,
            tick: 0,
            second: 0.0,
            title: None,
            parts: BTreeMap::new(),
            held: HashMap::new(),
        })
    }

    fn add_event(&mut self, tick: u64, track: usize, kind: TrackEventKind<'_>) {
        self.second += (tick - self.tick) as f64 * self.seconds_per_tick;
        self.tick = tick;
        match kind {
            TrackEventKind::Meta(MetaMessage::Tempo(micros)) if micros > 0 => {
                if let Some(ticks) = self.ticks_per_beat {
                    self.seconds_per_tick = f64::from(micros.as_int()) / 1e6 / ticks;
                }
            }
            // Karaoke files mark their title with "@T".
            TrackEventKind::Meta(MetaMessage::Text([b'@', b'T', title @ ..])) => {
                self.title.get_or_insert_with(|| String::from_utf8_lossy(title).trim().into());
            }
            TrackEventKind::Midi { channel, message } if channel != DRUM_CHANNEL => {
                self.press_or_release(track, channel.as_int(), message);
            }
            _ => {}
        }
    }

    fn press_or_release(&mut self, track: usize, channel: u8, message: MidiMessage) {
        let (key, velocity) = match message {
            MidiMessage::NoteOn { key, vel } => (key.as_int(), vel.as_int()),
            MidiMessage::NoteOff { key, .. } => (key.as_int(), 0),
            _ => return,
        };
        let notes = self.parts.entry((track, channel)).or_default();
        let held = self.held.entry((track, channel, key)).or_default();
        if velocity > 0 {
            held.push_back(notes.len());
            notes.push(Note { start: self.second, end: f64::INFINITY, key, velocity });
        } else if let Some(oldest) = held.pop_front() {
            notes[oldest].end = self.second;
        }
    }

    fn finish(self, damage: Option<String>) -> Score {
        let mut parts = Vec::new();
        let mut seconds = 0.0_f64;
        for ((track, channel), mut notes) in
            self.parts.into_iter().filter(|part| !part.1.is_empty())
        {
            // A note that is never released would hide the rest of its part, so end it where the
            // next one starts.
            let mut start = self.second;
            let mut next_start = self.second;
            for note in notes.iter_mut().rev() {
                if note.start < start {
                    (start, next_start) = (note.start, start);
                }
                if note.end.is_infinite() {
                    note.end = next_start;
                }
                seconds = seconds.max(note.end);
            }
            parts.push(Part { track, channel, notes });
        }
        Score { title: self.title.filter(|title| !title.is_empty()), seconds, parts, damage }
    }
}
