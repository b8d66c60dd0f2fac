//! `compare`.

use anyhow::Result;
use overhear_library::Control;
use overhear_library::jobs::{Comparison, Stretch};
use overhear_library::requests::CompareRequest;
use serde::Serialize;

use crate::Outcome;
use crate::context::Context;
use crate::output::{self, clock};

#[derive(clap::Args)]
pub struct Compare {
    #[command(flatten)]
    request: CompareRequest,
}

#[derive(Serialize)]
struct Line<'a> {
    a: String,
    b: String,
    #[serde(flatten)]
    comparison: &'a Comparison,
}

impl Compare {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let comparison = &self.request.answer(&Control::default())?;
        let (a, b) = (self.request.a.display().to_string(), self.request.b.display().to_string());
        if context.json {
            output::json(&Line { a, b, comparison })?;
        } else if comparison.stretches.is_empty() {
            output::line(format!("{a} and {b} share nothing"))?;
        } else {
            let row = |stretch: &Stretch| {
                vec![
                    format!("{}–{}", clock(stretch.a_start), clock(stretch.a_end)),
                    format!("{}–{}", clock(stretch.b_start), clock(stretch.b_end)),
                    format!("{:+.2} s", stretch.offset),
                    output::tempo_change(stretch.tempo),
                    output::pitch_change(stretch.pitch),
                    format!("{:+.1} dB", stretch.level),
                    format!("{:.2}", stretch.score),
                ]
            };
            let (a, b) = (format!("in {a}"), format!("in {b}"));
            let headings = [&a, &b, ">offset", ">tempo", ">pitch", ">level", ">score"];
            output::table(&headings, comparison.stretches.iter().map(row))?;
            for difference in comparison.stretches.iter().flat_map(|it| &it.differences) {
                output::line(format!("{a}: {}", output::difference(difference)))?;
            }
        }
        Ok(if comparison.stretches.is_empty() { Outcome::NoMatch } else { Outcome::Done })
    }
}
