//! Finds the files under some folders, each once however it is linked.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use overhear_audio::AudioError;
use overhear_store::catalogue::Stamp;
use walkdir::{DirEntry, WalkDir};

use crate::exclude::{Exclusions, IGNORE_FILE};

/// What is kept beside music and is never music. Everything else is judged by its content.
const COMPANION_EXTENSIONS: [&str; 38] = [
    "accurip", "asd", "bmp", "cue", "db", "doc", "docx", "ffp", "gif", "htm", "html", "ini",
    "jpeg", "jpg", "json", "log", "lrc", "m3u", "m3u8", "md", "md5", "nfo", "pdf", "pls", "png",
    "rtf", "sfv", "srt", "tif", "tiff", "toc", "torrent", "tsv", "txt", "url", "webp", "xml",
    "csv",
];
/// Where systems keep their own data, or what the user has thrown away.
const SYSTEM_NAMES: [&str; 10] = [
    "$RECYCLE.BIN",
    ".AppleDouble",
    ".DS_Store",
    ".git",
    ".snapshot",
    ".stversions",
    "@eaDir",
    "System Volume Information",
    "__MACOSX",
    "lost+found",
];

pub struct Found {
    pub path: PathBuf,
    pub stamp: Result<Stamp, AudioError>,
}

/// The roots must be resolved and must not lie within each other. It returns the files and folders
/// that the exclusions kept out.
pub fn walk(
    roots: &[PathBuf],
    database: &Path,
    exclusions: &mut Exclusions,
    mut visit: impl FnMut(Found),
) -> HashSet<PathBuf> {
    let mut excluded = HashSet::new();
    let root_set: HashSet<&Path> = roots.iter().map(PathBuf::as_path).collect();
    let mut linked = HashSet::new();
    // A link counts only if it leads somewhere that the walk would not reach otherwise.
    let mut is_new_place = |link: &Path| {
        link.canonicalize().is_ok_and(|target| {
            let reached = target.ancestors().any(|up| root_set.contains(up) || linked.contains(up));
            !reached && !link.starts_with(&target) && linked.insert(target)
        })
    };
    for root in roots {
        if root.ancestors().any(|path| exclusions.covers(path)) {
            excluded.insert(root.clone());
            continue;
        }
        let entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
        let wanted = entries.filter_entry(|entry| {
            if entry.depth() == 0 {
                return true;
            }
            if exclusions.covers(entry.path()) {
                excluded.insert(entry.path().into());
                return false;
            }
            let is_database = entry.file_type().is_dir() && entry.path() == database;
            !is_clutter(entry)
                && !is_database
                && (!entry.path_is_symlink() || is_new_place(entry.path()))
        });
        for entry in wanted {
            match entry.and_then(|entry| Ok((entry.metadata()?, entry))) {
                Ok((metadata, entry)) if metadata.is_file() => {
                    visit(Found {
                        path: entry.into_path(),
                        stamp: Ok(Stamp::new(metadata.len(), metadata.modified().ok())),
                    });
                }
                Ok((metadata, entry)) if entry.depth() == 0 && !metadata.is_dir() => {
                    visit(Found { path: entry.into_path(), stamp: Err(AudioError::NotAFile) });
                }
                Ok(_) => {}
                Err(error) => {
                    let path = error.path().unwrap_or(root).to_owned();
                    // A loop of links has no I/O error, and is passed over.
                    if let Some(error) = error.into_io_error() {
                        let cause = match error.kind() {
                            ErrorKind::NotFound if path.is_symlink() => AudioError::DanglingLink,
                            ErrorKind::NotFound => AudioError::Missing,
                            _ => error.into(),
                        };
                        visit(Found { path, stamp: Err(cause) });
                    }
                }
            }
        }
    }
    excluded
}

/// Whether a walk would stop short of this folder, which is named from its root.
pub fn passes_over(folder: &Path) -> bool {
    folder.iter().any(|name| is_system_name(&name.to_string_lossy()))
}

fn is_system_name(name: &str) -> bool {
    name.starts_with("._") || name.starts_with(".Trash") || SYSTEM_NAMES.contains(&name)
}

fn is_clutter(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_companion = |(_, extension): (&str, &str)| {
        COMPANION_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension))
    };
    is_system_name(&name)
        || name == IGNORE_FILE
        || (entry.file_type().is_file() && name.rsplit_once('.').is_some_and(is_companion))
}
