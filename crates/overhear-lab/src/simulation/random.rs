//! The simulation's random numbers. A seed gives the same network, songs and queries whatever the
//! other settings are, so that routes and bounds are compared on equal terms.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

/// A kind of random choice. Each has its own stream, so that drawing more of one kind does not
/// change the others.
#[derive(Clone, Copy)]
pub(super) enum RandomStream {
    Songs,
    Tastes,
    Copies,
    Query(usize),
    Asker(usize),
}

pub(super) fn random(seed: u64, stream: RandomStream) -> ChaCha8Rng {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    // The overlay's network takes stream 0.
    random.set_stream(match stream {
        RandomStream::Songs => 1,
        RandomStream::Tastes => 2,
        RandomStream::Copies => 3,
        RandomStream::Query(number) => 4 + 2 * number as u64,
        RandomStream::Asker(number) => 5 + 2 * number as u64,
    });
    random
}
