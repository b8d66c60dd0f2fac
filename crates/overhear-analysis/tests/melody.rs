//! Pitch, melodies and phrases, on made-up voices.

use std::f32::consts::TAU;

use overhear_analysis::melody::{Hum, HumError, Melody, Note, track_pitch};
use overhear_analysis::{Analyzer, Wanted};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const VOICE: &[f32] = &[0.5, 1.0, 0.7, 0.4, 0.3, 0.2];
const TUNE: [f32; 8] = [0.0, 4.0, 7.0, 0.0, 10.0, 0.0, 7.0, 2.0];

/// Samples at 8 kHz of whatever key `key_at` gives each second.
fn sound(seconds: f32, harmonics: &[f32], key_at: impl Fn(f32) -> Option<f32>) -> Vec<f32> {
    let mut phase = 0.0;
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let sample = |n: usize| {
        let tone = key_at(n as f32 / 8000.0).map_or(0.0, |key| {
            phase = (phase + 440.0 * ((key - 69.0) / 12.0).exp2() / 8000.0) % 1.0;
            harmonics
                .iter()
                .zip(1_u8..)
                .map(|(gain, h)| gain * (TAU * phase * f32::from(h)).sin())
                .sum()
        });
        0.1 * tone + rng.random_range(-0.003..0.003)
    };
    (0..(seconds * 8000.0) as usize).map(sample).collect()
}

fn tune_at(second: f32) -> f32 {
    TUNE[(second * 2.0) as usize % TUNE.len()]
}

fn written(notes: impl IntoIterator<Item = (f64, f64, u8)>) -> Vec<Note> {
    notes.into_iter().map(|(start, end, key)| Note { start, end, key }).collect()
}

fn phrases(melody: &Melody<'_>, seconds: f64) -> Vec<(f64, f64)> {
    let halves = |second: f64| (second * 2.0).round() / 2.0;
    melody
        .phrases(seconds)
        .iter()
        .map(|phrase| (halves(phrase.start), halves(phrase.end)))
        .collect()
}

#[test]
fn basses_sopranos_telephones_and_whistles_are_tracked() {
    let no_fundamental = &[0.0, 1.0, 0.8, 0.5][..];
    for (lowest, harmonics) in
        [(38.0, VOICE), (66.0, VOICE), (48.0, no_fundamental), (80.0, &[1.0]), (93.0, &[1.0])]
    {
        let track = track_pitch(&sound(4.0, harmonics, |second| Some(lowest + tune_at(second))));
        let right = track.iter().enumerate().filter(|(frame, pitch)| {
            let wanted = lowest + tune_at((*frame as f32 + 0.5) * 0.032);
            pitch.key.is_some_and(|key| (key - wanted).abs() < 0.25)
        });
        assert!(right.count() * 10 >= track.len() * 9, "from key {lowest}");
    }
}

#[test]
fn a_hum_starts_at_its_first_note_however_long_the_wait_and_quiet_the_voice() {
    for (wait, gain) in [(0.0, 1.0), (40.0, 1.0), (2.0, 0.003)] {
        let voice = sound(wait + 4.0, VOICE, |second| {
            (second >= wait).then(|| 50.0 + tune_at(second - wait))
        });
        let hum =
            Hum::of_samples(&voice.iter().map(|sample| sample * gain).collect::<Vec<_>>()).unwrap();
        assert!(hum.frames().len().abs_diff(62) <= 2 && (hum.frames()[2].key() - 50.0).abs() < 0.2);
    }
}

#[test]
fn what_is_no_hum_is_named() {
    assert_eq!(Hum::of_samples(&[]), Err(HumError::NoPitch));
    assert_eq!(Hum::of_samples(&[0.0; 40_000]), Err(HumError::NoPitch));
    assert_eq!(Hum::of_samples(&sound(8.0, VOICE, |_| None)), Err(HumError::NoPitch));
    let brief = Hum::of_samples(&sound(5.0, VOICE, |second| (second < 1.0).then_some(55.0)));
    assert!(brief.unwrap_err().to_string().starts_with("is too short: it has 1.0 s of pitch"));
}

#[test]
fn the_longest_hum_travels_in_1200_bytes_and_is_checked_on_arrival() {
    let hum = Hum::of_samples(&sound(30.0, VOICE, |second| Some(50.0 + tune_at(second)))).unwrap();
    let bytes = postcard::to_stdvec(&hum).unwrap();
    assert!(bytes.len() <= 1203);
    assert_eq!(postcard::from_bytes::<Hum>(&bytes).unwrap(), hum);
    let mut wild = hum.frames().to_vec();
    wild[3].pitch = i16::MIN;
    for frames in [vec![], wild, hum.frames().repeat(2)] {
        assert!(
            postcard::from_bytes::<Hum>(&postcard::to_stdvec(&(frames, true)).unwrap()).is_err()
        );
    }
}

#[test]
fn a_voice_is_followed_over_chords_at_any_level_and_its_rests_end_phrases() {
    let sung = |second: f32| (second % 8.0 >= 4.0).then(|| 57.0 + tune_at(second));
    let mut mix =
        sound(40.0, VOICE, |second| Some(sung(second)? + 0.3 * (TAU * 5.5 * second).sin()));
    for key in [45.0, 52.0, 61.0] {
        let held = sound(40.0, &[0.6, 0.3, 0.2], |second| sung(second).and(Some(key)));
        mix.iter_mut().zip(held).for_each(|(sum, sample)| *sum += sample);
    }
    for gain in [1.0, 0.02] {
        let mut analyzer = Analyzer::new(Wanted { melody: true, ..Wanted::NOTHING });
        analyzer.push(8000, &mix.iter().map(|sample| sample * gain).collect::<Vec<_>>());
        let melody = analyzer.finish().melody;
        let right = melody.lines[0].contour().filter(|&(second, key)| {
            key.zip(sung(second as f32 + 0.02)).is_some_and(|(key, sung)| (key - sung).abs() <= 0.5)
        });
        assert!(right.count() as f64 * 0.064 > 0.85 * 20.0);
        assert_eq!(
            phrases(&melody, 40.0),
            [4.0, 12.0, 20.0, 28.0, 36.0].map(|start| (start, start + 4.0))
        );
    }
}

#[test]
fn times_survive_the_cutting_of_long_rests_and_notes() {
    let melody =
        Melody::of_parts(vec![written([(30.0, 31.0, 60), (100.0, 110.0, 62), (110.0, 111.0, 64)])]);
    let line = &melody.lines[0];
    assert!(line.len() < 110);
    for (key, start) in [(60.0, 30.0), (62.0, 100.0), (64.0, 110.0)] {
        let (second, _) = line.contour().find(|frame| frame.1 == Some(key)).unwrap();
        assert!((second - start).abs() < 0.04, "{key} at {second}");
    }
    assert_eq!(phrases(&melody, 111.0), [(30.0, 31.0), (100.0, 111.0)]);
}

#[test]
fn the_tune_comes_first_chords_give_their_top_and_doubled_parts_merge() {
    let beats = || (0..8).map(f64::from);
    let chords = written(beats().flat_map(|beat| [60, 67, 64].map(|key| (beat, beat + 1.0, key))));
    let tune = written(beats().map(|beat| (beat, beat + 1.0, 72)));
    let melody = Melody::of_parts(vec![chords, tune.clone(), tune]);
    let first_keys: Vec<_> =
        melody.lines.iter().map(|line| line.contour().next().unwrap().1).collect();
    assert_eq!(first_keys, [Some(72.0), Some(67.0)]);
}

#[test]
fn music_without_silence_is_cut_at_its_longest_break_or_evenly() {
    let note = |beat: u8| {
        (f64::from(beat), f64::from(beat) + if beat == 6 { 0.8 } else { 1.0 }, 60 + beat)
    };
    assert_eq!(
        phrases(&Melody::of_parts(vec![written((0..18).map(note))]), 18.0),
        [(0.0, 7.0), (7.0, 18.0)]
    );
    assert_eq!(phrases(&Melody::default(), 30.0), [(0.0, 10.0), (10.0, 20.0), (20.0, 30.0)]);
}
