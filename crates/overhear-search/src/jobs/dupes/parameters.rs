//! The parameters of `dupes`.
//!
//! Those that name a measurement were chosen on `tools/copy_pairs.py`'s pairs, and on 14 tracks that
//! were encoded and converted in 14 ways. The others are conventions.

// What counts as a track's sound. These are levels under its mean power.

/// Above this, a track surely has sound that a copy must hold too.
pub const SURE_SOUND_DB: f32 = 32.0;
/// Under this, it surely has none. Between the two, a fade may end at either place.
pub const SURE_SILENCE_DB: f32 = 50.0;

// Telling duplicates from variants.

/// A duplicate may lack this much sound at an end, as when a disc is split at another place.
pub const MAX_LOST_SECONDS: f64 = 1.0;
/// A short track may lack only this share of its length.
pub const MAX_LOST_SHARE: f64 = 0.03;
/// Codecs keep more than this share of a track's peaks. Another tune over the same beat keeps less.
pub const MIN_DUPLICATE_HEARD_SHARE: f32 = 0.6;
/// Two tracks have different speeds if they drift apart by this much. A trace is more exact.
pub const MIN_DRIFT_SECONDS: f64 = 0.08;
/// How many of the strongest passages are tried as the alignment of the whole tracks.
pub const TRIED_PASSAGES: usize = 3;
/// An explanation with a jump must account for this much more of the tracks than one without.
pub const JUMP_COST_SECONDS: f64 = 2.0;
/// If this much of each track lies between two passages, it was replaced and not only cut.
pub const MIN_REPLACED_SECONDS: f64 = 2.0;
/// A variant is another mix, and not an edit, if this share of it differs.
pub const MIN_MIX_SHARE: f64 = 0.2;
/// A damaged file is still a duplicate if gaps make up less than this share of it.
pub const MAX_DAMAGED_SHARE: f64 = 0.1;

// Telling a song within a DJ's mix from an excerpt of a song.

/// A track of this length is a set or a whole album, if a song makes up less than half of it.
pub const MIN_SET_SECONDS: f64 = 600.0;
/// A shorter one is a mix too, if several other recordings make up this share of it together.
pub const MIN_MIXED_SHARE: f64 = 1.0 / 3.0;

// Ranking copies.

/// A copy is incomplete if it lacks this much sound. Frames make lengths uncertain by half of it.
pub const INCOMPLETE_SECONDS: f64 = 0.5;
/// A copy is clipped if its crest is this much lower. Measured: codecs raise it by up to 0.8 dB.
pub const CLIPPED_CREST_DB: f32 = 1.5;
/// Between lossless copies, a smaller difference counts.
pub const LOSSLESS_CLIPPED_CREST_DB: f32 = 0.3;
/// A copy is mono if its stereo width is this much less than another's.
pub const MONO_MARGIN_DB: f32 = 15.0;
/// A lesser width than this is only noise.
pub const MIN_STEREO_WIDTH_DB: f32 = -40.0;
/// A copy lacks a band if another is this much louder there. Measured: codecs that keep a band lower
/// it by up to 12 dB, and by 25 dB or more where they drop it.
pub const LOST_BAND_DB: f32 = 15.0;
/// A band has content if it is this far above the noise of 16 bits.
pub const CONTENT_DB: u8 = 10;
/// The levels of two spectra are matched in these bands, from 250 to 2,000 Hz.
pub const MATCHED_BANDS: std::ops::Range<usize> = 1..8;
/// Opus spreads what it finds in one of its bands over all of it. RFC 6716, table 55, has these edges.
pub const OPUS_EDGES_HZ: [u32; 9] = [4000, 4800, 5600, 6800, 8000, 9600, 12_000, 15_600, 21_000];
/// A resampler's filter falls between these shares of half the lower rate. Measured on ffmpeg's.
pub const RESAMPLER_SLOPE: std::ops::Range<f32> = 0.9..1.07;
/// It falls by more than this there.
pub const RESAMPLER_FALL_DB: f32 = 14.0;
/// What it lets through reaches this share.
pub const IMAGE_REACH: f32 = 1.15;
/// A spectrum is cut off if it falls by [`LOST_BAND_DB`] within this many bands of its top: 1 kHz.
pub const CUTOFF_BANDS: usize = 4;
/// A cutoff under this is that of a lossy codec at a low bit rate.
pub const MAX_CODEC_CUTOFF_HZ: u32 = 17_250;
/// A codec that has this many bits a second for each hertz of a channel's bandwidth keeps all of it.
pub const MAX_CUTTING_BITS_PER_HZ: f64 = 4.3;
/// A recording that is narrower than this takes few more bits than one channel.
pub const MIN_CODED_WIDTH_DB: f32 = -20.0;
/// A decoder that ignores a file's gapless information adds this much silence.
pub const DECODER_PADDING_SECONDS: std::ops::Range<f64> = 0.01..0.2;
/// For a codec with fewer than so many bits for each hertz, a conversion differs from it in under this
/// share of the loud band levels. Measured: its source differs in four times as many, or more.
pub const MAX_CONVERTED_SHARES: [(f64, f64); 2] = [(4.5, 0.01), (12.0, 0.0015)];
/// A band level is loud if it is within this many steps of its track's highest: 35 dB.
pub const LOUD_STEPS: u8 = 70;
/// A bit rate is lower if another is this many times as high. Tags and padding make up less.
pub const BIT_RATE_MARGIN: f64 = 1.1;
/// Each copy is held against at most this many others, so that a large group takes linear time.
pub const MAX_RIVALS: usize = 32;
