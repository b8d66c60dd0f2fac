//! Reads a table from a NumPy `.npy` file.
//!
//! Such a file has a magic string, a version, and a header that is a Python dictionary, such as
//! `{'descr': '<f4', 'fortran_order': False, 'shape': (3, 2), }`. The values follow it.

use std::io::{self, Read};

use super::error::TableError;
use super::labels::Labels;

/// The bytes that every such file starts with.
pub const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy itself refuses a longer header. That of a matrix has about a hundred bytes.
const MAX_HEADER_BYTES: usize = 10_000;

/// Returns the labels and the values, row by row. Rows and columns are named by their numbers, from
/// 0.
pub fn read(mut file: impl Read) -> Result<(Labels, Vec<f32>), TableError> {
    let header = read_header(&mut file)?;
    let (rows, columns) = shape(&header).ok_or(TableError::NotAMatrix)?;
    let count = rows.checked_mul(columns).ok_or(TableError::NotAMatrix)?;
    let mut values = match field(&header, "descr").and_then(|text| text.get(1..4)) {
        Some("<f4") => read_values(file, count, f32::from_le_bytes),
        Some(">f4") => read_values(file, count, f32::from_be_bytes),
        Some("<f8") => read_values(file, count, |bytes| f64::from_le_bytes(bytes) as f32),
        Some(">f8") => read_values(file, count, |bytes| f64::from_be_bytes(bytes) as f32),
        _ => return Err(TableError::NotAMatrix),
    }?;
    if values.is_empty() {
        return Err(TableError::NoRows);
    }
    if field(&header, "fortran_order").ok_or(TableError::NotAMatrix)?.starts_with("True") {
        values = (0..count).map(|at| values[at % columns * rows + at / columns]).collect();
    }
    let numbers = |count: usize| (0..count).map(|number| number.to_string()).collect();
    Ok((Labels { ids: numbers(rows), columns: numbers(columns), ..Labels::default() }, values))
}

fn read_header(file: &mut impl Read) -> Result<String, TableError> {
    let mut start = [0; MAGIC.len() + 2];
    file.read_exact(&mut start)?;
    // The header's length takes two bytes in version 1, and four in later ones.
    let length_bytes = if start[MAGIC.len()] == 1 { 2 } else { 4 };
    let mut length = [0; 4];
    file.read_exact(&mut length[..length_bytes])?;
    let length = u32::from_le_bytes(length) as usize;
    if length > MAX_HEADER_BYTES {
        return Err(TableError::NotAMatrix);
    }
    let mut header = vec![0; length];
    file.read_exact(&mut header)?;
    Ok(String::from_utf8_lossy(&header).replace('"', "'"))
}

/// The rest of the header, from the value of `key` on.
fn field<'a>(header: &'a str, key: &str) -> Option<&'a str> {
    let (_, rest) = header.split_once(&format!("'{key}'"))?;
    Some(rest.trim_start().strip_prefix(':')?.trim_start())
}

/// The numbers of rows and columns, if the array has two dimensions.
fn shape(header: &str) -> Option<(usize, usize)> {
    let (sides, _) = field(header, "shape")?.strip_prefix(['(', '['])?.split_once([')', ']'])?;
    let (rows, columns) = sides.trim_end_matches([',', ' ']).split_once(',')?;
    Some((rows.trim().parse().ok()?, columns.trim().parse().ok()?))
}

/// Reads in blocks, so that a false `count` cannot make it allocate more than the file holds.
fn read_values<const BYTES: usize>(
    mut file: impl Read,
    count: usize,
    convert: impl Fn([u8; BYTES]) -> f32,
) -> io::Result<Vec<f32>> {
    const BLOCK_VALUES: usize = 4096;
    let mut values = Vec::new();
    let mut buffer = [[0; BYTES]; BLOCK_VALUES];
    while values.len() < count {
        let block = &mut buffer[..BLOCK_VALUES.min(count - values.len())];
        file.read_exact(block.as_flattened_mut())?;
        values.extend(block.iter().map(|&bytes| convert(bytes)));
    }
    Ok(values)
}
