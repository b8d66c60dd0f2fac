//! Starts and stops a node, and runs its tasks and its timer.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::{Duration, Instant};

use overhear_library::Library;
use overhear_overlay::{Job, Overlay, PeerId, QueryId, Trouble};
use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio::time::timeout;

use crate::error::Result;
use crate::home::{Home, Membership};
use crate::ids::{id_of, random_bytes, short_id};
use crate::link::FLUSH_TIMEOUT;
use crate::roster::Roster;
use crate::settings::Settings;
use crate::state::{SLOW_DIAL, State};
use crate::swarm::{Swarm, Task};
use crate::ticket::OpenTickets;
use crate::work::{Account, Workers, failed};
use crate::{accept, dial, endpoint};

/// The time between two rounds of upkeep when nothing happens.
const IDLE_INTERVAL: Duration = Duration::from_secs(1);
/// The same while a dial is under way, so that a slow one is noticed promptly.
const DIALLING_INTERVAL: Duration = SLOW_DIAL.checked_div(4).unwrap();
/// How often the routing profiles are saved, and this peer's card is checked.
const HOUSEKEEPING_INTERVAL: Duration = Duration::from_secs(30);
/// How long a node that stops waits for its endpoint to close.
const CLOSE_TIMEOUT: Duration = Duration::from_millis(100);

struct Driver {
    swarm: Arc<Swarm>,
    workers: Workers,
    accounts: Mutex<HashMap<PeerId, Arc<tokio::sync::Mutex<Account>>>>,
}

/// Opens the port. Until it invites or joins, the node is the only member of a swarm of its own.
pub(crate) async fn start(
    library: Arc<Library>,
    threads: NonZeroUsize,
    home: Home,
    mut settings: Settings,
) -> Result<Arc<Swarm>> {
    let key = home.key()?;
    let me = id_of(key.public());
    let (roster, tickets) = match home.membership()? {
        Some(Membership { founder, records, tickets }) => {
            (Roster::restored(founder, records), tickets)
        }
        None => (Roster::founded_by(me), OpenTickets::default()),
    };
    let endpoint = endpoint::bind(&key, &settings).await?;
    settings.port = endpoint.bound_sockets().first().map(|socket| socket.port());
    if settings != home.settings()? {
        home.save_settings(&settings)?;
    }
    tracing::info!(me = %short_id(me), port = settings.port, "listening for peers");

    let seed = u64::from_ne_bytes(random_bytes());
    let overlay = Overlay::new(me, seed, overhear_exchange::likeness, home.profiles());
    let state = State::new(me, overlay, roster, tickets);
    let (sender, tasks) = mpsc::unbounded_channel();
    let workers = Workers::new(library.clone(), threads);
    let swarm = Arc::new(Swarm::new(endpoint, home, settings, library, state, sender));
    let driver = Arc::new(Driver { swarm: swarm.clone(), workers, accounts: Mutex::default() });
    swarm.update(|state| swarm.renew_card(state));
    swarm.spawn(swarm.clone().follow_addresses());
    swarm.spawn(accept::accept_connections(swarm.clone()));
    swarm.spawn(driver.clone().run_tasks(tasks));
    swarm.spawn(driver.run_timer());
    Ok(swarm)
}

/// Lets the last frames be read, and closes the port.
pub(crate) async fn stop(swarm: &Swarm) {
    let connections = {
        let state = &mut *swarm.state();
        swarm.save_records(state);
        save_profiles(swarm, state);
        swarm.mark_stopped();
        let links = state.peers.values_mut().filter_map(|peer| peer.link.take());
        Vec::from_iter(links.map(|link| link.connection).chain(state.closing.drain(..)))
    };
    swarm.subscribers.close();
    let closed = futures_util::future::join_all(connections.iter().map(|it| it.closed()));
    if timeout(FLUSH_TIMEOUT, closed).await.is_err() {
        tracing::debug!("stopping before every member has read the last frames");
    }
    let endpoint = swarm.endpoint.clone();
    if timeout(CLOSE_TIMEOUT, tokio::spawn(async move { endpoint.close().await })).await.is_err() {
        tracing::debug!("the endpoint goes on closing in the background");
    }
}

fn save_profiles(swarm: &Swarm, state: &mut State) {
    if swarm.home.is_in_swarm()
        && !swarm.is_stopped()
        && std::mem::take(&mut state.has_unsaved_profiles)
        && let Err(error) = swarm.home.save_profiles(state.overlay.profiles())
    {
        tracing::warn!("cannot save the routing profiles: {error}");
    }
}

impl Driver {
    async fn run_tasks(self: Arc<Self>, mut tasks: mpsc::UnboundedReceiver<Task>) {
        let swarm = &self.swarm;
        while let Some(task) = tasks.recv().await {
            match task {
                Task::Dial(peer, cancelled) => {
                    swarm.spawn(dial::link_to(swarm.clone(), peer, cancelled));
                }
                Task::Notify(peer) => swarm.spawn(dial::notify_removed(swarm.clone(), peer)),
                Task::Evaluate(job) => swarm.spawn(self.clone().evaluate(job)),
            }
        }
    }

    async fn run_timer(self: Arc<Self>) {
        let swarm = &self.swarm;
        let mut last_upkeep = Instant::now();
        let mut last_housekeeping = Instant::now();
        let interval =
            |state: &State| if state.is_connecting() { DIALLING_INTERVAL } else { IDLE_INTERVAL };
        loop {
            let pause = {
                let state = &mut *swarm.state();
                if last_housekeeping.elapsed() >= HOUSEKEEPING_INTERVAL {
                    last_housekeeping = Instant::now();
                    save_profiles(swarm, state);
                    // A copy of this database may have announced its own address under this key.
                    swarm.renew_card(state);
                }
                let now = state.started.elapsed();
                let is_due = state.overlay.poll_timeout().is_some_and(|due| due <= now);
                if is_due || last_upkeep.elapsed() >= interval(state) {
                    last_upkeep = Instant::now();
                    state.overlay.handle_timeout(now);
                    state.needs_upkeep = true;
                    swarm.follow_up(state);
                    self.free_finished_searches(state);
                    swarm.save_records(state);
                }
                let until_upkeep = interval(state).saturating_sub(last_upkeep.elapsed());
                let until_due = state.overlay.poll_timeout().map(|due| due.saturating_sub(now));
                until_due.map_or(until_upkeep, |until_due| until_due.min(until_upkeep))
            };
            tokio::select! {
                () = tokio::time::sleep(pause) => {}
                () = swarm.state_changed.notified() => {}
            }
        }
    }

    /// An account that is locked is at work, and is looked at in a later round.
    fn free_finished_searches(&self, state: &State) {
        for account in self.accounts.lock().values() {
            if let Ok(mut account) = account.try_lock() {
                account.keep_only(|id: QueryId| state.overlay.is_working_on(id));
            }
        }
    }

    async fn evaluate(self: Arc<Self>, job: Job) {
        self.swarm.settled().await;
        let id = job.id;
        let (has_access, deadline) = {
            let state = self.swarm.state();
            (state.check_access(job.asker).is_ok(), state.started + job.deadline)
        };
        let outcome = if has_access {
            let account = self.accounts.lock().entry(job.asker).or_default().clone();
            let mut account = account.lock().await;
            self.workers.run(&mut account, job, deadline).await
        } else {
            tracing::debug!(asker = %short_id(job.asker), "refused the query of a non-member");
            failed(Trouble::Failed)
        };
        self.swarm
            .update(|state| state.overlay.handle_outcome(state.started.elapsed(), id, outcome));
    }
}
