//! Chroma names the notes that sound, at any loudness and tuning.

use std::f32::consts::TAU;

use overhear_analysis::chroma::{COARSE_FRAMES, Chroma, FRAME_SECONDS, levels};
use overhear_analysis::{Analyzer, Wanted};

const RATE_HZ: usize = 22_050;
/// MIDI notes, two seconds each, with a rest.
const TUNE: [Option<u8>; 7] = [Some(60), Some(67), Some(52), None, Some(81), Some(47), Some(74)];

#[test]
fn the_sounding_pitch_class_is_at_the_top_level() {
    for (gain, cents) in [(0.5, 0.0), (0.005, 0.0), (0.5, 42.0), (0.5, -42.0)] {
        let mut analyzer = Analyzer::new(Wanted { chroma: true, ..Wanted::NOTHING });
        for note in TUNE {
            let hertz = note.map_or(0.0, |note| {
                440.0 * ((f32::from(note) - 69.0 + cents / 100.0) / 12.0).exp2()
            });
            let tone =
                (0..2 * RATE_HZ).map(|n| gain * (TAU * hertz * n as f32 / RATE_HZ as f32).sin());
            analyzer.push(RATE_HZ as u32, &tone.collect::<Vec<_>>());
        }
        let chroma = analyzer.finish().chroma;
        let (coarse, fine) = Chroma::split(chroma.bytes());
        assert_eq!((coarse.len(), fine.len()), (43 / COARSE_FRAMES, 43));
        for (at, note) in TUNE.into_iter().enumerate() {
            let levels = levels(fine[((2 * at + 1) as f64 / FRAME_SECONDS) as usize]);
            let top: Vec<_> = (0..12).filter(|&class| levels[class] == 3).collect();
            assert_eq!(
                top,
                Vec::from_iter(note.map(|note| usize::from(note % 12))),
                "{gain}, {cents} cents"
            );
        }
    }
}
