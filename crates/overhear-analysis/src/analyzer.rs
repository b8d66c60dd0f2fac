//! The single pass that feeds every analysis.

use crate::band_levels::{self, BandMeter};
use crate::chroma::{Chroma, ChromaExtractor};
use crate::descriptor::{Excerpts, Measurements};
use crate::dsp::{Resampler, SILENCE_LEVEL, Stft};
use crate::evidence_map::{Spectrogram, SpectrogramKeeper};
use crate::fidelity::{Fidelity, FidelityMeter};
use crate::melody::{LeadTracker, Melody};
use crate::peaks::{Peak, PeakPicker, QUERY_RANKS, STORED_RANKS};
use crate::waveform::Outliner;
use crate::{SPECTRUM_HOP_SAMPLES, SPECTRUM_RATE_HZ, SPECTRUM_WINDOW_SAMPLES, WAVEFORM_RATE_HZ};

/// Samples are resampled in pieces of this length, so that the buffers stay in the cache however
/// many come at once.
const PIECE_SAMPLES: usize = 1 << 14;

/// Which analyses to run.
#[derive(Clone, Copy, Debug)]
pub struct Wanted {
    /// Keeps the spectral peaks whose rank is under this. With 0, no peaks are picked.
    pub peak_ranks: u8,
    /// The measurements behind the descriptor.
    pub descriptor: bool,
    /// The lead voice.
    pub melody: bool,
    /// The outline of the 8-bit waveform.
    pub outline: bool,
    /// Chroma.
    pub chroma: bool,
    /// The band levels and the fidelity, by which copies are compared.
    pub copy_measures: bool,
    /// Keeps this many frames of the spectrogram, from the first sound on.
    pub spectrogram_frames: usize,
}

impl Wanted {
    /// Only the length, and whether it is silent.
    pub const NOTHING: Self = Self {
        peak_ranks: 0,
        descriptor: false,
        melody: false,
        outline: false,
        chroma: false,
        copy_measures: false,
        spectrogram_frames: 0,
    };
    /// All that the library stores for a track.
    pub const STORED: Self = Self {
        peak_ranks: STORED_RANKS,
        descriptor: true,
        melody: true,
        outline: true,
        chroma: true,
        copy_measures: true,
        spectrogram_frames: 0,
    };
    /// The denser peaks of a clip that is to be identified.
    pub const QUERY_PEAKS: Self = Self { peak_ranks: QUERY_RANKS, ..Self::NOTHING };
}

/// What was found in a recording. An analysis that was not wanted is empty.
#[derive(Clone, Debug, Default)]
pub struct Analysis {
    /// The recording's length.
    pub seconds: f64,
    /// Whether any sample is louder than -80 dB.
    pub audible: bool,
    /// Its spectral peaks, in order of time.
    pub peaks: Vec<Peak>,
    /// Its lead voice.
    pub melody: Melody<'static>,
    /// How it sounds as a whole.
    pub measurements: Option<Measurements>,
    /// The least and the greatest step in each block of its 8-bit waveform.
    pub outline: Vec<[u8; 2]>,
    /// Its pitch classes over time.
    pub chroma: Chroma,
    /// Its power in a few bands over time.
    pub band_levels: Vec<band_levels::Frame>,
    /// How good a copy it is.
    pub fidelity: Option<Fidelity>,
    /// The start of its spectrogram.
    pub spectrogram: Spectrogram,
}

/// The analyses that read the shared spectra.
struct SpectrumReaders {
    peaks: Option<PeakPicker>,
    lead: Option<LeadTracker>,
    chroma: Option<ChromaExtractor>,
    bands: Option<BandMeter>,
    spectrogram: Option<SpectrogramKeeper>,
}

impl SpectrumReaders {
    fn any(&self) -> bool {
        self.peaks.is_some()
            || self.lead.is_some()
            || self.chroma.is_some()
            || self.bands.is_some()
            || self.spectrogram.is_some()
    }

    fn push(&mut self, power: &[f32]) {
        if let Some(peaks) = &mut self.peaks {
            peaks.push(power);
        }
        if let Some(lead) = &mut self.lead {
            lead.push(power);
        }
        if let Some(chroma) = &mut self.chroma {
            chroma.push(power);
        }
        if let Some(bands) = &mut self.bands {
            bands.push(power);
        }
        if let Some(spectrogram) = &mut self.spectrogram {
            spectrogram.push(power);
        }
    }
}

/// Analyses one recording.
pub struct Analyzer {
    to_waveform: Resampler,
    waveform: Vec<f32>,
    outliner: Option<Outliner>,
    to_spectrum_rate: Resampler,
    spectrum_input: Vec<f32>,
    stft: Stft,
    readers: SpectrumReaders,
    excerpts: Option<Excerpts>,
    fidelity: Option<FidelityMeter>,
    seconds: f64,
    audible: bool,
}

impl Analyzer {
    /// A peak is available from [`Self::take_peaks`] at most this long after its samples.
    pub const PEAK_DELAY_SECONDS: f64 = 1.5;

    /// An analyzer at the start of a recording.
    pub fn new(wanted: Wanted) -> Self {
        Self {
            to_waveform: Resampler::new(WAVEFORM_RATE_HZ),
            waveform: Vec::new(),
            outliner: wanted.outline.then(Outliner::default),
            to_spectrum_rate: Resampler::new(SPECTRUM_RATE_HZ),
            spectrum_input: Vec::new(),
            stft: Stft::new(SPECTRUM_WINDOW_SAMPLES, SPECTRUM_HOP_SAMPLES),
            readers: SpectrumReaders {
                peaks: (wanted.peak_ranks > 0).then(|| PeakPicker::new(wanted.peak_ranks)),
                lead: wanted.melody.then(LeadTracker::default),
                chroma: wanted.chroma.then(ChromaExtractor::new),
                bands: wanted.copy_measures.then(BandMeter::new),
                spectrogram: (wanted.spectrogram_frames > 0)
                    .then(|| SpectrogramKeeper::new(wanted.spectrogram_frames)),
            },
            excerpts: wanted.descriptor.then(Excerpts::default),
            fidelity: wanted.copy_measures.then(FidelityMeter::new),
            seconds: 0.0,
            audible: false,
        }
    }

    /// Takes the next samples, which must be finite. The rate may change between calls.
    pub fn push(&mut self, rate_hz: u32, samples: &[f32]) {
        self.seconds += samples.len() as f64 / f64::from(rate_hz);
        self.audible = self.audible || samples.iter().any(|sample| sample.abs() > SILENCE_LEVEL);
        if let Some(excerpts) = &mut self.excerpts {
            excerpts.push(rate_hz, samples);
        }
        if let Some(fidelity) = &mut self.fidelity {
            fidelity.push(rate_hz, samples);
        }
        if self.readers.any() || self.outliner.is_some() {
            for piece in samples.chunks(PIECE_SAMPLES) {
                self.to_waveform.push(rate_hz, piece, &mut self.waveform);
                self.feed_waveform();
            }
        }
    }

    /// Takes half the difference of left and right, for the stereo width.
    pub fn push_side(&mut self, samples: &[f32]) {
        if let Some(fidelity) = &mut self.fidelity {
            fidelity.push_side(samples);
        }
    }

    /// Removes and returns the peaks found so far, for a stream that never finishes.
    pub fn take_peaks(&mut self) -> Vec<Peak> {
        self.readers.peaks.as_mut().map(PeakPicker::take).unwrap_or_default()
    }

    /// The same for the frames of the spectrogram.
    pub fn take_spectrogram(&mut self) -> Spectrogram {
        self.readers.spectrogram.as_mut().map(SpectrogramKeeper::take).unwrap_or_default()
    }

    /// Ends the recording.
    pub fn finish(mut self) -> Analysis {
        self.to_waveform.finish(&mut self.waveform);
        self.feed_waveform();
        self.to_spectrum_rate.finish(&mut self.spectrum_input);
        self.feed_spectra();
        self.stft.finish(|power| self.readers.push(power));
        Analysis {
            seconds: self.seconds,
            audible: self.audible,
            peaks: self.readers.peaks.map(PeakPicker::finish).unwrap_or_default(),
            melody: self.readers.lead.map(LeadTracker::finish).unwrap_or_default(),
            measurements: self.excerpts.and_then(Excerpts::measure),
            outline: self.outliner.map(Outliner::finish).unwrap_or_default(),
            chroma: self.readers.chroma.map(ChromaExtractor::finish).unwrap_or_default(),
            band_levels: self.readers.bands.map(BandMeter::finish).unwrap_or_default(),
            fidelity: self.fidelity.map(FidelityMeter::finish),
            spectrogram: self
                .readers
                .spectrogram
                .map(SpectrogramKeeper::finish)
                .unwrap_or_default(),
        }
    }

    fn feed_waveform(&mut self) {
        if let Some(outliner) = &mut self.outliner {
            outliner.push(&self.waveform);
        }
        if let Some(fidelity) = &mut self.fidelity {
            fidelity.push_waveform(&self.waveform);
        }
        self.to_spectrum_rate.push(WAVEFORM_RATE_HZ, &self.waveform, &mut self.spectrum_input);
        self.waveform.clear();
        self.feed_spectra();
    }

    fn feed_spectra(&mut self) {
        self.stft.push(&self.spectrum_input, |power| self.readers.push(power));
        self.spectrum_input.clear();
    }
}
