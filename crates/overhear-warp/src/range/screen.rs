//! Ruling out starts with a summary alone.

use std::{ops::Range, sync::OnceLock};

use fearless_simd::{dispatch, prelude::*};

use super::{Query, Starts, Summary, query::Terms, stored::StoredBound, summary::Decoded};
use crate::{
    Envelope, Error, Outline, Sample,
    outline::{ABANDON_SAMPLES, OutlineBound},
};

/// Neighbouring starts that an outline bounds at once against samples.
const NEIGHBOURS: usize = 128;
/// The grain at which the open stretches of a sampled envelope are skipped.
const GRAIN: usize = 64;

/// A summary made ready to screen any number of series.
pub struct Screen {
    terms: Terms,
    kind: Kind,
}

enum Kind {
    Outline(Box<Outlined>),
    /// The envelope, and the runs of it that can charge anything.
    Envelope(Envelope<u8>, Vec<Range<usize>>),
}

/// Each form of the bound is prepared when it is first needed.
struct Outlined {
    outline: Outline<u8>,
    stored: OnceLock<StoredBound>,
    single: OnceLock<OutlineBound<u8>>,
    neighbours: OnceLock<OutlineBound<u8>>,
}

impl Query {
    /// The tightest screen of stored outlines, for whoever holds the whole query: the query is its
    /// own outline in blocks of one sample.
    pub fn screen(&self) -> Screen {
        let extremes = Envelope { lower: self.samples.clone(), upper: self.samples.clone() };
        Screen::of_outline(self.terms, Outline { len: self.terms.len, block: 1, extremes })
    }
}

impl Screen {
    /// Checks and decodes `summary`.
    pub fn new(summary: &Summary) -> Result<Self, Error> {
        Ok(match summary.decode()? {
            (terms, Decoded::Outline(outline)) => Self::of_outline(terms, outline),
            (terms, Decoded::Envelope(envelope)) => {
                let runs = closed_runs(&envelope);
                Self { terms, kind: Kind::Envelope(envelope, runs) }
            }
        })
    }

    fn of_outline(terms: Terms, outline: Outline<u8>) -> Self {
        let (stored, single, neighbours) = Default::default();
        Self {
            terms,
            kind: Kind::Outline(Box::new(Outlined { outline, stored, single, neighbours })),
        }
    }

    /// The number of samples in the query.
    pub fn query_len(&self) -> usize {
        self.terms.len
    }

    /// The `starts` that survive a series' stored outline: the `[least, greatest]` sample of each
    /// block of [`STORED_BLOCK`](super::STORED_BLOCK). Each may be off by one step.
    ///
    /// The sampled, uniform and envelope bounds need samples, and rule out nothing here.
    pub fn stored(&self, outline: &[[u8; 2]], starts: &Starts) -> Starts {
        match &self.kind {
            Kind::Outline(query) => {
                let bound =
                    query.stored.get_or_init(|| StoredBound::new(&query.outline, self.terms));
                bound.screen(outline, starts)
            }
            Kind::Envelope(..) => starts.clone(),
        }
    }

    /// The `starts` that survive the samples of a series.
    pub fn samples(&self, series: &[u8], starts: &Starts) -> Starts {
        dispatch!(overhear_simd::level(), simd => self.samples_with(simd, series, starts))
    }

    #[inline(always)]
    fn samples_with<S: Simd>(&self, simd: S, series: &[u8], starts: &Starts) -> Starts {
        let Terms { len, reach, .. } = self.terms;
        let (end, budget) = ((series.len() + 1).saturating_sub(len), self.terms.budget() as f64);
        let mut survivors = Starts::default();
        match &self.kind {
            Kind::Outline(query) => {
                for piece in starts.pieces(NEIGHBOURS, end) {
                    let (bound, windows) = match piece.len() {
                        1 => (&query.single, 1),
                        _ => (&query.neighbours, NEIGHBOURS),
                    };
                    let bound =
                        bound.get_or_init(|| OutlineBound::new(&query.outline, reach, windows));
                    if bound.total(simd, &series[piece.start..], budget) <= budget {
                        survivors.push(piece);
                    }
                }
            }
            Kind::Envelope(Envelope { lower, upper }, runs) => {
                'starts: for start in starts.pieces(1, end) {
                    let (window, mut total) = (&series[start.start..], 0.0);
                    for run in runs {
                        total += u8::excess(
                            simd,
                            &window[run.clone()],
                            &lower[run.clone()],
                            &upper[run.clone()],
                        );
                        if total > budget {
                            continue 'starts;
                        }
                    }
                    survivors.push(start);
                }
            }
        }
        survivors
    }
}

/// Short runs that cover every position at which `envelope` is not open, the narrowest first.
fn closed_runs(envelope: &Envelope<u8>) -> Vec<Range<usize>> {
    let len = envelope.lower.len();
    let room = |run: &Range<usize>| {
        let widths =
            run.clone().map(|at| usize::from(envelope.upper[at].abs_diff(envelope.lower[at])));
        widths.sum::<usize>() / run.len()
    };
    let mut closed = Starts::default();
    let grains = (0..len).step_by(GRAIN).map(|start| start..len.min(start + GRAIN));
    grains.filter(|grain| room(grain) < 255).for_each(|grain| closed.push(grain));
    let mut runs: Vec<_> = closed.pieces(ABANDON_SAMPLES, len).collect();
    runs.sort_by_cached_key(room);
    runs
}
