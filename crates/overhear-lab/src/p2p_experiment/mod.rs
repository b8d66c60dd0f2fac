//! The experiments of Karydis, Nanopoulos, Papadopoulos and Manolopoulos, with the outline bound
//! beside theirs, and what they left out: larger networks and churn.

mod figures;
mod plots;
mod tightness;

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use figures::Figures;
use rayon::prelude::*;

use crate::Progress;
use crate::report::Report;
use crate::simulation::{Judged, Music, Phrasing, Settings, SimulationError, Summary, World};

type Result<T> = std::result::Result<T, SimulationError>;

const NETWORKS_AT_ONCE: usize = 8;

/// How much to measure.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    /// The measured queries of each simulation.
    pub queries: usize,
    /// The queries that a learning route sees first.
    pub warm_up: usize,
    /// The usual length of a query. The figures go from a twentieth of it to twice it.
    pub query_samples: usize,
    /// The size of the largest network.
    pub most_peers: usize,
    /// How often everything is measured, each time with another network and other queries.
    pub runs: NonZeroUsize,
    /// The seed of the first run.
    pub seed: u64,
}

impl Extent {
    /// The simulation that each figure varies.
    fn usual(&self) -> Settings {
        let phrasing = Phrasing { samples: self.query_samples, ..Settings::PAPER.phrasing };
        Settings { queries: self.queries, warm_up: self.warm_up, phrasing, ..Settings::PAPER }
    }

    /// Every simulation that the figures ask for, grouped by its queries.
    fn plan(&self) -> Vec<Vec<Settings>> {
        let mut groups: Vec<Vec<Settings>> = Vec::new();
        Figures::default().add_run(self, &mut |settings| {
            match groups.iter_mut().find(|group| group[0].phrasing == settings.phrasing) {
                Some(group) if group.contains(&settings) => {}
                Some(group) => group.push(settings),
                None => groups.push(vec![settings]),
            }
            Summary::default()
        });
        groups
    }

    /// Refuses what some figure cannot be measured with.
    pub fn check(&self) -> Result<()> {
        self.usual().check()?;
        self.plan().iter().flatten().try_for_each(Settings::check)
    }
}

/// Writes the figures into `folder`, and returns the path of their page.
pub fn run(
    music: &Music,
    extent: Extent,
    folder: &Path,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<PathBuf> {
    extent.check()?;
    let Extent { queries, query_samples, runs, seed: first_seed, .. } = extent;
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
    music.decode_all(progress)?;

    let (plan, mut figures) = (extent.plan(), Figures::default());
    let total = runs.get().saturating_mul(plan.len());
    for run in 0..runs.get() {
        let (seed, mut results) = (first_seed.wrapping_add(run as u64), Vec::new());
        for (done, group) in (run * plan.len()..).zip(&plan) {
            let Phrasing { samples, range, bound, .. } = group[0].phrasing;
            let doing = &format!("{bound:?}, {samples}, range {range}").to_lowercase();
            progress(Progress { done, total, doing });
            results.extend(group.iter().zip(simulate(music, group, seed)?));
        }
        figures.add_run(&extent, &mut |wanted| {
            results.iter().find(|(settings, _)| **settings == wanted).expect("it was planned").1
        });
        tightness::add_run(&mut figures, music, &extent, seed)?;
    }
    figures.write(&mut report)?;
    Ok(report.finish()?)
}

/// Runs simulations that differ only in their networks, and so can share their verdicts.
fn simulate(music: &Music, group: &[Settings], seed: u64) -> Result<Vec<Summary>> {
    let longest = group.iter().max_by_key(|settings| settings.warm_up_queries());
    let numbers = Vec::from_iter(longest.into_iter().flat_map(Settings::query_numbers));
    let judge = |number| Ok((number, Judged::new(music, group[0].phrasing, seed, number)?));
    let judged: HashMap<_, _> = numbers.into_par_iter().map(judge).collect::<Result<_>>()?;
    let simulate = |settings: &Settings| {
        let mut world = World::new(music, settings, seed)?;
        let asked = settings.query_numbers().map(|number| world.ask(&judged[&number]));
        Ok(Summary::of(&asked.collect::<Result<Vec<_>>>()?[settings.warm_up_queries()..]))
    };
    // Each network holds its messages and profiles in memory.
    let few_at_a_time = group
        .chunks(NETWORKS_AT_ONCE)
        .flat_map(|few| few.par_iter().map(simulate).collect::<Vec<_>>());
    few_at_a_time.collect()
}
