//! Makes large libraries for the benchmark: `fill_library MUSIC FOLDER TRACKS...`.
//!
//! `FOLDER/db-N` gets N tracks: the real ones of `MUSIC`, spread evenly among filler. The filler is
//! spliced from their analyses, reversed or shifted far and at another tempo. So it matches no clip
//! at its own pitch, but its keys are as skewed as real music's. Its files, in `FOLDER/filler`, are
//! only stubs.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use overhear_analysis::chroma::{self, COARSE_FRAMES, Chroma};
use overhear_analysis::descriptor::Measurements;
use overhear_analysis::melody::{self, Melody, Note, Source};
use overhear_analysis::peaks::{MAX_CENTS, Peak, TICKS_PER_SECOND};
use overhear_analysis::{Analysis, Analyzer, Wanted};
use overhear_library::{AnalysedFile, Encoding, Library, Tags};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

/// Pieces are whole numbers of coarse chroma frames.
const UNIT_SECONDS: f64 = chroma::FRAME_SECONDS * COARSE_FRAMES as f64;
/// With 100,000 tracks, this makes about 7,000 hours.
const TRACK_SECONDS: std::ops::Range<f64> = 120.0..370.0;
const ALBUM_TRACKS: usize = 12;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let ([music, folder], sizes) =
        arguments.split_first_chunk().context("give MUSIC FOLDER TRACKS...")?;
    let files = walkdir::WalkDir::new(music).sort_by_file_name().into_iter().flatten();
    let files: Vec<PathBuf> = files.map(walkdir::DirEntry::into_path).collect();
    let real: Vec<AnalysedFile> = files.into_par_iter().filter_map(analyse).collect();
    let sources: Vec<&Analysis> =
        real.iter().map(|file| &file.analysis).filter(|a| a.seconds > 40.0).collect();

    for size in sizes {
        let (count, folder) = (size.parse::<usize>()?.max(real.len()), Path::new(folder));
        let spacing = count / real.len();
        let file = |number: usize| match real.get(number / spacing) {
            Some(file) if number.is_multiple_of(spacing) => file.clone(),
            _ => filler(number, &sources, &folder.join("filler").join(size)),
        };
        let chunks = (0..count).step_by(1000).map(|first| first..count.min(first + 1000));
        let files = chunks.flat_map(|chunk| chunk.into_par_iter().map(file).collect::<Vec<_>>());
        let summary = Library::open(&folder.join(format!("db-{size}")))?.import(files)?;
        eprintln!("{count} tracks, {:.0} hours", summary.seconds / 3600.0);
    }
    Ok(())
}

fn analyse(path: PathBuf) -> Option<AnalysedFile> {
    let mut analyzer = Analyzer::new(Wanted::STORED);
    let decoded = overhear_audio::decode_file(&path, &mut |block| {
        analyzer.push(block.rate_hz, block.samples);
        ControlFlow::Continue(())
    });
    let (decoded, analysis) = (decoded.ok()?, analyzer.finish());
    Some(AnalysedFile { path, tags: decoded.tags, encoding: decoded.encoding, analysis })
}

fn filler(number: usize, sources: &[&Analysis], folder: &Path) -> AnalysedFile {
    let mut rng = ChaCha8Rng::seed_from_u64(number as u64);
    let (album, title) = (number / ALBUM_TRACKS, format!("Filler {number}"));
    let path = folder.join(format!("{:03}/{album}/{number}.ogg", album / 100));
    std::fs::create_dir_all(path.parent().unwrap())
        .and_then(|()| std::fs::write(&path, &title))
        .unwrap();

    let parents: [&Analysis; 3] =
        std::array::from_fn(|_| sources[rng.random_range(0..sources.len())]);
    let (seconds, mut splice) = (rng.random_range(TRACK_SECONDS), Splice::default());
    while splice.seconds() < seconds {
        splice.add(parents[rng.random_range(0..parents.len())], &mut rng);
    }
    let tags = Tags {
        title: Some(title),
        artist: Some(format!("Artist {}", album / 3)),
        album: Some(format!("Album {album}")),
        ..Tags::default()
    };
    let encoding =
        Encoding { codec: "vorbis".into(), lossless: false, sample_rate: 44_100, channels: 2 };
    AnalysedFile { path, tags, encoding, analysis: splice.finish(blend(parents, &mut rng)) }
}

/// The first parent's sound, drawn towards or away from the others', a run of measurements at a time.
fn blend(parents: [&Analysis; 3], rng: &mut ChaCha8Rng) -> Option<Measurements> {
    let [Some(a), Some(b), Some(c)] = parents.map(|parent| parent.measurements.as_ref()) else {
        return None;
    };
    let mut values = a.0.clone();
    for (run, (b, c)) in values.chunks_mut(32).zip(b.0.chunks(32).zip(c.0.chunks(32))) {
        let pulls: [f32; 2] = std::array::from_fn(|_| rng.random_range(-0.2..0.6));
        for (value, (b, c)) in run.iter_mut().zip(b.iter().zip(c)) {
            *value += pulls[0] * (b - *value) + pulls[1] * (c - *value);
        }
    }
    Some(Measurements(values))
}

#[derive(Default)]
struct Splice {
    peaks: Vec<Peak>,
    notes: Vec<Note>,
    outline: Vec<[u8; 2]>,
    coarse: Vec<chroma::Frame>,
    fine: Vec<chroma::Frame>,
}

impl Splice {
    fn seconds(&self) -> f64 {
        self.coarse.len() as f64 * UNIT_SECONDS
    }

    /// Peaks run forwards or backwards. The other analyses ignore the key, so they run backwards.
    fn add(&mut self, source: &Analysis, rng: &mut ChaCha8Rng) {
        let (units, tempo) = (rng.random_range(4..12), rng.random_range(0.8..1.25));
        let (start, length) = (self.seconds(), units as f64 * UNIT_SECONDS);
        let from = rng.random_range(0.0..source.seconds - 1.3 * length);
        let backwards = |second: f64| start + length - (second - from) / tempo;
        let span = from..from + length * tempo;

        let is_reversed = rng.random_bool(0.7);
        let semitones = match is_reversed {
            true => rng.random_range(-4..=4),
            false => rng.random_range(5..=8) * if rng.random() { 1 } else { -1 },
        };
        let (shift_cents, rate) =
            (100 * semitones + rng.random_range(-5..=5), f64::from(TICKS_PER_SECOND));
        let place =
            |second: f64| source.peaks.partition_point(|peak| f64::from(peak.tick) < second * rate);
        let moved = source.peaks[place(span.start)..place(span.end)].iter().filter_map(|peak| {
            let second = backwards(f64::from(peak.tick) / rate);
            let second = if is_reversed { second } else { 2.0 * start + length - second };
            let cents =
                peak.cents.checked_add_signed(shift_cents).filter(|cents| *cents < MAX_CENTS)?;
            Some(Peak { tick: (second * rate) as u32, cents, ..*peak })
        });
        self.peaks.extend(moved);

        let contour = source.melody.lines.iter().flat_map(|line| line.contour());
        let sung: Vec<_> = contour
            .skip_while(|(second, _)| *second < span.start)
            .take_while(|(second, _)| *second < span.end - 0.1)
            .collect();
        self.notes.extend(
            sung.chunk_by(|a, b| a.1.map(f32::round) == b.1.map(f32::round)).rev().filter_map(
                |run| {
                    let (first, last) = (run[0].0, run[run.len() - 1].0 + melody::FRAME_SECONDS);
                    Some(Note {
                        start: backwards(last),
                        end: backwards(first),
                        key: run[0].1?.round() as u8,
                    })
                },
            ),
        );

        let (coarse, fine) = Chroma::split(source.chroma.bytes());
        let share = from / source.seconds;
        extend_backwards(&mut self.coarse, coarse, share, units);
        extend_backwards(&mut self.fine, fine, share, units * COARSE_FRAMES);
        let blocks = (self.seconds() * source.outline.len() as f64 / source.seconds) as usize;
        let more_blocks = blocks.saturating_sub(self.outline.len());
        extend_backwards(&mut self.outline, &source.outline, share, more_blocks);
    }

    fn finish(mut self, measurements: Option<Measurements>) -> Analysis {
        self.peaks.sort_unstable();
        Analysis {
            seconds: self.seconds(),
            audible: true,
            chroma: Chroma::join(&self.coarse, &self.fine),
            peaks: self.peaks,
            melody: Melody { source: Source::Recording, ..Melody::of_parts(vec![self.notes]) },
            measurements,
            outline: self.outline,
            ..Analysis::default()
        }
    }
}

fn extend_backwards<T: Copy>(to: &mut Vec<T>, source: &[T], from_share: f64, count: usize) {
    to.extend(source[(from_share * source.len() as f64) as usize..][..count].iter().rev());
}
