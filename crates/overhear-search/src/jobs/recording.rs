//! Decodes a long recording on a thread of its own, and hands on its peaks in batches.

use std::io::Read;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::{Duration, SystemTime};

use overhear_analysis::evidence_map::Spectrogram;
use overhear_analysis::peaks::Peak;
use overhear_analysis::{Analyzer, Wanted};
use overhear_audio::{Damage, Sink};
use overhear_control::Control;
use overhear_store::Span;

use crate::kinds::clip::parameters::SECOND;
use crate::listen::{check_length, decode_span};
use crate::{Listening, Result};

/// The longest recording, in seconds: 190 days. A tick has 32 bits, which last for 198.
const MAX_SECONDS: f64 = 190.0 * 24.0 * 3600.0;
/// A batch has the peaks of this much audio.
const BATCH_SECONDS: f64 = 4.0;
/// The decoder may be this many batches ahead of the search.
const QUEUED_BATCHES: usize = 16;
/// While a pipe is silent, the control is checked this often.
const CHECK_INTERVAL: Duration = Duration::from_millis(100);

/// Audio of any length.
pub enum Recording {
    /// A file.
    File(PathBuf),
    /// A pipe, in a format that needs neither seeking nor ffmpeg, such as WAV, FLAC or MP3.
    Stream(Box<dyn Read + Send + Sync>),
}

/// The next peaks of a recording. With the earlier ones, they are all that lie before `end_tick`.
pub struct PeakBatch {
    pub peaks: Vec<Peak>,
    /// They reach at least as far as the peaks.
    pub frames: Spectrogram,
    pub end_tick: u32,
    pub is_last: bool,
    /// For a stream: how many seconds had been read when the batch was made, and when that was.
    pub arrival: Option<(f64, SystemTime)>,
    /// In the last batch: the first thing that was wrong with the recording.
    pub damage: Option<Damage>,
}

/// The receiving end of the decoding thread. Dropping it ends that thread at its next batch.
pub struct PeakReader(Receiver<Result<PeakBatch>>);

impl PeakReader {
    /// The thread is never joined, since a pipe may never give it another byte.
    pub fn start(recording: Recording, span: Span, control: Control) -> Self {
        let (sender, receiver) = sync_channel(QUEUED_BATCHES);
        std::thread::spawn(move || {
            let last = decode(recording, span.limited_to(MAX_SECONDS), &control, &sender);
            if sender.send(last).is_err() {
                tracing::debug!("a scan ended before its recording did");
            }
        });
        Self(receiver)
    }

    /// Waits for the next batch. It must not be called again after the last one, or after an error.
    pub fn next(&self, control: &Control) -> Result<PeakBatch> {
        loop {
            control.check()?;
            match self.0.recv_timeout(CHECK_INTERVAL) {
                Ok(batch) => return batch,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => panic!("the decoding thread panicked"),
            }
        }
    }
}

/// Sends every batch but the last, which it returns.
fn decode(
    recording: Recording,
    span: Span,
    control: &Control,
    sender: &SyncSender<Result<PeakBatch>>,
) -> Result<PeakBatch> {
    let mut analyzer =
        Analyzer::new(Wanted { spectrogram_frames: usize::MAX, ..Wanted::QUERY_PEAKS });
    let is_stream = matches!(recording, Recording::Stream(_));
    let (mut seconds, mut sent_seconds) = (0.0, 0.0);
    let sink: &mut Sink<'_> = &mut |block| {
        analyzer.push(block.rate_hz, block.samples);
        seconds += block.samples.len() as f64 / f64::from(block.rate_hz);
        if seconds < sent_seconds + BATCH_SECONDS {
            return ControlFlow::Continue(());
        }
        sent_seconds = seconds;
        let end_tick = ((seconds - Analyzer::PEAK_DELAY_SECONDS) * SECOND) as u32;
        let arrival = is_stream.then(|| (span.from_seconds + seconds, SystemTime::now()));
        let batch = PeakBatch {
            peaks: analyzer.take_peaks(),
            frames: analyzer.take_spectrogram(),
            end_tick,
            is_last: false,
            arrival,
            damage: None,
        };
        if sender.send(Ok(batch)).is_ok() {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    };
    let decoded = match recording {
        Recording::File(path) => Listening::new(&path, span).with_control(control).decode(sink)?,
        Recording::Stream(stream) => {
            let decode = |sink: &mut Sink<'_>| overhear_audio::decode_live(stream, sink);
            decode_span(decode, span, Some(control), sink)?
        }
    };
    let analysis = analyzer.finish();
    check_length(analysis.seconds)?;
    let end_tick = (analysis.seconds * SECOND) as u32;
    Ok(PeakBatch {
        peaks: analysis.peaks,
        frames: analysis.spectrogram,
        end_tick,
        is_last: true,
        arrival: None,
        damage: decoded.damage,
    })
}
