//! Tests of the real program. They are one crate, so that they are linked once.

mod common;
mod cue;
#[cfg(unix)]
mod drives;
mod dupes;
mod faults;
mod features;
mod find;
mod help;
mod hum;
mod index;
#[cfg(unix)]
mod links;
mod peers;
mod playlist;
mod scan;
mod serve;
mod simulate;
mod warping;
