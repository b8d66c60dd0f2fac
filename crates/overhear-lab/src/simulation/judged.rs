//! Compares a query with every song in advance, so that simulated peers need only look up the
//! result.
//!
//! A query travels as a ladder of ever finer summaries, which ends in the query itself. Each rung
//! of the ladder rules out more songs.

use std::collections::BTreeMap;

use overhear_control::Control;
use overhear_exchange::{Candidates, MAX_MATCHES, Rung, Verdict, search_for};
use overhear_library::Query;
use overhear_library::search::phrase::{PhraseQuery, RangeQuery};
use overhear_overlay::Search;

use super::error::{Result, SimulationError};
use super::music::{Music, QueryExcerpt};
use super::settings::QuerySettings;

/// A query, with each rung's verdict on each song. It does not depend on the network, so many
/// simulations can share it.
pub(crate) struct JudgedQuery {
    pub(super) number: usize,
    /// The number of the song that the query is cut from, and the sample at which it starts.
    pub(super) source: (usize, usize),
    pub(super) search: Search,
    /// For each rung, the songs that it does not rule out.
    pub(super) verdicts: Vec<BTreeMap<usize, Verdict>>,
}

impl JudgedQuery {
    pub fn new(
        music: &Music,
        settings: QuerySettings,
        seed: u64,
        number: usize,
        control: &Control,
    ) -> Result<Self> {
        control.check()?;
        let QuerySettings { samples, range, reach, bound } = settings;
        let QueryExcerpt { song, start, samples } = music.excerpt(samples, seed, number)?;
        let query = RangeQuery::new(samples, range, reach)?;
        let search = search_for(
            &Query::Phrase(PhraseQuery { range_query: query, bound, at_phrases: true }),
            usize::MAX,
        );

        let mut verdicts: Vec<BTreeMap<usize, Verdict>> = Vec::new();
        for payload in &search.ladder {
            let rung = Rung::parse(payload).map_err(overhear_exchange::Error::from)?;
            let judge = |candidates| -> Result<Vec<Verdict>> {
                let verdicts = rung.judge(
                    music.library,
                    candidates,
                    &music.waveforms,
                    &control.without_observer(),
                );
                // A stop is reported as the simulation's own error, and not as the library's.
                control.check()?;
                Ok(verdicts?)
            };
            let last = verdicts.last().map(|verdicts| verdicts.values().cloned());
            let survivors =
                last.map(|last| Vec::from_iter(last.filter_map(Verdict::into_survivor)));
            let mut all = judge(
                survivors.clone().map_or(Candidates::Scope(music.scope()), Candidates::Survivors),
            )?;
            // The limit on matches is meant for one peer's songs. If all the network's songs
            // together exceed it, judge them one by one.
            if all.iter().map(match_count).sum::<usize>() > MAX_MATCHES {
                all.clear();
                for survivor in survivors.into_iter().flatten() {
                    all.extend(judge(Candidates::Survivors(vec![survivor]))?);
                }
            }
            if let Some(lost) = all.iter().find(|verdict| matches!(verdict, Verdict::Unreadable(_)))
            {
                return Err(SimulationError::Unreadable(lost.track().path.clone()));
            }
            let numbered = |verdict: Verdict| Some((music.number_of(verdict.track())?, verdict));
            verdicts.push(all.into_iter().filter_map(numbered).collect());
        }
        Ok(Self { number, source: (song, start), search, verdicts })
    }

    /// The songs that match.
    pub(super) fn matching(&self) -> &BTreeMap<usize, Verdict> {
        self.verdicts.last().expect("a ladder ends in the query")
    }
}

fn match_count(verdict: &Verdict) -> usize {
    if let Verdict::Matches(_, matches) = verdict { matches.len() } else { 0 }
}
