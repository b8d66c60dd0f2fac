//! Searches for a clip, step by step, until a match leaves no doubt.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use overhear_analysis::evidence_map::FRAME_TICKS;
use overhear_control::Control;
use overhear_store::Stored;
use overhear_store::segment::Column;

use super::dense;
use super::judge::{CUES, Judge, Judgement, Rivals};
use super::mapping::Mapping;
use super::overlay::Overlay;
use super::parameters::*;
use super::query::Clip;
use super::score::{details, library_size, min_log_odds, score_of, threshold};
use super::stage::{VerifiedCandidate, extend, search_window};
use super::window::QueryWindow;
use crate::matches::Hit;
use crate::view::View;
use crate::{Details, Result, Searcher};

/// The best place in each track that holds the clip. It stops looking for copies once it has `limit`.
pub(crate) fn search(
    view: &View<'_>,
    clip: &Clip,
    limit: usize,
    control: &Control,
) -> Result<Vec<Hit>> {
    let mut search = ClipSearch::new(*view, clip, limit, control)?;
    search.run()?;
    search.into_hits()
}

/// The best place that the dense stage alone finds for a clip.
pub(super) fn dense_match<'a>(
    view: &View<'a>,
    clip: &Clip,
    control: &Control,
) -> Result<Option<(Stored<'a>, Mapping)>> {
    let mut search = ClipSearch::new(*view, clip, 1, control)?;
    search.run_dense_stage()?;
    let best = search.found.iter().max_by(|a, b| a.evidence(false).total_cmp(&b.evidence(false)));
    Ok(best.and_then(|found| Some((view.stored(found.track.entry())?, found.mapping))))
}

/// A candidate as the judge saw it.
#[derive(Clone, Debug)]
pub struct JudgedCandidate {
    /// The key of its track's analyses.
    pub entry: u64,
    /// The judge's input.
    pub cues: [f32; CUES],
    /// What its score rests on.
    pub evidence: f32,
    /// How far its log odds are above what a match needs. It is a match if this is not negative.
    pub margin: f32,
}

/// All the candidates that the judge gets for a clip, for fitting it and for measuring its errors.
pub fn judged_candidates(searcher: &Searcher, clip: &Clip) -> Result<Vec<JudgedCandidate>> {
    let mut search = ClipSearch::new(searcher.view(), clip, 1, searcher.control())?;
    search.judged = Some(Vec::new());
    search.run()?;
    Ok(search.judged.unwrap_or_default())
}

/// Why a place counts as a match.
#[derive(Clone, Copy, PartialEq)]
enum Ground {
    /// Its peaks leave no doubt.
    Sure,
    /// The judge takes it, with this margin and this evidence from the map.
    Judged { margin: f32, map_evidence: f32 },
    /// Its peaks make it likely, and the clip has no map to judge it by.
    Likely,
}

#[derive(Clone, Copy)]
struct Found<'a> {
    track: Stored<'a>,
    mapping: Mapping,
    peak_evidence: f32,
    ground: Ground,
}

impl Found<'_> {
    /// The map's evidence counts only if no match is sure, since a sure one is not given its own.
    fn evidence(&self, any_is_sure: bool) -> f32 {
        match self.ground {
            Ground::Judged { map_evidence, .. } if !any_is_sure => {
                map_evidence.max(self.peak_evidence)
            }
            _ => self.peak_evidence,
        }
    }

    fn ends_search(&self) -> bool {
        match self.ground {
            Ground::Sure => true,
            Ground::Judged { margin, .. } => margin >= DECISIVE_LOG_ODDS,
            Ground::Likely => false,
        }
    }
}

struct ClipSearch<'a> {
    view: View<'a>,
    clip: &'a Clip,
    limit: usize,
    control: &'a Control,
    windows: Vec<QueryWindow<'a>>,
    threshold: f32,
    /// It is made when it is first needed, so a clean clip never pays for the map.
    judge: OnceCell<Option<Judge<'a>>>,
    /// They are known once the dense stage has run.
    rivals: Option<Rivals>,
    /// The places that wait to be judged again, among those rivals.
    doubtful: Vec<(Stored<'a>, Mapping)>,
    found: Vec<Found<'a>>,
    /// A record of the judge's work. If it is kept, only a sure match ends the search.
    judged: Option<Vec<JudgedCandidate>>,
}

impl<'a> ClipSearch<'a> {
    fn new(view: View<'a>, clip: &'a Clip, limit: usize, control: &'a Control) -> Result<Self> {
        let mut windows = Vec::new();
        for ticks in clip.window_ticks() {
            control.check()?;
            windows.push(QueryWindow::new(clip.peaks(), ticks));
        }
        Ok(Self {
            view,
            clip,
            limit,
            control,
            windows,
            threshold: threshold(&view),
            judge: OnceCell::new(),
            rivals: None,
            doubtful: Vec::new(),
            found: Vec::new(),
            judged: None,
        })
    }

    fn run(&mut self) -> Result<()> {
        if self.clip.mapped_ticks().is_none() {
            return self.run_stages(&STAGES);
        }
        self.run_stages(&[UNCHANGED, WARPED])?;
        if library_size(&self.view) > LARGE_LIBRARY_SIZE {
            self.run_stages(&[NOISY])?;
        }
        self.run_dense_stage()?;
        self.run_stages(&[WARPED_AND_NOISY])?;
        // The far stages are for clean clips, and those match surely or not at all.
        if self.found.is_empty() || self.judged.is_some() {
            self.run_stages(&FAR_STAGES)?;
        }
        Ok(())
    }

    fn is_over(&self) -> bool {
        let counts = |found: &&Found<'_>| self.judged.is_none() || found.ground == Ground::Sure;
        self.found.iter().filter(counts).any(Found::ends_search)
    }

    fn run_stages(&mut self, stages: &[Stage]) -> Result<()> {
        for stage in stages {
            if !self.is_over() {
                self.run_stage(*stage)?;
            }
        }
        Ok(())
    }

    /// Copies and repeats may fill a stage's shortlist. It then runs again without their tracks.
    fn run_stage(&mut self, mut stage: Stage) -> Result<()> {
        let mut except = self.view.except.to_vec();
        loop {
            let view = View { except: &except, ..self.view };
            let count = self.windows.len().min(stage.max_windows);
            let mut is_full = false;
            for part in 0..count {
                // The middle window of each of `count` equal parts.
                let index = (2 * part + 1) * self.windows.len() / (2 * count);
                is_full |= 2 * self.search_window(&view, index, &stage)? >= stage.candidates;
            }
            let entries = Vec::from_iter(self.found_entries());
            let is_new = entries.len() > except.len() - self.view.except.len();
            if !is_full || !is_new || entries.len() >= self.limit {
                return Ok(());
            }
            except = [self.view.except, &entries].concat();
            except.sort_unstable();
            stage.candidates *= 2;
        }
    }

    /// Returns how many of the candidates were of tracks that match.
    fn search_window(&mut self, view: &View<'_>, index: usize, stage: &Stage) -> Result<usize> {
        let middle_tick = self.windows[index].middle_tick() as u32;
        let is_mapped = self.clip.mapped_ticks().map(|ticks| ticks.contains(&middle_tick));
        let mut refusals = 0;
        let candidates = search_window(view, &self.windows[index], stage);
        for &candidate in &candidates {
            self.control.check()?;
            let VerifiedCandidate { track, mut verification } = candidate;
            if refusals == INDEX_REFUSALS || verification.evidence < MIN_JUDGED_EVIDENCE {
                break;
            }
            // The view differs from the search's own only in what it leaves out.
            let Some(track) = self.view.stored(track.entry()) else { continue };
            if verification.evidence > EXTENSION_THRESHOLD_SHARE * self.threshold {
                verification = extend(&self.windows, index, candidate);
            }
            let (mapping, peak_evidence) = (verification.mapping, verification.evidence);
            let is_strong = verification.passes(self.threshold + SURE_MARGIN);
            let ground = match is_mapped {
                _ if peak_evidence < self.min_evidence_beside_sure() => None,
                _ if is_strong && verification.doubt <= MAX_SURE_DOUBT => Some(Ground::Sure),
                Some(true) if self.is_sure_of(track) => continue,
                Some(true) => {
                    refusals += usize::from(!self.ask_judge(track, mapping));
                    continue;
                }
                // The judge cannot see so far into a long clip.
                Some(false) => {
                    verification.passes(self.threshold + PASSAGE_MARGIN).then_some(Ground::Sure)
                }
                None => verification.passes(self.threshold).then_some(Ground::Likely),
            };
            if ground == Some(Ground::Sure) && self.judged.is_some() {
                self.record_sure(track, mapping);
            }
            refusals += usize::from(ground.is_none());
            self.found.extend(ground.map(|ground| Found { track, mapping, peak_evidence, ground }));
        }
        let entries = self.found_entries();
        Ok(candidates.iter().filter(|it| entries.contains(&it.track.entry())).count())
    }

    fn found_entries(&self) -> BTreeSet<u64> {
        self.found.iter().map(|found| found.track.entry()).collect()
    }

    fn is_sure_of(&self, track: Stored<'_>) -> bool {
        self.found.iter().any(|it| it.ground == Ground::Sure && it.track.entry() == track.entry())
    }

    /// Beside a sure match, a much weaker one is a track that happens to share a few notes.
    fn min_evidence_beside_sure(&self) -> f32 {
        let sure = self.found.iter().filter(|found| found.ground == Ground::Sure);
        let strongest = sure.map(|found| found.peak_evidence).reduce(f32::max);
        strongest.map_or(f32::MIN, |it| (it / MAX_EVIDENCE_RATIO).min(self.threshold + SURE_MARGIN))
    }

    fn run_dense_stage(&mut self) -> Result<()> {
        let length = self.clip.mapped_ticks().unwrap_or_default().len() / FRAME_TICKS as usize;
        let windows = length.div_ceil(DENSE_WINDOW_FRAMES);
        for (number, band) in (0..windows).flat_map(|number| BANDS.map(|band| (number, band))) {
            if self.is_over() {
                break;
            }
            let places = self
                .dense_places(number * length / windows..(number + 1) * length / windows, band)?;
            let mut refusals = 0;
            for (track, mapping) in places {
                refusals += usize::from(!self.ask_judge(track, mapping));
                if refusals == DENSE_REFUSALS {
                    break;
                }
            }
            for (track, mapping) in std::mem::take(&mut self.doubtful) {
                self.ask_judge(track, mapping);
            }
        }
        Ok(())
    }

    /// The places that are worth judging, best first. It adds to the rivals.
    fn dense_places(
        &mut self,
        frames: Range<usize>,
        band: Band,
    ) -> Result<Vec<(Stored<'a>, Mapping)>> {
        let Some(Judge { map, .. }) = judge_of(&self.judge, self.clip) else {
            return Ok(Vec::new());
        };
        let size = library_size(&self.view);
        let count = (DENSE_CANDIDATES * size.powf(DENSE_CANDIDATE_GROWTH)) as usize
            + self.limit.min(MAX_DENSE_COPIES);
        let places =
            dense::best_places(&self.view, map, frames, band, count, self.control)?.into_iter();
        let mut places = Vec::from_iter(
            places.map(|(track, rough)| (track, Overlay::aligned(map, track, rough))),
        );
        self.rivals.get_or_insert(Rivals::new(size)).extend(places.iter());
        places.retain(|(_, overlay)| overlay.z >= MIN_JUDGED_Z);
        places.sort_by(|a, b| b.1.z.total_cmp(&a.1.z));
        Ok(places.into_iter().map(|(track, overlay)| (track, overlay.mapping)).collect())
    }

    /// Keeps the place if the judge takes it, and returns whether it did.
    fn ask_judge(&mut self, track: Stored<'a>, rough: Mapping) -> bool {
        let Some(judge) = judge_of(&self.judge, self.clip) else { return false };
        let Judgement { mapping, cues, log_odds, peak_evidence, map_evidence, mutual_share } =
            judge.judge(track, rough, self.rivals.as_ref());
        let mut margin = log_odds - min_log_odds(&self.view);
        let agrees =
            |(share, margin)| mutual_share >= share && peak_evidence >= self.threshold + margin;
        if SURE_AGREEMENTS.into_iter().any(agrees) {
            margin = margin.max(DECISIVE_LOG_ODDS);
        }
        tracing::trace!(entry = track.entry(), margin, ?cues, "judged a place");
        let least = if self.rivals.is_some() || self.is_over() { 0.0 } else { DECISIVE_LOG_ODDS };
        if let Some(judged) = &mut self.judged {
            let evidence = peak_evidence.max(map_evidence);
            let margin = margin - least;
            judged.push(JudgedCandidate { entry: track.entry(), cues, evidence, margin });
        }
        if margin >= least {
            let ground = Ground::Judged { margin, map_evidence };
            self.found.push(Found { track, mapping, peak_evidence, ground });
        }
        if self.rivals.is_none() && (margin >= DOUBTFUL_LOG_ODDS || self.judged.is_some()) {
            self.doubtful.push((track, mapping));
        }
        margin >= least
    }

    /// The judge is fitted on sure matches too, since it gets some that are as good.
    fn record_sure(&mut self, track: Stored<'_>, rough: Mapping) {
        if let (Some(judge), Some(judged)) = (judge_of(&self.judge, self.clip), &mut self.judged) {
            let Judgement { cues, peak_evidence, .. } =
                judge.judge(track, rough, self.rivals.as_ref());
            judged.push(JudgedCandidate {
                entry: track.entry(),
                cues,
                evidence: peak_evidence,
                margin: f32::MAX,
            });
        }
    }

    fn into_hits(self) -> Result<Vec<Hit>> {
        let any_is_sure = self.found.iter().any(|found| found.ground == Ground::Sure);
        let evidence = |found: &Found<'_>| found.evidence(any_is_sure);
        let mut best_by_entry = BTreeMap::new();
        for found in &self.found {
            let best = best_by_entry.entry(found.track.entry()).or_insert(found);
            if evidence(found) > evidence(best) {
                *best = found;
            }
        }
        let strongest = self.found.iter().map(evidence).fold(0.0, f32::max);
        let min_evidence = (strongest / MAX_EVIDENCE_RATIO).min(self.threshold + SURE_MARGIN);
        let hit = |found: &Found<'_>| {
            // The search read the peaks without their checksum, and no result may rest on corrupt data.
            found.track.checked(Column::Peaks)?;
            let Mapping { tempo, cents, .. } = found.mapping;
            let place = details(found.mapping.track_tick_at(0.0), tempo, cents);
            let guess = (found.ground == Ground::Likely && !any_is_sure).then_some(true);
            let score = score_of(evidence(found));
            Ok(Hit { entry: found.track.entry(), score, details: Details { guess, ..place } })
        };
        best_by_entry
            .into_values()
            .filter(|found| evidence(found) >= min_evidence)
            .map(hit)
            .collect()
    }
}

fn judge_of<'a, 'c>(
    cell: &'c OnceCell<Option<Judge<'a>>>,
    clip: &'a Clip,
) -> Option<&'c Judge<'a>> {
    cell.get_or_init(|| Some(Judge::new(clip.map()?, clip.peaks()))).as_ref()
}
