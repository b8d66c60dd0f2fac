//! Keeps time in MP3 and ADTS streams, which are bare frames without timestamps.
//!
//! Their readers skip damage in silence, so the only sign of it is that more bytes were read than
//! the frames account for.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use symphonia::core::io::MediaSource;
use symphonia::core::packet::Packet;

/// While it matters where the reader is, it gets at most this much at a time.
const STEP_BYTES: u64 = 32;
/// Frames with fewer bytes than this between them count as touching.
const SLACK_BYTES: u64 = 2 * STEP_BYTES;
/// This many touching frames of one kind are audio. Fewer turn up by chance in pictures and junk.
const TRUSTED_RUN: usize = 3;

/// How far a [`MeteredSource`] has been read.
#[derive(Default)]
pub(crate) struct Meter {
    position: AtomicU64,
    switched_off: AtomicBool,
}

impl Meter {
    pub fn switch_off(&self) {
        self.switched_off.store(true, Relaxed);
    }
}

pub(crate) struct MeteredSource {
    source: BufReader<Box<dyn MediaSource>>,
    meter: Arc<Meter>,
}

impl MeteredSource {
    pub fn new(source: Box<dyn MediaSource>, meter: Arc<Meter>) -> Self {
        Self { source: BufReader::with_capacity(1 << 15, source), meter }
    }
}

impl Read for MeteredSource {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.meter.switched_off.load(Relaxed) {
            return self.source.read(buffer);
        }
        let count = self.source.by_ref().take(STEP_BYTES).read(buffer)?;
        let position = &self.meter.position;
        position.store(position.load(Relaxed) + count as u64, Relaxed);
        Ok(count)
    }
}

impl Seek for MeteredSource {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.source.seek(to).inspect(|position| self.meter.position.store(*position, Relaxed))
    }
}

impl MediaSource for MeteredSource {
    fn is_seekable(&self) -> bool {
        self.source.get_ref().is_seekable()
    }

    fn byte_len(&self) -> Option<u64> {
        self.source.get_ref().byte_len()
    }
}

/// Frames that are known to be audio, and what came before them.
#[derive(Default)]
pub(crate) struct Trusted {
    pub frames: Vec<Packet>,
    /// How many frames the damage before these has replaced.
    pub lost_frames: u64,
    /// Whether the rate or the channels differ from the frames before.
    pub changed_kind: bool,
}

pub(crate) struct FrameTracker<'a> {
    meter: Arc<Meter>,
    path: Option<&'a Path>,
    is_mpeg: bool,
    /// The frames of the current run that have not been handed out yet.
    held: Vec<Packet>,
    run_length: usize,
    run_kind: u32,
    run_start: u64,
    frame_end: u64,
    /// The kind and the end of the last trusted frame.
    last_trusted: Option<(u32, u64)>,
    trusted_bytes: u64,
    trusted_frames: u64,
}

impl<'a> FrameTracker<'a> {
    pub fn new(meter: Arc<Meter>, path: Option<&'a Path>, is_mpeg: bool) -> Self {
        Self {
            meter,
            path,
            is_mpeg,
            held: Vec::new(),
            run_length: 0,
            run_kind: 0,
            run_start: 0,
            frame_end: 0,
            last_trusted: None,
            trusted_bytes: 0,
            trusted_frames: 0,
        }
    }

    /// Takes the frame that the reader has just returned.
    pub fn push(&mut self, frame: Packet) -> Trusted {
        let (end, kind) = (self.meter.position.load(Relaxed), self.kind_of(&frame));
        let start = end.saturating_sub(frame.data.len() as u64);
        if self.run_length == 0 || kind != self.run_kind || start > self.frame_end + SLACK_BYTES {
            self.held.clear();
            (self.run_length, self.run_kind, self.run_start) = (0, kind, start);
        }
        self.frame_end = end;
        self.run_length += 1;
        self.held.push(frame);
        if self.run_length < TRUSTED_RUN {
            return Trusted::default();
        }

        let mut trusted = Trusted { frames: std::mem::take(&mut self.held), ..Trusted::default() };
        if let Some((last_kind, last_end)) = self.last_trusted.replace((kind, end)) {
            trusted.changed_kind = last_kind != kind;
            trusted.lost_frames = self.frames_between(last_end, self.run_start);
        }
        self.trusted_frames += trusted.frames.len() as u64;
        self.trusted_bytes += trusted.frames.iter().map(|f| f.data.len() as u64).sum::<u64>();
        trusted
    }

    /// The version, layer and rate in an MPEG header, and whether it is mono.
    fn kind_of(&self, frame: &Packet) -> u32 {
        match frame.data.first_chunk::<4>() {
            Some(&[_, a, b, c]) if self.is_mpeg => {
                u32::from_be_bytes([0, a & 0x1e, b & 0x0c, u8::from(c >> 6 == 3)])
            }
            _ => 0,
        }
    }

    fn frames_between(&self, from: u64, to: u64) -> u64 {
        let frames = to.saturating_sub(from) * self.trusted_frames / self.trusted_bytes.max(1);
        // One frame's worth is the header frame of a joined file, which the reader drops.
        if frames < 2 || self.path.is_some_and(|path| tag_starts_near(path, from)) {
            return 0;
        }
        frames
    }
}

/// Files that were joined end to end have tags between them, and those take no time.
fn tag_starts_near(path: &Path, position: u64) -> bool {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|mut file| {
        file.seek(SeekFrom::Start(position.saturating_sub(STEP_BYTES)))?;
        file.take(2 * SLACK_BYTES).read_to_end(&mut bytes)
    });
    read.is_ok() && bytes.windows(3).any(|window| window == b"ID3" || window == b"TAG")
}
