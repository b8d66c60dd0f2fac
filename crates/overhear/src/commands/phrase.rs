//! `phrase`: the options of the range search.

use anyhow::Result;
use clap::builder::RangedU64ValueParser;
use overhear_library::Question;
use overhear_library::search::phrase::{
    self, DEFAULT_REACH, DEFAULT_SAMPLE_SHARE, MAX_REACH, PhraseOptions,
};

use super::search::Search;
use crate::Outcome;
use crate::context::Context;

#[derive(clap::Args)]
#[command(mut_arg("limit", |limit| limit.help("How many matches to list for each query [default: all]")))]
pub struct Phrase {
    #[command(flatten)]
    search: Search,
    /// The greatest RMS difference a sample, in steps of the 8-bit waveform; 0 finds exact copies
    #[arg(long, value_name = "R", value_parser = range, allow_negative_numbers = true)]
    range: f64,
    /// How far the timing may stray, in samples at 11,025 Hz
    #[arg(long, value_name = "N", default_value_t = DEFAULT_REACH, allow_negative_numbers = true)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(0..=MAX_REACH as u64))]
    reach: usize,
    /// The lower bound that screens places; it changes the cost, never the matches
    #[arg(long, value_enum, default_value_t)]
    bound: Bound,
    /// Compare only from the starts of the tracks' phrases
    #[arg(long)]
    at_phrases: bool,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Bound {
    /// The least and greatest sample of each block
    #[default]
    Outline,
    /// The narrowest tenth of the envelope
    Sampled,
    /// Every tenth sample of the envelope
    Uniform,
    /// The whole envelope (LB_Keogh)
    Envelope,
}

impl From<Bound> for phrase::Bound {
    fn from(bound: Bound) -> Self {
        match bound {
            Bound::Outline => Self::Outline,
            Bound::Sampled => Self::Sampled(DEFAULT_SAMPLE_SHARE),
            Bound::Uniform => Self::Uniform(DEFAULT_SAMPLE_SHARE),
            Bound::Envelope => Self::Envelope,
        }
    }
}

fn range(text: &str) -> Result<f64, &'static str> {
    let range = text.parse().ok().filter(|range| (0.0..=255.0).contains(range));
    range.ok_or("a range is a distance from 0 to 255, such as 0.5")
}

impl Phrase {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let Self { search, range, reach, bound, at_phrases } = self;
        search.run(
            context,
            &Question::Phrase(PhraseOptions { range, reach, bound: bound.into(), at_phrases }),
        )
    }
}
