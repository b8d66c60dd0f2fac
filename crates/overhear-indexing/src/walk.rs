//! Finds the files that the rules let in, by every path that leads to them.

use std::collections::HashSet;
use std::fs::{DirEntry, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use overhear_audio::AudioError;
use overhear_control::Control;
use overhear_store::{FileKey, Stamp};

use crate::presence::is_missing;
use crate::rules::{Barred, Route};
use crate::{Result, Rules};

/// A path that the walk came to.
pub struct Visited {
    pub path: PathBuf,
    /// The same without links, if it has any.
    pub real: Option<PathBuf>,
    /// The known folder or file that it is under or, if there is none, where the walk started.
    pub start: Rc<Path>,
}

/// A symbolic link that the rules follow, whether or not its target exists.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Link {
    pub path: PathBuf,
    pub target: PathBuf,
}

/// What a walk found, in order of path within each of its starts.
#[derive(Default)]
pub struct Walk {
    pub files: Vec<(Visited, Stamp, Option<FileKey>)>,
    /// The files and folders that could not be looked at.
    pub failures: Vec<(Visited, AudioError)>,
    /// The starts that the rules keep out.
    pub barred: Vec<(PathBuf, Barred)>,
    pub links: Vec<Link>,
}

/// Walks each of `scopes`, and each known folder inside them.
pub fn walk(rules: &Rules, scopes: &[PathBuf], control: &Control) -> Result<Walk> {
    let inner_roots = scopes.iter().flat_map(|scope| rules.roots_under(scope));
    let mut starts: Vec<&Path> = scopes.iter().map(PathBuf::as_path).chain(inner_roots).collect();
    starts.sort();
    starts.dedup();
    let pending = starts.iter().copied().collect();
    let mut walker = Walker { rules, control, pending, walk: Walk::default() };
    for path in starts {
        if walker.pending.contains(path) {
            walker.start_at(path)?;
        }
    }
    Ok(walker.walk)
}

/// The files under `folder` that the rules let in, in order of path. What cannot be looked at is
/// among them, so that reading it gives the reason.
pub fn files_in(rules: &Rules, folder: &Path, control: &Control) -> Result<Vec<PathBuf>> {
    let name = rules.name(folder);
    let Walk { files, failures, .. } = walk(rules, std::slice::from_ref(&name), control)?;
    let visited = files.into_iter().map(|file| file.0).chain(failures.into_iter().map(|it| it.0));
    let as_typed = |Visited { path, .. }| folder.join(path.strip_prefix(&name).unwrap_or(&path));
    let mut paths = Vec::from_iter(visited.map(as_typed));
    paths.sort_unstable();
    Ok(paths)
}

struct Walker<'a> {
    rules: &'a Rules,
    control: &'a Control,
    /// The starts that no walk from an outer one has reached.
    pending: HashSet<&'a Path>,
    walk: Walk,
}

impl Walker<'_> {
    fn start_at(&mut self, path: &Path) -> Result<()> {
        let start: Rc<Path> = self.rules.root_of(path).unwrap_or(path).into();
        match (self.rules.route_to(path), path.metadata()) {
            (Err(Barred::Unreadable(error)), _) => self.fail(path, &start, error),
            (Err(barred), _) => self.walk.barred.push((path.into(), barred)),
            (Ok(_), Ok(metadata)) if !metadata.is_file() && !metadata.is_dir() => {
                let visited = Visited { path: path.into(), real: None, start };
                self.walk.failures.push((visited, AudioError::NotAFile));
            }
            (Ok(route), metadata) => self.visit(route, &start, path.is_symlink(), metadata)?,
        }
        Ok(())
    }

    fn visit(
        &mut self,
        route: Route,
        start: &Rc<Path>,
        is_link: bool,
        metadata: io::Result<Metadata>,
    ) -> Result<()> {
        self.pending.remove(route.path());
        if is_link {
            self.walk.links.push(Link { path: route.path().into(), target: route.real().into() });
        }
        match metadata {
            Ok(metadata) if metadata.is_dir() => return self.visit_folder(route, start),
            Ok(metadata) if metadata.is_file() => {
                let real = (route.names().count() > 1).then(|| route.real().into());
                let visited = Visited { path: route.path().into(), real, start: start.clone() };
                self.walk.files.push((visited, Stamp::of(&metadata), FileKey::of(&metadata)));
            }
            Ok(_) => {}
            Err(error) => self.fail(route.path(), start, error),
        }
        Ok(())
    }

    fn visit_folder(&mut self, route: Route, start: &Rc<Path>) -> Result<()> {
        self.control.check()?;
        let path = route.path().to_owned();
        let entries = path.read_dir().and_then(Iterator::collect::<io::Result<Vec<DirEntry>>>);
        let (mut entries, route) = match (entries, route.open(self.rules)) {
            (Ok(entries), Ok(route)) => (entries, route),
            (Err(error), _) | (_, Err(error)) => {
                self.fail(&path, start, error);
                return Ok(());
            }
        };
        entries.sort_by_cached_key(DirEntry::file_name);
        // Each entry keeps the folder open, so look at them all before going deeper.
        let children: Vec<_> =
            entries.into_iter().filter_map(|e| self.child(&route, start, &e)).collect();
        for (route, is_link, metadata) in children {
            // A known folder inside this one is walked from its own start.
            if !self.rules.is_root(route.path()) {
                self.visit(route, start, is_link, metadata)?;
            }
        }
        Ok(())
    }

    /// The route to an entry, whether it is a link, and its metadata. `None` if it is kept out.
    fn child(
        &mut self,
        folder: &Route,
        start: &Rc<Path>,
        entry: &DirEntry,
    ) -> Option<(Route, bool, io::Result<Metadata>)> {
        let kind =
            entry.file_type().map_err(|error| self.fail(&entry.path(), start, error)).ok()?;
        let target = kind.is_symlink().then(|| entry.path().metadata());
        let is_folder = kind.is_dir() || matches!(&target, Some(Ok(target)) if target.is_dir());
        match folder.step(self.rules, &entry.file_name(), is_folder, kind.is_symlink()) {
            Ok(route) => {
                Some((route, kind.is_symlink(), target.unwrap_or_else(|| entry.metadata())))
            }
            Err(Barred::Unreadable(error)) => {
                self.fail(&entry.path(), start, error);
                None
            }
            Err(_) => None,
        }
    }

    fn fail(&mut self, path: &Path, start: &Rc<Path>, error: io::Error) {
        let cause = match is_missing(&error) {
            true if path.is_symlink() => AudioError::DanglingLink,
            true => AudioError::Missing,
            false => error.into(),
        };
        self.walk
            .failures
            .push((Visited { path: path.into(), real: None, start: start.clone() }, cause));
    }
}
