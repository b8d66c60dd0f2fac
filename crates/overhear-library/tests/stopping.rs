//! Every long search and job reports to its control, and stops when that says so.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use overhear_library::jobs;
use overhear_library::requests::{
    Caller, ClustersRequest, DupesRequest, PlaylistRequest, QueryOptions, Request, ScanRequest,
    SearchRequest, Source,
};
use overhear_library::search::phrase::PhraseOptions;
use overhear_library::{
    Control, IndexOptions, Library, Listening, Query, Question, Result, SearchOptions, Span, Wav,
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

fn caller(control: &Control) -> Caller {
    Caller { control: control.clone(), ..Caller::default() }
}

fn cancelled() -> Control {
    let control = Control::default();
    control.cancel();
    control
}

fn code<T>(result: Result<T>) -> String {
    result.err().map_or("no error".into(), |error| error.code().into())
}

#[test]
fn every_kind_of_search_stops_both_while_decoding_and_while_searching() {
    let (library, path, cancelled) = (&SAMPLES.1, sample("minuet.flac"), cancelled());
    let audio = Listening::new(&path, Span::new(None, Some(12.0)));
    let phrase = Question::Phrase(PhraseOptions::within(0.0));
    for question in [Question::Find, Question::Similar, Question::Hum, Question::Versions, phrase] {
        let request = SearchRequest {
            question: question.clone(),
            source: Source::File(path.clone()),
            options: QueryOptions { to: Some(12.0), ..QueryOptions::default() },
        };
        assert_eq!(code(request.prepare(library, &caller(&cancelled))), "cancelled");
        let query = Query::hear(&question, audio).unwrap();
        assert_eq!(code(library.search(&query, &options(&cancelled))), "cancelled");
    }
}

#[test]
fn a_job_that_is_cancelled_at_its_first_report_of_a_stage_gives_no_partial_result() {
    let (library, path) = (&SAMPLES.1, sample("minuet.flac"));
    let audio = Listening::new(&path, Span::new(None, Some(12.0)));
    let phrase = Query::hear(&Question::Phrase(PhraseOptions::within(0.0)), audio).unwrap();
    let playlist = PlaylistRequest { seeds: vec![path.clone()], ..PlaylistRequest::default() };
    let scan = || ScanRequest {
        source: Source::File(path.clone()),
        options: QueryOptions::default(),
        own: Default::default(),
    };
    type Call<'a> = &'a dyn Fn(&SearchOptions) -> Result<()>;
    let calls: [(&str, Call<'_>); 6] = [
        ("screening", &|options| library.search(&phrase, options).map(drop)),
        ("verifying", &|options| library.search(&phrase, options).map(drop)),
        ("scanning", &|options| scan().answer(library, &caller(&options.control)).map(drop)),
        ("comparing", &|options| {
            DupesRequest::default().answer(library, &caller(&options.control)).map(drop)
        }),
        ("choosing", &|options| {
            playlist.clone().answer(library, &caller(&options.control)).map(drop)
        }),
        ("laying out", &|options| {
            Ok(ClustersRequest::default()
                .clusters(library, &caller(&options.control))?
                .1
                .map()
                .map(drop)?)
        }),
    ];
    for (stage, call) in calls {
        let control = Control::default();
        let observed = control.clone().with_observer(move |progress| {
            if progress.stage == stage {
                control.cancel();
            }
        });
        assert_eq!(code(call(&options(&observed))), "cancelled", "{stage}");
    }
}

#[test]
fn clusters_comparisons_and_playback_stop() {
    let (library, path, control) = (&SAMPLES.1, sample("minuet.flac"), Control::default());
    let (_, embedding) = ClustersRequest::default().clusters(library, &caller(&control)).unwrap();
    control.cancel();
    assert_eq!(embedding.clusters(None).unwrap_err().code(), "cancelled");
    assert_eq!(code(ClustersRequest::default().answer(library, &caller(&control))), "cancelled");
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
    let request = ScanRequest {
        source: Source::Stream(Box::new(reader)),
        options: QueryOptions::default(),
        own: Default::default(),
    };
    assert_eq!(code(request.answer(&SAMPLES.1, &caller(&control))), "timed_out");
}
