//! The outline bound against a stored outline, which rules out starts without decoding the series.
//!
//! All starts within one stored block are bounded together. Relative to that block, each part of
//! the query always faces the same few stored blocks, so what it costs is a function of two stored
//! bytes: a look-up in two tables that are made once for the query.

use std::ops::Range;

use overhear_control::{Control, Stopped};

use super::{
    Starts,
    parameters::{STORED_BLOCK, STORED_TOLERANCE},
    query::Criteria,
};
use crate::{
    Envelope, Outline,
    sample::{greatest, least},
};

/// The control is checked after this many steps, each of which is one pass over the stored outline.
const STEPS_PER_CHECK: usize = 8;

/// The cost of each possible value of a stored minimum, and of a stored maximum.
struct CostTables {
    minimum: [u32; 256],
    maximum: [u32; 256],
}

impl CostTables {
    #[inline(always)]
    fn of(&self, minimum: u8, maximum: u8) -> u64 {
        u64::from(self.minimum[usize::from(minimum)])
            + u64::from(self.maximum[usize::from(maximum)])
    }
}

/// A part of the query. Its extremes are charged for lying outside those of the stored `blocks`,
/// which are counted in the padded outline.
struct QueryPart {
    blocks: Range<usize>,
    costs: CostTables,
}

/// A stored block that lies inside every window. Its extremes are charged for lying outside
/// `lower..=upper`, which is the query's range nearby.
struct InnerBlock {
    block: usize,
    lower: u8,
    upper: u8,
}

pub(super) struct StoredBound {
    criteria: Criteria,
    /// The common level that every interval is stretched to include; see [`crate::outline`].
    level: u8,
    /// Blocks put before the outline, for the reach of the first samples.
    padding: usize,
    /// Any [`QueryPart::blocks`] is covered by two runs of this many blocks.
    span: usize,
    /// The loudest come first, since they rule out most.
    query_parts: Vec<QueryPart>,
    /// Those that face the quietest parts of the query come first, for the same reason.
    inner_blocks: Vec<InnerBlock>,
}

impl StoredBound {
    pub(super) fn new(query: &Outline<u8>, criteria: Criteria) -> Self {
        let level = query.common_level();
        let reach = criteria.reach;
        let padding = criteria.reach.div_ceil(STORED_BLOCK);
        let faced = |positions: &Range<usize>| {
            let first = padding * STORED_BLOCK + positions.start - reach;
            let last = padding * STORED_BLOCK + positions.end - 1 + STORED_BLOCK - 1 + reach;
            first / STORED_BLOCK..last / STORED_BLOCK + 1
        };
        let blocks: Vec<_> =
            query.blocks().map(|(at, low, high)| (faced(&at), low, high)).collect();
        let mut query_parts: Vec<_> = blocks
            .chunk_by(|a, b| a.0 == b.0)
            .map(|part| {
                let highs = shortfalls(part.iter().map(|block| block.2), level);
                // Complementing the bytes turns minima into maxima.
                let mut lows = shortfalls(part.iter().map(|block| !block.1), !level);
                lows.reverse();
                QueryPart {
                    blocks: part[0].0.clone(),
                    costs: CostTables { minimum: lows, maximum: highs },
                }
            })
            .collect();
        query_parts.sort_by_key(|part| std::cmp::Reverse(part.costs.of(level, level)));
        let widths = || query_parts.iter().map(|part| part.blocks.len());
        let span = widths().min().unwrap_or(1).max(widths().max().unwrap_or(1).div_ceil(2));

        let mut inner_blocks: Vec<_> = (1..criteria.len / STORED_BLOCK)
            .map(|block| {
                let first = ((block - 1) * STORED_BLOCK + 1).saturating_sub(reach);
                let end = criteria.len.min((block + 1) * STORED_BLOCK + reach);
                let near = first / query.block..end.div_ceil(query.block);
                let lower = least(&query.extremes.lower[near.clone()]).min(level);
                let upper = greatest(&query.extremes.upper[near]).max(level);
                InnerBlock {
                    block,
                    lower: lower.saturating_sub(STORED_TOLERANCE),
                    upper: upper.saturating_add(STORED_TOLERANCE),
                }
            })
            .collect();
        inner_blocks.sort_by_key(|block| block.upper - block.lower);
        Self { criteria, level, padding, span, query_parts, inner_blocks }
    }

    pub(super) fn screen(
        &self,
        outline: &[[u8; 2]],
        starts: &Starts,
        control: &Control,
    ) -> Result<Starts, Stopped> {
        let end = (outline.len() * STORED_BLOCK + 1).saturating_sub(self.criteria.len);
        let pieces: Vec<_> = starts.pieces(STORED_BLOCK, end).collect();
        if pieces.is_empty() {
            return Ok(Starts::default());
        }
        let padded = |side: usize| -> Vec<u8> {
            let padding = |blocks| std::iter::repeat_n(self.level, blocks);
            let stored = outline.iter().map(|extremes| extremes[side]);
            padding(self.padding).chain(stored).chain(padding(self.padding + 2)).collect()
        };
        let Envelope { lower, upper } = Envelope::around(&padded(0), &padded(1), 0, self.span - 1);

        // Apply each term to all surviving blocks before the next, so that its tables stay cached.
        let budget = self.criteria.budget();
        let mut alive: Vec<_> =
            pieces.iter().map(|piece| (piece.start / STORED_BLOCK, 0)).collect();
        alive.dedup();
        for step in 0..self.query_parts.len().max(self.inner_blocks.len()) {
            if step % STEPS_PER_CHECK == 0 {
                control.check()?;
            }
            if let Some(InnerBlock { block, lower, upper }) = self.inner_blocks.get(step) {
                add_costs(&mut alive, budget, |at| {
                    let [low, high] = outline[at + block];
                    u64::from(lower.saturating_sub(low)).pow(2)
                        + u64::from(high.saturating_sub(*upper)).pow(2)
                });
            }
            if let Some(QueryPart { blocks, costs }) = self.query_parts.get(step) {
                let first = blocks.start;
                let second = blocks.start.max(blocks.end.saturating_sub(self.span));
                add_costs(&mut alive, budget, |at| {
                    let low = lower[at + first].min(lower[at + second]);
                    costs.of(low, upper[at + first].max(upper[at + second]))
                });
            }
            if alive.is_empty() {
                break;
            }
        }
        let mut survivors = Starts::default();
        let mut alive = alive.into_iter().map(|(block, _)| block).peekable();
        for piece in pieces {
            while alive.next_if(|&block| block < piece.start / STORED_BLOCK).is_some() {}
            if alive.peek() == Some(&(piece.start / STORED_BLOCK)) {
                survivors.push(piece);
            }
        }
        Ok(survivors)
    }
}

/// Adds each block's cost to its total, and drops those over `budget` without a branch.
#[inline(always)]
fn add_costs(alive: &mut Vec<(usize, u64)>, budget: u64, cost: impl Fn(usize) -> u64) {
    let mut kept = 0;
    for at in 0..alive.len() {
        let (block, total) = alive[at];
        let total = total + cost(block);
        alive[kept] = (block, total);
        kept += usize::from(total <= budget);
    }
    alive.truncate(kept);
}

/// For each stored maximum, the sum of the squares by which `peaks` lie above it and above `level`.
fn shortfalls(peaks: impl Iterator<Item = u8>, level: u8) -> [u32; 256] {
    let mut counts = [0; 256];
    peaks.for_each(|peak| counts[usize::from(peak)] += 1);
    let mut squares = [0; 256];
    let mut above = 0;
    let mut sum = 0;
    for ceiling in (0..255).rev() {
        above += counts[ceiling + 1];
        squares[ceiling] = squares[ceiling + 1] + 2 * sum + above;
        sum += above;
    }
    std::array::from_fn(|stored| {
        squares[usize::from((stored as u8).saturating_add(STORED_TOLERANCE).max(level))]
    })
}
