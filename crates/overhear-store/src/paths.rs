//! Paths as the catalogue stores them: absolute, and as exact bytes.

use std::path::{Path, PathBuf};

/// Linux gives up on a chain of links at the same length.
const MAX_LINKS: u32 = 40;

/// The absolute path without links. It need not exist, and its links may lead nowhere.
pub fn resolve(path: &Path) -> PathBuf {
    let mut links_left = MAX_LINKS;
    resolve_within(path, &mut links_left)
}

fn resolve_within(path: &Path, links_left: &mut u32) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let (parent, name) = match (absolute.canonicalize(), absolute.parent(), absolute.file_name()) {
        (Ok(real), ..) => return real,
        (_, Some(parent), Some(name)) => (resolve_within(parent, links_left), name),
        _ => return absolute,
    };
    match parent.join(name).read_link() {
        Ok(target) if *links_left > 0 => {
            *links_left -= 1;
            resolve_within(&parent.join(target), links_left)
        }
        _ => parent.join(name),
    }
}

/// The exact bytes of a path.
pub fn to_bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

/// The path with these bytes.
#[cfg(unix)]
pub fn from_bytes(bytes: Vec<u8>) -> PathBuf {
    <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into()
}

/// The path with these bytes.
#[cfg(not(unix))]
pub fn from_bytes(bytes: Vec<u8>) -> PathBuf {
    String::from_utf8_lossy(&bytes).into_owned().into()
}
