//! Two ways to work without the GIL and still hear Ctrl-C.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use pyo3::exceptions::{PyOSError, PyRuntimeError};
use pyo3::prelude::*;

/// Looking for a signal takes the GIL, which may mean waiting 5 ms for another thread.
const POLL: Duration = Duration::from_millis(50);

/// Runs `job` on this thread. It is given a function to poll, which says when to give up.
pub fn polling<T: Send>(
    py: Python<'_>,
    job: impl FnOnce(&(dyn Fn() -> bool + Sync)) -> T + Send,
) -> PyResult<T> {
    let (raised, looked) = (OnceLock::new(), Mutex::new(None));
    let interrupted = || {
        let mut looked = looked.lock().unwrap_or_else(PoisonError::into_inner);
        if looked.get_or_insert_with(Instant::now).elapsed() >= POLL {
            *looked = None;
            return Python::attach(|py| py.check_signals()).map_err(|e| raised.set(e)).is_err();
        }
        false
    };
    let result = py.detach(|| job(&interrupted));
    raised.into_inner().map_or(Ok(result), Err)
}

/// Runs `job` on a pool of `threads` (0: one a core), and stops waiting for it at a signal.
///
/// Each call has a pool of its own, because a shared one would have no threads after a `fork`.
pub fn in_background<T: Send + 'static>(
    py: Python<'_>,
    threads: usize,
    job: impl FnOnce() -> T + Send + 'static,
) -> PyResult<T> {
    py.detach(|| {
        // Without a handler, a panic would abort the interpreter.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).panic_handler(drop).build();
        let pool = pool.map_err(|error| PyOSError::new_err(error.to_string()))?;
        let (sender, receiver) = mpsc::channel();
        pool.spawn(move || drop(sender.send(job())));
        loop {
            match receiver.recv_timeout(POLL) {
                Ok(result) => return Ok(result),
                Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())?,
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(PyRuntimeError::new_err("overhear panicked; see standard error"));
                }
            }
        }
    })
}
