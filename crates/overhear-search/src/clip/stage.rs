//! The attempts at a window. The cheap ones come first, and most clips need no other.

use overhear_store::segment::triplets::Density;

#[derive(Clone, Copy)]
pub struct Stage {
    pub density: Density,
    /// The changes of tempo and pitch that it allows for.
    pub tempo_change: f32,
    pub pitch_change_cents: i32,
    /// Votes for places this close agree.
    pub grid_ticks: u32,
    /// A place needs about this many votes. One that stands alone is nearly always chance.
    pub least_votes: u16,
    /// It reads about this many postings at most.
    pub budget: f32,
    /// How many places it proposes in a small library.
    pub places: usize,
    /// In a large one, more places outvote the right one by chance: they grow by this power of its size.
    pub growth: f32,
}

pub const UNCHANGED: Stage = Stage {
    density: Density::STORED,
    tempo_change: 0.0,
    pitch_change_cents: 0,
    grid_ticks: 16,
    least_votes: 2,
    budget: 30e3,
    places: 12,
    growth: 0.3,
};
pub const WARPED: Stage = Stage {
    density: Density { ranks: 6, successors: 5, pairs: 6, slack: 1.1 },
    tempo_change: 0.115,
    pitch_change_cents: 215,
    grid_ticks: 80,
    budget: 2e6,
    places: 30,
    ..UNCHANGED
};
const NOISY: Stage = Stage {
    density: Density { ranks: 12, successors: 8, pairs: 28, slack: 1.0 },
    budget: 4e6,
    places: 40,
    ..UNCHANGED
};
const WARPED_AND_NOISY: Stage = Stage {
    density: Density { ranks: 11, successors: 8, pairs: 28, slack: 1.1 },
    budget: 20e6,
    places: 150,
    ..WARPED
};
pub const STAGES: [Stage; 4] = [UNCHANGED, WARPED, NOISY, WARPED_AND_NOISY];
