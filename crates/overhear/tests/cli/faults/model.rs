//! Seeded random changes to a folder, against a plain model of which id each track should have.

use std::collections::BTreeMap;
use std::fs;

use overhear_library::{
    Control, IndexOptions, Library, Listening, Query, Question, Removal, SearchOptions, TrackFilter,
};
use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::common::*;

const STEPS: usize = 40;

/// A file: the step that made it, which stays through renames and overwrites, and what it holds.
#[derive(Clone, Copy)]
struct OnDisk {
    made: usize,
    piece: usize,
}

#[derive(Clone, Copy)]
struct Indexed {
    /// Known once the library has been asked.
    id: Option<i64>,
    file: OnDisk,
}

/// By file name: what is on disk, and what the library holds.
#[derive(Default)]
struct Model {
    disk: BTreeMap<String, OnDisk>,
    indexed: BTreeMap<String, Indexed>,
}

impl Model {
    fn index(&mut self) {
        let entry = |(name, file): (&String, &OnDisk)| {
            let before = self.indexed.values().find(|track| track.file.made == file.made);
            (name.clone(), Indexed { id: before.and_then(|track| track.id), file: *file })
        };
        self.indexed = self.disk.iter().map(entry).collect();
    }
}

#[test]
fn random_changes_agree_with_the_model() {
    let pieces = Sandbox::new();
    let query = |piece: usize| {
        pieces.write_audio(&piece.to_string(), &music(piece as u64, 3.0));
        Query::hear(&Question::Find, Listening::whole(&pieces.path(&piece.to_string()))).unwrap()
    };
    let queries = Vec::from_iter((0..STEPS).map(query));
    for seed in 0..4 {
        let (sandbox, mut rng, mut model) =
            (Sandbox::new(), ChaCha8Rng::seed_from_u64(seed), Model::default());
        // An empty folder would be taken for a drive that is away.
        sandbox.write("m/cover.jpg", "");
        let (path, mut last_id) = (|name: &str| sandbox.path("m").join(name), 0);
        let mut library = Library::open(&sandbox.path("db")).unwrap();
        for step in 0..STEPS {
            let (new, old) = (format!("{step}.wav"), model.disk.keys().choose(&mut rng).cloned());
            match (rng.random_range(0..9), old) {
                (0, Some(old)) => {
                    fs::rename(path(&old), path(&new)).unwrap();
                    let file = model.disk.remove(&old).unwrap();
                    model.disk.insert(new, file);
                }
                (1, Some(old)) => {
                    fs::remove_file(path(&old)).unwrap();
                    model.disk.remove(&old);
                }
                (2, Some(old)) => {
                    let removed =
                        library.remove(&[path(&old)], Removal::Everything, &Control::default());
                    assert_eq!(removed.is_ok(), model.indexed.remove(&old).is_some());
                }
                (3, _) => library = Library::open(&sandbox.path("db")).unwrap(),
                (kind, old) => {
                    let name = old.filter(|_| kind < 6).unwrap_or(new);
                    fs::copy(pieces.path(&step.to_string()), path(&name)).unwrap();
                    // All are of one size, and the clock may not have moved.
                    let time =
                        std::time::UNIX_EPOCH + std::time::Duration::from_secs(step as u64 + 1);
                    fs::File::open(path(&name)).unwrap().set_modified(time).unwrap();
                    model.disk.entry(name).or_insert(OnDisk { made: step, piece: step }).piece =
                        step;
                }
            }
            if rng.random_bool(0.6) {
                let options =
                    IndexOptions { prune: rng.random_bool(0.2), ..IndexOptions::default() };
                library.index(&[sandbox.path("m")], &options, &mut |_| {}).unwrap();
                model.index();
            }

            let tracks = library.tracks(&TrackFilter::default()).unwrap();
            assert_eq!(tracks.len(), model.indexed.len(), "seed {seed}, step {step}");
            for (track, (name, expected)) in tracks.iter().zip(&mut model.indexed) {
                assert!(
                    expected.id.map_or(track.id > last_id, |id| id == track.id),
                    "seed {seed}, step {step}"
                );
                assert_eq!((&track.path, track.offline), (&path(name), false));
                expected.id = Some(track.id);
            }
            last_id = tracks.iter().map(|track| track.id).fold(last_id, i64::max);
            for piece in [step, rng.random_range(0..=step), rng.random_range(0..=step)] {
                let matches = library.search(&queries[piece], &SearchOptions::default()).unwrap();
                let holders = model.indexed.iter().filter(|(name, track)| {
                    track.file.piece == piece && model.disk.contains_key(*name)
                });
                assert!(
                    matches.iter().map(|m| Some(m.track.id)).eq(holders.map(|(_, track)| track.id)),
                    "seed {seed}, step {step}: {matches:?}"
                );
            }
        }
        assert!(library.check(&Control::default()).unwrap().problems.is_empty());
    }
}
