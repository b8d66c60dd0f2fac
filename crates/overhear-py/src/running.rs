//! Two ways to work without the GIL and still hear Ctrl-C.
//!
//! A job can outlive the interpreter: after Ctrl-C, or when a daemon thread started it. Attaching to
//! an interpreter that has ended crashes. So jobs make no Python objects and call no Python code.

use std::cell::Cell;
use std::convert::Infallible;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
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
    // Only the main thread gets signals, and only there is the interpreter sure to outlast the job.
    if !is_main_thread(py)? {
        return Ok(py.detach(|| job(&control)));
    }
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

/// Python is asked once for each thread, because some jobs take only microseconds.
fn is_main_thread(py: Python<'_>) -> PyResult<bool> {
    thread_local!(static IS_MAIN: Cell<Option<bool>> = const { Cell::new(None) });
    if let Some(is_main) = IS_MAIN.get() {
        return Ok(is_main);
    }
    let threading = py.import("threading")?;
    let main = threading.call_method0("main_thread")?.getattr("ident")?;
    let is_main = main.eq(threading.call_method0("get_ident")?)?;
    IS_MAIN.set(Some(is_main));
    Ok(is_main)
}

/// Runs `job` on a pool of `threads` (0: one a core), and stops waiting for it at a signal.
pub fn in_background<T: Send + 'static>(
    py: Python<'_>,
    threads: usize,
    job: impl FnOnce() -> T + Send + 'static,
) -> PyResult<T> {
    reporting(py, threads, |_: &Reporter<Infallible, T>| job(), |_| Ok(()))
}

enum Message<Report, T> {
    /// With the way to tell the job that it may go on.
    Report(Report, Sender<()>),
    Done(T),
}

/// A background job's line to the thread that waits for it.
pub struct Reporter<Report, T>(Sender<Message<Report, T>>);

impl<Report, T> Reporter<Report, T> {
    /// Waits until the report has been handled. Returns whether the job is still wanted.
    pub fn report(&self, report: Report) -> bool {
        let (go_on, reply) = mpsc::channel();
        self.0.send(Message::Report(report, go_on)).is_ok() && reply.recv().is_ok()
    }
}

/// As [`in_background`], and calls `on_report` on this thread. If that fails, so does this call,
/// once the job has ended.
///
/// Each call has a pool of its own, because a shared one would have no threads after a `fork`.
pub fn reporting<Report: Send + 'static, T: Send + 'static>(
    py: Python<'_>,
    threads: usize,
    job: impl FnOnce(&Reporter<Report, T>) -> T + Send + 'static,
    mut on_report: impl FnMut(Report) -> PyResult<()>,
) -> PyResult<T> {
    // Without a handler, a panic would abort the interpreter.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).panic_handler(drop).build();
    let pool = pool.map_err(|error| PyOSError::new_err(error.to_string()))?;
    let (sender, mut receiver) = mpsc::channel();
    pool.spawn(move || {
        let reporter = Reporter(sender);
        // Nobody listens after a signal.
        drop(reporter.0.send(Message::Done(job(&reporter))));
    });
    let mut reported = Ok(());
    loop {
        let waiting = &mut receiver;
        match py.detach(move || waiting.recv_timeout(POLL)) {
            Ok(Message::Done(result)) => return reported.map(|()| result),
            Ok(Message::Report(report, go_on)) => {
                reported = reported.and_then(|()| on_report(report));
                if reported.is_ok() {
                    go_on.send(()).map_err(|_| panicked())?;
                }
            }
            Err(RecvTimeoutError::Timeout) => py.check_signals()?,
            Err(RecvTimeoutError::Disconnected) => return Err(panicked()),
        }
    }
}

fn panicked() -> PyErr {
    PyRuntimeError::new_err("overhear panicked; see standard error")
}
