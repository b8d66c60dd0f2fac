//! A stream that Ctrl-C or SIGTERM ends, so that a live scan can finish the play in progress.

use std::io::{self, Cursor, Read};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, sync_channel};

const PIECE_BYTES: usize = 1 << 16;
const QUEUED_PIECES: usize = 4;
/// What a shell reports for a process that Ctrl-C ended.
const INTERRUPTED_STATUS: i32 = 130;

pub struct LiveInput {
    /// An empty piece is the end. The lock only makes it `Sync`.
    pieces: Mutex<Receiver<io::Result<Vec<u8>>>>,
    piece: Cursor<Vec<u8>>,
    has_ended: bool,
}

impl LiveInput {
    /// A second signal ends the process at once. The threads are never joined, since both may wait
    /// for ever.
    pub fn start(mut source: impl Read + Send + 'static) -> io::Result<Self> {
        let (sender, receiver) = sync_channel(QUEUED_PIECES);
        let (runtime, ender) = (overhear_node::runtime()?, sender.clone());
        std::thread::spawn(move || {
            runtime.block_on(overhear_node::interrupted());
            // The queue may be full, and the second signal must not wait for it.
            std::thread::spawn(move || ender.send(Ok(Vec::new())));
            runtime.block_on(overhear_node::interrupted());
            std::process::exit(INTERRUPTED_STATUS);
        });
        std::thread::spawn(move || {
            loop {
                let mut piece = vec![0; PIECE_BYTES];
                let read = source.read(&mut piece).map(|length| piece[..length].to_vec());
                let is_last = read.as_ref().is_ok_and(Vec::is_empty);
                if sender.send(read).is_err() || is_last {
                    return;
                }
            }
        });
        Ok(Self { pieces: Mutex::new(receiver), piece: Cursor::default(), has_ended: false })
    }
}

impl Read for LiveInput {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !self.has_ended && self.piece.position() == self.piece.get_ref().len() as u64 {
            let pieces = self.pieces.get_mut().expect("it is never locked");
            self.piece = Cursor::new(pieces.recv().map_err(io::Error::other)??);
            self.has_ended = self.piece.get_ref().is_empty();
        }
        self.piece.read(buffer)
    }
}
