//! The analyses that are stored for each track, and their versions.

use overhear_analysis::Analysis;
use overhear_analysis::peaks::TICKS_PER_SECOND;

use super::{fidelity, melody, peaks, sound};

/// One analysis. Its number names it on disk, so it is never changed or used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    /// Spectral peaks, to identify clips by.
    Peaks = 0,
    /// How the track sounds as a whole.
    Descriptor = 1,
    /// Its tunes, to match hums with.
    Melody = 2,
    /// The least and greatest sample of each block of its waveform.
    Outline = 3,
    /// Its harmony, to match versions by.
    Chroma = 4,
    /// Its power in a few bands over time, to tell copies from variants.
    BandLevels = 5,
    /// How good a copy it is.
    Fidelity = 6,
}

impl Column {
    /// In order of their numbers.
    pub const ALL: [Self; 7] = [
        Self::Peaks,
        Self::Descriptor,
        Self::Melody,
        Self::Outline,
        Self::Chroma,
        Self::BandLevels,
        Self::Fidelity,
    ];

    /// Raise this when the analysis or its bytes change. Searches then pass over the old records,
    /// and the next `index` reads the files again.
    pub fn version(self) -> u16 {
        match self {
            Self::Peaks | Self::Descriptor | Self::Melody => 1,
            Self::Outline | Self::Chroma | Self::BandLevels | Self::Fidelity => 1,
        }
    }

    /// Whether a track that lacks it is read again only when it is needed, and not by the next `index`.
    fn is_read_on_demand(self) -> bool {
        matches!(self, Self::BandLevels | Self::Fidelity)
    }

    /// No bytes, where a track lacks the analysis.
    fn encode(self, analysis: &Analysis) -> Vec<u8> {
        match self {
            Self::Peaks => peaks::encode(&analysis.peaks),
            Self::Melody => melody::encode(&analysis.melody),
            Self::Outline => analysis.outline.as_flattened().to_vec(),
            Self::Chroma => analysis.chroma.bytes().to_vec(),
            Self::BandLevels => analysis.band_levels.as_flattened().to_vec(),
            Self::Fidelity => analysis.fidelity.as_ref().map(fidelity::encode).unwrap_or_default(),
            Self::Descriptor => {
                analysis.measurements.as_ref().map(sound::encode).unwrap_or_default()
            }
        }
    }
}

/// A number that rises whenever an analysis that every track needs is added or changed.
pub fn recipe() -> u32 {
    let required = Column::ALL.iter().filter(|column| !column.is_read_on_demand());
    required.map(|column| u32::from(column.version())).sum()
}

/// A track's analyses as bytes, one slice for each column.
#[derive(Clone, Debug)]
pub struct Record<Bytes = Vec<u8>> {
    /// The track's length, in the ticks that peaks are timed in.
    pub ticks: u32,
    /// In the order of [`Column::ALL`].
    pub columns: [Bytes; Column::ALL.len()],
}

/// A record whose bytes are borrowed.
pub type RecordRef<'a> = Record<&'a [u8]>;

impl Record {
    /// Encodes the analyses.
    pub fn new(analysis: &Analysis) -> Self {
        let ticks = (analysis.seconds * f64::from(TICKS_PER_SECOND)).ceil() as u32;
        Self { ticks, columns: Column::ALL.map(|column| column.encode(analysis)) }
    }

    /// Borrows its bytes.
    pub fn as_ref(&self) -> RecordRef<'_> {
        Record { ticks: self.ticks, columns: self.columns.each_ref().map(Vec::as_slice) }
    }
}

impl<'a> RecordRef<'a> {
    /// The bytes of one analysis.
    pub fn column(&self, column: Column) -> &'a [u8] {
        self.columns[column as usize]
    }
}
