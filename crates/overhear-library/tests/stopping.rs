//! Every long search and job reports to its control, and stops when that says so.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use overhear_library::jobs::{self, PlaylistLength, PlaylistRequest, Recording, TrackRules};
use overhear_library::search::phrase::PhraseOptions;
use overhear_library::{
    Control, IndexOptions, Library, Listening, Match, Query, Question, Result, Scan, SearchOptions,
    Span, Wav,
};
use tempfile::TempDir;

static SAMPLES: LazyLock<(TempDir, Library)> = LazyLock::new(|| {
    let db = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let library = Library::open(db.path()).unwrap();
    library.index(&[sample("")], &IndexOptions::default(), &mut |_| {}).unwrap();
    (db, library)
});

fn sample(name: &str) -> PathBuf {
    Path::new("../../samples/music").join(name)
}

fn options(control: &Control) -> SearchOptions {
    SearchOptions { control: control.clone(), ..SearchOptions::default() }
}

fn cancelled() -> Control {
    let control = Control::default();
    control.cancel();
    control
}

fn code<T>(result: Result<T>) -> Option<&'static str> {
    result.err().map(|error| error.code())
}

#[test]
fn every_kind_of_search_stops_both_while_decoding_and_while_searching() {
    let (library, path, cancelled) = (&SAMPLES.1, sample("minuet.flac"), cancelled());
    let audio = Listening::new(&path, Span::new(None, Some(12.0)));
    let phrase = Question::Phrase(PhraseOptions::within(0.0));
    for question in [Question::Find, Question::Similar, Question::Hum, Question::Versions, phrase] {
        assert_eq!(
            code(library.query(&question, audio.with_control(&cancelled))),
            Some("cancelled")
        );
        let query = Query::hear(&question, audio).unwrap();
        assert_eq!(code(library.search(&query, &options(&cancelled))), Some("cancelled"));
    }
}

#[test]
fn a_job_that_is_cancelled_at_its_first_report_of_a_stage_gives_no_partial_result() {
    let (library, path) = (&SAMPLES.1, sample("minuet.flac"));
    let audio = Listening::new(&path, Span::new(None, Some(12.0)));
    let phrase = Query::hear(&Question::Phrase(PhraseOptions::within(0.0)), audio).unwrap();
    let playlist = PlaylistRequest {
        seeds: vec![library.seed(&path).unwrap()],
        to: None,
        length: PlaylistLength::Tracks(3),
        rules: TrackRules::default(),
    };
    type Call<'a> = &'a dyn Fn(&SearchOptions) -> Result<()>;
    let calls: [(&str, Call<'_>); 6] = [
        ("screening", &|options| library.search(&phrase, options).map(drop)),
        ("verifying", &|options| library.search(&phrase, options).map(drop)),
        ("scanning", &|options| library.plays(audio, options).map(drop)),
        ("comparing", &|options| library.dupes(true, options).map(drop)),
        ("choosing", &|options| library.playlist(&playlist, options).map(drop)),
        ("laying out", &|options| Ok(library.embedding(options)?.map().map(drop)?)),
    ];
    for (stage, call) in calls {
        let control = Control::default();
        let observed = control.clone().with_observer(move |progress| {
            if progress.stage == stage {
                control.cancel();
            }
        });
        assert_eq!(code(call(&options(&observed))), Some("cancelled"), "{stage}");
    }
}

#[test]
fn clusters_comparisons_and_playback_stop() {
    let (library, path, control) = (&SAMPLES.1, sample("minuet.flac"), Control::default());
    let embedding = library.embedding(&options(&control)).unwrap();
    control.cancel();
    assert_eq!(embedding.clusters(None).unwrap_err().code(), "cancelled");
    assert_eq!(code(library.embedding(&options(&control))), Some("cancelled"));
    assert_eq!(jobs::compare(&path, &path, &control).unwrap_err().code(), "cancelled");
    let wav = Wav::of(library.track_named(&path).unwrap());
    let written = wav.write(0..wav.size(), &control, &mut |_| panic!("it was cancelled"));
    assert_eq!(written.unwrap_err().code(), "cancelled");
}

#[test]
fn a_scan_of_a_pipe_that_stays_silent_ends_at_its_deadline() {
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(b"RIFF").unwrap();
    let control = Control::default().with_deadline(Instant::now() + Duration::from_millis(300));
    let stream = Recording::Stream(Box::new(reader));
    let mut scan =
        Scan::<Match>::start(&SAMPLES.1, stream, Span::WHOLE, &options(&control)).unwrap();
    assert_eq!(code(scan.next_event()), Some("timed_out"));
}
