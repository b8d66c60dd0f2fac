//! Loaded into the program with `LD_PRELOAD`, to make the system fail as `FAULT` says:
//!
//! - `kill:N` ends the process at step N, and `full:N` fails every write from that step on. A step
//!   is a sync, a deletion, or the first of each eight writes to a file.
//! - `read-only` refuses to open the database's files for writing.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

const ENOSPC: c_int = 28;
const EROFS: c_int = 30;
const SIGKILL: c_int = 9;
const WRITE_MODES: c_int = 3;
const RTLD_NEXT: isize = -1;

unsafe extern "C" {
    fn dlsym(handle: isize, name: *const u8) -> *const c_void;
    fn raise(signal: c_int) -> c_int;
    fn __errno_location() -> *mut c_int;
}

static STEPS: AtomicU32 = AtomicU32::new(0);
static WRITES: AtomicU32 = AtomicU32::new(0);

fn is_due(fault: &str) -> bool {
    let step = std::env::var("FAULT").ok().and_then(|text| text.strip_prefix(fault)?.parse().ok());
    step.is_some_and(|step| STEPS.load(SeqCst) >= step)
}

fn step() -> Option<c_int> {
    STEPS.fetch_add(1, SeqCst);
    if is_due("kill:") {
        unsafe { raise(SIGKILL) };
    }
    None
}

fn writing(file: c_int) -> Option<c_int> {
    if file > 2 && WRITES.fetch_add(1, SeqCst).is_multiple_of(8) {
        step();
    }
    (file > 2 && is_due("full:")).then_some(ENOSPC)
}

fn opening(path: *const c_char, flags: c_int) -> Option<c_int> {
    let is_database = unsafe { CStr::from_ptr(path) }.to_string_lossy().contains("/db/");
    let is_read_only = std::env::var("FAULT").is_ok_and(|fault| fault == "read-only");
    (is_database && is_read_only && flags & WRITE_MODES != 0).then_some(EROFS)
}

/// Stands in for a function of the C library, unless `$error` gives an error number.
macro_rules! intercept {
    ($name:ident($($argument:ident: $type:ty),*) -> $result:ty, $error:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            if let Some(error) = $error {
                unsafe { *__errno_location() = error };
                return -1;
            }
            unsafe {
                let real = dlsym(RTLD_NEXT, concat!(stringify!($name), "\0").as_ptr());
                std::mem::transmute::<_, extern "C" fn($($type),*) -> $result>(real)($($argument),*)
            }
        }
    };
}

intercept!(write(file: c_int, bytes: *const u8, count: usize) -> isize, writing(file));
intercept!(pwrite64(file: c_int, bytes: *const u8, count: usize, at: i64) -> isize, writing(file));
intercept!(fsync(file: c_int) -> c_int, step());
intercept!(fdatasync(file: c_int) -> c_int, step());
intercept!(unlink(path: *const c_char) -> c_int, step());
intercept!(open(path: *const c_char, flags: c_int, mode: u32) -> c_int, opening(path, flags));
intercept!(open64(path: *const c_char, flags: c_int, mode: u32) -> c_int, opening(path, flags));
