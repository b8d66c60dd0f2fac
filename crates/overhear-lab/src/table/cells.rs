//! Parses the cells of a CSV table into numbers. A cell that could be read in two ways, such as
//! `1,234`, is an error rather than a guess.

use csv::StringRecord;
use overhear_lsh::LARGEST_VALUE;

use super::error::{Cell, TableError};
use super::labels::Labels;

/// What data frames and spreadsheets write for a missing value.
const MISSING: [&str; 6] = ["", "nan", "na", "n/a", "#n/a", "null"];

/// What a column has held so far. A column without any number, such as one of titles, is left out.
#[derive(Clone, Default)]
struct ColumnState {
    has_number: bool,
    first_non_number: Option<Cell>,
}

/// Collects the numbers of a table, row by row.
pub struct CellParser {
    headings: Vec<String>,
    columns: Vec<ColumnState>,
    labels: Labels,
    values: Vec<f32>,
    /// The first number that has a comma.
    first_comma: Option<Cell>,
    /// Whether some comma cannot be a thousands separator, as in `0,5` or `1,25`.
    comma_is_decimal: bool,
    /// Whether some number has a decimal point.
    has_point: bool,
}

impl CellParser {
    pub fn new(headings: Vec<String>) -> Self {
        Self {
            columns: vec![ColumnState::default(); headings.len()],
            headings,
            labels: Labels::default(),
            values: Vec::new(),
            first_comma: None,
            comma_is_decimal: false,
            has_point: false,
        }
    }

    /// Adds the record that stands in line `row` of the file.
    pub fn add_row(&mut self, row: u64, record: &StringRecord) -> Result<(), TableError> {
        let id = id_of(record);
        let expected = self.headings.len();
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
        let start = self.values.len();
        let mut non_numbers = Vec::new();
        for (column, text) in record.iter().enumerate().take(expected).skip(1) {
            let number = self.number(row, column, text.trim());
            match number {
                Some(_) => self.columns[column].has_number = true,
                None => non_numbers.push(column),
            }
            self.values.push(number.unwrap_or_default());
        }
        // A row that has a title but no features counts as blank.
        let is_label = |&column: &usize| {
            !self.columns[column].has_number && !looks_like_a_number(&record[column])
        };
        let no_features =
            non_numbers.iter().all(|column| is_label(column) || is_missing(&record[*column]));
        if non_numbers.len() == expected - 1
            && no_features
            && non_numbers.iter().any(|&c| is_missing(&record[c]))
        {
            self.values.truncate(start);
            self.labels.blank_ids.push(id.into());
            return Ok(());
        }
        for column in non_numbers {
            self.columns[column].has_number |= looks_like_a_number(&record[column]);
            if self.columns[column].first_non_number.is_none() {
                self.columns[column].first_non_number =
                    Some(self.cell(row, column, &record[column]));
            }
        }
        self.labels.ids.push(id.into());
        let non_number =
            self.columns.iter().find_map(|c| c.first_non_number.as_ref().filter(|_| c.has_number));
        match non_number.cloned() {
            Some(cell) if is_missing(&cell.text) => Err(TableError::Gap(cell)),
            Some(cell) => Err(TableError::NotANumber(cell)),
            None => Ok(()),
        }
    }

    /// Parses a number with a decimal point or a decimal comma, and notes which it had.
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

    /// Returns the labels, and the values of the columns of numbers, row by row.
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

/// Whether `text` seems meant as a number, like `(1.5)`, `1 234` or `12%`, and not as a date or a
/// time. A column of these is an error, and must not be dropped as a column of titles.
fn looks_like_a_number(text: &str) -> bool {
    let is_not_numeric = |c: char| c.is_alphabetic() || ":/".contains(c);
    text.contains(char::is_numeric)
        && !text.contains(is_not_numeric)
        && text.matches('-').count() < 2
}

/// The track id in a row's first cell. A data frame may have saved the id 7 as 7.0.
pub fn id_of(record: &StringRecord) -> &str {
    let id = record[0].trim();
    id.strip_suffix(".0").filter(|whole| whole.parse::<u64>().is_ok()).unwrap_or(id)
}

fn is_missing(text: &str) -> bool {
    MISSING.iter().any(|missing| missing.eq_ignore_ascii_case(text.trim()))
}
