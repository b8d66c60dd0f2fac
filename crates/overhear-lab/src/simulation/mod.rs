//! Phrase searches on a simulated network, as in section 6 of Karydis, Nanopoulos, Papadopoulos and
//! Manolopoulos.
//!
//! Every peer runs the real overlay, and every message is really encoded. The one shortcut is that
//! a query is compared with each song once, and all the song's holders share that verdict.

mod error;
mod judged;
mod music;
mod network;
mod random;
mod results;
mod settings;

pub(crate) use error::Result;
pub use error::SimulationError;

pub(crate) use judged::JudgedQuery;
pub use music::Music;
pub(crate) use network::SimulatedNetwork;
use overhear_control::Control;
use overhear_library::search::phrase::Bound;
pub use results::{QueryCounts, QueryResult, SimulationSummary};
pub use settings::{MAX_PEERS, MAX_QUERIES, Placement, QuerySettings, Routing, SimulationSettings};

/// Runs one simulation, and returns the result of each measured query. A seed gives the same
/// network, songs and queries for every route and bound.
pub fn run(
    music: &Music,
    settings: &SimulationSettings,
    seed: u64,
    control: &Control,
) -> Result<Vec<QueryResult>> {
    settings.check()?;
    // The paper's bounds need the samples of every song.
    if settings.query.bound != Bound::Outline {
        music.decode_all(control)?;
    }
    let mut network = SimulatedNetwork::new(music, settings, seed)?;
    let warm_up = settings.warm_up_queries();
    let mut results = Vec::new();
    let total = warm_up + settings.queries;
    for (done, number) in settings.query_numbers().enumerate() {
        let stage = if done < warm_up { "warming up" } else { "asking" };
        control.step(stage, done as u64, Some(total as u64))?;
        results.push(network.ask(&JudgedQuery::new(
            music,
            settings.query,
            seed,
            number,
            control,
        )?)?);
    }
    Ok(results.split_off(warm_up))
}
