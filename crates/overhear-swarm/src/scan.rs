//! A scan that asks the peers about the parts of a recording that this library does not know.

use std::ops::ControlFlow;

use overhear_library::jobs::{PlayedTrack, Recording, ScanEvent};
use overhear_library::{Library, Match, Query, Scan, SearchOptions, Span};

use crate::results::{HeldMatch, Merged, Reach};

/// Asks the peers for their best match.
pub type AskPeers<'a, E> = &'a dyn Fn(&Query) -> Result<Merged, E>;

/// One scan of one recording. `E` is its caller's error.
pub struct SwarmScan<'a, E> {
    library: &'a Library,
    options: &'a SearchOptions,
    ask_peers: Option<AskPeers<'a, E>>,
    /// The cost of all the queries so far, and the peers that the least complete one reached.
    pub reach: Option<Reach>,
}

impl<'a, E: From<overhear_library::Error>> SwarmScan<'a, E> {
    /// Without `ask_peers`, it finds only this library's tracks.
    pub fn new(
        library: &'a Library,
        options: &'a SearchOptions,
        ask_peers: Option<AskPeers<'a, E>>,
    ) -> Self {
        Self { library, options, ask_peers, reach: None }
    }

    /// Gives `on_play` each play soon after it ends. It blocks until the recording ends, the control
    /// stops it, or `on_play` wants no more.
    pub fn run(
        &mut self,
        recording: Recording,
        span: Span,
        on_play: &mut dyn FnMut(HeldMatch) -> Result<ControlFlow<()>, E>,
    ) -> Result<(), E> {
        let mut scan = Scan::start(self.library, recording, span, self.options)?;
        while let Some(event) = scan.next_event()? {
            match event {
                ScanEvent::Play(play) => {
                    if on_play(play)?.is_break() {
                        break;
                    }
                }
                ScanEvent::Unknown(part) => {
                    if let Some(ask_peers) = self.ask_peers
                        && !scan.is_in_library(&part)?
                    {
                        let Merged { matches, peers } = ask_peers(&part.query)?;
                        self.add_reach(peers);
                        if let Some(best) = matches.into_iter().next() {
                            scan.add_peer_match(&part, best);
                        }
                    }
                }
            }
        }
        Ok(())
    }

    fn add_reach(&mut self, new: Reach) {
        self.reach = Some(match self.reach.take() {
            None => new,
            Some(old) => Reach {
                bytes: old.bytes + new.bytes,
                messages: old.messages + new.messages,
                seconds: old.seconds + new.seconds,
                ..if (old.complete, old.replied) < (new.complete, new.replied) { old } else { new }
            },
        });
    }
}

impl PlayedTrack for HeldMatch {
    fn matched(&self) -> &Match {
        &self.matched
    }

    fn matched_mut(&mut self) -> &mut Match {
        &mut self.matched
    }

    /// Not every holder answers every query, so one in common is enough. The tracks of a CUE sheet
    /// share their path, and are told apart by their lengths.
    fn is_same_track(&self, other: &Self) -> bool {
        self.holders.iter().any(|holder| other.holders.contains(holder))
            && self.track.duration == other.track.duration
    }
}
