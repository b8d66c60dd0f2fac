//! Writes the input of the evidence map's network, for `tools/fit_clips.py`.
//!
//! Standard input has pairs of a clean clip and the same with damage. Each is a 32-bit count and then
//! that many 32-bit floats at 8 kHz. Standard output has rows of floats: the damaged clip's cues at
//! a peak, and then 1 if that is a peak of the clean clip, or 0 if it is one of the clip before.

use std::io::{self, BufWriter, Read, Write};

use overhear_analysis::evidence_map::{Cues, FRAME_TICKS, PitchBins};
use overhear_analysis::peaks::{Peak, STORED_RANKS};
use overhear_analysis::{Analysis, Analyzer, SPECTRUM_RATE_HZ, Wanted};

/// More than the longest clip has.
const MAX_FRAMES: usize = 500;

fn main() -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    let mut other_peaks: Vec<Peak> = Vec::new();
    while let Some(clean) = next(Wanted { peak_ranks: STORED_RANKS, ..Wanted::NOTHING })? {
        let damaged = next(Wanted { spectrogram_frames: MAX_FRAMES, ..Wanted::NOTHING })?;
        let spectrogram = damaged.ok_or(io::ErrorKind::UnexpectedEof)?.spectrogram;
        let cues = Cues::new(&spectrogram);
        for (peaks, label) in [(&clean.peaks, 1.0), (&other_peaks, 0.0)] {
            for peak in peaks {
                let ticks = (peak.tick + FRAME_TICKS / 2).saturating_sub(spectrogram.first_tick);
                let frame = (ticks / FRAME_TICKS) as usize;
                // The clean clip is cut off at its ends, which makes peaks that its track lacks.
                let is_inside = (3..spectrogram.frames.len().saturating_sub(3)).contains(&frame);
                let Some(bin) = PitchBins::get().of(peak.cents.into()).filter(|_| is_inside) else {
                    continue;
                };
                out.write_all(bytemuck::cast_slice(&cues.of_frame(frame).map(|cue| cue[bin])))?;
                out.write_all(&f32::to_le_bytes(label))?;
            }
        }
        other_peaks = clean.peaks;
    }
    out.flush()
}

fn next(wanted: Wanted) -> io::Result<Option<Analysis>> {
    let mut count = [0; 4];
    match io::stdin().read_exact(&mut count) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(None),
        result => result?,
    }
    let mut samples = vec![0.0_f32; u32::from_le_bytes(count) as usize];
    io::stdin().read_exact(bytemuck::cast_slice_mut(&mut samples))?;
    let mut analyzer = Analyzer::new(wanted);
    analyzer.push(SPECTRUM_RATE_HZ, &samples);
    Ok(Some(analyzer.finish()))
}
