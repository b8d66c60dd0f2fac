//! Tests of the real program. They are one crate, so that they are linked once.

mod collection;
mod common;
mod cue;
mod faults;
mod features;
mod find;
mod help;
mod hum;
mod index;
mod peers;
mod scan;
mod serve;
mod simulate;
mod warping;
