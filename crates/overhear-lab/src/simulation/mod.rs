//! Phrase searches on a simulated network, as in section 6 of Karydis, Nanopoulos, Papadopoulos and
//! Manolopoulos.
//!
//! Every peer is a real overlay, and every message is really encoded. The one short cut is that a
//! query is judged against each song once, and that verdict serves all the song's holders.

mod judged;
mod music;
mod settings;
mod tally;
mod world;

use std::path::PathBuf;

pub(crate) use judged::Judged;
pub use music::Music;
use overhear_library::search::phrase::Bound;
pub use settings::{MAX_PEERS, MAX_QUERIES, Phrasing, Placement, Routing, Settings};
pub use tally::{Asked, Summary, Tally};
pub(crate) use world::World;

use crate::Progress;
use crate::report::WriteError;

/// Why there is no result. The messages name the command line's options.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum SimulationError {
    #[error("--{option} is {value}, but must be {allowed}")]
    Setting { option: &'static str, value: f64, allowed: String },
    #[error("--music needs at least {least} different recordings, but {} has {found}", folder.display())]
    FewSongs { folder: PathBuf, found: usize, least: usize },
    #[error(
        "--music has no phrase that is followed by {0} samples of sound: give longer recordings, or a smaller --query-samples"
    )]
    NoQuery(usize),
    #[error(
        "one query would put {gigabytes:.1} GB on the network at once, over the limit of {limit} GB: give a smaller --peers, --neighbours or --ttl, or another --bound"
    )]
    TooMuchTraffic { gigabytes: f64, limit: f64 },
    #[error("{} cannot be read as it was indexed", .0.display())]
    Unreadable(PathBuf),
    #[error(transparent)]
    Library(#[from] overhear_library::Error),
    #[error(transparent)]
    Exchange(#[from] overhear_exchange::Error),
    #[error(transparent)]
    Warp(#[from] overhear_warp::Error),
    #[error(transparent)]
    Write(#[from] WriteError),
}

type Result<T> = std::result::Result<T, SimulationError>;

/// Runs one simulation, and gives each measured query's result. A seed gives the same network,
/// songs and queries for every route and bound.
pub fn run(
    music: &Music,
    settings: &Settings,
    seed: u64,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Vec<Asked>> {
    settings.check()?;
    // The paper's bounds need the samples of every song.
    if settings.phrasing.bound != Bound::Outline {
        music.decode_all(progress)?;
    }
    let mut world = World::new(music, settings, seed)?;
    let (warm_up, mut asked) = (settings.warm_up_queries(), Vec::new());
    let total = warm_up + settings.queries;
    for (done, number) in settings.query_numbers().enumerate() {
        progress(Progress {
            done,
            total,
            doing: if done < warm_up { "warming up" } else { "asking" },
        });
        asked.push(world.ask(&Judged::new(music, settings.phrasing, seed, number)?)?);
    }
    Ok(asked.split_off(warm_up))
}

/// Each kind of random choice has a stream of its own, so that no setting shifts the others.
#[derive(Clone, Copy)]
enum Choice {
    Songs,
    Tastes,
    Copies,
    Query(usize),
    Asker(usize),
}

fn random(seed: u64, choice: Choice) -> rand_chacha::ChaCha8Rng {
    let mut random: rand_chacha::ChaCha8Rng = rand::SeedableRng::seed_from_u64(seed);
    // The overlay's network takes stream 0.
    random.set_stream(match choice {
        Choice::Songs => 1,
        Choice::Tastes => 2,
        Choice::Copies => 3,
        Choice::Query(number) => 4 + 2 * number as u64,
        Choice::Asker(number) => 5 + 2 * number as u64,
    });
    random
}
