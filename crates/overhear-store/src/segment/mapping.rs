//! A memory-mapped file that may be truncated, or whose drive may go, without ending the process.
//!
//! Reading a page that is no longer there raises SIGBUS. The handler here puts zeros in place of
//! the whole mapping and marks it as lost. Whoever has read from it then discards the result.

use std::fs::File;
use std::io;
use std::ops::Deref;

use memmap2::{Mmap, MmapMut};

/// Mapped bytes.
pub struct Mapping {
    // Declared first, so that the handler forgets the addresses before they are unmapped.
    guard: Option<guard::Guard>,
    map: Mmap,
}

impl Mapping {
    /// Maps a file that overhear never writes again.
    pub fn of_file(file: &File) -> io::Result<Self> {
        #[expect(unsafe_code, reason = "mapping a file cannot be safe")]
        // SAFETY: a segment is synced before the catalogue names it, and is never written again.
        // If someone else changes it, readers see wrong bytes, which they bounds-check.
        let map = unsafe { Mmap::map(file) }?;
        Ok(Self { guard: Some(guard::Guard::new(&map)?), map })
    }

    /// Copies bytes into memory that is aligned as a mapped file is.
    pub fn of_bytes(bytes: &[u8]) -> io::Result<Self> {
        let mut map = MmapMut::map_anon(bytes.len())?;
        map.copy_from_slice(bytes);
        Ok(Self { guard: None, map: map.make_read_only()? })
    }

    /// Whether a read has failed, so that all reads since then have given zeros.
    pub fn is_lost(&self) -> bool {
        self.guard.as_ref().is_some_and(guard::Guard::has_tripped)
    }
}

impl Deref for Mapping {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.map
    }
}

/// Other systems do not let a mapped file be truncated.
#[cfg(not(unix))]
mod guard {
    pub struct Guard;

    impl Guard {
        pub fn new(_: &[u8]) -> std::io::Result<Self> {
            Ok(Self)
        }

        pub fn has_tripped(&self) -> bool {
            false
        }
    }
}

#[cfg(unix)]
#[expect(unsafe_code, reason = "a signal handler has no safe interface")]
mod guard {
    use std::ffi::{c_int, c_void};
    use std::io;
    use std::sync::OnceLock;
    use std::sync::atomic::Ordering::SeqCst;
    use std::sync::atomic::{AtomicBool, AtomicUsize};

    /// A signal handler may take no lock, so the guarded ranges form a list that only grows. A
    /// range that is given up is used again.
    #[derive(Default)]
    struct Range {
        is_taken: AtomicBool,
        start: AtomicUsize,
        length: AtomicUsize,
        has_tripped: AtomicBool,
        next: OnceLock<Box<Range>>,
    }

    static RANGES: OnceLock<Box<Range>> = OnceLock::new();
    /// The handler that ours replaced, or the system's error number.
    static EARLIER_HANDLER: OnceLock<Result<libc::sigaction, i32>> = OnceLock::new();

    /// Guards the addresses of a mapping until it is dropped.
    pub struct Guard(&'static Range);

    impl Guard {
        pub fn new(mapped: &[u8]) -> io::Result<Self> {
            if let Err(number) = EARLIER_HANDLER.get_or_init(install_handler) {
                return Err(io::Error::from_raw_os_error(*number));
            }
            let mut range: &'static Range = RANGES.get_or_init(Box::default);
            while range.is_taken.swap(true, SeqCst) {
                range = range.next.get_or_init(Box::default);
            }
            range.has_tripped.store(false, SeqCst);
            range.start.store(mapped.as_ptr() as usize, SeqCst);
            range.length.store(mapped.len(), SeqCst);
            Ok(Self(range))
        }

        pub fn has_tripped(&self) -> bool {
            self.0.has_tripped.load(SeqCst)
        }
    }

    impl Drop for Guard {
        fn drop(&mut self) {
            self.0.length.store(0, SeqCst);
            self.0.is_taken.store(false, SeqCst);
        }
    }

    fn install_handler() -> Result<libc::sigaction, i32> {
        // SAFETY: all zeros are a valid `sigaction`, and the handler has the form of SA_SIGINFO.
        unsafe {
            let [mut ours, mut earlier]: [libc::sigaction; 2] = std::mem::zeroed();
            ours.sa_sigaction = on_bus_error as *const () as usize;
            ours.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            match libc::sigaction(libc::SIGBUS, &ours, &mut earlier) {
                0 => Ok(earlier),
                _ => Err(io::Error::last_os_error().raw_os_error().unwrap_or(libc::EINVAL)),
            }
        }
    }

    /// When this returns, the read that failed is tried again.
    extern "C" fn on_bus_error(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
        // SAFETY: the system passes a valid `info`.
        let address = unsafe { (*info).si_addr() } as usize;
        for range in std::iter::successors(RANGES.get(), |range| range.next.get()) {
            let (length, start) = (range.length.load(SeqCst), range.start.load(SeqCst));
            if address.wrapping_sub(start) < length {
                range.has_tripped.store(true, SeqCst);
                let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
                // SAFETY: the range is one read-only mapping, which the interrupted reader borrows.
                let zeros = unsafe {
                    libc::mmap(start as *mut c_void, length, libc::PROT_READ, flags, -1, 0)
                };
                if zeros != libc::MAP_FAILED {
                    return;
                }
            }
        }
        // The fault is not ours, so it goes to the earlier handler.
        if let Some(Ok(earlier)) = EARLIER_HANDLER.get() {
            // SAFETY: `earlier` is what `sigaction` gave, and both calls are allowed in a handler.
            unsafe {
                libc::sigaction(signal, earlier, std::ptr::null_mut());
                libc::raise(signal);
            }
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_truncated_file_reads_as_zeros_and_is_marked_as_lost() {
        let [cut, whole] = [(); 2].map(|()| {
            let mut file = tempfile::tempfile().unwrap();
            file.write_all(&[7; 1 << 18]).unwrap();
            (Mapping::of_file(&file).unwrap(), file)
        });
        cut.1.set_len(0).unwrap();
        assert_eq!((cut.0[1 << 17], whole.0[1 << 17]), (0, 7));
        assert_eq!((cut.0.is_lost(), whole.0.is_lost()), (true, false));
    }
}
