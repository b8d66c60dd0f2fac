//! The one place that runs `ffmpeg`, for the codecs that are not built in and for radio streams.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::ops::ControlFlow;
use std::path::Path;
use std::process::{Child, ChildStderr, Command, Stdio};
use std::thread::JoinHandle;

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

/// The rate of the samples that [`Tuned`] gives.
pub const STREAM_RATE_HZ: u32 = 22_050;
/// A stream that sends nothing for this many microseconds has ended.
const STREAM_TIMEOUT_MICROSECONDS: &str = "15000000";

/// One connection to an HTTP or HTTPS stream. It reads as mono samples of 16 bits, whatever formats the
/// stream goes through. Dropping it ends ffmpeg.
pub struct Tuned {
    child: Child,
    message: Option<JoinHandle<Option<String>>>,
}

impl Tuned {
    /// Only a URL that the user typed may come here. Its redirects and playlists can lead to nothing
    /// but other HTTP and HTTPS addresses.
    pub fn to(url: &str) -> Result<Self, AudioError> {
        // ffmpeg checks no certificate unless it is asked to, and refuses that option for plain HTTP.
        let is_secure = url.to_ascii_lowercase().starts_with("https:");
        let mut child = Command::new("ffmpeg")
            .args(["-nostdin", "-v", "error", "-threads", "1"])
            .args(if is_secure { ["-tls_verify", "1"].as_slice() } else { &[] })
            .args(["-rw_timeout", STREAM_TIMEOUT_MICROSECONDS, "-probesize", "32768"])
            .args(["-protocol_whitelist", "http,https,tcp,tls,crypto"])
            .args(["-format_whitelist", &format!("hls,{FORMATS}"), "-i", url])
            .args(["-map", "0:a:0", "-ac", "1", "-ar", &STREAM_RATE_HZ.to_string()])
            .args(["-flush_packets", "1", "-f", "s16le", "-"])
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(|error| match error.kind() {
                ErrorKind::NotFound => AudioError::NeedsFfmpeg { format: "streamed".into() },
                _ => error.into(),
            })?;
        let stderr = child.stderr.take().expect("stderr is piped");
        Ok(Self { child, message: Some(std::thread::spawn(move || first_message(stderr))) })
    }

    /// Once it has been read to its end: why it ended, if ffmpeg says.
    pub fn cause(mut self) -> Option<String> {
        self.message.take()?.join().ok().flatten()
    }
}

impl Read for Tuned {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.child.stdout.as_mut().expect("stdout is piped").read(buffer)
    }
}

impl Drop for Tuned {
    fn drop(&mut self) {
        if let Err(error) = self.child.kill().and_then(|()| self.child.wait()) {
            tracing::debug!(%error, "cannot end ffmpeg");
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
