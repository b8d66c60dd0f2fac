//! The ways to run one pass: for the library, for a search of a folder, and for a repair.

use std::path::{Path, PathBuf};

use overhear_store::catalogue::Change;
use overhear_store::{CheckReport, Store, Writer};

use crate::pass::Pass;
use crate::rules::{self, Barred, Pattern, Route};
use crate::{Event, IndexOptions, Result, Rules, Summary};

/// Indexes what is new or changed at `paths` or, if there are none, in all the known folders. A
/// file that cannot be used is reported, and the run goes on.
pub fn index(
    store: &Store,
    paths: &[PathBuf],
    options: &IndexOptions,
    on_event: &mut dyn FnMut(Event<'_>),
) -> Result<Summary> {
    let writer = store.writer(&options.control, || on_event(Event::Waiting))?;
    let scopes = remember(&writer, paths, options)?;
    Ok(Pass::new(&scopes, options).run(&writer, on_event)?.summary)
}

/// Analyses what is new or changed at `paths` so that it can be searched, but adds no folder to the
/// library. What lies outside the known folders is only cached.
pub fn cache(
    store: &Store,
    paths: &[PathBuf],
    options: &IndexOptions,
    on_event: &mut dyn FnMut(Event<'_>),
) -> Result<Summary> {
    let writer = store.writer(&options.control, || on_event(Event::Waiting))?;
    let rules = Rules::load(writer.catalogue(), writer.folder())?;
    let scopes: Vec<PathBuf> = paths.iter().map(|path| rules.name(path)).collect();
    Ok(Pass::new(&scopes, options).run(&writer, on_event)?.summary)
}

/// Rewrites the damaged segments from their intact records, reads again only the files whose
/// records are lost, and checks the result. An offline file has to wait for a later `index`.
pub fn repair(
    store: &Store,
    options: &IndexOptions,
    on_event: &mut dyn FnMut(Event<'_>),
) -> Result<CheckReport> {
    let writer = store.writer(&options.control, || on_event(Event::Waiting))?;
    let mut files = Vec::new();
    for entry in writer.salvage(&options.control)? {
        files.extend(writer.catalogue().track_of_entry(entry)?.map(|track| track.path));
    }
    if !files.is_empty() {
        Pass::new(&files, options).run(&writer, on_event)?;
    }
    Ok(store.check(&options.control)?)
}

/// Stores the paths and their patterns for later scans, and returns what to scan now.
pub(crate) fn remember(
    writer: &Writer,
    paths: &[PathBuf],
    options: &IndexOptions,
) -> Result<Vec<PathBuf>> {
    let rules = Rules::load(writer.catalogue(), writer.folder())?;
    let scopes: Vec<PathBuf> = match paths {
        [] => rules.roots().map(Path::to_owned).collect(),
        _ => paths.iter().map(|path| rules.name(path)).collect(),
    };
    let mut changes = root_changes(&rules, scopes.iter().filter(|path| path.exists()));
    if let Some(patterns) = &options.exclude {
        patterns.iter().try_for_each(|pattern| Pattern::new(pattern).map(drop))?;
        changes.extend(scopes.iter().map(|folder| {
            let own = patterns.iter().map(|text| rules::from_folder(folder, text)).collect();
            Change::SetPatterns(folder.clone(), own)
        }));
    }
    writer.commit(changes, Vec::new())?;
    Ok(scopes)
}

/// Makes `wanted` part of the library, with no known folder inside another whose scans reach it.
pub(crate) fn root_changes<'a>(
    rules: &'a Rules,
    wanted: impl Iterator<Item = &'a PathBuf>,
) -> Vec<Change> {
    let mut candidates: Vec<&Path> = wanted.map(PathBuf::as_path).chain(rules.roots()).collect();
    candidates.sort();
    candidates.dedup();
    let mut changes = Vec::new();
    // The candidates that are known folders, from the outermost to the latest one.
    let mut outer: Vec<&Path> = Vec::new();
    for path in candidates {
        outer.retain(|root| path.starts_with(root));
        // A folder that scans pass over, such as a snapshot, can still be asked for by name.
        let is_own_root = outer.last().is_none_or(|root| {
            matches!(Route::between(rules, root, path), Err(Barred::Clutter))
                && (path.is_dir() || rules.is_root(path))
        });
        match (is_own_root, rules.is_root(path)) {
            (true, false) => changes.push(Change::AddRoot(path.into())),
            (false, true) => changes.push(Change::DropRoot(path.into())),
            _ => {}
        }
        outer.extend(is_own_root.then_some(path));
    }
    changes
}
