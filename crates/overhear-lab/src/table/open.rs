//! Opens a table from its file or from the cache, and holds its scaled numbers.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use memmap2::Mmap;
use overhear_control::Control;
use overhear_lsh::Rows;

use super::cache::Cache;
use super::error::TableError;
use super::labels::{Labels, Scaling, standard_scales};
use super::{npy, text};

enum Values {
    Parsed(Vec<f32>),
    Cached(Mmap),
}

/// A table, ready to be searched.
pub struct Table {
    labels: Labels,
    values: Values,
    pub(super) cache: Option<Cache>,
}

impl Table {
    /// Reads CSV or NumPy's `.npy`. A large table is parsed once, and kept in `cache_folder` for as
    /// long as its file is unchanged.
    pub fn open(
        path: &Path,
        scaling: Scaling,
        cache_folder: Option<&Path>,
        control: &Control,
    ) -> Result<Self, TableError> {
        let file = File::open(path)?;
        let cache = cache_folder.and_then(|folder| Cache::new(folder, path, &file, scaling));
        if let Some((labels, map)) = cache.as_ref().and_then(Cache::table) {
            return Ok(Self { labels, values: Values::Cached(map), cache });
        }
        let mut file = BufReader::new(file);
        let is_array = file.fill_buf()?.starts_with(npy::MAGIC);
        let (mut labels, mut values) =
            if is_array { npy::read(file)? } else { text::read(file, control)? };
        if values.is_empty() {
            return Err(TableError::NoRows);
        }
        Rows::new(&values, labels.columns.len())?.check_values()?;
        labels.scales = match scaling {
            Scaling::Standard => standard_scales(&values, labels.columns.len()),
            Scaling::Raw => vec![(0.0, 1.0); labels.columns.len()],
        };
        values.chunks_exact_mut(labels.columns.len()).for_each(|row| labels.scale(row));
        if let Some(cache) = &cache {
            cache.store_table(&labels, &values);
        }
        Ok(Self { labels, values: Values::Parsed(values), cache })
    }

    /// Its tracks and columns.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// Its scaled numbers.
    pub fn rows(&self) -> Rows<'_> {
        let columns = self.labels.columns.len();
        let values = match &self.values {
            Values::Parsed(values) => values,
            Values::Cached(map) => {
                bytemuck::cast_slice(&map[..4 * columns * self.labels.ids.len()])
            }
        };
        Rows::new(values, columns).expect("opening checked the shape")
    }
}
