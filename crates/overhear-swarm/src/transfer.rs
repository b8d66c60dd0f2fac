//! A file's way from its holder. It has a connection of its own, so searches do not wait for it.

use std::collections::HashMap;
use std::io::{self, SeekFrom};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::select_ok;
use overhear_exchange::{FileId, Holding};
use overhear_overlay::PeerId;
use parking_lot::Mutex;
use tokio::io::{AsyncReadExt, AsyncSeekExt};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use crate::link::Streams;
use crate::record::id_of;
use crate::wire::{self, Purpose, Welcome};
use crate::{Error, Problem, Result, Swarm};

const CHUNK_BYTES: usize = 256 << 10;
/// A transfer ends if one chunk takes longer than this.
const STALL: Duration = Duration::from_secs(60);
const UPLOADS_A_MEMBER: usize = 4;
/// How many holders are dialled at once.
const MAX_RACERS: usize = 8;
const MAX_FILE_BYTES: u64 = 16 << 30;

#[derive(Default)]
pub(crate) struct Uploads(Mutex<HashMap<PeerId, Arc<Semaphore>>>);

/// The bytes of a file, as they arrive.
pub struct Download {
    streams: Streams,
    /// How much of the file is still to come.
    pub bytes_left: u64,
    /// Unless the caller resumes, and so checks for itself: the hash so far, and what it must come to.
    check: Option<(blake3::Hasher, [u8; 32])>,
}

impl Download {
    /// The last chunk is held back if the file turns out wrong.
    pub async fn next(&mut self) -> io::Result<Option<Vec<u8>>> {
        if self.bytes_left == 0 {
            return Ok(None);
        }
        let mut chunk = vec![0; self.bytes_left.min(CHUNK_BYTES as u64) as usize];
        let read = timeout(STALL, self.streams.receive.read(&mut chunk)).await??;
        chunk.truncate(read.ok_or(io::ErrorKind::UnexpectedEof)?);
        self.bytes_left -= chunk.len() as u64;
        if let Some((hasher, hash)) = &mut self.check {
            hasher.update(&chunk);
            if self.bytes_left == 0 && hasher.finalize() != *hash {
                return Err(io::ErrorKind::InvalidData.into());
            }
        }
        Ok(Some(chunk))
    }
}

impl Swarm {
    /// The copies of a file that may be downloaded now. All have the same hash and size.
    pub async fn offers(self: &Arc<Self>, id: FileId) -> Result<Vec<Holding>> {
        let mut offers = overhear_exchange::offers(
            id,
            &self.ask(overhear_exchange::search_for_file(id)).await?.end().await?,
        );
        let file = |offer: &Holding| (offer.label.download, offer.label.bytes);
        let agreeing =
            |offer: &&Holding| offers.iter().filter(|other| file(other) == file(offer)).count();
        let usual @ (_, bytes) =
            offers.iter().max_by_key(agreeing).map(file).ok_or(Error::NotOffered)?;
        if bytes > MAX_FILE_BYTES {
            return Err(Error::Invalid("the file is larger than the limit of 16 GiB"));
        }
        offers.retain(|offer| file(offer) == usual);
        Ok(offers)
    }

    /// The best-connected holder is the one that answers first.
    pub async fn download(&self, offers: &[Holding], resume: Option<u64>) -> Result<Download> {
        let label = &offers.first().ok_or(Error::NotOffered)?.label;
        let offset = resume.unwrap_or_default();
        let hash = label.download.ok_or(Error::NotOffered)?;
        let bytes_left = label
            .bytes
            .checked_sub(offset)
            .ok_or(Error::Invalid("the offset is past the file's end"))?;
        let mut holders = Vec::from_iter(offers.iter().map(|offer| offer.peer));
        holders.dedup();
        let call = |holder: &PeerId| {
            let called = self.call_member(*holder, Purpose::Fetch { hash, offset });
            Box::pin(async move {
                match called.await? {
                    (streams, Welcome::File) => Ok(streams),
                    _ => Err(Problem::Malformed),
                }
            })
        };
        let mut problem = Problem::Offline;
        for racers in holders.chunks(MAX_RACERS) {
            match select_ok(Vec::from_iter(racers.iter().map(call))).await {
                Ok((streams, _)) => {
                    let check = resume.is_none().then(|| (blake3::Hasher::new(), hash));
                    return Ok(Download { streams, bytes_left, check });
                }
                Err(last) => problem = last,
            }
        }
        Err(Error::Download(problem))
    }

    pub(crate) async fn upload(
        &self,
        streams: &mut Streams,
        hash: [u8; 32],
        offset: u64,
    ) -> Result<(), Problem> {
        let caller = id_of(streams.connection.remote_id());
        let still_member = || self.view().roster.has(caller).then_some(()).ok_or(Problem::Removed);
        let turns = self
            .uploads
            .0
            .lock()
            .entry(caller)
            .or_insert_with(|| Arc::new(Semaphore::new(UPLOADS_A_MEMBER)))
            .clone();
        let _turn = turns.try_acquire().map_err(|_| Problem::Busy)?;
        self.settled().await;
        still_member()?;

        let library = self.library.clone();
        let offered = tokio::task::spawn_blocking(move || library.downloadable(&hash).ok()?.pop());
        let track = offered.await.ok().flatten().ok_or(Problem::NotOffered)?;
        let mut file = tokio::fs::File::open(&track.path).await.map_err(|_| Problem::NotOffered)?;
        file.seek(SeekFrom::Start(offset)).await.map_err(|_| Problem::NotOffered)?;
        let (mut file, mut chunk) =
            (file.take(track.bytes.saturating_sub(offset)), vec![0; CHUNK_BYTES]);

        wire::write(&mut streams.send, &Welcome::File).await?;
        while let read @ 1.. = file.read(&mut chunk).await.map_err(|_| Problem::NotOffered)? {
            still_member()?;
            let written = timeout(STALL, streams.send.write_all(&chunk[..read])).await;
            written.ok().and_then(Result::ok).ok_or(Problem::Done)?;
        }
        streams.send.finish().ok();
        timeout(STALL, streams.connection.closed()).await.ok();
        Ok(())
    }
}
