//! A track's peaks in four bytes each, found by time without reading the rest.
//!
//! A word holds the low 16 bits of the tick, 13 bits of pitch and 3 of rank. The record starts with
//! the number of pages of 2¹⁶ ticks, and where each page's words end.

use std::ops::Range;

use overhear_analysis::peaks::Peak;

const PAGE_BITS: u32 = 16;
/// The bits of a word that hold the rank.
pub const RANK_MASK: u32 = 7;
/// Those that hold the pitch, which lie just above them.
pub const CENTS_MASK: u32 = 0xfff8;

pub(super) fn encode(peaks: &[Peak]) -> Vec<u8> {
    let Some(last) = peaks.last() else { return Vec::new() };
    let pages = (last.tick >> PAGE_BITS) + 1;
    let ends = (0..pages).map(|page| peaks.partition_point(|p| p.tick >> PAGE_BITS <= page) as u32);
    let words =
        peaks.iter().map(|p| p.tick << PAGE_BITS | u32::from(p.cents) << 3 | u32::from(p.rank));
    [pages].into_iter().chain(ends).chain(words).flat_map(u32::to_le_bytes).collect()
}

/// A track's peaks, read in place.
#[derive(Clone, Copy, Default)]
pub struct StoredPeaks<'a> {
    page_ends: &'a [u32],
    words: &'a [u32],
}

impl<'a> StoredPeaks<'a> {
    /// Bytes that are no such record give no peaks.
    pub fn new(bytes: &'a [u8]) -> Self {
        let parts = bytemuck::try_cast_slice::<_, u32>(bytes).ok().and_then(<[u32]>::split_first);
        let parts = parts.and_then(|(pages, rest)| rest.split_at_checked(*pages as usize));
        parts.map(|(page_ends, words)| Self { page_ends, words }).unwrap_or_default()
    }

    /// How many there are.
    pub fn len(self) -> usize {
        self.words.len()
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.words.is_empty()
    }

    /// The peak with this index in order of time.
    pub fn nth(self, place: usize) -> Option<Peak> {
        let page = self.page_ends.partition_point(|end| *end as usize <= place);
        self.words.get(place).map(|word| unpack(page, *word))
    }

    /// A time that no peak is after, if there are any.
    pub fn end_tick(self) -> Option<u32> {
        self.nth(self.len().checked_sub(1)?).map(|last| last.tick)
    }

    /// Each page's number and its words, for code that reads many at once.
    pub fn pages(self) -> impl Iterator<Item = (usize, &'a [u32])> {
        (0..self.page_ends.len()).map(move |page| (page, self.page(page)))
    }

    #[inline]
    fn page(self, page: usize) -> &'a [u32] {
        let start = page.checked_sub(1).map_or(0, |before| self.page_ends[before]);
        self.words.get(start as usize..self.page_ends[page] as usize).unwrap_or_default()
    }

    /// In order of time.
    pub fn all(self) -> impl Iterator<Item = Peak> + 'a {
        self.during(0..u32::MAX)
    }

    /// Those in a stretch, in order of time.
    #[inline]
    pub fn during(self, ticks: Range<u32>) -> impl Iterator<Item = Peak> + 'a {
        let pages = (ticks.start >> PAGE_BITS) as usize..self.page_ends.len();
        let peaks = pages.flat_map(move |page| {
            let words = self.page(page);
            let peak = move |word: &u32| unpack(page, *word);
            words[words.partition_point(|word| peak(word).tick < ticks.start)..].iter().map(peak)
        });
        peaks.take_while(move |peak| peak.tick < ticks.end)
    }
}

/// The peak in a word of this page.
#[inline]
pub fn unpack(page: usize, word: u32) -> Peak {
    let tick = (page as u32) << PAGE_BITS | word >> PAGE_BITS;
    Peak { tick, cents: word as u16 >> 3, rank: word as u8 & 7 }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn any_stretch_of_hours_reads_back() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let mut peak = |_| Peak {
            tick: rng.random_range(0..9_000_000),
            cents: rng.random_range(0..6330),
            rank: rng.random_range(0..8),
        };
        let mut peaks: Vec<Peak> = (0..500).map(&mut peak).collect();
        peaks.sort();
        let words: Vec<u32> = bytemuck::pod_collect_to_vec(&encode(&peaks));
        let stored = StoredPeaks::new(bytemuck::cast_slice(&words));
        assert_eq!(stored.all().collect::<Vec<_>>(), peaks);
        assert!((0..).map_while(|place| stored.nth(place)).eq(stored.all()));
        for start in (0..200).map(|n| peak(n).tick) {
            let ticks = start..start + 200_000;
            assert!(
                stored
                    .during(ticks.clone())
                    .eq(peaks.iter().copied().filter(|p| ticks.contains(&p.tick)))
            );
        }
    }
}
