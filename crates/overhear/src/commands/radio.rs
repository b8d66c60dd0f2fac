//! An HTTP or HTTPS stream as one endless WAV. It connects again after a break, and has silence for that.

use std::io::{self, Cursor, Read};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use anyhow::{Result, anyhow, bail};
use overhear_library::{STREAM_RATE_HZ, Tuned, utc_text, wav_header};

use crate::output;

const RETRY_INTERVAL: Duration = Duration::from_secs(2);
/// A tenth of a second. Pieces are whole samples, so that a break cannot split one.
const PIECE_BYTES: u64 = 2 * STREAM_RATE_HZ as u64 / 10;

/// The argument as a URL, if it is one.
pub fn url_of(name: &Path) -> Option<&str> {
    let (scheme, _) = name.to_str()?.split_once("://")?;
    name.to_str().filter(|_| ["http", "https"].contains(&&*scheme.to_ascii_lowercase()))
}

pub struct Radio {
    url: String,
    connection: Option<Tuned>,
    /// What is to be read next.
    piece: Cursor<Vec<u8>>,
    /// Up to when the output has audio or silence.
    filled_until: Instant,
}

impl Radio {
    /// Fails if the first connection gives no audio, since the address is then most likely wrong.
    pub fn open(url: &str) -> Result<Self> {
        let mut connection = Tuned::to(url).map_err(|error| anyhow!("the stream {error}"))?;
        let Some(first) = next_piece(&mut connection)? else {
            bail!("the stream gives no audio ({})", cause_of(connection));
        };
        let piece = Cursor::new([wav_header(STREAM_RATE_HZ, u32::MAX.into()), first].concat());
        Ok(Self {
            url: url.into(),
            connection: Some(connection),
            piece,
            filled_until: Instant::now(),
        })
    }

    /// The next audio or, while there is none, silence for the time that has passed.
    fn next(&mut self) -> io::Result<Vec<u8>> {
        if let Some(mut connection) = self.connection.take() {
            if let Some(piece) = next_piece(&mut connection)? {
                (self.connection, self.filled_until) = (Some(connection), Instant::now());
                return Ok(piece);
            }
            let began = time_of(self.filled_until);
            output::note(format!("{began}: a gap begins ({})", cause_of(connection)));
        }
        std::thread::sleep(RETRY_INTERVAL);
        let mut connection = Tuned::to(&self.url).map_err(io::Error::other)?;
        let piece = next_piece(&mut connection)?;
        let gap = std::mem::replace(&mut self.filled_until, Instant::now()).elapsed();
        let mut bytes = vec![0; 2 * (gap.as_secs_f64() * f64::from(STREAM_RATE_HZ)) as usize];
        if let Some(piece) = piece {
            output::note(format!("{}: the gap ends", time_of(Instant::now())));
            self.connection = Some(connection);
            bytes.extend(piece);
        }
        Ok(bytes)
    }
}

impl Read for Radio {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.piece.position() == self.piece.get_ref().len() as u64 {
            self.piece = Cursor::new(self.next()?);
        }
        self.piece.read(buffer)
    }
}

/// `None` at the connection's end.
fn next_piece(connection: &mut Tuned) -> io::Result<Option<Vec<u8>>> {
    let mut piece = Vec::new();
    connection.take(PIECE_BYTES).read_to_end(&mut piece)?;
    piece.truncate(piece.len() / 2 * 2);
    Ok(Some(piece).filter(|piece| !piece.is_empty()))
}

fn cause_of(connection: Tuned) -> String {
    connection.cause().unwrap_or("the server ended it".into())
}

fn time_of(moment: Instant) -> String {
    let since_1970 = (SystemTime::now() - moment.elapsed()).duration_since(UNIX_EPOCH);
    utc_text(since_1970.unwrap_or_default().as_secs_f64()).unwrap_or_default()
}
