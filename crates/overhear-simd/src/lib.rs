//! Chooses the vector instruction set that every kernel in overhear runs on, and holds the one
//! kernel that several crates share: a matrix product.
//!
//! Product code dispatches on [`level`]. Tests run each kernel at all of [`levels`].
//!
//! ```
//! use fearless_simd::{dispatch, f32x4, prelude::*};
//!
//! let sum = dispatch!(overhear_simd::level(), simd => f32x4::splat(simd, 0.5).reduce_sum());
//! assert_eq!(sum, 2.0);
//! ```

mod level;
mod matrix;

pub use level::{level, levels};
pub use matrix::PackedMatrix;
