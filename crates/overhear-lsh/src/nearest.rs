//! Keeps the `k` nearest of the rows that a search has measured.

use std::collections::BinaryHeap;

/// A row that a search found. Results are nearest first, with ties in the order of their ids.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Neighbour {
    /// The row's position, from 0.
    pub id: u32,
    /// Its Euclidean distance from the query (not squared).
    pub distance: f32,
}

pub(crate) struct Nearest {
    k: usize,
    /// Each key has a squared distance's bits in its upper half and an id in its lower half, so
    /// keys sort by distance and then by id.
    heap: BinaryHeap<u64>,
}

impl Nearest {
    pub fn new(k: usize) -> Self {
        Self { k, heap: BinaryHeap::with_capacity(k.min(1024)) }
    }

    #[inline]
    pub fn offer(&mut self, id: u32, squared_distance: f32) {
        // Rounding can leave an estimate just under zero.
        let key = u64::from(squared_distance.max(0.0).abs().to_bits()) << 32 | u64::from(id);
        if self.heap.len() < self.k {
            self.heap.push(key);
        } else if let Some(mut farthest) = self.heap.peek_mut()
            && key < *farthest
        {
            *farthest = key;
        }
    }

    pub fn into_sorted(self) -> Vec<Neighbour> {
        let neighbour = |key: u64| Neighbour {
            id: key as u32,
            distance: f32::from_bits((key >> 32) as u32).sqrt(),
        };
        self.heap.into_sorted_vec().into_iter().map(neighbour).collect()
    }
}
