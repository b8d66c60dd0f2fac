//! Records a query from the default microphone.

use anyhow::Result;
use tempfile::NamedTempFile;

#[cfg(not(feature = "mic"))]
pub fn record(_seconds: u32) -> Result<NamedTempFile> {
    anyhow::bail!(
        "this overhear was built without the `mic` feature: record on the page, with `overhear serve --open`"
    )
}

/// A WAV file of what is heard from now on.
#[cfg(feature = "mic")]
pub fn record(seconds: u32) -> Result<NamedTempFile> {
    use std::io::Write;
    use std::sync::mpsc::channel;
    use std::time::Duration;

    use anyhow::Context;
    use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};

    let device = cpal::default_host().default_input_device().context("there is no microphone")?;
    let unusable =
        |error: &dyn std::fmt::Display| anyhow::anyhow!("cannot use the microphone: {error}");
    let config = device.default_input_config().map_err(|error| unusable(&error))?.config();
    let (rate_hz, channels) = (config.sample_rate, usize::from(config.channels));
    let (sender, blocks) = channel();
    let hear = move |frames: &[f32], _: &_| {
        let mono = frames.chunks(channels).map(|frame| frame.iter().sum::<f32>() / channels as f32);
        sender.send(mono.collect::<Vec<_>>()).ok();
    };
    let warn = |error| crate::output::note(format!("warning: the microphone: {error}"));
    let stream =
        device.build_input_stream(config, hear, warn, None).map_err(|error| unusable(&error))?;
    stream.play().map_err(|error| unusable(&error))?;
    crate::output::note(format!("listening for {seconds} s"));

    let (mut samples, wanted) = (Vec::new(), (seconds * rate_hz) as usize);
    while samples.len() < wanted {
        samples.extend(
            blocks.recv_timeout(Duration::from_secs(5)).context("the microphone gives no sound")?,
        );
    }
    drop(stream);
    let mut file = NamedTempFile::new()?;
    file.write_all(&overhear_library::wav_bytes(rate_hz, &samples[..wanted]))?;
    Ok(file)
}
