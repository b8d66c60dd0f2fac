//! Feature tables, as CSV or `.npy`.
#![no_main]

use overhear_lab::table::{Scaling, Table};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    if let Ok(table) = Table::open(file.path(), Scaling::Standard, None, &Default::default()) {
        assert!(table.rows().check_values().is_ok());
    }
});
