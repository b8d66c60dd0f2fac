//! Downloads and uploads. Each has a connection of its own, so searches do not wait for it.

use std::io::{self, SeekFrom};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::select_ok;
use overhear_exchange::{FileId, Holding};
use overhear_overlay::PeerId;
use tokio::io::{AsyncReadExt, AsyncSeekExt};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use crate::error::{Error, Result};
use crate::ids::id_of;
use crate::link::Streams;
use crate::problem::Problem;
use crate::swarm::Swarm;
use crate::wire::{self, Purpose, Welcome};

const CHUNK_BYTES: usize = 256 << 10;
/// A transfer ends if one chunk takes longer than this.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_UPLOADS_PER_MEMBER: usize = 4;
/// How many holders are dialled at once.
const MAX_PARALLEL_DIALS: usize = 8;
const MAX_FILE_BYTES: u64 = 16 << 30;

/// The bytes of a file, as they arrive.
pub struct Download {
    streams: Streams,
    /// How much of the file is still to come.
    pub bytes_left: u64,
    /// The hash so far, and the expected one. A caller that resumes checks the hash itself.
    check: Option<(blake3::Hasher, [u8; 32])>,
}

impl Download {
    /// The next chunk. If the file fails its hash, an error takes the place of the last one.
    pub async fn next(&mut self) -> io::Result<Option<Vec<u8>>> {
        if self.bytes_left == 0 {
            return Ok(None);
        }
        let mut chunk = vec![0; self.bytes_left.min(CHUNK_BYTES as u64) as usize];
        let read = timeout(STALL_TIMEOUT, self.streams.receive.read(&mut chunk)).await??;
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

    /// Starts a download from the holder that answers first, from the byte `resume` if it is given.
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
        let request = |holder: &PeerId| {
            let greeting = self.greet_member(*holder, Purpose::Fetch { hash, offset });
            Box::pin(async move {
                match greeting.await? {
                    (streams, Welcome::File) => Ok(streams),
                    _ => Err(Problem::Malformed),
                }
            })
        };
        let mut problem = Problem::Offline;
        for batch in holders.chunks(MAX_PARALLEL_DIALS) {
            match select_ok(Vec::from_iter(batch.iter().map(request))).await {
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
        let peer = id_of(streams.connection.remote_id());
        let check_access = || self.state().check_access(peer);
        let permits = self
            .upload_permits
            .lock()
            .entry(peer)
            .or_insert_with(|| Arc::new(Semaphore::new(MAX_UPLOADS_PER_MEMBER)))
            .clone();
        let _permit = permits.try_acquire().map_err(|_| Problem::Busy)?;
        self.settled().await;
        check_access()?;

        let library = self.library.clone();
        let offered = tokio::task::spawn_blocking(move || library.downloadable(&hash));
        let mut tracks = offered.await.map_err(cannot_upload)?.map_err(cannot_upload)?;
        let track = tracks.pop().ok_or(Problem::NotOffered)?;
        let mut file = tokio::fs::File::open(&track.path).await.map_err(cannot_upload)?;
        file.seek(SeekFrom::Start(offset)).await.map_err(cannot_upload)?;
        let mut file = file.take(track.bytes.saturating_sub(offset));
        let mut chunk = vec![0; CHUNK_BYTES];

        wire::write(&mut streams.send, &Welcome::File).await?;
        while let read @ 1.. = file.read(&mut chunk).await.map_err(cannot_upload)? {
            check_access()?;
            let written = timeout(STALL_TIMEOUT, streams.send.write_all(&chunk[..read])).await;
            written.ok().and_then(Result::ok).ok_or(Problem::Done)?;
        }
        streams.send.finish().map_err(|_| Problem::Done)?;
        timeout(STALL_TIMEOUT, streams.connection.closed()).await.map_err(|_| Problem::Done)?;
        Ok(())
    }
}

/// The cause goes to this peer's log. The other peer learns only that the file is not offered.
fn cannot_upload(error: impl std::fmt::Display) -> Problem {
    tracing::warn!("cannot send a file to a peer: {error}");
    Problem::NotOffered
}
