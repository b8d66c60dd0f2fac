//! A running node: its state behind one lock, and what follows from each change to it.
//!
//! The modules above this one add the node's other methods. Work that has to wait for the network
//! goes to the driver as a [`Task`].

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Instant;

use iroh::endpoint::RelayStatus;
use iroh::{Endpoint, Watcher};
use overhear_library::Library;
use overhear_overlay::{Job, Output, PeerId};
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::{Notify, Semaphore, mpsc, oneshot, watch};

use crate::error::{Error, Result};
use crate::home::{Home, Membership};
use crate::ids::random_bytes;
use crate::roster::Overruled;
use crate::settings::Settings;
use crate::state::State;
use crate::status::{Member, Status};
use crate::subscribers::Subscribers;

/// A node that is online.
pub struct Swarm {
    pub(crate) endpoint: Endpoint,
    pub(crate) home: Home,
    pub(crate) settings: Settings,
    pub(crate) library: Arc<Library>,
    /// A random number that tells this run from others with the same key.
    pub(crate) incarnation: u64,
    pub(crate) subscribers: Subscribers,
    /// For each member, the uploads that it may still start.
    pub(crate) upload_permits: Mutex<HashMap<PeerId, Arc<Semaphore>>>,
    /// Wakes the driver's timer, whose next deadline may have moved.
    pub(crate) state_changed: Notify,
    state: Mutex<State>,
    phase: watch::Sender<Phase>,
    tasks: mpsc::UnboundedSender<Task>,
    logged_conflicts: Mutex<BTreeSet<Overruled>>,
}

/// Work for the driver.
pub(crate) enum Task {
    /// Link to a member, unless the channel closes first.
    Dial(PeerId, oneshot::Receiver<()>),
    /// Exchange evidence with a peer that was removed.
    Notify(PeerId),
    /// Search the library for another member.
    Evaluate(Job),
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// It has been looking for neighbours since then, and answers no query yet.
    Settling(Instant),
    Settled,
    Stopped,
}

impl Swarm {
    pub(crate) fn new(
        endpoint: Endpoint,
        home: Home,
        settings: Settings,
        library: Arc<Library>,
        state: State,
        tasks: mpsc::UnboundedSender<Task>,
    ) -> Self {
        Self {
            endpoint,
            home,
            settings,
            library,
            incarnation: u64::from_ne_bytes(random_bytes()),
            subscribers: Subscribers::default(),
            upload_permits: Mutex::default(),
            state_changed: Notify::new(),
            logged_conflicts: Mutex::new(state.roster.overruled().into_iter().collect()),
            state: Mutex::new(state),
            phase: watch::Sender::new(Phase::Settling(Instant::now())),
            tasks,
        }
    }

    /// The members by name, this peer among them.
    pub fn members(&self) -> Vec<Member> {
        self.state().members()
    }

    pub(crate) fn status(&self) -> Status {
        let relay = self.settings.relay().map(|relay| match self.check_relay() {
            Ok(()) => relay.into(),
            Err(_) => format!("{relay} (unreachable)"),
        });
        let addresses = self.endpoint.addr().ip_addrs().map(ToString::to_string).collect();
        let state = self.state();
        Status {
            members: if self.home.is_in_swarm() { state.members() } else { Vec::new() },
            tickets: state.tickets.list(),
            conflicts: state.conflicts(),
            removed: state.is_removed(),
            shared_key: state.is_key_shared(state.me),
            addresses,
            relay,
            lan: self.settings.lan == Some(true),
        }
    }

    /// Fails if the settings name a relay, and it is not connected.
    pub(crate) fn check_relay(&self) -> Result<()> {
        let is_connected =
            self.endpoint.home_relay_status().get().iter().any(RelayStatus::is_connected);
        match self.settings.relay() {
            Some(url) if !is_connected => Err(Error::RelayUnreachable { url: url.into() }),
            _ => Ok(()),
        }
    }

    /// Runs a task until it ends or the endpoint closes.
    pub(crate) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.endpoint.closed().run_until(Box::pin(task)));
    }

    /// Locks the state. A change that affects links or queries goes through [`Self::update`].
    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    /// Changes the state, and does all that follows from the change.
    pub(crate) fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state();
        let result = change(&mut state);
        self.follow_up(&mut state);
        result
    }

    pub(crate) fn follow_up(&self, state: &mut State) {
        let phase = *self.phase.borrow();
        if phase == Phase::Stopped {
            return;
        }
        if std::mem::take(&mut state.has_new_removal) {
            self.save_records(state);
            self.log_conflicts(state);
        }
        for peer in std::mem::take(&mut state.to_notify) {
            state.notifying += 1;
            self.start(Task::Notify(peer));
        }
        while let Some(output) = state.overlay.poll() {
            match output {
                Output::Send { to, bytes } => state.send(to, bytes),
                Output::Evaluate(job) => self.start(Task::Evaluate(job)),
                Output::Progress(id) => self.subscribers.on_progress(id),
                Output::Finished(id, report) => {
                    report.replied.iter().for_each(|peer| state.on_sign_of_life(*peer));
                    self.subscribers.on_finished(id, report);
                }
            }
        }
        if std::mem::take(&mut state.needs_upkeep) {
            let now = Instant::now();
            let since = if let Phase::Settling(since) = phase { since } else { now };
            let upkeep = state.upkeep(now, since);
            for (peer, cancelled) in upkeep.dials {
                self.start(Task::Dial(peer, cancelled));
            }
            if upkeep.is_settled && phase != Phase::Settled {
                self.phase.send_replace(Phase::Settled);
            }
        }
        self.state_changed.notify_one();
    }

    fn start(&self, task: Task) {
        if self.tasks.send(task).is_err() {
            tracing::debug!("dropped a task, since the endpoint has closed");
        }
    }

    fn log_conflicts(&self, state: &State) {
        let mut logged = self.logged_conflicts.lock();
        for overruled in state.roster.overruled() {
            if logged.insert(overruled) {
                tracing::warn!("conflict: {}", state.conflict(overruled).summary);
            }
        }
    }

    /// Waits until a node that has just started or joined has neighbours, and their news of removals.
    pub(crate) async fn settled(&self) {
        let mut phase = self.phase.subscribe();
        let settled = phase.wait_for(|phase| !matches!(phase, Phase::Settling(_))).await;
        drop(settled.expect("the swarm holds the sender"));
    }

    /// Makes [`Self::settled`] wait again, while the node looks for new neighbours.
    pub(crate) fn unsettle(&self, state: &mut State) {
        if !self.is_stopped() {
            self.phase.send_replace(Phase::Settling(Instant::now()));
        }
        state.needs_upkeep = true;
    }

    /// From now on nothing is sent or saved, so that the next run can take over the files.
    pub(crate) fn mark_stopped(&self) {
        self.phase.send_replace(Phase::Stopped);
    }

    pub(crate) fn is_stopped(&self) -> bool {
        *self.phase.borrow() == Phase::Stopped
    }

    /// Writes the roster and the open tickets.
    pub(crate) fn save(&self, state: &mut State) -> Result<()> {
        if self.is_stopped() {
            return Ok(());
        }
        self.home.save_membership(&Membership {
            founder: state.roster.founder,
            records: state.roster.records().cloned().collect(),
            tickets: state.tickets.clone(),
        })?;
        state.has_unsaved_records = false;
        Ok(())
    }

    /// Saves what other members said. After a failure, the driver's next round tries again.
    pub(crate) fn save_records(&self, state: &mut State) {
        if state.has_unsaved_records
            && self.home.is_in_swarm()
            && let Err(error) = self.save(state)
        {
            tracing::warn!("cannot save the list of members: {error}");
        }
    }
}
