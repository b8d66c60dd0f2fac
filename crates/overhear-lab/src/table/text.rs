//! Reads a table from CSV: in FMA's layout, or with one header row as a spreadsheet saves it.

use std::collections::HashMap;
use std::io::{Cursor, Read};

use csv::{ReaderBuilder, StringRecord};
use encoding_rs_io::DecodeReaderBytesBuilder;
use overhear_control::Control;

use super::cells::{CellParser, id_of};
use super::error::TableError;
use super::labels::Labels;

/// The header must start within this many bytes, after any titles and notes.
const HEAD_BYTES: u64 = 1 << 18;

/// Returns the labels and the values, row by row.
pub fn read(file: impl Read, control: &Control) -> Result<(Labels, Vec<f32>), TableError> {
    let mut text = DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(file);
    let mut head = Vec::new();
    text.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    if head.contains(&0) {
        return Err(TableError::NotText);
    }
    let (delimiter, width) = detect_delimiter(&head);
    let ends_at_cr = head.contains(&b'\r');
    let last_line_end: &[u8] = if ends_at_cr { b"\r" } else { b"\n" };
    let text = Cursor::new(head).chain(text).chain(last_line_end);
    let mut rows = Records { ends_at_cr, ..Records::new(text, delimiter) };
    let headings = headings(&mut rows, width)?;

    let mut cells = CellParser::new(headings);
    let mut rows_of_ids = HashMap::new();
    while rows.advance()? {
        control.check()?;
        let id = id_of(&rows.record);
        let row = rows.number;
        // FMA's fourth header row holds nothing but the name of the first column.
        if rows_of_ids.is_empty() && id == "track_id" && rows.width() == 1 {
            continue;
        }
        cells.add_row(row, &rows.record)?;
        if let Some(first) = rows_of_ids.insert(id.to_owned(), row) {
            return Err(TableError::SameId { id: id.into(), first, second: row });
        }
    }
    cells.finish()
}

/// Finds the delimiter that splits the most rows alike. Returns it with their number of cells.
fn detect_delimiter(head: &[u8]) -> (u8, usize) {
    let tried = |delimiter| {
        let mut rows = Records::new(head, delimiter);
        let mut counts = HashMap::new();
        while let Ok(true) = rows.advance() {
            *counts.entry(rows.width()).or_insert(0) += 1;
        }
        let several = counts.into_iter().filter(|&(width, _)| width > 1);
        let (count, width) = several.map(|(width, count)| (count, width)).max().unwrap_or((0, 0));
        (count, delimiter, width)
    };
    // Decimal commas split rows as evenly as a delimiter does, so in a tie the comma loses.
    let best = [b',', b'|', b';', b'\t'].map(tried).into_iter().max_by_key(|(count, ..)| *count);
    best.map_or((b',', 0), |(_, delimiter, width)| (delimiter, width))
}

/// Reads the header, and returns the name of every column. FMA's three header rows are joined into
/// names such as `mfcc_mean_01`.
fn headings(rows: &mut Records<impl Read>, width: usize) -> Result<Vec<String>, TableError> {
    let filled = |record: &StringRecord| record.iter().filter(|c| !c.trim().is_empty()).count();
    // Titles and notes above the header fill few cells.
    loop {
        if !rows.advance()? {
            return Err(TableError::NoHeader);
        }
        if rows.width() > 1 && 2 * filled(&rows.record) >= width && !rows.record[0].starts_with('#')
        {
            break;
        }
    }
    let cells = rows.record.iter().take(rows.width());
    let mut headings: Vec<String> = cells.map(|cell| cell.trim().into()).collect();
    // A data frame's unnamed columns are headed 0, 1, 2; any other row of numbers is no header.
    let is_numbered = headings[1..].iter().zip(0..).all(|(heading, n)| *heading == n.to_string());
    if !is_numbered
        && headings[1..].iter().all(|cell| cell.replace(',', ".").parse::<f32>().is_ok())
    {
        return Err(TableError::NoHeader);
    }
    for level in ["statistics", "number"] {
        if !rows.advance()? {
            break;
        }
        if !rows.record[0].trim().eq_ignore_ascii_case(level) {
            rows.unread = true;
            break;
        }
        let found = rows.width();
        let expected = headings.len();
        if found != expected {
            return Err(TableError::Ragged { row: rows.number, found, expected });
        }
        for (heading, part) in headings.iter_mut().zip(&rows.record).skip(1) {
            // A spreadsheet drops the zero of 01.
            *heading += &format!("_{:0>2}", part.trim());
        }
    }
    Ok(headings)
}

/// Reads the rows of a CSV file one by one, and skips the empty ones.
struct Records<R> {
    reader: csv::Reader<R>,
    record: StringRecord,
    /// The line that `record` is on.
    number: u64,
    /// Whether the next `advance` stays on this record.
    unread: bool,
    /// Whether records end at a CR, which leaves any LF unread.
    ends_at_cr: bool,
}

impl<R: Read> Records<R> {
    fn new(text: R, delimiter: u8) -> Self {
        let mut builder = ReaderBuilder::new();
        let reader =
            builder.delimiter(delimiter).has_headers(false).flexible(true).from_reader(text);
        Self { reader, record: StringRecord::new(), number: 0, unread: false, ends_at_cr: false }
    }

    /// Moves to the next record, and returns whether there is one.
    fn advance(&mut self) -> Result<bool, TableError> {
        if std::mem::take(&mut self.unread) {
            return Ok(true);
        }
        loop {
            let mut bytes = std::mem::take(&mut self.record).into_byte_record();
            let found = self.reader.read_byte_record(&mut bytes).map_err(std::io::Error::from)?;
            self.record = StringRecord::from_byte_record_lossy(bytes);
            // A record's own position is that of any empty lines before it, so go by its end.
            // Lines are counted by LF, so where there are none, go by the records.
            let end = self.reader.position();
            self.number = (end.line() - u64::from(!self.ends_at_cr)).max(end.record());
            if !found || self.width() > 0 {
                return Ok(found);
            }
        }
    }

    /// The number of cells, up to the last one that is filled.
    fn width(&self) -> usize {
        self.record.len() - self.record.iter().rev().take_while(|c| c.trim().is_empty()).count()
    }
}
