//! The one place that runs `ffmpeg`, for the codecs that are not built in.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, ErrorKind};
use std::ops::ControlFlow;
use std::path::Path;
use std::process::{ChildStderr, Command, Stdio};

use crate::demux::decode_stream;
use crate::{AudioError, Damage, Decoded, Sink};

/// Formats that hold their own audio. Playlists and the like would make ffmpeg open other files.
const FORMATS: &str = "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,dtshd,eac3,flac,flv,iff,\
    libopenmpt,loas,matroska,mlp,mov,mp3,mpc,mpc8,mpeg,mpegts,ogg,oma,rm,shn,tak,truehd,tta,voc,\
    w64,wav,wv";

/// Decodes `path`, whose format is called `format` in messages and in the result.
pub(crate) fn decode(
    path: &Path,
    format: &str,
    lossless: bool,
    sink: &mut Sink<'_>,
) -> Result<Decoded, AudioError> {
    let mut input = OsString::from("file:");
    input.push(path);
    let mut child = Command::new("ffmpeg")
        .args(["-nostdin", "-v", "error", "-threads", "1"])
        .args(["-protocol_whitelist", "file", "-format_whitelist", FORMATS, "-i"])
        .arg(input)
        .args(["-map", "0:a:0", "-af", "aresample=async=1", "-c:a", "pcm_f32le", "-f", "wav", "-"])
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(|error| match error.kind() {
            ErrorKind::NotFound => AudioError::NeedsFfmpeg { format: format.into() },
            _ => error.into(),
        })?;
    let stdout = child.stdout.take().expect("stdout is piped");
    let stderr = child.stderr.take().expect("stderr is piped");
    let message = std::thread::spawn(move || first_message(stderr));

    let mut flow = ControlFlow::Continue(());
    let result = decode_stream(stdout, &mut |block| {
        flow = sink(block);
        flow
    });
    // The pipe is closed by now, which ends an ffmpeg that has more to write.
    child.wait()?;
    // If the sink stopped early, ffmpeg only reports the closed pipe.
    let message = message.join().ok().flatten().filter(|_| flow.is_continue());
    match (result, message) {
        (Err(_), Some(cause)) => Err(AudioError::Malformed(cause)),
        (Err(error), None) => Err(error),
        (Ok(mut decoded), message) => {
            decoded.encoding.codec = format.to_lowercase();
            decoded.encoding.lossless = lossless;
            decoded.damage = decoded.damage.or(message.map(Damage::Reported));
            Ok(decoded)
        }
    }
}

/// The first line that ffmpeg logs. The rest is read too, because ffmpeg would stall on a full
/// pipe.
fn first_message(stderr: ChildStderr) -> Option<String> {
    let mut lines = BufReader::new(stderr).split(b'\n').map_while(Result::ok);
    let first = String::from_utf8_lossy(&lines.next()?).into_owned();
    lines.for_each(drop);
    // Drop the "[decoder @ address]" or "file:path:" that starts the line.
    let cause = first.split_once("] ").or(first.rsplit_once(": ")).map_or(&*first, |split| split.1);
    Some(format!("ffmpeg: {}", cause.trim()))
}
