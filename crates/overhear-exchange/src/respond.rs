//! A holder's side of a search.

use overhear_library::search::phrase::{Survivor, Waveforms};
use overhear_library::{Library, Scope, Share, Track};
use overhear_overlay::{Answer, Content, Job, MAX_MESSAGE_BYTES, Outcome, PeerId, Trouble};

use crate::{Among, Effort, Error, Label, MAX_MATCHES, Rung, Verdict, encode};

/// One peer's answers must fit in a message beside those of others.
const MAX_OUTCOME_BYTES: usize = MAX_MESSAGE_BYTES / 4;
/// A key, a content and their framing.
const ANSWER_OVERHEAD_BYTES: usize = 64;
/// Decoded audio that one query keeps between its last two rungs: 25 minutes.
const KEPT_WAVEFORM_BYTES: usize = 16 << 20;

/// The same for every copy of a file.
pub fn content_of(track: &Track) -> Content {
    let mut content = *track.hash.first_chunk().expect("a hash has 32 bytes");
    // A CUE sheet divides one file into several tracks.
    let part = [track.offset.unwrap_or_default(), track.duration].map(f64::to_le_bytes);
    content.iter_mut().zip(part.as_flattened()).for_each(|(byte, more)| *byte ^= more);
    Content(content)
}

/// The reply of `peer`, whose tracks got these verdicts and have these labels.
pub fn outcome<'a>(
    peer: PeerId,
    verdicts: impl IntoIterator<Item = (&'a Verdict, Label)>,
) -> Outcome {
    let (mut outcome, mut bytes, mut matches) = (Outcome::default(), 0, 0);
    for (verdict, label) in verdicts {
        let finding = match verdict {
            Verdict::Survives(_) => Vec::new(),
            Verdict::Matches(_, places) => {
                matches += places.len();
                encode(places)
            }
            Verdict::Unreadable(_) => {
                outcome.trouble = Some(Trouble::Unreadable);
                continue;
            }
        };
        let label = encode(&label);
        bytes += ANSWER_OVERHEAD_BYTES + finding.len() + label.len();
        if bytes > MAX_OUTCOME_BYTES {
            break;
        }
        outcome.answers.push(Answer::new(content_of(verdict.track()), finding, peer, label));
    }
    if bytes > MAX_OUTCOME_BYTES || matches > MAX_MATCHES {
        outcome.trouble = Some(Trouble::Truncated);
    }
    outcome
}

/// Answers the jobs of one query from a library's shared tracks.
pub struct Responder {
    survivors: Vec<Survivor>,
    waveforms: Waveforms,
}

impl Default for Responder {
    fn default() -> Self {
        Self { survivors: Vec::new(), waveforms: Waveforms::keeping(KEPT_WAVEFORM_BYTES) }
    }
}

impl Responder {
    /// Whether another job of this query may follow.
    pub fn has_survivors(&self) -> bool {
        !self.survivors.is_empty()
    }

    /// Does the next job. A phrase search stops once `proceed` says no, and the peer is then busy.
    pub fn respond(
        &mut self,
        library: &Library,
        job: &Job,
        proceed: &(dyn Fn() -> bool + Sync),
    ) -> Outcome {
        let outcome = self.try_respond(library, job, proceed).unwrap_or_else(|error| {
            let trouble =
                if matches!(error, Error::Stopped) { Trouble::Busy } else { Trouble::Failed };
            Outcome { answers: Vec::new(), trouble: Some(trouble) }
        });
        if outcome.trouble.is_some() {
            self.survivors.clear();
        }
        outcome
    }

    fn try_respond(
        &mut self,
        library: &Library,
        job: &Job,
        proceed: &(dyn Fn() -> bool + Sync),
    ) -> Result<Outcome, Error> {
        let (rung, shares) = (Rung::parse(&job.payload)?, library.shares()?);
        let mut survivors = std::mem::take(&mut self.survivors);
        let among = match &job.only {
            None if shares.is_empty() => return Ok(Outcome::default()),
            None => {
                Among::Scope(Scope::Under(shares.iter().map(|share| share.path.clone()).collect()))
            }
            Some(only) => {
                survivors
                    .retain(|survivor| only.binary_search(&content_of(&survivor.track)).is_ok());
                Among::Survivors(survivors)
            }
        };
        let verdicts =
            rung.judge(library, among, Effort { waveforms: &self.waveforms, proceed })?;
        let copies = verdicts.iter().filter_map(|verdict| {
            // Its folder may have been unshared since the first rung.
            let share = Share::holding(&shares, &verdict.track().path)?;
            Some(Label::new(library, verdict.track(), share).map(|label| (verdict, label)))
        });
        let outcome = outcome(job.peer, copies.collect::<Result<Vec<_>, _>>()?);
        self.survivors = verdicts.into_iter().filter_map(Verdict::into_survivor).collect();
        Ok(outcome)
    }
}
