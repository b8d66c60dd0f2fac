//! CUE sheets.
#![no_main]

use overhear_library::cue::CueSheet;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for file in CueSheet::parse(bytes).files {
        assert!(file.tracks.is_sorted_by(|a, b| a.start_seconds < b.start_seconds));
        assert!(!file.name.contains(['/', '\\']));
    }
});
