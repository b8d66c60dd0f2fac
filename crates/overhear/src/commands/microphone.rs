//! Records a query from the default microphone.

use std::io::Write;
use std::sync::mpsc::Receiver;
use std::time::Duration;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

/// A microphone that gives no samples for this long is taken for broken.
const PATIENCE: Duration = Duration::from_secs(5);

/// A recording that goes on until it is dropped.
pub struct Recorder {
    rate_hz: u32,
    blocks: Receiver<Vec<f32>>,
    samples: Vec<f32>,
    _stream: Box<dyn std::any::Any>,
}

impl Recorder {
    #[cfg(not(feature = "mic"))]
    pub fn start() -> Result<Self> {
        anyhow::bail!(
            "this overhear was built without the `mic` feature: record on the page, with `overhear serve --open`"
        )
    }

    #[cfg(feature = "mic")]
    pub fn start() -> Result<Self> {
        use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};

        let device =
            cpal::default_host().default_input_device().context("there is no microphone")?;
        let unusable =
            |error: &dyn std::fmt::Display| anyhow::anyhow!("cannot use the microphone: {error}");
        let config = device.default_input_config().map_err(|error| unusable(&error))?.config();
        let (rate_hz, channels) = (config.sample_rate, usize::from(config.channels));
        let (sender, blocks) = std::sync::mpsc::channel();
        let hear = move |frames: &[f32], _: &_| {
            let mono =
                frames.chunks(channels).map(|frame| frame.iter().sum::<f32>() / channels as f32);
            if sender.send(mono.collect()).is_err() {
                tracing::trace!("the recording is over");
            }
        };
        let warn = |error| crate::output::note(format!("warning: the microphone: {error}"));
        let stream = device
            .build_input_stream(config, hear, warn, None)
            .map_err(|error| unusable(&error))?;
        stream.play().map_err(|error| unusable(&error))?;
        Ok(Self { rate_hz, blocks, samples: Vec::new(), _stream: Box::new(stream) })
    }

    /// The whole seconds that have been recorded.
    pub fn seconds(&mut self) -> u32 {
        self.samples.extend(self.blocks.try_iter().flatten());
        self.samples.len() as u32 / self.rate_hz
    }

    /// A WAV file of the first seconds. It waits for them.
    pub fn first(&mut self, seconds: u32) -> Result<NamedTempFile> {
        let wanted = (seconds * self.rate_hz) as usize;
        while self.samples.len() < wanted {
            self.samples.extend(
                self.blocks.recv_timeout(PATIENCE).context("the microphone gives no sound")?,
            );
        }
        let mut file = NamedTempFile::new()?;
        file.write_all(&overhear_library::wav_bytes(self.rate_hz, &self.samples[..wanted]))?;
        Ok(file)
    }
}
