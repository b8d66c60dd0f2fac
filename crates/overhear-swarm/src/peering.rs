//! A database's part in a swarm, from before its port opens until after it closes.

use std::fs::File;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::{Duration, Instant};

use overhear_library::Library;
use tokio::sync::Mutex;

use crate::driver;
use crate::error::{Error, Result};
use crate::home::Home;
use crate::settings::Settings;
use crate::status::{Invitation, Removal, Status};
use crate::swarm::Swarm;
use crate::ticket::{self, OpenTicket};

/// How long to wait for another process that uses this database's key.
pub const LOCK_TIMEOUT: Duration = Duration::from_secs(30);
/// How often to try for that lock.
pub const LOCK_RETRY_INTERVAL: Duration = Duration::from_millis(25);

/// A database's part in a swarm. No port is open until the user invites, joins or names an address.
pub struct Peering {
    library: Arc<Library>,
    threads: NonZeroUsize,
    home: Home,
    slot: Mutex<Slot>,
}

/// What this process holds: the lock on the key, and the node that runs with it.
#[derive(Default)]
struct Slot {
    lock: Option<File>,
    swarm: Option<Arc<Swarm>>,
}

impl Slot {
    async fn stop(&mut self) {
        if let Some(swarm) = self.swarm.take() {
            driver::stop(&swarm).await;
        }
    }
}

impl Peering {
    /// Peers' queries will use up to half of `threads`.
    pub fn new(library: Arc<Library>, threads: NonZeroUsize) -> Self {
        Self { home: Home::of(library.folder()), library, threads, slot: Mutex::default() }
    }

    /// Takes the lock on the database's key. Returns `false` if another process has it.
    pub fn try_lock(&mut self) -> Result<bool> {
        self.slot.get_mut().lock = self.home.try_lock()?;
        Ok(self.slot.get_mut().lock.is_some())
    }

    /// For a server: remembers `changes`, and opens the port if there is a reason to.
    pub async fn serve(&self, changes: Settings) -> Result<()> {
        if changes.listen.is_some() || self.home.is_in_swarm() {
            self.open(changes).await?;
        } else if changes != Settings::default() {
            self.home.save_settings(&self.home.settings()?.with(changes)?)?;
        }
        Ok(())
    }

    /// The running swarm, started or restarted if need be.
    async fn open(&self, changes: Settings) -> Result<Arc<Swarm>> {
        let mut slot = self.slot.lock().await;
        let started = Instant::now();
        while slot.lock.is_none() {
            slot.lock = self.home.try_lock()?;
            if slot.lock.is_none() {
                if started.elapsed() >= LOCK_TIMEOUT {
                    return Err(Error::InUse);
                }
                tokio::time::sleep(LOCK_RETRY_INTERVAL).await;
            }
        }
        let old = match &slot.swarm {
            Some(swarm) => swarm.settings.clone(),
            None => self.home.settings()?,
        };
        let settings = old.with(changes)?;
        if settings != old {
            slot.stop().await;
        }
        if let Some(swarm) = &slot.swarm {
            return Ok(swarm.clone());
        }
        let swarm =
            driver::start(self.library.clone(), self.threads, self.home.clone(), settings).await?;
        Ok(slot.swarm.insert(swarm).clone())
    }

    /// The swarm that the user has founded or joined.
    pub async fn swarm(&self) -> Result<Arc<Swarm>> {
        if !self.home.is_in_swarm() {
            return Err(Error::NoSwarm);
        }
        self.open(Settings::default()).await
    }

    /// The members, and how this peer is reached.
    pub async fn status(&self) -> Result<Status> {
        let swarm = match self.home.is_in_swarm() {
            true => Some(self.swarm().await?),
            false => self.slot.lock().await.swarm.clone(),
        };
        let Some(swarm) = swarm else { return Ok(Status::default()) };
        swarm.settled().await;
        Ok(swarm.status())
    }

    /// Makes a ticket for one new member.
    pub async fn invite(&self, lifetime: Duration, changes: Settings) -> Result<Invitation> {
        ticket::check_lifetime(lifetime)?;
        self.open(changes).await?.invite(lifetime)
    }

    /// The tickets that this peer made, and that can still be used.
    pub fn tickets(&self) -> Result<Vec<OpenTicket>> {
        Ok(self.home.membership()?.map(|membership| membership.tickets.list()).unwrap_or_default())
    }

    /// Cancels the open ticket with this id, or all for `None`, and returns what it cancelled.
    pub async fn cancel_tickets(&self, id: Option<&str>) -> Result<Vec<OpenTicket>> {
        self.swarm().await?.cancel_tickets(id)
    }

    /// Redeems a ticket.
    pub async fn join(&self, ticket: &str, changes: Settings) -> Result<Status> {
        let ticket = ticket.parse()?;
        let was_open = self.slot.lock().await.swarm.is_some();
        let swarm = self.open(changes).await?;
        let joined = swarm.join(ticket).await;
        if !was_open && !self.home.is_in_swarm() {
            self.stop().await;
        }
        joined.map(|()| swarm.status())
    }

    /// Removes the member with this name or id.
    pub async fn remove(&self, name: &str) -> Result<Removal> {
        self.swarm().await?.remove(name).await
    }

    /// Leaves the swarm, closes the port and deletes the key.
    pub async fn leave(&self) -> Result<Removal> {
        let removal = self.swarm().await?.leave().await?;
        let mut slot = self.slot.lock().await;
        slot.stop().await;
        self.home.forget_swarm()?;
        Ok(removal)
    }

    /// Gives this database a new key, as a member of the same swarm. A copy of a database needs one.
    pub async fn rekey(&self, changes: Settings) -> Result<Status> {
        // A wrong setting should fail before the key changes.
        self.home.settings()?.with(changes.clone())?;
        let key = self.swarm().await?.admit_new_key().await?;
        {
            let mut slot = self.slot.lock().await;
            slot.stop().await;
            self.home.save_key(&key)?;
        }
        self.open(changes).await?;
        self.status().await
    }

    /// Closes the port.
    pub async fn stop(&self) {
        self.slot.lock().await.stop().await;
    }
}
