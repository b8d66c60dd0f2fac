//! The outline bound against a series of which only an outline is at hand.
//!
//! All starts within one stored block are bounded together. Relative to that block, each part of the
//! query always faces the same few stored blocks, so what it costs is a function of two stored bytes:
//! a look-up in two tables that are made once for the query.

use std::ops::Range;

use super::{Starts, query::Terms};
use crate::{
    Envelope, Outline,
    sample::{greatest, least},
};

/// The samples in a block of a stored outline.
pub const STORED_BLOCK: usize = 256;
/// How far a stored extreme may be from the samples', which another decoder may have produced.
const TOLERANCE: u8 = 1;

/// What a stored minimum and a stored maximum cost, by their value.
struct Prices {
    minimum: [u32; 256],
    maximum: [u32; 256],
}

impl Prices {
    #[inline(always)]
    fn of(&self, minimum: u8, maximum: u8) -> u64 {
        u64::from(self.minimum[usize::from(minimum)])
            + u64::from(self.maximum[usize::from(maximum)])
    }
}

/// Query extremes that must be matched within the stored `blocks`, counted in the padded outline.
struct Reaching {
    blocks: Range<usize>,
    prices: Prices,
}

/// A stored block that every window holds, whose extremes must be matched within `lower..=upper`.
struct Held {
    block: usize,
    lower: u8,
    upper: u8,
}

pub(super) struct StoredBound {
    terms: Terms,
    level: u8,
    /// Blocks put before the outline, for the reach of the first samples.
    padding: usize,
    /// Any [`Reaching::blocks`] is covered by two runs of this many blocks.
    span: usize,
    /// The loudest first.
    reaching: Vec<Reaching>,
    /// The quietest first.
    held: Vec<Held>,
}

impl StoredBound {
    pub(super) fn new(query: &Outline<u8>, terms: Terms) -> Self {
        let (level, reach, padding) =
            (query.common_level(), terms.reach, terms.reach.div_ceil(STORED_BLOCK));
        let faced = |positions: &Range<usize>| {
            let first = padding * STORED_BLOCK + positions.start - reach;
            let last = padding * STORED_BLOCK + positions.end - 1 + STORED_BLOCK - 1 + reach;
            first / STORED_BLOCK..last / STORED_BLOCK + 1
        };
        let blocks: Vec<_> =
            query.blocks().map(|(at, low, high)| (faced(&at), low, high)).collect();
        let mut reaching: Vec<_> = blocks
            .chunk_by(|a, b| a.0 == b.0)
            .map(|part| {
                let highs = shortfalls(part.iter().map(|block| block.2), level);
                let mut lows = shortfalls(part.iter().map(|block| !block.1), !level);
                lows.reverse();
                Reaching {
                    blocks: part[0].0.clone(),
                    prices: Prices { minimum: lows, maximum: highs },
                }
            })
            .collect();
        reaching.sort_by_key(|part| std::cmp::Reverse(part.prices.of(level, level)));
        let widths = || reaching.iter().map(|part| part.blocks.len());
        let span = widths().min().unwrap_or(1).max(widths().max().unwrap_or(1).div_ceil(2));

        let mut held: Vec<_> = (1..terms.len / STORED_BLOCK)
            .map(|block| {
                let first = ((block - 1) * STORED_BLOCK + 1).saturating_sub(reach);
                let end = terms.len.min((block + 1) * STORED_BLOCK + reach);
                let near = first / query.block..end.div_ceil(query.block);
                let lower = least(&query.extremes.lower[near.clone()]).min(level);
                let upper = greatest(&query.extremes.upper[near]).max(level);
                Held {
                    block,
                    lower: lower.saturating_sub(TOLERANCE),
                    upper: upper.saturating_add(TOLERANCE),
                }
            })
            .collect();
        held.sort_by_key(|held| held.upper - held.lower);
        Self { terms, level, padding, span, reaching, held }
    }

    pub(super) fn screen(&self, outline: &[[u8; 2]], starts: &Starts) -> Starts {
        let end = (outline.len() * STORED_BLOCK + 1).saturating_sub(self.terms.len);
        let pieces: Vec<_> = starts.pieces(STORED_BLOCK, end).collect();
        if pieces.is_empty() {
            return Starts::default();
        }
        let padded = |side: usize| -> Vec<u8> {
            let padding = |blocks| std::iter::repeat_n(self.level, blocks);
            let stored = outline.iter().map(|extremes| extremes[side]);
            padding(self.padding).chain(stored).chain(padding(self.padding + 2)).collect()
        };
        let Envelope { lower, upper } = Envelope::around(&padded(0), &padded(1), 0, self.span - 1);

        // A step at a time over all that are left keeps its tables in the cache.
        let budget = self.terms.budget();
        let mut alive: Vec<_> =
            pieces.iter().map(|piece| (piece.start / STORED_BLOCK, 0)).collect();
        alive.dedup();
        for step in 0..self.reaching.len().max(self.held.len()) {
            if let Some(Held { block, lower, upper }) = self.held.get(step) {
                charge(&mut alive, budget, |at| {
                    let [low, high] = outline[at + block];
                    u64::from(lower.saturating_sub(low)).pow(2)
                        + u64::from(high.saturating_sub(*upper)).pow(2)
                });
            }
            if let Some(Reaching { blocks, prices }) = self.reaching.get(step) {
                let (first, second) =
                    (blocks.start, blocks.start.max(blocks.end.saturating_sub(self.span)));
                charge(&mut alive, budget, |at| {
                    let low = lower[at + first].min(lower[at + second]);
                    prices.of(low, upper[at + first].max(upper[at + second]))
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
        survivors
    }
}

/// Adds each block's price to its total, and drops those over `budget` without a branch.
#[inline(always)]
fn charge(alive: &mut Vec<(usize, u64)>, budget: u64, price: impl Fn(usize) -> u64) {
    let mut kept = 0;
    for at in 0..alive.len() {
        let (block, total) = alive[at];
        let total = total + price(block);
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
    let (mut above, mut sum) = (0, 0);
    for ceiling in (0..255).rev() {
        above += counts[ceiling + 1];
        squares[ceiling] = squares[ceiling + 1] + 2 * sum + above;
        sum += above;
    }
    std::array::from_fn(|stored| {
        squares[usize::from((stored as u8).saturating_add(TOLERANCE).max(level))]
    })
}
