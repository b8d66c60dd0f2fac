//! The one way to stop a long call and to follow its progress.
//!
//! The caller gives the call a [`Control`] and keeps a clone. The call checks it between steps
//! that each take far less than a second.
//!
//! ```
//! use overhear_control::{Control, Stopped};
//!
//! fn work(control: &Control) -> Result<(), Stopped> {
//!     (0..100).try_for_each(|done| control.step("counting", done, Some(100)))
//! }
//!
//! let control = Control::default().with_observer(|progress| println!("{}", progress.done));
//! assert_eq!(work(&control), Ok(()));
//! control.cancel();
//! assert_eq!(work(&control), Err(Stopped::Cancelled));
//! ```

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

/// Why a call ended before its work was done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stopped {
    /// The caller cancelled it.
    #[error("the work was cancelled")]
    Cancelled,
    /// Its deadline passed.
    #[error("the work ran out of time")]
    TimedOut,
}

impl Stopped {
    /// The stable name of this error, for programs.
    pub fn code(self) -> &'static str {
        match self {
            Self::Cancelled => "cancelled",
            Self::TimedOut => "timed_out",
        }
    }
}

/// How far a call has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress<'a> {
    /// What it is doing now, in words for the user.
    pub stage: &'a str,
    /// The steps that are finished.
    pub done: u64,
    /// All the steps, if their number is known.
    pub total: Option<u64>,
}

type Observer = dyn Fn(Progress<'_>) + Send + Sync;

/// A caller's handle on a long call. Clones share one cancellation. The default never stops.
#[derive(Clone, Default)]
pub struct Control {
    cancelled: Arc<AtomicBool>,
    deadline: Option<Instant>,
    observer: Option<Arc<Observer>>,
}

impl Control {
    /// The same control, which also stops the call at `deadline`. An earlier deadline stays.
    pub fn with_deadline(self, deadline: Instant) -> Self {
        let earliest = self.deadline.map_or(deadline, |current| current.min(deadline));
        Self { deadline: Some(earliest), ..self }
    }

    /// The same control, with progress going to `observer`. Any thread of the call may run it.
    pub fn with_observer(self, observer: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        Self { observer: Some(Arc::new(observer)), ..self }
    }

    /// The same control for a part of the work, whose own progress would confuse the whole's.
    pub fn without_observer(&self) -> Self {
        Self { observer: None, ..self.clone() }
    }

    /// Asks the call to stop.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// A guard that cancels the call when it is dropped, as a future is when its client hangs up.
    pub fn cancel_on_drop(&self) -> CancelOnDrop {
        CancelOnDrop(self.clone())
    }

    /// Fails if the call should stop. It is cheap enough to call once for each track.
    pub fn check(&self) -> Result<(), Stopped> {
        if self.cancelled.load(Ordering::Relaxed) {
            return Err(Stopped::Cancelled);
        }
        match self.deadline {
            Some(deadline) if Instant::now() >= deadline => Err(Stopped::TimedOut),
            _ => Ok(()),
        }
    }

    /// Reports progress, and fails if the call should stop.
    pub fn step(&self, stage: &str, done: u64, total: Option<u64>) -> Result<(), Stopped> {
        if let Some(observer) = &self.observer {
            observer(Progress { stage, done, total });
        }
        self.check()
    }
}

impl fmt::Debug for Control {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Control").field("state", &self.check()).finish_non_exhaustive()
    }
}

/// Cancels a call when it is dropped.
#[derive(Debug)]
#[must_use = "the call is cancelled as soon as the guard is dropped"]
pub struct CancelOnDrop(Control);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_later_deadline_does_not_extend_an_earlier_one() {
        let (now, hour) = (Instant::now(), Duration::from_secs(3600));
        assert_eq!(Control::default().with_deadline(now + hour).check(), Ok(()));
        let control = Control::default().with_deadline(now).with_deadline(now + hour);
        assert_eq!(control.check(), Err(Stopped::TimedOut));
    }

    #[test]
    fn dropping_the_guard_cancels_every_clone() {
        let control = Control::default();
        let (part, guard) = (control.without_observer(), control.cancel_on_drop());
        assert_eq!(part.check(), Ok(()));
        drop(guard);
        assert_eq!(part.check(), Err(Stopped::Cancelled));
    }
}
