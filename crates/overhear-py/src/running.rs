//! Two ways to work without the GIL and still hear Ctrl-C.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use overhear_control::Control;
use pyo3::exceptions::{PyOSError, PyRuntimeError};
use pyo3::prelude::*;

/// Looking for a signal takes the GIL, which may mean waiting 5 ms for another thread.
const POLL: Duration = Duration::from_millis(50);

/// Runs `job` on this thread. Whenever it reports progress, a signal can cancel it.
pub fn polling<T: Send>(py: Python<'_>, job: impl FnOnce(&Control) -> T + Send) -> PyResult<T> {
    let control = Control::default();
    let canceller = control.clone();
    let raised = Arc::new(Mutex::new(None));
    let observed = Arc::clone(&raised);
    let last_poll = Mutex::new(None);
    let control = control.with_observer(move |_| {
        let mut last_poll = last_poll.lock().unwrap_or_else(PoisonError::into_inner);
        if last_poll.get_or_insert_with(Instant::now).elapsed() >= POLL {
            *last_poll = None;
            if let Err(signal) = Python::attach(|py| py.check_signals()) {
                canceller.cancel();
                *observed.lock().unwrap_or_else(PoisonError::into_inner) = Some(signal);
            }
        }
    });
    let result = py.detach(|| job(&control));
    let signal = raised.lock().unwrap_or_else(PoisonError::into_inner).take();
    signal.map_or(Ok(result), Err)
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
