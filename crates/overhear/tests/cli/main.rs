//! Tests of the real program. They are one crate, so that they are linked once.

mod common;
mod features;
mod find;
mod hum;
mod serve;
mod warping;
