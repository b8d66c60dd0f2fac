//! Dynamic time warping, on the vector units of whichever CPU runs it.
//!
//! ```
//! use overhear_warp::{Dtw, Envelope, Scale};
//!
//! let a = [0.0, 1.0, 2.0, 1.0, 0.0];
//! let b = [0.0, 0.0, 1.0, 2.0, 3.0];
//! let dtw = Dtw::new().reach(1);
//! let distance = dtw.distance(&a, &b)?;
//! assert_eq!(distance, 10_f64.sqrt());
//! assert!(Envelope::new(&a, 1)?.lb_keogh(&b)? <= distance);
//!
//! let series = [5.0, 4.0, 10.0, 20.0, 30.0, 20.0, 10.0, 7.0];
//! assert_eq!(dtw.search(&a, &series, Scale::ZNormalised)?.unwrap().start, 2);
//! # Ok::<(), overhear_warp::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | compare a pair, get its path, compare one with many, search a long series | [`Dtw`], [`euclidean`] |
//! | bound a distance from below | [`Envelope`], [`Sampled`], [`Uniform`], [`Outline`] |
//! | find every window of an 8-bit series within a range | [`range`] |
//! | align under your own costs and step rules | [`Sweep`], [`align`], [`Steps`] |
//!
//! A distance is the square root of the least sum of squared differences along a path. It is summed
//! in the precision of the input, to the same bits on every CPU.
//!
//! # Terms
//!
//! | Term | Meaning |
//! |---|---|
//! | table | The cost matrix, with a row for each sample of the query and a column for each of the candidate. |
//! | total | A cell's accumulated cost: the least sum of costs along any path to it. |
//! | reach | The radius of the Sakoe-Chiba band: how far apart two matched samples may be. |
//! | outline | The least and the greatest sample in each block of a series. |
//! | abandon | To stop a computation early, once its result must exceed a limit. |

mod band;
mod dtw;
mod envelope;
mod error;
mod many;
mod outline;
mod pair;
pub mod range;
mod sample;
mod sampled;
mod search;
mod steps;
mod sweep;
mod trace;
mod wavefront;

pub use band::Band;
pub use dtw::{Dtw, euclidean};
pub use envelope::Envelope;
pub use error::{Error, MAX_PATH_BYTES};
pub use outline::Outline;
pub use sample::{Real, Sample};
pub use sampled::{Sampled, Uniform};
pub use search::{Scale, Window};
pub use steps::{Classic, Cost, Local, Penalised, Saturating, Slopes, Steps};
pub use sweep::{Begin, Sweep};
pub use trace::{Alignment, End, align};
