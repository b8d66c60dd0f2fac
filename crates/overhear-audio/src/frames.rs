//! Keeps time in MP3 and ADTS streams, which are bare frames without timestamps.
//!
//! Their readers skip damage without reporting it. The only sign is that more bytes were read than
//! the frames account for, so this module tracks the reader's position.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use symphonia::core::io::MediaSource;
use symphonia::core::packet::Packet;

/// The most bytes that the reader gets at a time. Its position is thus known to within this.
const STEP_BYTES: u64 = 32;
/// The file itself is read in pieces of this size.
const BUFFER_BYTES: usize = 1 << 15;
/// Frames with fewer bytes than this between them count as adjacent.
const SLACK_BYTES: u64 = 2 * STEP_BYTES;
/// This many adjacent frames of one format count as audio. Shorter runs turn up by chance in
/// pictures and junk.
const MIN_RUN_FRAMES: usize = 3;

/// How far a [`TrackedSource`] has been read.
#[derive(Default)]
pub(crate) struct ReadPosition {
    bytes: AtomicU64,
    is_untracked: AtomicBool,
}

impl ReadPosition {
    /// Allows reads of any size, for formats that have timestamps.
    pub fn stop_tracking(&self) {
        self.is_untracked.store(true, Relaxed);
    }
}

/// A source that is read in small steps, and publishes how far it has been read.
pub(crate) struct TrackedSource {
    source: BufReader<Box<dyn MediaSource>>,
    position: Arc<ReadPosition>,
}

impl TrackedSource {
    pub fn new(source: Box<dyn MediaSource>, position: Arc<ReadPosition>) -> Self {
        Self { source: BufReader::with_capacity(BUFFER_BYTES, source), position }
    }
}

impl Read for TrackedSource {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.position.is_untracked.load(Relaxed) {
            return self.source.read(buffer);
        }
        let count = self.source.by_ref().take(STEP_BYTES).read(buffer)?;
        let bytes = &self.position.bytes;
        bytes.store(bytes.load(Relaxed) + count as u64, Relaxed);
        Ok(count)
    }
}

impl Seek for TrackedSource {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.source.seek(to).inspect(|position| self.position.bytes.store(*position, Relaxed))
    }
}

impl MediaSource for TrackedSource {
    fn is_seekable(&self) -> bool {
        self.source.get_ref().is_seekable()
    }

    fn byte_len(&self) -> Option<u64> {
        self.source.get_ref().byte_len()
    }
}

/// Frames that are known to be audio, and what came before them.
#[derive(Default)]
pub(crate) struct ConfirmedFrames {
    pub frames: Vec<Packet>,
    /// How many frames the damage before these has replaced.
    pub lost_frames: u64,
    /// Whether the rate or the channels differ from the frames before.
    pub changed_format: bool,
}

/// Tells real frames from chance ones, and counts the frames that damage has replaced.
pub(crate) struct FrameTracker<'a> {
    position: Arc<ReadPosition>,
    path: Option<&'a Path>,
    is_mpeg: bool,
    /// The frames of the current run that have not been handed out yet.
    held: Vec<Packet>,
    run_length: usize,
    run_format: u32,
    run_start: u64,
    frame_end: u64,
    /// The format and the end of the last confirmed frame.
    last_confirmed: Option<(u32, u64)>,
    confirmed_bytes: u64,
    confirmed_frames: u64,
}

impl<'a> FrameTracker<'a> {
    pub fn new(position: Arc<ReadPosition>, path: Option<&'a Path>, is_mpeg: bool) -> Self {
        Self {
            position,
            path,
            is_mpeg,
            held: Vec::new(),
            run_length: 0,
            run_format: 0,
            run_start: 0,
            frame_end: 0,
            last_confirmed: None,
            confirmed_bytes: 0,
            confirmed_frames: 0,
        }
    }

    /// Takes the frame that the reader has just returned.
    pub fn push(&mut self, frame: Packet) -> ConfirmedFrames {
        let end = self.position.bytes.load(Relaxed);
        let format = self.format_of(&frame);
        let start = end.saturating_sub(frame.data.len() as u64);
        if self.run_length == 0 || format != self.run_format || start > self.frame_end + SLACK_BYTES
        {
            self.held.clear();
            (self.run_length, self.run_format, self.run_start) = (0, format, start);
        }
        self.frame_end = end;
        self.run_length += 1;
        self.held.push(frame);
        if self.run_length < MIN_RUN_FRAMES {
            return ConfirmedFrames::default();
        }

        let mut confirmed = ConfirmedFrames {
            frames: std::mem::take(&mut self.held),
            ..ConfirmedFrames::default()
        };
        if let Some((last_format, last_end)) = self.last_confirmed.replace((format, end)) {
            confirmed.changed_format = last_format != format;
            confirmed.lost_frames = self.frames_between(last_end, self.run_start);
        }
        self.confirmed_frames += confirmed.frames.len() as u64;
        self.confirmed_bytes += confirmed.frames.iter().map(|f| f.data.len() as u64).sum::<u64>();
        confirmed
    }

    /// The version, layer and rate in an MPEG header, and whether it is mono.
    fn format_of(&self, frame: &Packet) -> u32 {
        match frame.data.first_chunk::<4>() {
            Some(&[_, a, b, c]) if self.is_mpeg => {
                u32::from_be_bytes([0, a & 0x1e, b & 0x0c, u8::from(c >> 6 == 3)])
            }
            _ => 0,
        }
    }

    /// Estimates how many frames are lost between two byte positions, from the mean frame size.
    fn frames_between(&self, from: u64, to: u64) -> u64 {
        let frames = to.saturating_sub(from) * self.confirmed_frames / self.confirmed_bytes.max(1);
        // A gap of one frame is no damage: the reader drops the header frame of each joined file.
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
    if let Err(error) = read {
        tracing::debug!(?path, %error, "cannot look for a tag between two frames");
        return false;
    }
    bytes.windows(3).any(|window| window == b"ID3" || window == b"TAG")
}
