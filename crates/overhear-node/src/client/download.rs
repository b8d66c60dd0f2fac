//! Saves a peer's file to disk. It gets its name only when it is whole and verified.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use axum::body::Body;
use axum::http::{Method, Request};
use futures_util::StreamExt;
use overhear_exchange::FileId;
use overhear_library::PathText;
use serde::Serialize;
use tempfile::TempPath;

use super::error::{Error, Result};
use super::requests::{Client, DEFAULT_PATIENCE};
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

fn cannot_write(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Write { path: path.into(), cause }
}

/// A file that cannot be read is not taken for the offered one.
fn is_offered_file(path: &Path, offer: &Offer) -> bool {
    let hash =
        || Some(blake3::Hasher::new().update_reader(File::open(path).ok()?).ok()?.finalize());
    let fits = path.metadata().is_ok_and(|found| found.is_file() && found.len() == offer.bytes);
    fits && hash().is_some_and(|hash| hash.to_string() == offer.hash)
}

/// `a.flac`, `a (2).flac` and so on.
fn candidate_names<'a>(folder: &'a Path, name: &'a str) -> impl Iterator<Item = PathBuf> + 'a {
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let numbered =
        (2_u32..).map(move |number| folder.join(format!("{stem} ({number}).{extension}")));
    std::iter::once(folder.join(name)).chain(numbered)
}

/// The hidden file that holds a download until it is whole.
struct Part {
    path: PathBuf,
    file: File,
    bytes: u64,
}

/// It is made if need be, and locked. A link in its place is not followed.
fn open_part(path: &Path) -> io::Result<Part> {
    let file = match File::options().append(true).create_new(true).open(path) {
        Err(error)
            if error.kind() == ErrorKind::AlreadyExists && path.symlink_metadata()?.is_file() =>
        {
            File::options().append(true).open(path)?
        }
        opened => opened?,
    };
    file.try_lock().map_err(|_| io::Error::other("another overhear is downloading it"))?;
    Ok(Part { path: path.into(), bytes: file.metadata()?.len(), file })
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
        let offer: Offer = self.call(Method::GET, &format!("/api/peers/files/{id}"))?;
        let folder = &fs::create_dir_all(folder)
            .and_then(|()| folder.canonicalize())
            .map_err(cannot_write(folder))?;
        let saved = |path: &Path, fetched| Saved { path: path.into(), bytes: offer.bytes, fetched };
        let mut taken =
            candidate_names(folder, &offer.name).take_while(|path| path.symlink_metadata().is_ok());
        if let Some(path) = taken.find(|path| is_offered_file(path, &offer)) {
            return Ok(saved(&path, 0));
        }

        let path = folder.join(format!(".overhear-{id}.part"));
        let mut part = open_part(&path).map_err(cannot_write(&path))?;
        let fetched = self.complete(id, &offer, &mut part, progress);
        if fetched.is_err()
            && part.bytes == 0
            && let Err(error) = fs::remove_file(&path)
        {
            tracing::warn!("cannot delete {}: {error}", path.display());
        }
        let fetched = fetched?;
        part.file.sync_data().map_err(cannot_write(&path))?;
        let mut whole = TempPath::try_from_path(&path).map_err(cannot_write(&path))?;
        for path in candidate_names(folder, &offer.name) {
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

    /// Appends to the part until it is the offered file, and returns how many bytes that took.
    fn complete(
        &self,
        id: FileId,
        offer: &Offer,
        part: &mut Part,
        progress: &mut dyn FnMut(u64, u64),
    ) -> Result<u64> {
        let mut fetched = 0;
        let mut may_be_stale = part.bytes > 0;
        loop {
            // After a break, any holder may go on, as long as each attempt gets further.
            while part.bytes < offer.bytes {
                let before = part.bytes;
                let mut on_chunk = |saved_bytes| progress(saved_bytes, offer.bytes);
                let attempt = self.runtime.block_on(self.append(id, part, &mut on_chunk));
                fetched += part.bytes - before;
                match attempt {
                    Ok(()) => {}
                    Err(error @ (Error::Write { .. } | Error::Unresponsive { .. })) => {
                        return Err(error);
                    }
                    Err(error) if fetched == 0 => return Err(error),
                    Err(error) => tracing::debug!(%error, "cannot resume a download"),
                }
                if part.bytes == before {
                    return Err(Error::Interrupted { saved_bytes: before, bytes: offer.bytes });
                }
            }
            if is_offered_file(&part.path, offer) {
                return Ok(fetched);
            }
            part.file.set_len(0).map_err(cannot_write(&part.path))?;
            part.bytes = 0;
            // What an earlier call left may be at fault, so the peer gets one clean try.
            if !std::mem::take(&mut may_be_stale) {
                return Err(Error::Corrupt);
            }
        }
    }

    /// Asks for the rest of the file, and appends what comes until the transfer ends or breaks.
    async fn append(
        &self,
        id: FileId,
        part: &mut Part,
        on_chunk: &mut dyn FnMut(u64),
    ) -> Result<()> {
        let transport = &self.transport;
        let path = format!("/api/peers/files/{id}/content?offset={}", part.bytes);
        let request = Request::get(path).body(Body::empty()).map_err(io::Error::other)?;
        let body = transport.unless_unresponsive(DEFAULT_PATIENCE, transport.send(request)).await?;
        let mut chunks = body.into_data_stream();
        loop {
            let next = async { Ok(chunks.next().await) };
            match transport.unless_unresponsive(DEFAULT_PATIENCE, next).await? {
                Some(Ok(chunk)) => {
                    part.file.write_all(&chunk).map_err(cannot_write(&part.path))?;
                    part.bytes += chunk.len() as u64;
                    on_chunk(part.bytes);
                }
                Some(Err(error)) => {
                    tracing::debug!(%error, "a download broke off");
                    return Ok(());
                }
                None => return Ok(()),
            }
        }
    }
}
