//! Feature tables, and the experiments of the two papers that overhear implements.
//!
//! - [`features`] computes the 518 features of the Free Music Archive (FMA) for an audio file.
//! - [`table`] reads a table of such features and finds similar rows in it.
//! - [`simulation`] runs phrase searches on a simulated network of peers.
//! - [`lsh_experiment`] and [`p2p_experiment`] measure the papers' figures.
//! - [`report`] writes those figures as CSV, SVG and HTML.
//!
//! Every long call takes a [`Control`](overhear_control::Control), by which its caller can stop it
//! and follow its progress.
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
