//! Dynamic time warping.

mod band;
mod steps;
mod sweep;
mod trace;

pub use band::Band;
pub use steps::{Classic, Cost, Local, Penalised, Slopes, Steps};
pub use sweep::{Begin, Sweep};
pub use trace::{Alignment, End, align};
