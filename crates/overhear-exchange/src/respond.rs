//! Answers a peer's search from this library's shared tracks.

use overhear_library::search::phrase::{Survivor, WaveformCache};
use overhear_library::{Control, Library, Scope, Track};
use overhear_overlay::{Answer, Content, Job, MAX_MESSAGE_BYTES, Outcome, PeerId, Trouble};

use crate::encoding::encode;
use crate::error::Error;
use crate::judge::{Candidates, Verdict};
use crate::label::Label;
use crate::rung::{MAX_MATCHES, Rung};

/// One peer's answers must fit in a message beside those of others.
const MAX_OUTCOME_BYTES: usize = MAX_MESSAGE_BYTES / 4;
/// What an answer takes beside its matches and its label: a peer's key, a content id and framing.
const ANSWER_OVERHEAD_BYTES: usize = 64;
/// Decoded audio that one query keeps between its last two rungs: 25 minutes.
const KEPT_WAVEFORM_BYTES: usize = 16 << 20;

/// The id by which the overlay knows a track. It is the same for every copy of the track's file.
pub fn content_of(track: &Track) -> Content {
    let mut content = *track.hash.first_chunk().expect("a hash has 32 bytes");
    // A CUE sheet divides one file into several tracks, so their places in it are mixed in.
    let part = [track.offset.unwrap_or_default(), track.duration].map(f64::to_le_bytes);
    content.iter_mut().zip(part.as_flattened()).for_each(|(byte, more)| *byte ^= more);
    Content(content)
}

/// The reply of `peer`, whose tracks got these verdicts and have these labels.
pub fn outcome<'a>(
    peer: PeerId,
    verdicts: impl IntoIterator<Item = (&'a Verdict, Label)>,
) -> Outcome {
    let mut outcome = Outcome::default();
    let mut bytes = 0;
    let mut matches = 0;
    for (verdict, label) in verdicts {
        let finding = match verdict {
            Verdict::Survives(_) => Vec::new(),
            Verdict::Matches(_, occurrences) => {
                matches += occurrences.len();
                encode(occurrences)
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

/// Answers the rungs of one query, and keeps the survivors from each rung for the next.
pub struct Responder {
    survivors: Vec<Survivor>,
    waveforms: WaveformCache,
}

impl Default for Responder {
    fn default() -> Self {
        Self { survivors: Vec::new(), waveforms: WaveformCache::new(KEPT_WAVEFORM_BYTES) }
    }
}

impl Responder {
    /// Whether another rung of this query may follow.
    pub fn has_survivors(&self) -> bool {
        !self.survivors.is_empty()
    }

    /// Answers the next rung. If `control` stops the work, the asker is told that this peer is busy.
    pub fn respond(&mut self, library: &Library, job: &Job, control: &Control) -> Outcome {
        let outcome = self.try_respond(library, job, control).unwrap_or_else(|error| {
            // The asker learns only the kind of trouble, so the cause is logged here.
            let trouble = if let Error::Library(overhear_library::Error::Stopped(_)) = error {
                tracing::info!(code = error.code(), "a peer's search was stopped: {error}");
                Trouble::Busy
            } else {
                tracing::warn!(code = error.code(), "a peer's search failed: {error}");
                Trouble::Failed
            };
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
        control: &Control,
    ) -> Result<Outcome, Error> {
        let (rung, offers) = (Rung::parse(&job.payload)?, library.offers()?);
        let shares = offers.shares();
        let mut survivors = std::mem::take(&mut self.survivors);
        let candidates = match &job.only {
            None if shares.is_empty() => return Ok(Outcome::default()),
            None => Candidates::Scope(Scope::Under(
                shares.iter().map(|share| share.path.clone()).collect(),
            )),
            Some(only) => {
                survivors
                    .retain(|survivor| only.binary_search(&content_of(&survivor.track)).is_ok());
                Candidates::Survivors(survivors)
            }
        };
        let verdicts = rung.judge(library, candidates, &self.waveforms, control)?;
        // A share may have been closed during the search.
        let offers = library.offers()?;
        let mut copies = Vec::new();
        for verdict in &verdicts {
            if let Some(offer) =
                offers.of(verdict.track()).map_err(overhear_library::Error::from)?
            {
                copies.push((verdict, Label::new(library, verdict.track(), &offer)?));
            }
        }
        let outcome = outcome(job.peer, copies);
        self.survivors = verdicts.into_iter().filter_map(Verdict::into_survivor).collect();
        Ok(outcome)
    }
}
