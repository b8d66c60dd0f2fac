//! Computes the 518 features of the Free Music Archive (FMA) for an audio file, and writes them in
//! the layout of FMA's `features.csv`, so that they can be compared with that table.

use std::io;
use std::ops::ControlFlow;
use std::path::Path;

use overhear_analysis::dsp::Resampler;
use overhear_analysis::fma::{self, Column};
use overhear_audio::{AudioError, Damage};
use overhear_control::{Control, Stopped};

/// The longest track, since all its samples are held in memory. This is 101 minutes at 44.1 kHz.
const MAX_SAMPLES: usize = 1 << 28;

/// Why a file has no features. Each message continues a sentence that starts with its name.
#[derive(Debug, thiserror::Error)]
pub enum FeatureError {
    /// It cannot be decoded.
    #[error(transparent)]
    Audio(#[from] AudioError),
    /// It has more than 2²⁸ samples.
    #[error("is too long for features: the limit at its sample rate is {minutes} minutes")]
    TooLong {
        /// The limit.
        minutes: usize,
    },
    /// The caller stopped the work.
    #[error("was not measured: {0}")]
    Stopped(#[from] Stopped),
}

impl FeatureError {
    /// The stable name of this error, for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Audio(error) => error.code(),
            Self::TooLong { .. } => "too_long_for_features",
            Self::Stopped(stopped) => stopped.code(),
        }
    }
}

/// The features of one file.
#[derive(Debug)]
pub struct Features {
    /// A value for each of [`fma::columns`].
    pub values: Vec<f32>,
    /// What was wrong with a file that could be used only in part.
    pub damage: Option<Damage>,
}

impl Features {
    /// Decodes and measures a file, at the sample rate that it starts with.
    pub fn of_file(path: &Path, control: &Control) -> Result<Self, FeatureError> {
        let mut samples = Vec::new();
        let mut track = None;
        let decoded = overhear_audio::decode_file(path, &mut |block| {
            let (_, resampler) =
                track.get_or_insert_with(|| (block.rate_hz, Resampler::new(block.rate_hz)));
            resampler.push(block.rate_hz, block.samples, &mut samples);
            if samples.len() > MAX_SAMPLES || control.check().is_err() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })?;
        control.check()?;
        let (rate_hz, mut resampler) = track.ok_or(AudioError::NoSamples)?;
        if samples.len() > MAX_SAMPLES {
            return Err(FeatureError::TooLong { minutes: MAX_SAMPLES / rate_hz as usize / 60 });
        }
        resampler.finish(&mut samples);
        Ok(Self { values: fma::features(rate_hz, &samples), damage: decoded.damage })
    }

    /// Each value with its column's name, such as `mfcc_mean_01`.
    pub fn named(&self) -> impl Iterator<Item = (String, f32)> {
        fma::columns().map(|column| column.to_string()).zip(self.values.iter().copied())
    }
}

/// A file's value in the `track_id` column. For one of FMA's own files, such as `000/000002.mp3`,
/// it is the number. For any other file it is the path.
pub fn track_id(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let folder = path.parent().and_then(Path::file_name).unwrap_or_default();
    // FMA keeps each file in a folder that is named by its first three digits.
    let is_fma =
        stem.len() == 6 && stem.bytes().all(|b| b.is_ascii_digit()) && folder == &stem[..3];
    match (stem.parse::<u32>(), path.to_string_lossy()) {
        (Ok(number), _) if is_fma => number.to_string(),
        // A spreadsheet would take a path that starts like this for a formula.
        (_, text) if text.starts_with(['=', '+', '-', '@', '\t', '\r']) => format!("./{text}"),
        (_, text) => text.into_owned(),
    }
}

/// Writes rows in the layout of FMA's `features.csv`.
pub struct FeatureWriter<W: io::Write>(csv::Writer<W>);

impl<W: io::Write> FeatureWriter<W> {
    /// Writes the four header rows.
    pub fn new(out: W) -> io::Result<Self> {
        let mut writer = Self(csv::Writer::from_writer(out));
        let cells = |cell: fn(Column) -> String| fma::columns().map(cell);
        writer.write_record("feature", cells(|column| column.feature.into()))?;
        writer.write_record("statistics", cells(|column| column.statistic.into()))?;
        writer.write_record("number", cells(|column| format!("{:02}", column.number)))?;
        writer.write_record("track_id", cells(|_| String::new()))?;
        Ok(writer)
    }

    /// Writes one track.
    pub fn row(&mut self, id: &str, features: &Features) -> io::Result<()> {
        self.write_record(id, features.values.iter().map(|value| format!("{value:e}")))
    }

    fn write_record(&mut self, first: &str, rest: impl Iterator<Item = String>) -> io::Result<()> {
        // Keep the kind of an I/O error, so that the caller can recognise a closed pipe.
        let with_kind = |error: csv::Error| match error.kind() {
            csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
            _ => error.into(),
        };
        self.0.write_record(std::iter::once(first.into()).chain(rest)).map_err(with_kind)?;
        self.0.flush()
    }
}
