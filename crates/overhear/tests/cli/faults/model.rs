//! Seeded random changes to a folder, against a plain model of what the library should hold.

use std::collections::BTreeMap;
use std::fs;

use overhear_library::{
    IndexOptions, Library, Listening, Query, Question, SearchOptions, TrackFilter,
};
use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::common::*;

const STEPS: usize = 40;

#[derive(Clone, Copy)]
struct Indexed {
    /// Known once the library has been asked.
    id: Option<i64>,
    piece: usize,
    offline: bool,
}

/// By file name: the piece that each file holds, and what the library holds.
#[derive(Default)]
struct Model {
    disk: BTreeMap<String, usize>,
    indexed: BTreeMap<String, Indexed>,
}

impl Model {
    fn index(&mut self, prune: bool) {
        for (name, &piece) in &self.disk {
            let has_left = |old: &String, track: &mut Indexed| {
                track.piece == piece && !self.disk.contains_key(old)
            };
            let moved = self.indexed.extract_if(.., has_left).next();
            let id = moved
                .map(|(_, track)| track)
                .or(self.indexed.get(name).copied())
                .and_then(|t| t.id);
            self.indexed.insert(name.clone(), Indexed { id, piece, offline: false });
        }
        self.indexed
            .iter_mut()
            .for_each(|(name, track)| track.offline = !self.disk.contains_key(name));
        self.indexed.retain(|_, track| !(prune && track.offline));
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
        fs::create_dir(sandbox.path("m")).unwrap();
        let (path, mut last_id) = (|name: &str| sandbox.path("m").join(name), 0);
        let mut library = Library::open(&sandbox.path("db")).unwrap();
        for step in 0..STEPS {
            let (new, old) = (format!("{step}.wav"), model.disk.keys().choose(&mut rng).cloned());
            match (rng.random_range(0..9), old) {
                (0, Some(old)) => {
                    fs::rename(path(&old), path(&new)).unwrap();
                    let piece = model.disk.remove(&old).unwrap();
                    model.disk.insert(new, piece);
                }
                (1, Some(old)) => {
                    fs::remove_file(path(&old)).unwrap();
                    model.disk.remove(&old);
                }
                (2, Some(old)) => {
                    let removed = library.remove(&[path(&old)]);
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
                    model.disk.insert(name, step);
                }
            }
            if rng.random_bool(0.6) {
                let options =
                    IndexOptions { prune: rng.random_bool(0.2), ..IndexOptions::default() };
                library.index(&[sandbox.path("m")], &options, &mut |_| {}).unwrap();
                model.index(options.prune);
            }

            let tracks = library.tracks(&TrackFilter::default()).unwrap();
            assert_eq!(tracks.len(), model.indexed.len(), "seed {seed}, step {step}");
            for (track, (name, expected)) in tracks.iter().zip(&mut model.indexed) {
                assert!(
                    expected.id.map_or(track.id > last_id, |id| id == track.id),
                    "seed {seed}, step {step}"
                );
                assert_eq!((&track.path, track.offline), (&path(name), expected.offline));
                expected.id = Some(track.id);
            }
            last_id = tracks.iter().map(|track| track.id).fold(last_id, i64::max);
            for piece in [step, rng.random_range(0..=step), rng.random_range(0..=step)] {
                let matches = library.search(&queries[piece], &SearchOptions::default()).unwrap();
                let holders = model.indexed.values().filter(|track| track.piece == piece);
                assert!(
                    matches.iter().map(|m| Some(m.track.id)).eq(holders.map(|track| track.id)),
                    "seed {seed}, step {step}: {matches:?}"
                );
            }
        }
        assert!(library.check().unwrap().problems.is_empty());
    }
}
