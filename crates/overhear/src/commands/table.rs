//! `similar --table`: the rows that are most alike in a table of features.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow, ensure};
use overhear_control::Control;
use overhear_lab::table::{Method, Scaling, SimilarRow, Table, TableOptions, TableSearch};
use overhear_library::search::DEFAULT_LIMIT;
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
pub struct TableArguments {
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

impl TableArguments {
    pub fn is_given(&self) -> bool {
        self.table.is_some()
    }

    pub fn run(self, context: &Context, arguments: &Search) -> Result<Outcome> {
        arguments.options.check().map_err(overhear_library::Error::from)?;
        let path = self.table.as_deref().context("no table is named")?;
        let method = self.method()?;
        let table = open(context, path, self.raw)?;
        let control = Control::default();
        let search = TableSearch::new(&table, method, &control)
            .map_err(|error| anyhow!("{} {error}", path.display()))?;
        let queries = &arguments.queries;
        let limit = arguments.options.limit.unwrap_or(DEFAULT_LIMIT);
        let mut matched = false;
        let mut failed = false;
        for query in queries {
            let name = query.to_string_lossy();
            let found = search.similar(query, limit, &control);
            matched |= found.as_ref().is_ok_and(|matches| !matches.is_empty());
            failed |= found.is_err();
            match (found, context.json) {
                (Ok(matches), true) => {
                    output::json(&json!({ "query": name, "matches": matches, "error": null }))?;
                }
                (Err(error), true) => output::json(&json!({
                    "query": name,
                    "matches": [],
                    "error": format!("{name} {error}"),
                    "code": error.code(),
                }))?,
                (Ok(matches), false) => {
                    if queries.len() > 1 {
                        output::line(format!("{name}:"))?;
                    }
                    output::table(&[">score", ">distance", "track"], matches.iter().map(cells))?;
                }
                (Err(error), false) => output::note(format!("error: {name} {error}")),
            }
        }
        Ok(match (failed, matched) {
            (true, _) => Outcome::Failed,
            (false, true) => Outcome::Done,
            (false, false) => Outcome::NoMatch,
        })
    }

    fn method(&self) -> Result<Method> {
        let has_table_options = self.hash_size.or(self.tables).is_some();
        let name = self.method.unwrap_or(if has_table_options {
            MethodName::Tables
        } else {
            MethodName::Exact
        });
        ensure!(
            !has_table_options || name == MethodName::Tables,
            "--hash-size and --tables go with --method tables"
        );
        let defaults = TableOptions::default();
        Ok(match name {
            MethodName::Exact => Method::Exact,
            MethodName::Codes => Method::Codes,
            MethodName::Tables => Method::Tables(TableOptions {
                hash_size: self.hash_size.unwrap_or(defaults.hash_size),
                tables: self.tables.unwrap_or(defaults.tables),
                ..defaults
            }),
        })
    }
}

fn cells(row: &SimilarRow) -> Vec<String> {
    vec![format!("{:.2}", row.score), format!("{:.3}", row.distance), row.id.into()]
}

/// Reads a table, and says what was left out of it.
pub fn open(context: &Context, path: &Path, raw: bool) -> Result<Table> {
    let scaling = if raw { Scaling::Raw } else { Scaling::Standard };
    let cache = context.database().ok().map(|database| database.join("tables"));
    let table = Table::open(path, scaling, cache.as_deref(), &Control::default())
        .map_err(|error| anyhow!("{} {error}", path.display()))?;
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
