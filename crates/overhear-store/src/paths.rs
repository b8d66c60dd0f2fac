//! Paths as the catalogue stores them: absolute, and as exact bytes.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

/// The absolute path without links, as far as it exists.
pub fn resolve(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.into());
    match (absolute.canonicalize(), absolute.parent(), absolute.file_name()) {
        (Ok(real), ..) => real,
        (_, Some(parent), Some(name)) => resolve(parent).join(name),
        _ => absolute,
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

/// SQL for "`path` is `?1` or lies under it", which takes the parameters of [`bounds`].
pub(crate) const IS_UNDER: &str = "(path = ?1 OR (path >= ?2 AND path < ?3))";

/// The path itself, and the range of bytes that holds every path under it.
pub(crate) fn bounds(path: &Path) -> (Vec<u8>, Vec<u8>, Vec<u8>) {
    let (own, separator) = (to_bytes(path), MAIN_SEPARATOR as u8);
    let stem = own.strip_suffix(&[separator]).unwrap_or(own);
    (own.into(), [stem, &[separator]].concat(), [stem, &[separator + 1]].concat())
}
