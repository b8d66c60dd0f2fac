//! An evidence map that is small enough to send: only its highest cells, at one of three levels.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{BINS, EvidenceMap, FRAME_TICKS};

/// It holds no more than the first ten seconds, since a longer map would keep too few of its cells.
const MAX_FRAMES: usize = 320;
/// A byte has the level in its top two bits, and the number of cells before it in the rest.
const GAP_BITS: u32 = 6;
const MAX_GAP: usize = (1 << GAP_BITS) - 1;
/// A cell's value and the contrast are sent in these steps.
const STEP: f32 = 1.0 / 20.0;

/// The part of an [`EvidenceMap`] that a peer gets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CoarseMap {
    first_tick: u32,
    frame_count: u16,
    contrast_steps: u8,
    /// The mean of the cells that are left out, and then those of the three levels.
    level_steps: [i8; 4],
    cells: Vec<u8>,
}

impl CoarseMap {
    /// Keeps as many cells as fit in `max_bytes`, which must be over 3,000.
    pub fn new(map: &EvidenceMap, max_bytes: usize) -> Self {
        let frames = &map.frames[..map.frames.len().min(MAX_FRAMES)];
        let values = frames.as_flattened();
        let mut order = Vec::from_iter(0..values.len());
        order.sort_unstable_by(|a, b| values[*b].total_cmp(&values[*a]).then(a.cmp(b)));

        // Long gaps take bytes too, and fewer cells leave more of those.
        let mut count = max_bytes.min(values.len() / 2);
        loop {
            // The higher a cell is, the more its exact value matters.
            let bounds = [values.len(), count, count * 2 / 5, count / 9, 0];
            let mut levels = vec![0; values.len()];
            let level_steps = std::array::from_fn(|level| {
                let cells = &order[bounds[level + 1]..bounds[level]];
                cells.iter().for_each(|cell| levels[*cell] = level as u8);
                let sum: f32 = cells.iter().map(|cell| values[*cell]).sum();
                (sum / cells.len() as f32 / STEP).round() as i8
            });
            let cells = encode(&levels);
            if cells.len() <= max_bytes {
                return Self {
                    first_tick: map.first_tick,
                    frame_count: frames.len() as u16,
                    contrast_steps: (map.contrast / STEP).round() as u8,
                    level_steps,
                    cells,
                };
            }
            count -= cells.len() - max_bytes;
        }
    }

    /// The map that it stands for, or `None` if it is malformed. It may come from anyone.
    pub fn expand(&self) -> Option<EvidenceMap> {
        let frame_count = Some(self.frame_count.into()).filter(|n| (1..=MAX_FRAMES).contains(n))?;
        self.first_tick.checked_add(2 * MAX_FRAMES as u32 * FRAME_TICKS)?;
        let values = self.level_steps.map(|steps| f32::from(steps) * STEP);
        let mut frames = vec![[values[0]; BINS]; frame_count];
        let mut next = 0;
        for byte in &self.cells {
            let cell = next + (usize::from(*byte) & MAX_GAP);
            *frames.as_flattened_mut().get_mut(cell)? = values[usize::from(byte >> GAP_BITS)];
            next = cell + 1;
        }
        let contrast = f32::from(self.contrast_steps) * STEP;
        Some(EvidenceMap {
            is_coarse: true,
            ..EvidenceMap::of_frames(self.first_tick, frames, contrast)
        })
    }

    /// The time that it covers.
    pub fn ticks(&self) -> Range<u32> {
        self.first_tick..self.first_tick.saturating_add(u32::from(self.frame_count) * FRAME_TICKS)
    }
}

/// A byte for each cell above level 0, and one for every 64th of those in between.
fn encode(levels: &[u8]) -> Vec<u8> {
    let mut gap = 0;
    let mut bytes = Vec::new();
    for &level in levels {
        if level > 0 || gap == MAX_GAP {
            bytes.push(level << GAP_BITS | gap as u8);
            gap = 0;
        } else {
            gap += 1;
        }
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_fits_its_limit_keeps_most_of_the_map_and_refuses_what_is_malformed() {
        let map = EvidenceMap::new(&super::super::tests::spectrogram(1.0)).unwrap();
        let coarse = CoarseMap::new(&map, 8000);
        assert!((7900..=8000).contains(&coarse.cells.len()));
        let expanded = coarse.expand().unwrap();
        let dot = |a: &EvidenceMap, b: &EvidenceMap| -> f32 {
            a.frames.as_flattened().iter().zip(b.frames.as_flattened()).map(|(a, b)| a * b).sum()
        };
        assert!(dot(&map, &expanded) > 0.7 * (dot(&map, &map) * dot(&expanded, &expanded)).sqrt());

        for frame_count in [0, 5, u16::MAX] {
            assert_eq!(CoarseMap { frame_count, ..coarse.clone() }.expand(), None);
        }
        assert_eq!(CoarseMap { first_tick: u32::MAX, ..coarse }.expand(), None);
    }
}
