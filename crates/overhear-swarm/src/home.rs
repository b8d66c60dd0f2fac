//! The swarm's files, in the database's `peers` folder. Only their owner can read them.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use iroh::SecretKey;
use overhear_overlay::{PeerId, Profiles};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::codec::{decode, encode};
use crate::error::{Error, Result};
use crate::files::{FileError, try_lock, write_private};
use crate::record::Record;
use crate::settings::Settings;
use crate::ticket::OpenTickets;

const KEY: &str = "key";
const MEMBERSHIP: &str = "membership";
const PROFILES: &str = "profiles";
const SETTINGS: &str = "settings";
const LOCK: &str = "lock";

/// The content of the `membership` file, which exists once the user has invited or joined.
#[derive(Serialize, Deserialize)]
pub(crate) struct Membership {
    pub founder: PeerId,
    pub records: Vec<Record>,
    pub tickets: OpenTickets,
}

/// The `peers` folder of one database.
#[derive(Clone)]
pub(crate) struct Home(PathBuf);

impl Home {
    pub fn of(database: &Path) -> Self {
        Self(database.join("peers"))
    }

    /// Takes the lock that lets one process use the key. `None` if another process has it.
    pub fn try_lock(&self) -> Result<Option<File>> {
        Ok(try_lock(&self.0, LOCK)?)
    }

    /// This peer's secret key, which is made when it is first needed.
    pub fn key(&self) -> Result<SecretKey> {
        if let Some(bytes) = self.read(KEY)? {
            return Ok(SecretKey::from_bytes(&bytes));
        }
        let key = SecretKey::generate();
        self.save_key(&key)?;
        Ok(key)
    }

    pub fn save_key(&self, key: &SecretKey) -> Result<()> {
        self.write(KEY, &key.to_bytes())
    }

    pub fn is_in_swarm(&self) -> bool {
        self.0.join(MEMBERSHIP).exists()
    }

    pub fn membership(&self) -> Result<Option<Membership>> {
        self.read(MEMBERSHIP)
    }

    pub fn save_membership(&self, membership: &Membership) -> Result<()> {
        self.write(MEMBERSHIP, membership)
    }

    pub fn settings(&self) -> Result<Settings> {
        Ok(self.read(SETTINGS)?.unwrap_or_default())
    }

    pub fn save_settings(&self, settings: &Settings) -> Result<()> {
        self.write(SETTINGS, settings)
    }

    /// Profiles that cannot be read are learnt again.
    pub fn profiles(&self) -> Profiles {
        let profiles = self.read(PROFILES).unwrap_or_else(|error| {
            tracing::info!(%error, "starting with empty routing profiles");
            None
        });
        profiles.unwrap_or_default()
    }

    pub fn save_profiles(&self, profiles: &Profiles) -> Result<()> {
        self.write(PROFILES, profiles)
    }

    /// A key that has left is never admitted again, so the key is deleted too.
    pub fn forget_swarm(&self) -> Result<()> {
        for path in [MEMBERSHIP, KEY, PROFILES].map(|name| self.0.join(name)) {
            match fs::remove_file(&path) {
                Err(cause) if cause.kind() != ErrorKind::NotFound => {
                    return Err(FileError { path, cause }.into());
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn read<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let path = self.0.join(name);
        match fs::read(&path) {
            Ok(bytes) => decode(&bytes).map(Some).map_err(|_| Error::Damaged { path }),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(FileError { path, cause }.into()),
        }
    }

    fn write(&self, name: &str, value: &impl Serialize) -> Result<()> {
        Ok(write_private(&self.0, name, &encode(value))?)
    }
}
