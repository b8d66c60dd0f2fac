//! One peer's part in one query.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use crate::answer::Harvest;
use crate::message::Message;
use crate::{Answer, MAX_MESSAGE_BYTES, Output, PeerId, QueryId, Trouble};

/// How long answers wait for others to be merged with, while the rest is still at work.
const LINGER: Duration = Duration::from_millis(100);

/// How far the search of this peer's own library is.
pub(crate) enum Work {
    Evaluating { rung: u8 },
    Pulling { rung: u8, survivors: Vec<Answer> },
    Done,
}

pub(crate) struct Relay {
    pub id: QueryId,
    pub asker: PeerId,
    pub expires: Duration,
    /// The most hops that any copy had left.
    pub reach: u16,
    /// Where replies go, until the last one has gone. The asker has none.
    pub parent: Option<PeerId>,
    /// The neighbours that the route chose.
    pub targets: Option<Vec<PeerId>>,
    /// How many copies each neighbour has yet to acknowledge.
    pub awaited: BTreeMap<PeerId, usize>,
    /// Kept for the profiles while replies can come.
    pub summary: Vec<u8>,
    pub work: Work,
    pub harvest: Harvest,
    pub flush_at: Option<Duration>,
}

impl Relay {
    pub fn new(id: QueryId, asker: PeerId, expires: Duration, work: Work) -> Self {
        Self {
            id,
            asker,
            expires,
            reach: 0,
            parent: None,
            targets: None,
            awaited: BTreeMap::new(),
            summary: Vec::new(),
            work,
            harvest: Harvest::default(),
            flush_at: None,
        }
    }

    pub fn is_done(&self) -> bool {
        self.awaited.is_empty() && matches!(self.work, Work::Done)
    }

    pub fn end_work(&mut self, me: PeerId, trouble: Option<Trouble>) {
        self.work = Work::Done;
        match trouble {
            Some(trouble) => drop(self.harvest.troubles.insert(me, trouble)),
            None => drop(self.harvest.replied.insert(me)),
        }
    }

    /// Gives up on everyone who is still at work.
    pub fn expire(&mut self, me: PeerId) {
        if !matches!(self.work, Work::Done) {
            self.end_work(me, Some(Trouble::Slow));
        }
        let awaited = std::mem::take(&mut self.awaited);
        self.harvest.troubles.extend(awaited.into_keys().map(|peer| (peer, Trouble::Slow)));
    }

    /// Merges `more` in. What is held goes first if both would make a large message.
    pub fn gather(&mut self, more: Harvest, out: &mut VecDeque<Output>) {
        let bytes = self.harvest.encoded_len() + more.encoded_len();
        if bytes > MAX_MESSAGE_BYTES / 2 && self.parent.is_some() {
            self.reply(false, out);
        }
        self.harvest.merge(more);
    }

    /// Sends the parent what is due.
    pub fn reply_if_due(&mut self, now: Duration, out: &mut VecDeque<Output>) {
        if self.is_done() {
            self.reply(true, out);
            (self.parent, self.summary) = (None, Vec::new());
        } else if self.harvest.has_news() && *self.flush_at.get_or_insert(now + LINGER) <= now {
            self.reply(false, out);
        }
    }

    fn reply(&mut self, last: bool, out: &mut VecDeque<Output>) {
        let harvest = std::mem::take(&mut self.harvest);
        self.flush_at = None;
        if let Some(to) = self.parent {
            let bytes = Message::Reply { id: self.id, harvest, last }.encode();
            out.push_back(Output::Send { to, bytes });
        }
    }
}
