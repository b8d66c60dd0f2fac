//! Repeats the experiments of Karydis, Nanopoulos, Papadopoulos and Manolopoulos on simulated
//! networks. It adds overhear's outline bound to their bounds, and also measures larger networks
//! and churn (peers that leave during a search).

mod figures;
mod plots;
mod settings;
mod tightness;

use std::collections::HashMap;

use std::path::{Path, PathBuf};

use figures::Figures;
use overhear_control::Control;
use rayon::prelude::*;
pub use settings::P2pSettings;

use crate::report::Report;
use crate::simulation::{
    JudgedQuery, Music, QuerySettings, Result, SimulatedNetwork, SimulationSettings,
    SimulationSummary,
};

/// How many networks are simulated in parallel. Each holds all its messages in memory.
const NETWORKS_AT_ONCE: usize = 8;

impl P2pSettings {
    /// Lists every simulation that the figures need, by a dry run of them. Simulations with the
    /// same queries form a group.
    fn plan(&self) -> Vec<Vec<SimulationSettings>> {
        let mut groups: Vec<Vec<SimulationSettings>> = Vec::new();
        Figures::default().add_run(self, &mut |settings| {
            match groups.iter_mut().find(|group| group[0].query == settings.query) {
                Some(group) if group.contains(&settings) => {}
                Some(group) => group.push(settings),
                None => groups.push(vec![settings]),
            }
            SimulationSummary::default()
        });
        groups
    }

    /// Fails if the settings of any figure's simulation would be invalid.
    pub fn check(&self) -> Result<()> {
        self.base().check()?;
        self.plan().iter().flatten().try_for_each(SimulationSettings::check)
    }
}

/// Writes the figures into `folder`, and returns the path of their page.
pub fn run(
    music: &Music,
    experiment: P2pSettings,
    folder: &Path,
    control: &Control,
) -> Result<PathBuf> {
    experiment.check()?;
    let P2pSettings { queries, query_samples, runs, seed: first_seed, .. } = experiment;
    // Music that is too short for the longest query is refused before any long work.
    music.excerpt(
        figures::query_sizes(query_samples).into_iter().max().unwrap_or(0),
        first_seed,
        0,
    )?;
    let (songs, hours) = music.size();
    let introduction = format!(
        "{songs} songs, {hours:.1} hours in all. Unless a figure says otherwise, 100 peers have 7 \
         neighbours and a song has 10 copies, on average; the TTL is 4; and a query is \
         {query_samples} samples from the start of a phrase, with a range of 0 and a 10% sample. \
         Traffic is the size of every message. Points are means of {runs} runs of {queries} \
         queries, from seed {first_seed}, and bars reach from the least run to the most."
    );
    let mut report = Report::create(folder, "Phrase search among peers", &introduction)?;
    music.decode_all(control)?;

    let plan = experiment.plan();
    let mut figures = Figures::default();
    let total = runs.get().saturating_mul(plan.len());
    for run in 0..runs.get() {
        let seed = first_seed.wrapping_add(run as u64);
        let mut results = Vec::new();
        for (done, group) in (run * plan.len()..).zip(&plan) {
            let QuerySettings { samples, range, bound, .. } = group[0].query;
            let stage = format!("{bound:?}, {samples}, range {range}").to_lowercase();
            control.step(&stage, done as u64, Some(total as u64))?;
            results.extend(group.iter().zip(simulate(music, group, seed, control)?));
        }
        figures.add_run(&experiment, &mut |wanted| {
            results.iter().find(|(settings, _)| **settings == wanted).expect("it was planned").1
        });
        tightness::add_run(&mut figures, music, &experiment, seed, control)?;
    }
    figures.write(&mut report)?;
    Ok(report.finish()?)
}

/// Runs simulations that differ only in their networks. Each query is compared with the songs once,
/// and all of them share the result.
fn simulate(
    music: &Music,
    group: &[SimulationSettings],
    seed: u64,
    control: &Control,
) -> Result<Vec<SimulationSummary>> {
    let longest = group.iter().max_by_key(|settings| settings.warm_up_queries());
    let numbers = Vec::from_iter(longest.into_iter().flat_map(SimulationSettings::query_numbers));
    let judge =
        |number| Ok((number, JudgedQuery::new(music, group[0].query, seed, number, control)?));
    let judged: HashMap<_, _> = numbers.into_par_iter().map(judge).collect::<Result<_>>()?;
    let simulate = |settings: &SimulationSettings| {
        let mut network = SimulatedNetwork::new(music, settings, seed)?;
        let results = settings.query_numbers().map(|number| {
            control.check()?;
            network.ask(&judged[&number])
        });
        Ok(SimulationSummary::of(
            &results.collect::<Result<Vec<_>>>()?[settings.warm_up_queries()..],
        ))
    };

    let few_at_a_time = group
        .chunks(NETWORKS_AT_ONCE)
        .flat_map(|few| few.par_iter().map(simulate).collect::<Vec<_>>());
    few_at_a_time.collect()
}
