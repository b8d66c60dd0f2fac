//! Tests of the real program. They are one crate, so that they are linked once.

mod common;
mod features;
mod find;
mod help;
mod hum;
mod serve;
mod simulate;
mod warping;
