//! A download's way to the disk. It gets its name only when it is whole and verified.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use axum::http::Method;
use futures_util::StreamExt;
pub use overhear_exchange::FileId;
use overhear_library::PathText;
use serde::Serialize;
use tempfile::TempPath;

use super::{Client, Error, Result};
use crate::http::peers::Offer;

/// A file that was downloaded, or was there already.
#[derive(Clone, Debug, Serialize)]
pub struct Saved {
    /// Where it is.
    #[serde(flatten)]
    pub path: PathText,
    /// Its size.
    pub bytes: u64,
    /// How many of its bytes this call fetched.
    pub fetched: u64,
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Write { path: path.into(), cause }
}

fn holds(path: &Path, offer: &Offer) -> bool {
    let hash =
        || Some(blake3::Hasher::new().update_reader(File::open(path).ok()?).ok()?.finalize());
    let fits = path.metadata().is_ok_and(|found| found.is_file() && found.len() == offer.bytes);
    fits && hash().is_some_and(|hash| hash.to_string() == offer.hash)
}

/// `a.flac`, `a (2).flac` and so on.
fn names<'a>(folder: &'a Path, name: &'a str) -> impl Iterator<Item = PathBuf> + 'a {
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let numbered =
        (2_u32..).map(move |number| folder.join(format!("{stem} ({number}).{extension}")));
    std::iter::once(folder.join(name)).chain(numbered)
}

/// It is made if need be, and locked. A link in its place is not followed.
fn open_part(path: &Path) -> io::Result<File> {
    let file = match File::options().append(true).create_new(true).open(path) {
        Err(error)
            if error.kind() == ErrorKind::AlreadyExists && path.symlink_metadata()?.is_file() =>
        {
            File::options().append(true).open(path)?
        }
        opened => opened?,
    };
    file.try_lock().map_err(|_| io::Error::other("another overhear is downloading it"))?;
    Ok(file)
}

impl Client {
    /// Downloads a file into `folder`, going on from any part of it that an earlier call left there.
    /// No file is overwritten. `progress` is told the bytes so far, and in all.
    pub fn get(
        &self,
        id: FileId,
        folder: &Path,
        progress: &mut dyn FnMut(u64, u64),
    ) -> Result<Saved> {
        let offer: Offer = self.call(Method::GET, &format!("/api/peers/files/{id}"), &())?;
        let folder =
            &fs::create_dir_all(folder).and_then(|()| folder.canonicalize()).map_err(at(folder))?;
        let saved = |path: &Path, fetched| Saved { path: path.into(), bytes: offer.bytes, fetched };
        let mut taken =
            names(folder, &offer.name).take_while(|path| path.symlink_metadata().is_ok());
        if let Some(path) = taken.find(|path| holds(path, &offer)) {
            return Ok(saved(&path, 0));
        }

        let part = folder.join(format!(".overhear-{id}.part"));
        let mut file = open_part(&part).map_err(at(&part))?;
        let fetched = self.fill(id, &offer, (&part, &mut file), progress);
        if fetched.is_err() && file.metadata().is_ok_and(|part| part.len() == 0) {
            fs::remove_file(&part).ok();
        }
        let fetched = fetched?;
        file.sync_data().map_err(at(&part))?;
        let mut whole = TempPath::try_from_path(&part).map_err(at(&part))?;
        for path in names(folder, &offer.name) {
            match whole.persist_noclobber(&path) {
                Ok(()) => return Ok(saved(&path, fetched)),
                Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => {
                    whole = failure.path
                }
                Err(failure) => return Err(Error::Write { path, cause: failure.error }),
            }
        }
        unreachable!("the names have no end")
    }

    /// Appends until the part is the file, and gives the bytes that this took.
    fn fill(
        &self,
        id: FileId,
        offer: &Offer,
        (part, file): (&Path, &mut File),
        progress: &mut dyn FnMut(u64, u64),
    ) -> Result<u64> {
        let (mut had, mut fetched) = (file.metadata().map_err(at(part))?.len(), 0);
        let mut may_be_stale = had > 0;
        loop {
            // After a break, any holder may go on, as long as each gets further.
            while had < offer.bytes {
                let before = had;
                let sent = self.runtime.block_on(async {
                    let path = format!("/api/peers/files/{id}/content?offset={had}");
                    let mut chunks = self
                        .send(Method::GET, &path, ("text/plain", Vec::new()))
                        .await?
                        .into_data_stream();
                    while let Some(Ok(chunk)) = chunks.next().await {
                        file.write_all(&chunk).map_err(at(part))?;
                        had += chunk.len() as u64;
                        progress(had, offer.bytes);
                    }
                    Ok(())
                });
                fetched += had - before;
                match sent {
                    Err(error) if fetched == 0 || matches!(error, Error::Write { .. }) => {
                        return Err(error);
                    }
                    _ if had == before => {
                        return Err(Error::Interrupted { had, bytes: offer.bytes });
                    }
                    _ => {}
                }
            }
            if holds(part, offer) {
                return Ok(fetched);
            }
            file.set_len(0).map_err(at(part))?;
            had = 0;
            // What an earlier call left may be at fault, so the peer gets one clean try.
            std::mem::take(&mut may_be_stale).then_some(()).ok_or(Error::Corrupt)?;
        }
    }
}
