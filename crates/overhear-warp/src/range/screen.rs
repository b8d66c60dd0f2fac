//! Rules out the starts at which no match is possible, using only a summary of the query.

use std::{ops::Range, sync::OnceLock};

use fearless_simd::{dispatch, prelude::*};
use overhear_control::{Control, Stopped};

use super::{
    Query, Starts, Summary,
    parameters::{SKIP_SAMPLES, STARTS_PER_OUTLINE_BOUND},
    query::Criteria,
    stored::StoredBound,
    summary::Decoded,
};
use crate::{
    Envelope, Error, Outline, Sample,
    outline::{ABANDON_SAMPLES, OutlineBound},
};

/// The control is checked after this many bounds, each of which reads the query at most once.
const BOUNDS_PER_CHECK: usize = 256;

/// A summary made ready to screen any number of series.
pub struct Screen {
    criteria: Criteria,
    kind: Kind,
}

enum Kind {
    Outline(Box<OutlineBounds>),
    /// The envelope, and the runs in which it is bounded. Elsewhere it adds nothing.
    Envelope(Envelope<u8>, Vec<Range<usize>>),
}

/// Each form of the bound is prepared when it is first needed.
struct OutlineBounds {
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
        Screen::of_outline(self.criteria, Outline { len: self.criteria.len, block: 1, extremes })
    }
}

impl Screen {
    /// Checks and decodes `summary`.
    pub fn new(summary: &Summary) -> Result<Self, Error> {
        Ok(match summary.decode()? {
            (criteria, Decoded::Outline(outline)) => Self::of_outline(criteria, outline),
            (criteria, Decoded::Envelope(envelope)) => {
                let runs = bounded_runs(&envelope);
                Self { criteria, kind: Kind::Envelope(envelope, runs) }
            }
        })
    }

    fn of_outline(criteria: Criteria, outline: Outline<u8>) -> Self {
        let bounds = OutlineBounds {
            outline,
            stored: OnceLock::new(),
            single: OnceLock::new(),
            neighbours: OnceLock::new(),
        };
        Self { criteria, kind: Kind::Outline(Box::new(bounds)) }
    }

    /// The number of samples in the query.
    pub fn query_len(&self) -> usize {
        self.criteria.len
    }

    /// The `starts` that survive a series' stored outline: the `[least, greatest]` sample of each
    /// block of [`STORED_BLOCK`](super::STORED_BLOCK). Each may be off by one step.
    ///
    /// The sampled, uniform and envelope bounds need samples, and rule out nothing here.
    pub fn stored(&self, outline: &[[u8; 2]], starts: &Starts) -> Starts {
        self.stored_with_control(outline, starts, &Control::default()).expect("nothing can stop it")
    }

    /// [`Screen::stored`], which `control` can stop.
    pub fn stored_with_control(
        &self,
        outline: &[[u8; 2]],
        starts: &Starts,
        control: &Control,
    ) -> Result<Starts, Stopped> {
        match &self.kind {
            Kind::Outline(query) => {
                let bound =
                    query.stored.get_or_init(|| StoredBound::new(&query.outline, self.criteria));
                bound.screen(outline, starts, control)
            }
            Kind::Envelope(..) => Ok(starts.clone()),
        }
    }

    /// The `starts` that survive the samples of a series.
    pub fn samples(&self, series: &[u8], starts: &Starts) -> Starts {
        self.samples_with_control(series, starts, &Control::default()).expect("nothing can stop it")
    }

    /// [`Screen::samples`], which `control` can stop.
    pub fn samples_with_control(
        &self,
        series: &[u8],
        starts: &Starts,
        control: &Control,
    ) -> Result<Starts, Stopped> {
        dispatch!(overhear_simd::level(), simd => self.samples_with(simd, series, starts, control))
    }

    #[inline(always)]
    fn samples_with<S: Simd>(
        &self,
        simd: S,
        series: &[u8],
        starts: &Starts,
        control: &Control,
    ) -> Result<Starts, Stopped> {
        let Criteria { len, reach, .. } = self.criteria;
        let end = (series.len() + 1).saturating_sub(len);
        let budget = self.criteria.budget() as f64;
        let mut survivors = Starts::default();
        let check = |done: usize| {
            if done.is_multiple_of(BOUNDS_PER_CHECK) { control.check() } else { Ok(()) }
        };
        match &self.kind {
            Kind::Outline(query) => {
                for (done, piece) in starts.pieces(STARTS_PER_OUTLINE_BOUND, end).enumerate() {
                    check(done)?;
                    let (bound, windows) = match piece.len() {
                        1 => (&query.single, 1),
                        _ => (&query.neighbours, STARTS_PER_OUTLINE_BOUND),
                    };
                    let bound =
                        bound.get_or_init(|| OutlineBound::new(&query.outline, reach, windows));
                    if bound.total(simd, &series[piece.start..], budget) <= budget {
                        survivors.push(piece);
                    }
                }
            }
            Kind::Envelope(Envelope { lower, upper }, runs) => {
                'starts: for (done, start) in starts.pieces(1, end).enumerate() {
                    check(done)?;
                    let window = &series[start.start..];
                    let mut total = 0.0;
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
        Ok(survivors)
    }
}

/// Short runs that cover every position at which `envelope` is bounded. The narrowest come first,
/// since they rule a window out soonest.
fn bounded_runs(envelope: &Envelope<u8>) -> Vec<Range<usize>> {
    let len = envelope.lower.len();
    let mean_width = |run: &Range<usize>| {
        let widths =
            run.clone().map(|at| usize::from(envelope.upper[at].abs_diff(envelope.lower[at])));
        widths.sum::<usize>() / run.len()
    };
    let mut bounded = Starts::default();
    let units = (0..len).step_by(SKIP_SAMPLES).map(|start| start..len.min(start + SKIP_SAMPLES));
    units.filter(|unit| mean_width(unit) < 255).for_each(|unit| bounded.push(unit));
    let mut runs: Vec<_> = bounded.pieces(ABANDON_SAMPLES, len).collect();
    runs.sort_by_cached_key(mean_width);
    runs
}
