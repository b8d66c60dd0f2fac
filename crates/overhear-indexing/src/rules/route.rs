//! The steps from a known folder to a path under it, and what may stop them.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use overhear_store::paths;

use super::clutter::is_clutter;
use super::{Pattern, Rules};

/// How many linked folders one route may pass through. Folders that link to each other would
/// otherwise have a number of routes that grows exponentially.
const MAX_LINKED_FOLDERS: usize = 4;

/// Why a path is not in the library. Each message continues a sentence that starts with the path.
#[derive(Debug, thiserror::Error)]
pub enum Barred {
    #[error("is excluded")]
    Excluded,
    #[error("is a bin, a temporary file or something else that is never music")]
    Clutter,
    #[error("is reached by a link to a folder above it, which is never followed")]
    LinkLeadsUp,
    #[error("is reached by a link within a linked folder: name the place that it leads to")]
    LinkRepeats,
    #[error("cannot be read: {0}")]
    Unreadable(#[from] io::Error),
}

/// A path that the rules let in, and how it was reached.
#[derive(Clone)]
pub struct Route {
    /// The path as the user sees it, and then its name beyond each link. The last has no links.
    names: Vec<Name>,
    /// The known folder and the linked folders on the way, without links.
    entered: Rc<[PathBuf]>,
    /// The folders that hold the links on the way, without links.
    left: Rc<[PathBuf]>,
}

/// One name of a path, with the patterns of the folders above it.
#[derive(Clone)]
struct Name {
    path: PathBuf,
    patterns: Option<Rc<FolderPatterns>>,
}

struct FolderPatterns {
    folder: PathBuf,
    patterns: Vec<Pattern>,
    outer: Option<Rc<Self>>,
}

impl Route {
    /// The route from `root` to `path`, which is at or under it and need not exist.
    pub fn between(rules: &Rules, root: &Path, path: &Path) -> Result<Self, Barred> {
        let real = paths::resolve(root);
        let mut names = vec![Name::of(rules, root)?];
        if real != root {
            names.push(Name::of(rules, &real)?);
        }
        let mut route = Self { names, entered: [real].into(), left: [].into() };
        for name in path.strip_prefix(root).into_iter().flatten() {
            let next = route.path().join(name);
            let is_folder = next != path || next.is_dir();
            route = route.open(rules)?.step(rules, name, is_folder, next.is_symlink())?;
        }
        Ok(route)
    }

    /// The path as the user sees it.
    pub fn path(&self) -> &Path {
        &self.names[0].path
    }

    /// The path without links.
    pub fn real(&self) -> &Path {
        &self.names[self.names.len() - 1].path
    }

    /// Every name that the path has on this route, starting with the one that the user sees.
    pub fn names(&self) -> impl Iterator<Item = &Path> {
        self.names.iter().map(|name| name.path.as_path())
    }

    /// Reads the folder's own patterns, which must be done before any step into it.
    pub fn open(mut self, rules: &Rules) -> io::Result<Self> {
        self.names.iter_mut().try_for_each(|name| name.open(rules))?;
        Ok(self)
    }

    /// The route to an entry of this folder. `is_folder` is said of a link's target.
    pub fn step(
        &self,
        rules: &Rules,
        entry: &OsStr,
        is_folder: bool,
        is_link: bool,
    ) -> Result<Self, Barred> {
        let names = self.names.iter().map(|name| name.child(entry)).collect::<Result<_, _>>()?;
        let mut route = Self { names, entered: self.entered.clone(), left: self.left.clone() };
        if is_clutter(&entry.to_string_lossy(), is_folder) || route.real() == rules.database {
            return Err(Barred::Clutter);
        }
        if is_link {
            route.follow_link(rules, self.real(), is_folder)?;
        }
        Ok(route)
    }

    /// Goes on to the target of the link at which the route ends, in the folder `holder`.
    fn follow_link(&mut self, rules: &Rules, holder: &Path, is_folder: bool) -> Result<(), Barred> {
        let target = paths::resolve(self.real());
        let is_above = |path: &Path| path.starts_with(&target);
        let leads_up =
            is_above(holder) || is_above(self.path()) || self.left.iter().any(|up| is_above(up));
        if is_folder && leads_up {
            return Err(Barred::LinkLeadsUp);
        }
        let name = Name::of(rules, &target)?;
        // Only what lies off the way so far is judged: the user may have named a bin on purpose.
        let mut unfamiliar = target.ancestors().take_while(|up| !holder.starts_with(up));
        let is_passed_over = |up: &Path| {
            let name = up.file_name().unwrap_or_default().to_string_lossy();
            up == rules.database || is_clutter(&name, true)
        };
        if unfamiliar.any(is_passed_over) {
            return Err(Barred::Clutter);
        }
        if is_folder {
            let is_reached = self.entered.iter().any(|folder| target.starts_with(folder));
            if (is_reached && !self.left.is_empty()) || self.left.len() == MAX_LINKED_FOLDERS {
                return Err(Barred::LinkRepeats);
            }
            self.entered = self.entered.iter().cloned().chain([target]).collect();
            self.left = self.left.iter().cloned().chain([holder.into()]).collect();
        }
        self.names.push(name);
        Ok(())
    }
}

impl Name {
    /// Fails if a pattern of any folder above keeps out `path`, or a folder on the way to it.
    fn of(rules: &Rules, path: &Path) -> Result<Self, Barred> {
        let (Some(parent), Some(entry)) = (path.parent(), path.file_name()) else {
            return Ok(Self { path: path.into(), patterns: None });
        };
        let mut parent = Self::of(rules, parent)?;
        parent.open(rules)?;
        parent.child(entry)
    }

    fn open(&mut self, rules: &Rules) -> io::Result<()> {
        let mut patterns = Pattern::of_ignore_file(&self.path)?;
        let stored = rules.patterns.get(&self.path).into_iter().flatten();
        patterns.extend(stored.filter_map(|text| Pattern::lenient(text)));
        if !patterns.is_empty() {
            let (folder, outer) = (self.path.clone(), self.patterns.take());
            self.patterns = Some(Rc::new(FolderPatterns { folder, patterns, outer }));
        }
        Ok(())
    }

    fn child(&self, entry: &OsStr) -> Result<Self, Barred> {
        let path = self.path.join(entry);
        let mut levels = std::iter::successors(self.patterns.as_ref(), |l| l.outer.as_ref());
        let is_excluded = levels.any(|level| {
            let relative = path.strip_prefix(&level.folder).unwrap_or(&path);
            level.patterns.iter().any(|pattern| pattern.matches(relative))
        });
        if is_excluded {
            return Err(Barred::Excluded);
        }
        Ok(Self { path, patterns: self.patterns.clone() })
    }
}
