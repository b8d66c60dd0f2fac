//! The names of files and folders that are never part of a library.

use super::IGNORE_FILE;

/// What is kept beside music and is never music. Everything else is judged by its content.
const COMPANION_EXTENSIONS: &[&str] = &[
    "accurip", "asd", "bmp", "csv", "cue", "db", "doc", "docx", "ffp", "gif", "htm", "html", "ini",
    "jpeg", "jpg", "json", "log", "lrc", "m3u", "m3u8", "md", "md5", "nfo", "pdf", "pls", "png",
    "rtf", "sfv", "srt", "tif", "tiff", "toc", "torrent", "tsv", "txt", "url", "webp", "xml",
];

/// What browsers, BitTorrent clients and sync tools call a file until all of it has arrived.
const UNFINISHED_EXTENSIONS: &[&str] = &[
    "!qb",
    "!sync",
    "!ut",
    "aria2",
    "bc!",
    "crdownload",
    "filepart",
    "opdownload",
    "part",
    "partial",
    "rsls",
    "rslsi",
    "tmp",
];

/// Bins, snapshots and private data, in lower case.
const SYSTEM_NAMES: &[&str] = &[
    // Windows.
    "$recycle.bin",
    "recycler",
    "system volume information",
    // macOS, and its file servers.
    ".appledb",
    ".appledesktop",
    ".appledouble",
    ".documentrevisions-v100",
    ".ds_store",
    ".fseventsd",
    ".spotlight-v100",
    ".temporaryitems",
    "__macosx",
    "network trash folder",
    // Synology.
    "#recycle",
    "#snapshot",
    ".synologyworkingdirectory",
    "@eadir",
    "@sharesnap",
    "@tmp",
    // QNAP.
    ".@__thumb",
    ".@upload_cache",
    "@recently-snapshot",
    "@recycle",
    // Samba, and file systems with snapshots.
    ".recycle",
    ".recycle.bin",
    ".snap",
    ".snapshot",
    ".snapshots",
    ".zfs",
    "lost+found",
    "~snapshot",
    // Sync tools and version control.
    ".dropbox",
    ".dropbox.cache",
    ".git",
    ".stfolder",
    ".stignore",
    ".stversions",
    ".sync",
    ".tmp.drivedownload",
    ".tmp.driveupload",
    ".~tmp~",
];

/// How the names of more such things start, in lower case.
const SYSTEM_PREFIXES: &[&str] =
    &["._", ".fuse_hidden", ".nfs0", ".syncthing.", ".trash", ".unison.", "@gmt-", "~syncthing~"];

/// Whether a file or folder of this name is passed over.
pub fn is_clutter(name: &str, is_folder: bool) -> bool {
    let name = name.to_ascii_lowercase();
    SYSTEM_NAMES.contains(&name.as_str())
        || SYSTEM_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || (!is_folder && is_clutter_file(&name))
}

fn is_clutter_file(name: &str) -> bool {
    let Some((stem, extension)) = name.rsplit_once('.') else { return false };
    // While they copy `a.mp3`, rsync calls it `.a.mp3.Xy12Zq` and Nextcloud `.a.mp3.~1f2e3d`.
    let is_hidden_copy = stem.strip_prefix('.').is_some_and(|stem| stem.contains('.'))
        && (extension.len() == 6 || extension.starts_with('~'));
    name == IGNORE_FILE
        || is_hidden_copy
        || COMPANION_EXTENSIONS.contains(&extension)
        || UNFINISHED_EXTENSIONS.contains(&extension)
}

#[cfg(test)]
mod tests {
    use super::is_clutter;

    #[test]
    fn unfinished_copies_are_clutter_and_music_with_odd_names_is_not() {
        for name in [".a.mp3.Xy12Zq", ".a.mp3.~1f2e3d", "a.flac.part", "a.flac.!qB", "Cover.JPG"] {
            assert!(is_clutter(name, false), "{name}");
        }
        for name in ["...Baby One More Time.mp3", ".38 Special.flac", "Part.mp3", "Trash.ogg"] {
            assert!(!is_clutter(name, false), "{name}");
        }
        for name in ["Recycled", "Snapshot", "Vol.2.part", "#1 Record", "...And Justice for All"] {
            assert!(!is_clutter(name, true), "{name}");
        }
    }
}
