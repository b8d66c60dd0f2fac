//! `similar`, which searches a table of features when it is given one, and else the library.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use overhear_lab::table::{Method, Scaling, Table, TableOptions, TableSearch};
use overhear_library::Question;
use serde_json::json;

use super::search::Search;
use crate::Outcome;
use crate::context::Context;
use crate::output;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum MethodName {
    /// Measure every row
    Exact,
    /// Kadriu's hash tables
    Tables,
    /// The sign-code index
    Codes,
}

#[derive(clap::Args)]
pub struct Similar {
    #[command(flatten)]
    search: Search,
    /// Search this table of features (CSV or .npy); a query is a track's id or an audio file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["from", "to", "folders", "peers"])]
    table: Option<PathBuf>,
    /// How to search the table [default: exact]
    #[arg(long, requires = "table")]
    method: Option<MethodName>,
    /// The hyperplanes in each hash table [default: 8]
    #[arg(long, requires = "table", value_name = "N", value_parser = up_to(TableOptions::MAX_HASH_SIZE))]
    hash_size: Option<usize>,
    /// The number of hash tables [default: 32]
    #[arg(long, requires = "table", value_name = "N", value_parser = up_to(TableOptions::MAX_TABLES))]
    tables: Option<usize>,
    /// Leave the table's columns in their own units, as Kadriu does
    #[arg(long, requires = "table")]
    raw: bool,
}

fn up_to(most: usize) -> clap::builder::RangedU64ValueParser<usize> {
    (1..=most as u64).into()
}

impl Similar {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let Some(path) = &self.table else {
            return self.search.run(context, &Question::Similar);
        };
        let method = self.method()?;
        let table = open(context, path, self.raw)?;
        let search =
            TableSearch::new(&table, method).map_err(|e| anyhow!("{} {e}", path.display()))?;
        let (mut matched, mut failed) = (false, false);
        for query in &self.search.queries {
            let name = query.to_string_lossy();
            let found = search.similar(query, self.search.limit.map_or(10, usize::from));
            let (matches, error) = match found {
                Ok(matches) => (matches, None),
                Err(error) => (Vec::new(), Some(format!("{name} {error}"))),
            };
            (matched, failed) = (matched || !matches.is_empty(), failed || error.is_some());
            if context.json {
                output::json(&json!({ "query": name, "matches": matches, "error": error }))?;
            } else if let Some(error) = error {
                output::note(format!("error: {error}"));
            } else {
                if self.search.queries.len() > 1 {
                    output::line(format!("{name}:"))?;
                }
                let rows = matches.iter().map(|found| {
                    vec![
                        format!("{:.2}", found.score),
                        format!("{:.3}", found.distance),
                        found.id.into(),
                    ]
                });
                output::table(&[">score", ">distance", "track"], rows)?;
            }
        }
        Ok(match (failed, matched) {
            (true, _) => Outcome::Failed,
            (false, true) => Outcome::Done,
            (false, false) => Outcome::NoMatch,
        })
    }

    fn method(&self) -> Result<Method> {
        let sized = self.hash_size.or(self.tables).is_some();
        let name =
            self.method.unwrap_or(if sized { MethodName::Tables } else { MethodName::Exact });
        ensure!(
            !sized || name == MethodName::Tables,
            "--hash-size and --tables go with --method tables"
        );
        let usual = TableOptions::default();
        Ok(match name {
            MethodName::Exact => Method::Exact,
            MethodName::Codes => Method::Codes,
            MethodName::Tables => Method::Tables(TableOptions {
                hash_size: self.hash_size.unwrap_or(usual.hash_size),
                tables: self.tables.unwrap_or(usual.tables),
                ..usual
            }),
        })
    }
}

/// Reads a table, and says what was left out of it.
pub fn open(context: &Context, path: &Path, raw: bool) -> Result<Table> {
    let scaling = if raw { Scaling::Raw } else { Scaling::Standard };
    let cache = context.database().ok().map(|database| database.join("tables"));
    let table = Table::open(path, scaling, cache.as_deref())
        .map_err(|e| anyhow!("{} {e}", path.display()))?;
    let labels = table.labels();
    if !labels.blank_ids.is_empty() {
        output::note(format!("left out {}", output::count(labels.blank_ids.len(), "blank row")));
    }
    if !labels.text_columns.is_empty() {
        output::note(format!(
            "left out columns without numbers: {}",
            labels.text_columns.join(", ")
        ));
    }
    Ok(table)
}
