//! A query's ladder, and what each rung says of each song.

use std::collections::BTreeMap;

use overhear_exchange::{Among, Effort, MAX_MATCHES, Rung, Verdict, search_for};
use overhear_library::Query;
use overhear_library::search::phrase::{Phrase, RangeQuery};
use overhear_overlay::Search;

use super::music::Excerpt;
use super::{Music, Phrasing, Result, SimulationError};

/// It depends on no network, so many can use it.
pub(crate) struct Judged {
    pub(super) number: usize,
    /// The song that it is cut from, and the sample.
    pub(super) source: (usize, usize),
    pub(super) search: Search,
    /// For each rung, the songs that it does not rule out.
    pub(super) verdicts: Vec<BTreeMap<usize, Verdict>>,
}

impl Judged {
    pub fn new(music: &Music, phrasing: Phrasing, seed: u64, number: usize) -> Result<Self> {
        let Phrasing { samples, range, reach, bound } = phrasing;
        let Excerpt { song, start, samples } = music.excerpt(samples, seed, number)?;
        let query = RangeQuery::new(samples, range, reach)?;
        let search =
            search_for(&Query::Phrase(Phrase { query, bound, at_phrases: true }), usize::MAX);

        let effort = Effort { waveforms: &music.waveforms, proceed: &|| true };
        let mut verdicts: Vec<BTreeMap<usize, Verdict>> = Vec::new();
        for payload in &search.ladder {
            let rung = Rung::parse(payload).map_err(overhear_exchange::Error::from)?;
            let judge = |among| rung.judge(music.library, among, effort);
            let last = verdicts.last().map(|verdicts| verdicts.values().cloned());
            let survivors =
                last.map(|last| Vec::from_iter(last.filter_map(Verdict::into_survivor)));
            let mut all =
                judge(survivors.clone().map_or(Among::Scope(music.scope()), Among::Survivors))?;
            // The limit on matches is for one peer's songs, not for all the network's.
            if all.iter().map(places).sum::<usize>() > MAX_MATCHES {
                all.clear();
                for survivor in survivors.into_iter().flatten() {
                    all.extend(judge(Among::Survivors(vec![survivor]))?);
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

fn places(verdict: &Verdict) -> usize {
    if let Verdict::Matches(_, places) = verdict { places.len() } else { 0 }
}
