//! The swarm's files, in the database's `peers` folder. Only their owner can read them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use iroh::SecretKey;
use overhear_overlay::{PeerId, Profiles};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::files::{FileError, try_lock, write_private};
use crate::record::Record;
use crate::wire::{decode, encode};
use crate::{Result, Settings};

const KEY: &str = "key";
const MEMBERSHIP: &str = "membership";
const PROFILES: &str = "profiles";
const SETTINGS: &str = "settings";
const LOCK: &str = "lock";

/// It exists once the user has invited or joined.
#[derive(Serialize, Deserialize)]
pub(crate) struct Membership {
    pub founder: PeerId,
    pub records: Vec<Record>,
    /// The hashes of the open tickets' secrets, and the Unix second at which each expires.
    pub tickets: BTreeMap<[u8; 32], u64>,
}

#[derive(Clone)]
pub(crate) struct Home(PathBuf);

impl Home {
    pub fn of(database: &Path) -> Self {
        Self(database.join("peers"))
    }

    /// The sole right to speak with this key, unless another process has it.
    pub fn try_lock(&self) -> Result<Option<File>> {
        Ok(try_lock(&self.0, LOCK)?)
    }

    /// It is made when it is first needed.
    pub fn key(&self) -> Result<SecretKey> {
        if let Some(bytes) = self.read(KEY)? {
            return Ok(SecretKey::from_bytes(&bytes));
        }
        let key = SecretKey::generate();
        self.write(KEY, &key.to_bytes())?;
        Ok(key)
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
        self.read(PROFILES).ok().flatten().unwrap_or_default()
    }

    pub fn save_profiles(&self, profiles: &Profiles) -> Result<()> {
        self.write(PROFILES, profiles)
    }

    /// A key that has left is never admitted again, so it goes too.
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
        let damaged = |_| io::Error::other("it is damaged: delete its folder, and join again");
        match fs::read(&path).and_then(|bytes| decode(&bytes).map_err(damaged)) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
            read => Ok(Some(read.map_err(FileError::at(&path))?)),
        }
    }

    fn write(&self, name: &str, value: &impl Serialize) -> Result<()> {
        Ok(write_private(&self.0, name, &encode(value))?)
    }
}
