//! The set of positions at which a match may still start. Each stage of a search narrows it.

use std::ops::Range;

/// A set of sample indices, kept as runs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Starts {
    /// In order, not empty and not touching.
    runs: Vec<Range<usize>>,
}

impl Starts {
    /// Every start at which a query fits in a series.
    pub fn all(series_len: usize, query_len: usize) -> Self {
        let mut starts = Self::default();
        starts.push(0..(series_len + 1).saturating_sub(query_len));
        starts
    }

    /// Only these starts, in any order.
    pub fn at(starts: impl IntoIterator<Item = usize>) -> Self {
        let mut sorted: Vec<_> = starts.into_iter().collect();
        sorted.sort_unstable();
        let mut starts = Self::default();
        sorted.into_iter().for_each(|start| starts.push(start..start.saturating_add(1)));
        starts
    }

    /// Whether no start is left.
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    /// How many starts are left.
    pub fn count(&self) -> usize {
        self.runs.iter().map(Range::len).sum()
    }

    /// The starts, as runs in rising order.
    pub fn runs(&self) -> &[Range<usize>] {
        &self.runs
    }

    /// Adds a run that neither starts nor ends before the last one.
    pub(super) fn push(&mut self, run: Range<usize>) {
        match self.runs.last_mut() {
            _ if run.is_empty() => {}
            Some(last) if last.end >= run.start => last.end = run.end,
            _ => self.runs.push(run),
        }
    }

    /// The starts below `end`, cut at every multiple of `size`.
    pub(super) fn pieces(&self, size: usize, end: usize) -> impl Iterator<Item = Range<usize>> {
        self.runs.iter().filter(move |run| run.start < end).flat_map(move |run| {
            let start = run.start;
            let end = run.end.min(end);
            (start / size..end.div_ceil(size))
                .map(move |at| start.max(at * size)..end.min((at + 1) * size))
        })
    }
}
