//! A small library for the targets that need one.

use overhear_library::{IndexOptions, Library};

pub const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../samples");

pub fn indexed() -> (tempfile::TempDir, Library) {
    let folder = tempfile::tempdir().unwrap();
    let library = Library::open(folder.path()).unwrap();
    let files = ["clip.opus", "hum.opus"].map(|name| format!("{FOLDER}/{name}").into());
    library.index(&files, &IndexOptions::default(), &mut |_| {}).unwrap();
    (folder, library)
}
