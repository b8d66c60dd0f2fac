//! M3U8 playlists.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use overhear_store::{Track, one_line, paths};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

const URL_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// How a playlist names its files.
#[derive(Clone, Debug, Default)]
pub enum PathStyle {
    /// By their whole paths.
    #[default]
    Absolute,
    /// From this folder, where the playlist is to be kept.
    RelativeTo(PathBuf),
    /// As another machine or a music server sees them. Other paths stay whole.
    Rewritten {
        /// A folder on this machine.
        folder: PathBuf,
        /// What stands for it: a folder, a URL, or nothing.
        prefix: String,
    },
}

/// The playlist of `tracks`.
pub fn m3u8(tracks: &[Track], style: &PathStyle) -> String {
    let mut text = String::from("#EXTM3U\n");
    for track in tracks {
        writeln!(text, "#EXTINF:{:.0},{}", track.duration, one_line(&track.name())).ok();
        if let Some(start) = track.offset {
            let stop = start + track.duration;
            writeln!(text, "#EXTVLCOPT:start-time={start:.3}\n#EXTVLCOPT:stop-time={stop:.3}").ok();
        }
        writeln!(text, "{}", location(&track.path, style)).ok();
    }
    text
}

fn location(path: &Path, style: &PathStyle) -> String {
    let encoded = |path: &Path| percent_encode(paths::to_bytes(path), URL_PATH).to_string();
    let styled = match style {
        PathStyle::Absolute => path.into(),
        PathStyle::RelativeTo(folder) => {
            pathdiff::diff_paths(path, paths::resolve(folder)).unwrap_or_else(|| path.into())
        }
        PathStyle::Rewritten { folder, prefix } => {
            match path.strip_prefix(paths::resolve(folder)) {
                Ok(rest) if prefix.contains("://") => {
                    return format!("{}/{}", one_line(prefix.trim_end_matches('/')), encoded(rest));
                }
                Ok(rest) => Path::new(prefix).join(rest),
                Err(_) => path.into(),
            }
        }
    };
    match styled.to_str().filter(|text| one_line(text).trim_end() == *text) {
        // Players would take these for a comment, a URL or an indent.
        Some(text)
            if styled.is_relative() && (text.starts_with(['#', ' ']) || text.contains(':')) =>
        {
            format!("./{text}")
        }
        Some(text) => text.into(),
        // Only a URL can hold this name on one line of UTF-8.
        None => format!("file://{}", encoded(if styled.is_absolute() { &styled } else { path })),
    }
}
