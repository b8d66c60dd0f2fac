//! Turns a music file into a stream of mono samples, in bounded memory, and reads its tags.
//!
//! The format is chosen by content. Where a damaged file has a gap, the stream has silence, so a
//! second in the stream is that second of the music.
//!
//! ```
//! use std::ops::ControlFlow;
//!
//! let wav = overhear_audio::wav_bytes(8000, &[0.25; 4000]);
//! let mut loudest = 0.0_f32;
//! let decoded = overhear_audio::decode_stream(std::io::Cursor::new(wav), &mut |block| {
//!     loudest = block.samples.iter().fold(loudest, |a, b| a.max(*b));
//!     ControlFlow::Continue(())
//! })?;
//! assert_eq!((decoded.seconds as f32, loudest), (0.5, 0.25));
//! # Ok::<(), overhear_audio::AudioError>(())
//! ```

mod adts;
mod block;
mod codec;
mod cover;
mod decode;
mod decoded;
mod demux;
mod error;
mod ffmpeg;
mod frames;
pub mod midi;
mod mix;
mod opus;
mod pcm;
mod sniff;
mod synth;
mod tags;
mod timeline;
mod wav;

pub use block::{Block, Sink};
pub use cover::Cover;
pub use decode::{decode_file, decode_live};
pub use decoded::{Decoded, Encoding};
pub use demux::decode_stream;
pub use error::{AudioError, Damage};
pub use ffmpeg::{STREAM_RATE_HZ, Tuned};
pub use tags::Tags;
pub use wav::{wav_bytes, wav_data, wav_header};
