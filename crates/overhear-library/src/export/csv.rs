//! Rows of CSV that a spreadsheet takes as text.

use overhear_store::one_line;

/// A cell that holds text from a tag or a name.
pub(super) fn text(text: &str) -> String {
    let text = one_line(text);
    // A spreadsheet would run these as formulas.
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}

/// A cell that holds a number, or nothing.
pub(super) fn number(number: Option<impl ToString>) -> String {
    number.map(|number| number.to_string()).unwrap_or_default()
}

pub(super) fn row(cells: impl IntoIterator<Item = String>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(cells).expect("memory takes any record");
    String::from_utf8_lossy(&writer.into_inner().expect("memory needs no flush")).into()
}
