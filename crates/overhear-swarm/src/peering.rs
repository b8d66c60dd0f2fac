//! A database's part in a swarm, from before its port opens until after it closes.

use std::fs::File;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use overhear_library::Library;
use tokio::sync::Mutex;

use crate::home::Home;
use crate::{Error, Invitation, Removal, Result, Settings, Status, Swarm, membership};

/// How long to wait for another process that speaks for this database.
pub const LOCK_WAIT: Duration = Duration::from_secs(30);
/// How often to try for that lock.
pub const LOCK_PAUSE: Duration = Duration::from_millis(25);

/// A database's part in a swarm. No port is open until the user invites, joins or names an address.
pub struct Peering {
    library: Arc<Library>,
    threads: NonZeroUsize,
    home: Home,
    slot: Mutex<Slot>,
}

#[derive(Default)]
struct Slot {
    lock: Option<File>,
    swarm: Option<Arc<Swarm>>,
}

impl Slot {
    async fn stop(&mut self) {
        if let Some(swarm) = self.swarm.take() {
            swarm.stop().await;
        }
    }
}

impl Peering {
    /// Peers' queries will use up to half of `threads`.
    pub fn new(library: Arc<Library>, threads: NonZeroUsize) -> Self {
        Self { home: Home::of(library.folder()), library, threads, slot: Mutex::default() }
    }

    /// Takes the sole right to speak for the database, unless another process has it.
    pub fn try_claim(&mut self) -> Result<bool> {
        self.slot.get_mut().lock = self.home.try_lock()?;
        Ok(self.slot.get_mut().lock.is_some())
    }

    /// For a node that stays: remembers `changes`, and opens the port if there is a reason to.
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
        let (mut slot, began) = (self.slot.lock().await, std::time::Instant::now());
        while slot.lock.is_none() {
            slot.lock = self.home.try_lock()?;
            if slot.lock.is_none() {
                (began.elapsed() < LOCK_WAIT).then_some(()).ok_or(Error::InUse)?;
                tokio::time::sleep(LOCK_PAUSE).await;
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
            Swarm::start(self.library.clone(), self.threads, self.home.clone(), settings).await?;
        Ok(slot.swarm.insert(swarm).clone())
    }

    /// The swarm that the user has founded or joined.
    pub async fn swarm(&self) -> Result<Arc<Swarm>> {
        self.home.is_in_swarm().then_some(()).ok_or(Error::NoSwarm)?;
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
    pub async fn invite(&self, life: Duration, changes: Settings) -> Result<Invitation> {
        membership::check_ticket_life(life)?;
        self.open(changes).await?.invite(life)
    }

    /// Redeems a ticket.
    pub async fn join(&self, ticket: &str, changes: Settings) -> Result<Status> {
        let (ticket, was_open) = (ticket.parse()?, self.slot.lock().await.swarm.is_some());
        let swarm = self.open(changes).await?;
        let joined = swarm.join(ticket).await;
        if !was_open && !self.home.is_in_swarm() {
            self.stop().await;
        }
        joined.map(|()| swarm.status())
    }

    /// Removes the member with this name or id.
    pub async fn remove(&self, name: &str) -> Result<Removal> {
        self.swarm().await?.remove(Some(name)).await
    }

    /// Leaves the swarm, closes the port and deletes the key.
    pub async fn leave(&self) -> Result<Removal> {
        let removal = self.swarm().await?.remove(None).await?;
        let mut slot = self.slot.lock().await;
        slot.stop().await;
        self.home.forget_swarm()?;
        Ok(removal)
    }

    /// Closes the port.
    pub async fn stop(&self) {
        self.slot.lock().await.stop().await;
    }
}
