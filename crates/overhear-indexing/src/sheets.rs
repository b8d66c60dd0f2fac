//! Which CUE sheet, if any, describes a file.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use overhear_store::segment;

use crate::cue::{CueSheet, CueTrack, MAX_SHEET_BYTES};

/// How a file divides into tracks.
#[derive(Clone, Default, serde::Serialize)]
pub enum Layout {
    #[default]
    Whole,
    Tracks {
        sheet: String,
        tracks: Vec<CueTrack>,
    },
    /// Whole, for want of a usable sheet.
    Broken {
        sheet: String,
        fault: String,
    },
}

impl Layout {
    /// Changes with the analyses and with the sheet, either of which calls for a new reading.
    pub fn recipe(&self) -> u32 {
        let checksum = match self {
            Self::Whole => 0,
            other => crc32fast::hash(&postcard::to_stdvec(other).unwrap_or_default()) | 1,
        };
        segment::recipe() | checksum << 10
    }
}

/// Sheets take memory, so those of more folders than this are read again when they are needed.
const REMEMBERED_FOLDERS: usize = 1024;

/// The sheets of each folder, with their files' names.
#[derive(Default)]
pub struct Sheets(HashMap<PathBuf, Vec<(String, CueSheet)>>);

impl Sheets {
    /// The layout of a file that has these names: the first that a sheet beside any of them gives.
    pub fn layout_of(&mut self, names: Vec<&Path>) -> Layout {
        let mut layouts = names.into_iter().map(|name| self.layout_beside(name));
        layouts.find(|layout| !matches!(layout, Layout::Whole)).unwrap_or_default()
    }

    fn layout_beside(&mut self, path: &Path) -> Layout {
        let folder = path.parent().unwrap_or(path);
        if !self.0.contains_key(folder) {
            if self.0.len() >= REMEMBERED_FOLDERS {
                self.0.retain(|open, _| folder.starts_with(open));
            }
            self.0.insert(folder.into(), read_sheets(folder));
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let layouts =
            self.0[folder].iter().filter_map(|(own, sheet)| layout(own, sheet, &name, folder));
        layouts.min_by_key(|layout| !matches!(layout, Layout::Tracks { .. })).unwrap_or_default()
    }
}

/// Whether a file of this name is taken for a CUE sheet.
pub fn is_sheet(name: &str) -> bool {
    let extension = name.rsplit_once('.').map(|(_, extension)| extension);
    extension.is_some_and(|own| own.eq_ignore_ascii_case("cue")) && !name.starts_with("._")
}

fn read_sheets(folder: &Path) -> Vec<(String, CueSheet)> {
    let mut sheets = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if is_sheet(&name) && entry.path().is_file() {
            // What cannot be read lists no tracks, which is then the warning.
            let mut bytes = Vec::new();
            File::open(entry.path())
                .and_then(|f| f.take(MAX_SHEET_BYTES as u64 + 1).read_to_end(&mut bytes))
                .ok();
            sheets.push((name, CueSheet::parse(&bytes)));
        }
    }
    sheets.sort_by(|a, b| a.0.cmp(&b.0));
    sheets
}

/// What the sheet `sheet_name` says of the file `name`. Albums are often encoded or renamed after
/// their sheet is written, so extensions do not count, and nor does a name that leads nowhere.
fn layout(sheet_name: &str, sheet: &CueSheet, name: &str, folder: &Path) -> Option<Layout> {
    let stem = |name: &str| name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_lowercase();
    let named = sheet.files.iter().find(|file| stem(&file.name) == stem(name));
    let is_namesake = sheet.files.len() <= 1
        && [stem(name), name.to_lowercase()].contains(&stem(sheet_name))
        && !sheet.files.iter().any(|file| folder.join(&file.name).is_file());
    if named.is_none() && !is_namesake {
        return None;
    }
    let (sheet_name, file) = (sheet_name.into(), named.or(sheet.files.first()));
    match &sheet.error {
        Some(error) => Some(Layout::Broken { sheet: sheet_name, fault: error.to_string() }),
        // A sheet with a file for each track only repeats their tags.
        None => file
            .filter(|file| file.tracks.len() > 1)
            .map(|file| Layout::Tracks { sheet: sheet_name, tracks: file.tracks.clone() }),
    }
}
