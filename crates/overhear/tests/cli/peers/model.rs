//! Seeded random changes to a library and its shares, against a plain model of what it holds and
//! of what a real peer can find and fetch.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{LOOPBACK, Peer, eventually};
use crate::common::served::Served;
use crate::common::{file_name, music};

/// `a` and `b` can be known folders and can be unplugged. `out` is reached only by links.
const DRIVES: [&str; 3] = ["a", "b", "out"];
const PIECES: u64 = 7;

/// A piece is told by its size, which no other has.
fn samples(piece: u64) -> Vec<f32> {
    music(piece, 4.0 + piece as f32 / 4.0)
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Access {
    None,
    Search,
    Download,
}

/// A path to a piece as a scan found it, and the same without links.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Route {
    piece: u64,
    seen: PathBuf,
    real: PathBuf,
}

#[derive(Debug, Default)]
struct Model {
    top: PathBuf,
    sizes: Vec<u64>,
    roots: BTreeSet<PathBuf>,
    unplugged: BTreeSet<PathBuf>,
    excluded: BTreeSet<PathBuf>,
    shares: BTreeMap<PathBuf, bool>,
    known: BTreeSet<Route>,
    /// Removed paths of pieces that have others, whose shares still count against downloads.
    removed: BTreeSet<Route>,
}

fn entries(folder: &Path) -> BTreeSet<PathBuf> {
    folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

fn is_under(path: &Path, folders: &BTreeSet<PathBuf>) -> bool {
    folders.iter().any(|folder| path.starts_with(folder))
}

impl Model {
    fn piece_at(&self, path: &Path) -> Option<u64> {
        let bytes = path.metadata().ok().filter(|found| found.is_file())?.len();
        self.sizes.iter().position(|size| *size == bytes).map(|piece| piece as u64)
    }

    fn is_excluded(&self, route: &Route) -> bool {
        let via = route.seen.parent().unwrap().canonicalize().unwrap_or_default();
        [&route.seen, &via, &route.real].iter().any(|name| is_under(name, &self.excluded))
    }

    fn is_away(&self, route: &Route) -> bool {
        is_under(&route.seen, &self.unplugged) || is_under(&route.real, &self.unplugged)
    }

    fn is_present(&self, route: &Route) -> bool {
        self.piece_at(&route.seen) == Some(route.piece)
    }

    /// All that a scan of `folder` would find now.
    fn reachable(&self, folder: &Path) -> BTreeSet<Route> {
        let mut routes = BTreeSet::new();
        for seen in entries(folder) {
            let Ok(real) = seen.canonicalize() else { continue };
            if let Some(piece) = self.piece_at(&seen) {
                routes.extend(Some(Route { piece, seen, real }).filter(|r| !self.is_excluded(r)));
            } else if !folder.starts_with(&real) {
                routes.extend(self.reachable(&seen));
            }
        }
        routes
    }

    fn all_reachable(&self) -> BTreeSet<Route> {
        self.roots.iter().flat_map(|root| self.reachable(root)).collect()
    }

    fn scan(&mut self) {
        let away = self.known.iter().filter(|route| self.is_away(route)).cloned();
        self.known = away.chain(self.all_reachable()).collect();
        self.removed.clear();
    }

    /// Each listed piece, and whether it is offline.
    fn listed(&self) -> BTreeMap<u64, bool> {
        let is_offline = |piece| self.known.iter().all(|r| r.piece != piece || self.is_away(r));
        self.known.iter().map(|route| (route.piece, is_offline(route.piece))).collect()
    }

    fn share_of(&self, name: &Path) -> Option<(&PathBuf, &bool)> {
        self.shares.iter().rfind(|(share, _)| name.starts_with(share))
    }

    fn access(&self, routes: &BTreeSet<Route>, piece: u64) -> Access {
        let own = || routes.iter().filter(|route| route.piece == piece);
        let shares = |route: &Route| [&route.seen, &route.real].map(|name| self.share_of(name));
        let is_shared = |route: &Route| shares(route).iter().any(Option::is_some);
        let is_open = |route: &Route| self.is_present(route) && !self.is_excluded(route);
        let is_shelved = |route: &Route| {
            is_under(&route.seen, &self.unplugged) && self.share_of(&route.seen).is_some()
        };
        let mut limits = own().chain(self.removed.iter().filter(|route| route.piece == piece));
        let is_limited = limits.any(|route| shares(route).iter().flatten().any(|share| !share.1));
        if own().any(|route| is_open(route) && is_shared(route)) {
            if is_limited { Access::Search } else { Access::Download }
        } else if own().any(is_shelved) && !own().any(|route| self.is_present(route)) {
            Access::Search
        } else {
            Access::None
        }
    }
}

struct World {
    ada: Peer,
    bo: Peer,
    model: Model,
    rng: ChaCha8Rng,
    /// What has been done, for the message of a failure.
    history: Vec<String>,
    /// What each piece is downloaded by.
    download_ids: Vec<String>,
}

impl World {
    fn new(seed: u64, watches: bool) -> Self {
        let (mut ada, bo) = (Peer::holding("ada", &[]), Peer::holding("bo", &[]));
        let mut model = Model { top: ada.path(""), ..Model::default() };
        let mut download_ids = Vec::new();
        for piece in 0..PIECES {
            bo.write_audio(&format!("{piece}.wav"), &samples(piece));
            let bytes = fs::read(bo.path(&format!("{piece}.wav"))).unwrap();
            model.sizes.push(bytes.len() as u64);
            download_ids.push(blake3::hash(&bytes).to_hex()[..16].into());
        }
        for folder in DRIVES.iter().flat_map(|drive| ["x", "y"].map(|sub| format!("{drive}/{sub}")))
        {
            // A linked folder that is empty counts as away, which the model does not follow.
            ada.write(&format!("{folder}/notes.txt"), "no music");
        }
        let flag = if watches { "" } else { " --no-watch" };
        let serve = format!("--json serve --listen 127.0.0.1:0 {LOOPBACK} --name ada{flag}");
        ada.served = Some(Served::start(ada.command(&serve)));
        let bo = bo.joined(&ada).started();
        let (rng, history) = (ChaCha8Rng::seed_from_u64(seed), vec![format!("seed {seed}")]);
        let mut world = Self { ada, bo, model, rng, history, download_ids };
        (0..4).for_each(|_| world.add());
        world.model.roots.extend([world.ada.path("a"), world.ada.path("b")]);
        world.run("index a b");
        world.model.scan();
        world
    }

    fn run(&mut self, arguments: &str) -> bool {
        let succeeded = self.ada.run(arguments).status.success();
        self.history.push(format!("{arguments}: {succeeded}"));
        succeeded
    }

    fn index(&mut self, flags: &str) {
        self.run(&format!("index{flags}"));
        self.model.scan();
    }

    /// The real subfolders of the drives that are plugged in.
    fn folders(&self) -> Vec<PathBuf> {
        let inner = DRIVES.iter().flat_map(|drive| entries(&self.ada.path(drive)));
        inner.filter(|path| path.is_dir() && !path.is_symlink()).collect()
    }

    fn files(&self) -> Vec<PathBuf> {
        let inner = self.folders().into_iter().flat_map(|folder| entries(&folder));
        inner.filter(|path| !path.is_symlink() && self.model.piece_at(path).is_some()).collect()
    }

    /// No name is used twice.
    fn new_name(&mut self, folder: &Path, what: &str) -> PathBuf {
        let path = folder.join(format!("{what}{}", self.history.len()));
        self.history.push(format!("{}", path.display()));
        path
    }

    /// A folder as a user might name it: a drive, a subfolder, or a link to one.
    fn nameable_folder(&mut self) -> Option<PathBuf> {
        let roots = self.model.roots.difference(&self.model.unplugged);
        let inner = roots.clone().flat_map(|root| entries(root));
        let inner = inner.filter(|path| path.is_dir() && !file_name_starts(path, "up"));
        roots.cloned().chain(inner).choose(&mut self.rng)
    }

    fn add(&mut self) {
        let everywhere = ["a", "b", "out", "shelf-a", "shelf-b"].map(|drive| self.ada.path(drive));
        let folders = everywhere.iter().flat_map(|drive| entries(drive));
        let files = folders.flat_map(|folder| entries(&folder));
        let used = BTreeSet::from_iter(files.filter_map(|path| self.model.piece_at(&path)));
        let is_free =
            |piece: &u64| !used.contains(piece) && !self.model.listed().contains_key(piece);
        let Some(piece) = (0..PIECES).filter(is_free).choose(&mut self.rng) else { return };
        let folder = self.folders().choose(&mut self.rng).unwrap().clone();
        let path = self.new_name(&folder, &format!("piece{piece}-"));
        fs::copy(self.bo.path(&format!("{piece}.wav")), &path).unwrap();
        // The watcher waits for a file whose time is recent.
        File::open(path).unwrap().set_modified(UNIX_EPOCH + Duration::from_secs(piece)).unwrap();
    }

    /// Changes the file system, and tells overhear nothing.
    fn change_disk(&mut self) {
        let folder = self.folders().choose(&mut self.rng).unwrap().clone();
        let drive = self.folders().choose(&mut self.rng).unwrap().parent().unwrap().to_owned();
        let Some(file) = self.files().choose(&mut self.rng).cloned() else { return self.add() };
        self.history.push(format!("with {} and {}", file.display(), folder.display()));
        let is_on_drive = file.starts_with(folder.parent().unwrap());
        let has_one_name = std::os::unix::fs::MetadataExt::nlink(&file.metadata().unwrap()) == 1;
        match self.rng.random_range(0..9) {
            // Hard links cannot span drives.
            0 | 1 if is_on_drive || has_one_name => {
                fs::rename(file, self.new_name(&folder, "moved"))
            }
            2 => fs::remove_file(file),
            3 if is_on_drive => fs::hard_link(file, self.new_name(&folder, "hard")),
            4 => symlink(file, self.new_name(&drive, "soft")),
            5 | 6 => symlink(folder, self.new_name(&drive, "link")),
            7 => symlink(self.model.top.clone(), self.new_name(&drive, "up")),
            _ => return self.add(),
        }
        .unwrap();
    }

    fn plug_or_unplug(&mut self) {
        let name = *["a", "b"].choose(&mut self.rng).unwrap();
        let (drive, shelf) = (self.ada.path(name), self.ada.path(&format!("shelf-{name}")));
        self.history.push(format!("plug or unplug {name}"));
        if self.model.unplugged.remove(&drive) {
            return fs::rename(shelf, drive).unwrap();
        }
        fs::rename(&drive, shelf).unwrap();
        if self.rng.random_bool(0.5) {
            fs::create_dir(&drive).unwrap();
        }
        self.model.unplugged.insert(drive);
    }

    fn change_settings(&mut self) {
        let Some(folder) = self.nameable_folder() else { return };
        let name = folder.display().to_string();
        match self.rng.random_range(0..7) {
            0..=2 => {
                let downloads = self.rng.random_bool(0.6);
                let flag = if downloads { " --downloads" } else { "" };
                self.index("");
                if self.run(&format!("share {name}{flag}")) {
                    self.model.shares.insert(folder, downloads);
                }
            }
            3 if self.run(&format!("unshare {name}")) => {
                self.model.shares.retain(|share, _| !share.starts_with(&folder));
                assert!(self.model.share_of(&folder).is_none(), "{:#?}", self.history);
            }
            4 if !folder.is_symlink() && !self.model.roots.contains(&folder) => {
                let is_excluded = !self.model.excluded.remove(&folder);
                self.model.excluded.extend(is_excluded.then_some(folder));
                let flag = if is_excluded { "--exclude *" } else { "--no-exclude" };
                self.run(&format!("index {name} {flag}"));
                self.index("");
            }
            5 if !self.model.roots.contains(&folder) => self.remove(&folder),
            _ => self.index(" --prune"),
        }
    }

    fn remove(&mut self, folder: &Path) {
        self.index("");
        let access = |model: &Model| {
            Vec::from_iter((0..PIECES).map(|piece| model.access(&model.all_reachable(), piece)))
        };
        let before = access(&self.model);
        self.run(&format!("remove {}", folder.display()));
        let model = &mut self.model;
        let is_named =
            |route: &Route| route.seen.starts_with(folder) || route.real.starts_with(folder);
        model.removed = model.known.extract_if(.., is_named).collect();
        // Which shares must stay is judged by their effect.
        let kept = super::texts(&self.ada.lines("share"), "path");
        model.shares.retain(|share, _| {
            !share.starts_with(folder) || kept.contains(share.to_str().unwrap())
        });
        let is_no_wider = access(model).iter().zip(before).all(|(after, before)| *after <= before);
        assert!(is_no_wider, "{:#?}", self.history);
    }

    fn check_library(&self) -> Result<(), String> {
        let piece_of = |track: &serde_json::Value| {
            let piece = self.model.sizes.iter().position(|size| track["bytes"] == *size).unwrap();
            (piece as u64, track["offline"] == true)
        };
        let mut listed = Vec::from_iter(self.ada.lines("list").iter().map(piece_of));
        listed.sort();
        let expected = Vec::from_iter(self.model.listed());
        (listed == expected).then_some(()).ok_or(format!("lists {listed:?}, not {expected:?}"))
    }

    fn check_peer(&self) -> Result<(), String> {
        let queries = Vec::from_iter((0..PIECES).map(|piece| format!("{piece}.wav"))).join(" ");
        let answers = eventually(|| {
            let answers = self.bo.lines(&format!("find {queries} --peers --timeout 60"));
            let is_whole = answers.iter().all(|answer| answer["peers"]["replied"] == 1);
            if is_whole { Ok(answers) } else { Err(answers) }
        });
        for (piece, answer) in (0..PIECES).zip(answers) {
            let id = &self.download_ids[piece as usize];
            let is_fetched = self.bo.run(&format!("get {id} --to got")).status.success();
            let access = match (&answer["matches"][0], is_fetched) {
                (serde_json::Value::Null, false) => Access::None,
                (found, false) if found["get"].is_null() => Access::Search,
                (found, true) if found["get"] == **id && !file_name(found).is_empty() => {
                    Access::Download
                }
                _ => return Err(format!("piece {piece}: fetched is {is_fetched}, for {answer}")),
            };
            let expected = self.model.access(&self.model.known, piece);
            if access != expected {
                return Err(format!("piece {piece}: {access:?}, not {expected:?}"));
            }
        }
        Ok(())
    }

    fn explain(&self, fault: String) -> String {
        format!("{fault}\nafter {:#?}\nin {:#?}", self.history, self.model)
    }
}

fn file_name_starts(path: &Path, start: &str) -> bool {
    path.file_name().unwrap().to_str().unwrap().starts_with(start)
}

/// `OVERHEAR_TEST_SEEDS` asks for more than the usual few.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("OVERHEAR_TEST_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

#[test]
fn a_peer_finds_and_fetches_exactly_what_the_model_allows() {
    for seed in seeds(2) {
        let mut world = World::new(seed, false);
        for _ in 0..30 {
            match world.rng.random_range(0..10) {
                0..=3 => world.change_disk(),
                4 => world.plug_or_unplug(),
                _ => world.change_settings(),
            }
            // First as things are before any scan, and then after one.
            world.check_peer().unwrap_or_else(|fault| panic!("{}", world.explain(fault)));
            world.index("");
            world.check_library().unwrap_or_else(|fault| panic!("{}", world.explain(fault)));
        }
    }
}

#[test]
fn the_watcher_ends_with_what_a_full_scan_gives() {
    for seed in seeds(1) {
        let mut world = World::new(100 + seed, true);
        for step in 0..16 {
            match step % 8 {
                0 | 1 => world.change_settings(),
                5 => world.plug_or_unplug(),
                _ => (0..3).for_each(|_| world.change_disk()),
            }
            if !world.model.removed.is_empty() {
                world.index("");
            }
            world.model.scan();
            let agrees = || world.check_library().and_then(|()| world.check_peer());
            eventually(|| agrees().map_err(|fault| world.explain(fault)));
        }
    }
}
