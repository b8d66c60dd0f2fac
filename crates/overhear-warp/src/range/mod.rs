//! Range search: finds every window of an 8-bit series whose DTW distance from a query is within a
//! given range. Its stages can run on different machines.
//!
//! 1. **Summarise.** [`Query::ladder`] gives a series of ever finer [`Summary`]s, which is called
//!    a ladder. The first takes only a few bytes.
//! 2. **Screen.** A [`Screen`], made from one summary alone, narrows the [`Starts`] at which a
//!    match is still possible, from a series' stored outline or from its samples. It never drops a
//!    match.
//! 3. **Verify.** [`Query::verify`] turns the starts that are left into exact [`Hit`]s.
//!
//! ```
//! use overhear_warp::range::{Bound, Query, Screen, Starts};
//!
//! let series: Vec<u8> = (0..20_000_u64).map(|i| (i * i / 1000 % 251) as u8).collect();
//! let query = Query::new(series[7_000..12_000].to_vec(), 0.5, 100)?;
//!
//! let mut starts = Starts::all(series.len(), query.samples().len());
//! for summary in query.ladder(Bound::Outline) {
//!     starts = Screen::new(&summary)?.samples(&series, &starts);
//! }
//! let hits = query.verify(&series, &starts, &mut |_cells| true)?;
//! assert_eq!((hits.len(), hits[0].start, hits[0].distance), (1, 7_000, 0.0));
//! # Ok::<(), overhear_warp::Error>(())
//! ```

mod parameters;
mod query;
mod screen;
mod segments;
mod starts;
mod stored;
mod summary;
mod verify;

pub use parameters::{MAX_LEN, MAX_REACH, STORED_BLOCK};
pub use query::Query;
pub use screen::Screen;
pub use starts::Starts;
pub use summary::{Bound, Summary};
pub use verify::Hit;
