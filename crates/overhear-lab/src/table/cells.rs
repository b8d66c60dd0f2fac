//! Turns a table's rows into numbers, and refuses to guess.

use csv::StringRecord;
use overhear_lsh::LARGEST_VALUE;

use super::error::Cell;
use super::{Labels, TableError};

/// What data frames and spreadsheets write for a missing value.
const MISSING: [&str; 6] = ["", "nan", "na", "n/a", "#n/a", "null"];

/// What a column has held so far. One without any number, such as a title, is left out.
#[derive(Clone, Default)]
struct Column {
    has_number: bool,
    first_fault: Option<Cell>,
}

pub struct Cells {
    headings: Vec<String>,
    columns: Vec<Column>,
    labels: Labels,
    values: Vec<f32>,
    /// The first number with a comma, and whether any comma cannot be marking thousands.
    first_comma: Option<Cell>,
    comma_is_decimal: bool,
    has_point: bool,
}

impl Cells {
    pub fn new(headings: Vec<String>) -> Self {
        Self {
            columns: vec![Column::default(); headings.len()],
            headings,
            labels: Labels::default(),
            values: Vec::new(),
            first_comma: None,
            comma_is_decimal: false,
            has_point: false,
        }
    }

    pub fn add_row(&mut self, row: u64, record: &StringRecord) -> Result<(), TableError> {
        let (id, expected) = (id_of(record), self.headings.len());
        if record.iter().skip(1).all(is_missing) {
            self.labels.blank_ids.push(id.into());
            return Ok(());
        }
        if record.len() < expected || !record.iter().skip(expected).all(is_missing) {
            return Err(TableError::Ragged { row, found: record.len(), expected });
        }
        if id.is_empty() || id.replace(',', ".").parse::<f64>().is_ok_and(|x| x.fract().abs() > 0.0)
        {
            return Err(TableError::NoId(self.cell(row, 0, id)));
        }
        let (start, mut faults) = (self.values.len(), Vec::new());
        for (column, text) in record.iter().enumerate().take(expected).skip(1) {
            let number = self.number(row, column, text.trim());
            match number {
                Some(_) => self.columns[column].has_number = true,
                None => faults.push(column),
            }
            self.values.push(number.unwrap_or_default());
        }
        // A track may have its title and no features.
        let is_label = |&column: &usize| {
            !self.columns[column].has_number && !looks_like_a_number(&record[column])
        };
        let no_features =
            faults.iter().all(|column| is_label(column) || is_missing(&record[*column]));
        if faults.len() == expected - 1
            && no_features
            && faults.iter().any(|&c| is_missing(&record[c]))
        {
            self.values.truncate(start);
            self.labels.blank_ids.push(id.into());
            return Ok(());
        }
        for column in faults {
            self.columns[column].has_number |= looks_like_a_number(&record[column]);
            if self.columns[column].first_fault.is_none() {
                self.columns[column].first_fault = Some(self.cell(row, column, &record[column]));
            }
        }
        self.labels.ids.push(id.into());
        let fault =
            self.columns.iter().find_map(|c| c.first_fault.as_ref().filter(|_| c.has_number));
        match fault.cloned() {
            Some(cell) if is_missing(&cell.text) => Err(TableError::Gap(cell)),
            Some(cell) => Err(TableError::NotANumber(cell)),
            None => Ok(()),
        }
    }

    fn number(&mut self, row: u64, column: usize, text: &str) -> Option<f32> {
        let value = match text.parse::<f32>() {
            Ok(value) => {
                self.has_point = self.has_point || text.contains('.');
                value
            }
            Err(_) => {
                let value = text.replace('\u{2212}', "-").replace(',', ".").parse().ok()?;
                if let Some((whole, part)) =
                    text.trim_start_matches(['-', '\u{2212}']).split_once(',')
                {
                    self.comma_is_decimal |= part.len() != 3 || whole.len() > 3 || whole == "0";
                    if self.first_comma.is_none() {
                        self.first_comma = Some(self.cell(row, column, text));
                    }
                }
                value
            }
        };
        (value.abs() <= LARGEST_VALUE).then_some(value)
    }

    fn cell(&self, row: u64, column: usize, text: &str) -> Cell {
        let short = |text: &str| text.chars().take(40).collect();
        Cell { text: short(text), row, column: column + 1, heading: short(&self.headings[column]) }
    }

    pub fn finish(mut self) -> Result<(Labels, Vec<f32>), TableError> {
        if let Some(cell) = self.first_comma.filter(|_| self.has_point || !self.comma_is_decimal) {
            return Err(TableError::Comma(cell));
        }
        for (heading, column) in self.headings.into_iter().zip(&self.columns).skip(1) {
            match column.has_number {
                true => self.labels.columns.push(heading),
                false if heading.is_empty() => {}
                false => self.labels.text_columns.push(heading),
            }
        }
        if self.labels.columns.len() < self.columns.len() - 1 {
            let mut columns = self.columns[1..].iter().cycle();
            self.values.retain(|_| columns.next().is_some_and(|column| column.has_number));
        }
        Ok((self.labels, self.values))
    }
}

/// Such as `(1.5)`, `1 234` or `12%`, but no date or time. A column of these must not pass for titles.
fn looks_like_a_number(text: &str) -> bool {
    let is_foreign = |c: char| c.is_alphabetic() || ":/".contains(c);
    text.contains(char::is_numeric) && !text.contains(is_foreign) && text.matches('-').count() < 2
}

/// A row's track. A data frame may have saved the id 7 as 7.0.
pub fn id_of(record: &StringRecord) -> &str {
    let id = record[0].trim();
    id.strip_suffix(".0").filter(|whole| whole.parse::<u64>().is_ok()).unwrap_or(id)
}

fn is_missing(text: &str) -> bool {
    MISSING.iter().any(|missing| missing.eq_ignore_ascii_case(text.trim()))
}
