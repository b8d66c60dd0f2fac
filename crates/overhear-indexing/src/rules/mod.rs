//! The one owner of what a path means: whether it is under a known folder, kept out, or shared.
//!
//! A path is judged by its [`Route`]: the steps from its known folder down to it. A scan takes those
//! steps one at a time, and everyone else asks for all of them at once, so all get the same answer.

mod clutter;
mod pattern;
mod route;

use std::collections::{BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};

use overhear_store::catalogue::{Catalogue, Share};
use overhear_store::paths;
pub use pattern::IGNORE_FILE;
pub(crate) use pattern::{Pattern, from_folder};
pub(crate) use route::{Barred, Route};

use crate::Result;

/// A database's known folders, patterns and shares at one moment.
#[derive(Clone)]
pub struct Rules {
    roots: BTreeSet<PathBuf>,
    patterns: HashMap<PathBuf, Vec<String>>,
    shares: Vec<Share>,
    database: PathBuf,
}

impl Rules {
    /// The rules as they are now, of the database in the folder `database`.
    pub fn load(catalogue: &Catalogue, database: &Path) -> Result<Self> {
        let mut patterns: HashMap<_, Vec<_>> = HashMap::new();
        for exclusion in catalogue.exclusions()? {
            patterns.entry(exclusion.folder).or_default().push(exclusion.pattern);
        }
        let roots = catalogue.roots()?.into_iter().collect();
        Ok(Self { roots, patterns, shares: catalogue.shares()?, database: database.into() })
    }

    /// The catalogue's name for a path that a user gives. It is absolute, and links are resolved
    /// only on the way to a known folder. So a folder that is linked in keeps the name one sees.
    pub fn name(&self, typed: &Path) -> PathBuf {
        let absolute = std::path::absolute(typed).unwrap_or_else(|_| typed.into());
        let leads_to_root =
            |named: &Path| self.roots_under(named).any(|root| absolute.starts_with(root));
        let mut named = PathBuf::new();
        for component in absolute.components() {
            if component == Component::ParentDir {
                named = paths::resolve(&named);
                named.pop();
                continue;
            }
            named.push(component);
            // A known folder keeps its name even if a link has taken the place of one above it.
            if named.has_root() && self.root_of(&named).is_none() && !leads_to_root(&named) {
                named = paths::resolve(&named);
            }
        }
        named
    }

    /// The innermost known folder that is `path` or holds it.
    pub fn root_of<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        path.ancestors().find(|folder| self.is_root(folder))
    }

    pub(crate) fn is_root(&self, path: &Path) -> bool {
        self.roots.contains(path)
    }

    /// The known folders, the outer ones first.
    pub fn roots(&self) -> impl Iterator<Item = &Path> {
        self.roots.iter().map(PathBuf::as_path)
    }

    /// The known folders at or under `path`.
    pub(crate) fn roots_under<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a Path> {
        let from = self.roots.range(path.to_owned()..).map(PathBuf::as_path);
        from.take_while(move |root| root.starts_with(path))
    }

    /// The route to `path` from its known folder, or from `path` itself if it has none.
    pub(crate) fn route_to(&self, path: &Path) -> Result<Route, Barred> {
        Route::between(self, self.root_of(path).unwrap_or(path), path)
    }

    /// Each folder that has stored patterns, with them.
    pub(crate) fn patterns(&self) -> impl Iterator<Item = (&Path, &[String])> {
        self.patterns.iter().map(|(folder, patterns)| (folder.as_path(), patterns.as_slice()))
    }

    /// All shares, in order of path.
    pub fn shares(&self) -> &[Share] {
        &self.shares
    }

    /// The share that decides for one name of a file: the innermost that holds it.
    pub(crate) fn share_of(&self, name: &Path) -> Option<&Share> {
        self.shares.iter().rev().find(|share| name.starts_with(&share.path))
    }

    /// The rules as they would be without the shares that `is_dropped` selects.
    pub(crate) fn without_shares(&self, is_dropped: impl Fn(&Share) -> bool) -> Self {
        let mut rules = self.clone();
        rules.shares.retain(|share| !is_dropped(share));
        rules
    }

    /// The rules as they would be without these known folders.
    pub(crate) fn without_roots(&self, dropped: &[&Path]) -> Self {
        let mut rules = self.clone();
        rules.roots.retain(|root| !dropped.contains(&root.as_path()));
        rules
    }
}
