//! Asks the system to tell of changes, and turns what it tells into paths to scan.
//!
//! The system is never asked to follow a link. The target of each link that a pass has followed is
//! watched by its real path, and a change there is marked under every name that leads to it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};

use notify::{Config, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use overhear_store::{FileKey, paths};

use super::changes::Changes;
use crate::sheets::is_sheet;
use crate::walk::Link;
use crate::{Error, Event, IGNORE_FILE, Result};

/// What is at a watched path: nothing, or a file or folder with this key.
type Occupant = Option<Option<FileKey>>;

pub struct Watches {
    watcher: RecommendedWatcher,
    events: Receiver<notify::Result<notify::Event>>,
    database: PathBuf,
    /// The known folders, each as a link to its real path.
    roots: HashSet<Link>,
    links: HashSet<Link>,
    /// The names of each real path that a known folder or a link leads to.
    names: BTreeMap<PathBuf, BTreeSet<PathBuf>>,
    /// The outermost of those paths, with what was there when it was last watched.
    watched: HashMap<PathBuf, Occupant>,
}

impl Watches {
    pub fn new(database: &Path) -> Result<Self> {
        let (sender, events) = channel();
        let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        let config = Config::default().with_follow_symlinks(false).with_event_kinds(kinds);
        Ok(Self {
            watcher: RecommendedWatcher::new(sender, config).map_err(Error::Watch)?,
            events,
            database: database.into(),
            roots: HashSet::new(),
            links: HashSet::new(),
            names: BTreeMap::new(),
            watched: HashMap::new(),
        })
    }

    /// Replaces the links at or under `scopes` by those that a pass over them has found.
    pub fn set_links(&mut self, scopes: &[PathBuf], found: Vec<Link>) {
        let scopes: HashSet<&Path> = scopes.iter().map(PathBuf::as_path).collect();
        let mut links = self.links.clone();
        links.retain(|link| !link.path.ancestors().any(|up| scopes.contains(up)));
        links.extend(found);
        if links != self.links {
            self.links = links;
            self.gather_names();
        }
    }

    /// Watches and marks each known folder or link that is new, or has something else at its path.
    pub fn review(
        &mut self,
        roots: &[PathBuf],
        changes: &mut Changes,
        on_event: &mut dyn FnMut(Event<'_>),
    ) {
        let as_link = |root: &PathBuf| Link { path: root.clone(), target: paths::resolve(root) };
        let roots: HashSet<Link> = roots.iter().map(as_link).collect();
        if roots != self.roots {
            roots.difference(&self.roots).for_each(|root| changes.mark_now(root.path.clone()));
            self.roots = roots;
            self.gather_names();
        }
        let mut outermost: Vec<&PathBuf> = self.names.keys().collect();
        outermost.dedup_by(|inner, outer| inner.starts_with(outer));
        let mut watched = HashMap::new();
        for real in outermost {
            let metadata = real.metadata().ok();
            let occupant = metadata.as_ref().map(FileKey::of);
            watched.insert(real.clone(), occupant);
            if self.watched.get(real) == Some(&occupant) {
                continue;
            }
            self.names_under(real).for_each(|name| changes.mark_now(name.clone()));
            // A single file is watched through its folder, which also holds its sheet.
            let result = match metadata {
                Some(found) if found.is_dir() => self.watcher.watch(real, RecursiveMode::Recursive),
                Some(_) => {
                    self.watcher.watch(real.parent().unwrap_or(real), RecursiveMode::NonRecursive)
                }
                None => Ok(()),
            };
            if let Err(cause) = result {
                tracing::warn!(%cause, path = %real.display(), "cannot watch");
                on_event(Event::Unwatched { root: real, cause: &cause.to_string() });
            }
        }
        self.watched = watched;
    }

    /// Marks what the system has told of. Returns whether it had to drop events.
    pub fn drain(&self, changes: &mut Changes) -> bool {
        let mut has_lost_events = false;
        for event in self.events.try_iter() {
            match event {
                Ok(event) => {
                    has_lost_events |= event.need_rescan();
                    event.paths.iter().for_each(|path| self.mark(event.kind, path, changes));
                }
                Err(error) => tracing::warn!(%error, "a change may go unnoticed until a rescan"),
            }
        }
        has_lost_events
    }

    fn mark(&self, kind: EventKind, real: &Path, changes: &mut Changes) {
        if real.starts_with(&self.database) || !changes.note(kind, real) {
            return;
        }
        // A file's sheet and ignore file are beside it, so its folder is the least to look at.
        let changed = if real.is_dir() { real } else { real.parent().unwrap_or(real) };
        for outer in real.ancestors() {
            let rest = changed.strip_prefix(outer).into_iter().flatten();
            for name in self.names.get(outer).into_iter().flatten() {
                changes.mark(name.iter().chain(rest.clone()).collect());
            }
        }
        // These also bear on links that lead to something inside the folder.
        let name = real.file_name().unwrap_or_default().to_string_lossy();
        if name == IGNORE_FILE || is_sheet(&name) {
            self.names_under(changed).for_each(|name| changes.mark(name.clone()));
        } else if matches!(kind, EventKind::Create(_) | EventKind::Remove(_))
            || matches!(kind, EventKind::Modify(notify::event::ModifyKind::Name(_)))
        {
            self.names_under(real).for_each(|name| changes.mark(name.clone()));
        }
    }

    /// The names of all the known folders and links that lead to `real` or to something under it.
    fn names_under<'a>(&'a self, real: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        let from = self.names.range(real.to_owned()..);
        from.take_while(move |(own, _)| own.starts_with(real)).flat_map(|(_, names)| names)
    }

    fn gather_names(&mut self) {
        self.names.clear();
        for Link { path, target } in self.roots.iter().chain(&self.links) {
            self.names.entry(target.clone()).or_default().insert(path.clone());
        }
    }
}
