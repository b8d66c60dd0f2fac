//! A running node: the state, behind one lock, and the tasks that it sets going.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::{Duration, Instant};

use iroh::Endpoint;
use overhear_library::Library;
use overhear_overlay::{Job, Output, Overlay, PeerId, QueryId, Trouble};
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::{Notify, watch};
use tokio::time::timeout;

use crate::asking::Watchers;
use crate::home::{Home, Membership};
use crate::record::id_of;
use crate::roster::Roster;
use crate::state::State;
use crate::transfer::Uploads;
use crate::upkeep::PROMPT;
use crate::work::{Account, Workers, failed};
use crate::{Result, Settings, endpoint};

/// How often links are looked over when nothing happens.
const CALM: Duration = Duration::from_secs(1);
const PROFILES_SAVED_EVERY: Duration = Duration::from_secs(30);
/// How long a node that stops waits for its last frames to be read, and then for its endpoint.
const FLUSH: Duration = Duration::from_secs(1);
const CLOSE: Duration = Duration::from_millis(100);

/// A node that is online.
pub struct Swarm {
    pub(crate) endpoint: Endpoint,
    pub(crate) home: Home,
    pub(crate) settings: Settings,
    pub(crate) library: Arc<Library>,
    pub(crate) life: u64,
    pub(crate) watchers: Watchers,
    pub(crate) uploads: Uploads,
    state: Mutex<State>,
    phase: watch::Sender<Phase>,
    wake: Notify,
    workers: Workers,
    accounts: Mutex<HashMap<PeerId, Arc<tokio::sync::Mutex<Account>>>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// It has been looking for neighbours since then.
    Settling(Instant),
    Settled,
    Stopped,
}

pub(crate) fn random<const BYTES: usize>() -> [u8; BYTES] {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the system has randomness");
    bytes
}

impl Swarm {
    /// Opens the port. Until it invites or joins, it is the only member of a swarm of its own.
    pub(crate) async fn start(
        library: Arc<Library>,
        threads: NonZeroUsize,
        home: Home,
        mut settings: Settings,
    ) -> Result<Arc<Self>> {
        let (key, membership) = (home.key()?, home.membership()?);
        let (me, endpoint) = (id_of(key.public()), endpoint::bind(&key, &settings).await?);
        settings.port = endpoint.bound_sockets().first().map(|socket| socket.port());
        if settings != home.settings()? {
            home.save_settings(&settings)?;
        }
        let (roster, tickets) = match membership {
            Some(Membership { founder, records, tickets }) => {
                (Roster::restored(founder, records), tickets)
            }
            None => (Roster::founded_by(me), Default::default()),
        };
        let overlay = Overlay::new(
            me,
            u64::from_ne_bytes(random()),
            overhear_exchange::likeness,
            home.profiles(),
        );
        let swarm = Arc::new(Self {
            state: Mutex::new(State::new(me, overlay, roster, tickets)),
            phase: watch::Sender::new(Phase::Settling(Instant::now())),
            life: u64::from_ne_bytes(random()),
            workers: Workers::new(library.clone(), threads),
            watchers: Watchers::default(),
            uploads: Uploads::default(),
            wake: Notify::new(),
            accounts: Mutex::default(),
            endpoint,
            home,
            settings,
            library,
        });
        swarm.update(|state| swarm.renew_card(state));
        swarm.spawn(swarm.clone().follow_addresses());
        swarm.spawn(swarm.clone().accept());
        swarm.spawn(swarm.clone().keep_time());
        Ok(swarm)
    }

    /// The task ends with the endpoint, if not before.
    pub(crate) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        let closed = self.endpoint.closed();
        let task = Box::pin(task);
        tokio::spawn(closed.run_until(task));
    }

    pub(crate) fn view(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    /// Changes the state, and does all that follows from the change.
    pub(crate) fn update<T>(self: &Arc<Self>, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.view();
        let result = change(&mut state);
        self.follow_up(&mut state);
        result
    }

    fn follow_up(self: &Arc<Self>, state: &mut State) {
        let phase = *self.phase.borrow();
        if phase == Phase::Stopped {
            return;
        }
        while let Some(output) = state.overlay.poll() {
            match output {
                Output::Send { to, bytes } => state.send(to, bytes),
                Output::Evaluate(job) => self.spawn(self.clone().evaluate(job)),
                Output::Progress(id) => self.watchers.tell(id),
                Output::Finished(id, report) => {
                    report.replied.iter().for_each(|peer| state.on_heard_of(*peer));
                    self.watchers.finish(id, report);
                }
            }
        }
        if std::mem::take(&mut state.is_stirred) {
            let now = Instant::now();
            let upkeep =
                state.upkeep(now, if let Phase::Settling(since) = phase { since } else { now });
            upkeep
                .dial
                .into_iter()
                .for_each(|(peer, called_off)| self.spawn(self.clone().dial(peer, called_off)));
            if upkeep.is_settled && phase != Phase::Settled {
                self.phase.send_replace(Phase::Settled);
            }
        }
        self.wake.notify_one();
    }

    /// Waits until a node that has just started or joined has neighbours, and their news of removals.
    pub(crate) async fn settled(&self) {
        self.phase.subscribe().wait_for(|phase| !matches!(phase, Phase::Settling(_))).await.ok();
    }

    pub(crate) fn unsettle(&self, state: &mut State) {
        if *self.phase.borrow() != Phase::Stopped {
            self.phase.send_replace(Phase::Settling(Instant::now()));
        }
        state.is_stirred = true;
    }

    pub(crate) fn save(&self, state: &mut State) -> Result<()> {
        let (founder, records) = (state.roster.founder, state.roster.records().cloned().collect());
        if *self.phase.borrow() != Phase::Stopped {
            self.home.save_membership(&Membership {
                founder,
                records,
                tickets: state.tickets.clone(),
            })?;
        }
        state.is_saved = true;
        Ok(())
    }

    /// What others said can be heard again, so a failure to save it is left for the next round.
    fn save_news(&self, state: &mut State, profiles_too: bool) {
        if self.home.is_in_swarm() && *self.phase.borrow() != Phase::Stopped {
            if !state.is_saved {
                self.save(state).ok();
            }
            if profiles_too && std::mem::take(&mut state.has_routed) {
                self.home.save_profiles(state.overlay.profiles()).ok();
            }
        }
    }

    async fn keep_time(self: Arc<Self>) {
        let (mut looked_over, mut profiles_saved) = (Instant::now(), Instant::now());
        loop {
            let pause = {
                let state = &mut *self.view();
                let interval =
                    |state: &State| if state.is_connecting() { PROMPT / 4 } else { CALM };
                let now = state.started.elapsed();
                let is_due = state.overlay.poll_timeout().is_some_and(|due| due <= now);
                if is_due || looked_over.elapsed() >= interval(state) {
                    state.overlay.handle_timeout(now);
                    (state.is_stirred, looked_over) = (true, Instant::now());
                    self.follow_up(state);
                    self.free_paused(state);
                    let profiles_too = profiles_saved.elapsed() >= PROFILES_SAVED_EVERY;
                    profiles_saved = if profiles_too { looked_over } else { profiles_saved };
                    self.save_news(state, profiles_too);
                }
                let due = state.overlay.poll_timeout().map_or(CALM, |due| due.saturating_sub(now));
                due.min(interval(state).saturating_sub(looked_over.elapsed()))
            };
            timeout(pause, self.wake.notified()).await.ok();
        }
    }

    fn free_paused(&self, state: &State) {
        for account in self.accounts.lock().values() {
            if let Ok(mut account) = account.try_lock() {
                account.keep_only(|id: QueryId| state.overlay.is_working_on(id));
            }
        }
    }

    async fn evaluate(self: Arc<Self>, job: Job) {
        self.settled().await;
        let (id, is_member, deadline) = {
            let state = self.view();
            (job.id, state.roster.has(job.asker), state.started + job.deadline)
        };
        if !is_member {
            return self.update(|state| {
                state.overlay.handle_outcome(state.started.elapsed(), id, failed(Trouble::Failed))
            });
        }
        let account = self.accounts.lock().entry(job.asker).or_default().clone();
        let mut account = account.lock().await;
        let outcome = self.workers.run(&mut account, job, deadline).await;
        self.update(|state| state.overlay.handle_outcome(state.started.elapsed(), id, outcome));
    }

    /// Lets the last frames be read, and closes the port.
    pub(crate) async fn stop(&self) {
        let connections = {
            let state = &mut *self.view();
            self.save_news(state, true);
            self.phase.send_replace(Phase::Stopped);
            let links = state.peers.values_mut().filter_map(|peer| peer.link.take());
            Vec::from_iter(links.map(|link| link.connection))
        };
        self.watchers.abandon();
        let closed = futures_util::future::join_all(
            connections.iter().map(|connection| connection.closed()),
        );
        timeout(FLUSH, closed).await.ok();
        let endpoint = self.endpoint.clone();
        timeout(CLOSE, tokio::spawn(async move { endpoint.close().await })).await.ok();
    }
}
