//! Writes an experiment's results to a folder: a CSV file and an SVG plot for each figure, and one
//! HTML page that shows them all.

mod axis;
mod figure;
mod plot;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

pub use axis::{Axis, short_number};
pub use figure::Figure;
use html_escape::encode_text;

const STYLE: &str = "body{font:16px/1.5 system-ui,sans-serif;max-width:56rem;margin:2rem auto;\
    padding:0 1rem;color:#222;background:#fff}svg{max-width:100%;height:auto}h2{margin-top:2.5rem}\
    table{border-collapse:collapse}th,td{padding:.2rem .8rem;border-bottom:1px solid #ddd;\
    text-align:right}th:first-child,td:first-child{text-align:left}";

/// A file of the report could not be written.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}", path.display())]
pub struct WriteError {
    path: PathBuf,
    cause: io::Error,
}

impl WriteError {
    /// The stable name of this error, for programs.
    pub fn code(&self) -> &'static str {
        "unwritable_file"
    }
}

/// A folder of results. Each part is written as it is added, and the page at the end.
pub struct Report {
    folder: PathBuf,
    page: String,
}

impl Report {
    /// Makes the folder at once, so that a bad path is found before any long work.
    pub fn create(folder: &Path, title: &str, introduction: &str) -> Result<Self, WriteError> {
        fs::create_dir_all(folder).map_err(|cause| WriteError { path: folder.into(), cause })?;
        let title = encode_text(title);
        let introduction = encode_text(introduction);
        let page = format!(
            "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n\
             <meta name=viewport content=\"width=device-width\">\n<title>{title}</title>\n\
             <style>{STYLE}</style>\n<h1>{title}</h1>\n<p>{introduction}</p>\n"
        );
        Ok(Self { folder: folder.into(), page })
    }

    /// Writes `NAME.csv` and `NAME.svg`, and puts the plot on the page.
    pub fn figure(&mut self, figure: &Figure, caption: &str) -> Result<(), WriteError> {
        let name = &figure.name;
        let headings = ["series", &figure.x.label, &figure.y.label, "least", "most", "runs"];
        self.write(&format!("{name}.csv"), csv(&headings, &figure.rows()))?;
        let svg = plot::svg(figure).map_err(|cause| WriteError { path: name.into(), cause })?;
        self.write(&format!("{name}.svg"), Ok(svg.clone().into()))?;
        self.section(name, &figure.title, caption, &svg);
        Ok(())
    }

    /// Writes `NAME.csv`, and puts the table on the page.
    pub fn table(
        &mut self,
        name: &str,
        title: &str,
        caption: &str,
        headings: &[&str],
        rows: &[Vec<String>],
    ) -> Result<(), WriteError> {
        self.write(&format!("{name}.csv"), csv(headings, rows))?;
        let body: String = rows.iter().map(|row| html_row("td", row)).collect();
        let table = format!("<table>\n{}{body}</table>", html_row("th", headings));
        self.section(name, title, caption, &table);
        Ok(())
    }

    /// Writes `index.html`, which needs no other file, and returns its path.
    pub fn finish(self) -> Result<PathBuf, WriteError> {
        self.write("index.html", Ok(self.page.clone().into()))
    }

    fn section(&mut self, name: &str, title: &str, caption: &str, html: &str) {
        let title = encode_text(title);
        let caption = encode_text(caption);
        let link = format!("<a href=\"{name}.csv\">CSV</a>");
        self.page += &format!("<h2>{title}</h2>\n<p>{caption} {link}</p>\n{html}\n");
    }

    fn write(&self, name: &str, bytes: io::Result<Vec<u8>>) -> Result<PathBuf, WriteError> {
        let path = self.folder.join(name);
        match bytes.and_then(|bytes| fs::write(&path, bytes)) {
            Ok(()) => Ok(path),
            Err(cause) => Err(WriteError { path, cause }),
        }
    }
}

fn html_row(tag: &str, cells: &[impl AsRef<str>]) -> String {
    let cell = |text: &str| format!("<{tag}>{}</{tag}>", encode_text(text));
    format!("<tr>{}</tr>\n", cells.iter().map(|text| cell(text.as_ref())).collect::<String>())
}

fn csv(headings: &[&str], rows: &[Vec<String>]) -> io::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(headings)?;
    rows.iter().try_for_each(|row| writer.write_record(row))?;
    writer.into_inner().map_err(csv::IntoInnerError::into_error)
}
