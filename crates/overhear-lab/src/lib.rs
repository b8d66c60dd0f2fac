//! Feature tables, and the experiments of the papers that overhear implements.
//!
//! ```
//! use overhear_lab::report::{Axis, Figure, Report};
//!
//! let mut figure = Figure::new("squares", "Squares", Axis::linear("Side"), Axis::log("Area"));
//! for side in [1.0, 2.0, 3.0] {
//!     figure.add("square", side, side * side);
//! }
//! let folder = tempfile::tempdir()?;
//! let mut report = Report::create(folder.path(), "Shapes", "How area grows.")?;
//! report.figure(&figure, "A square's area is its side times itself.")?;
//! assert!(report.finish()?.ends_with("index.html"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod features;
pub mod lsh_experiment;
pub mod p2p_experiment;
pub mod report;
pub mod simulation;
pub mod table;

/// How far an experiment has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    /// The steps that are finished.
    pub done: usize,
    /// All the steps.
    pub total: usize,
    /// What is being measured now.
    pub doing: &'a str,
}
