//! Writes 16-bit mono WAV, and repairs a WAV header that has a wrong length.

use std::io::{self, Cursor, Read};

/// Replaces a WAV file's outer length, which many programs get wrong, with "unknown". Other files
/// pass unchanged.
pub(crate) fn without_riff_length(mut file: impl Read) -> io::Result<impl Read> {
    let mut head = Vec::new();
    file.by_ref().take(8).read_to_end(&mut head)?;
    if head.starts_with(b"RIFF") {
        head[4..].fill(0xff);
    }
    Ok(Cursor::new(head).chain(file))
}

/// Replaces the length of a WAV stream's audio with "unknown" too. A program that writes to a pipe
/// has to guess it, and sox guesses 2 GiB. Other streams pass unchanged.
pub(crate) fn without_lengths(stream: impl Read) -> io::Result<impl Read> {
    const HEAD_BYTES: u64 = 4096;
    let (mut stream, mut head) = (without_riff_length(stream)?, Vec::new());
    stream.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    let mut chunk = if head.starts_with(b"RIFF") { 12 } else { head.len() };
    while let Some((id, length)) = head.get_mut(chunk..chunk + 8).map(|it| it.split_at_mut(4)) {
        if id == b"data" {
            length.fill(0xff);
            break;
        }
        let bytes = u32::from_le_bytes([length[0], length[1], length[2], length[3]]);
        chunk += 8 + u64::from(bytes).next_multiple_of(2).min(HEAD_BYTES) as usize;
    }
    Ok(Cursor::new(head).chain(stream))
}

/// `samples` as a 16-bit mono WAV file. Samples beyond ±1 are clipped.
pub fn wav_bytes(rate_hz: u32, samples: &[f32]) -> Vec<u8> {
    let mut wav = wav_header(rate_hz, samples.len() as u64);
    wav.extend(wav_data(samples));
    wav
}

/// The header of a 16-bit mono WAV file, for a writer that does not hold all the samples at once.
pub fn wav_header(rate_hz: u32, samples: u64) -> Vec<u8> {
    let data_bytes = u32::try_from(samples * 2).unwrap_or(u32::MAX);
    [
        b"RIFF".as_slice(),
        &data_bytes.saturating_add(36).to_le_bytes(),
        b"WAVEfmt \x10\0\0\0\x01\0\x01\0",
        &rate_hz.to_le_bytes(),
        &(rate_hz * 2).to_le_bytes(),
        b"\x02\0\x10\0data",
        &data_bytes.to_le_bytes(),
    ]
    .concat()
}

/// The bytes of `samples`, to follow a [`wav_header`].
pub fn wav_data(samples: &[f32]) -> impl Iterator<Item = u8> {
    samples.iter().flat_map(|sample| ((sample * 32768.0).round() as i16).to_le_bytes())
}
