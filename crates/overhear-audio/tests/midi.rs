//! MIDI files, written byte by byte.

use std::ops::ControlFlow;

use overhear_audio::AudioError;
use overhear_audio::midi::{MidiError, Score};

/// 100 ticks a beat.
const METRICAL: [u8; 2] = [0, 100];
const ONE_SECOND_A_BEAT: &[u8] = &[0xff, 0x51, 3, 0x0f, 0x42, 0x40];
/// C and D, a beat each, the second in running status and released by a velocity of 0.
const TWO_NOTES: &[u8] = &[0, 0x90, 60, 90, 100, 0x80, 60, 0, 0, 0x90, 62, 90, 100, 62, 0];

fn file(format: u8, division: [u8; 2], tracks: &[&[u8]]) -> Vec<u8> {
    let mut bytes = [b"MThd\0\0\0\x06\0", &[format, 0, tracks.len() as u8][..], &division].concat();
    for events in tracks {
        let length = (events.len() as u32 + 4).to_be_bytes();
        bytes.extend([b"MTrk", &length, *events, &[0, 0xff, 0x2f, 0]].concat());
    }
    bytes
}

fn notes(bytes: &[u8]) -> Vec<Vec<(f64, f64, u8)>> {
    let parts = Score::parse(bytes).unwrap().parts.into_iter();
    parts
        .map(|part| part.notes.iter().map(|note| (note.start, note.end, note.key)).collect())
        .collect()
}

#[test]
fn a_tempo_change_in_one_track_times_the_others() {
    let conductor = [&[100], ONE_SECOND_A_BEAT].concat();
    assert_eq!(
        notes(&file(1, METRICAL, &[&conductor, TWO_NOTES])),
        [[(0.0, 0.5, 60), (0.5, 1.5, 62)]]
    );
}

#[test]
fn timecode_ticks_ignore_the_tempo() {
    let events = [&[0], ONE_SECOND_A_BEAT, TWO_NOTES].concat();
    assert_eq!(notes(&file(0, [-25_i8 as u8, 2], &[&events])), [[(0.0, 2.0, 60), (2.0, 4.0, 62)]]);
}

#[test]
fn channels_are_parts_and_drums_are_left_out() {
    let events =
        [0, 0x90, 60, 90, 0, 0x91, 40, 90, 0, 0x99, 36, 90, 100, 0x80, 60, 0, 100, 0x81, 40, 0];
    assert_eq!(notes(&file(0, METRICAL, &[&events])), [[(0.0, 0.5, 60)], [(0.0, 1.0, 40)]]);
}

#[test]
fn a_note_that_is_never_released_ends_at_the_next() {
    let events = [0, 0x90, 72, 90, 100, 60, 90, 100, 60, 0];
    assert_eq!(notes(&file(0, METRICAL, &[&events])), [[(0.0, 0.5, 72), (0.5, 1.0, 60)]]);
}

#[test]
fn riff_and_karaoke_files_are_read_and_never_decoded() {
    let bare = file(1, METRICAL, &[b"\0\xff\x01\x06@TSong\0\xff\x01\x08@TSinger", TWO_NOTES]);
    let size = |extra: usize| ((bare.len() + extra) as u32).to_le_bytes();
    let wrapped = [b"RIFF", &size(12), &b"RMIDdata"[..], &size(0), &bare].concat();
    let folder = tempfile::tempdir().unwrap();
    for bytes in [&bare, &wrapped] {
        let path = folder.path().join("song.kar");
        std::fs::write(&path, bytes).unwrap();
        let decoded = overhear_audio::decode_file(&path, &mut |_| ControlFlow::Continue(()));
        assert!(matches!(decoded, Err(AudioError::IsMidi)));
        let score = Score::read(&path).unwrap();
        assert_eq!(
            (score.title.as_deref(), score.seconds, score.damage),
            (Some("Song"), 1.0, None)
        );
    }
}

#[test]
fn unusable_files_are_named() {
    let error = |bytes: &[u8]| Score::parse(bytes).unwrap_err();
    assert_eq!(error(&file(2, METRICAL, &[TWO_NOTES])), MidiError::Patterns);
    assert_eq!(error(&file(0, METRICAL, &[&[0, 0x99, 36, 90]])), MidiError::NoNotes);
    assert!(matches!(error(&file(0, [0, 0], &[TWO_NOTES])), MidiError::Broken(_)));
    let endless = [0, 0x90, 60, 90, 0xff, 0xff, 0xff, 0x7f, 60, 0];
    assert_eq!(error(&file(0, METRICAL, &[&endless])), MidiError::TooLarge);
}

#[test]
fn every_cut_is_reported_and_no_changed_byte_crashes() {
    let whole = file(1, METRICAL, &[TWO_NOTES, TWO_NOTES]);
    // The last byte only says that the end marker is empty.
    for length in 0..whole.len() - 1 {
        match Score::parse(&whole[..length]) {
            Ok(score) => assert!(score.damage.is_some(), "{length}"),
            Err(error) => assert!(matches!(error, MidiError::Broken(_)), "{length}: {error}"),
        }
        for byte in 0..=u8::MAX {
            let mut changed = whole.clone();
            changed[length] = byte;
            let parts = Score::parse(&changed).map_or(Vec::new(), |score| score.parts);
            assert!(parts.iter().flat_map(|part| &part.notes).all(|note| note.start <= note.end));
        }
    }
}
