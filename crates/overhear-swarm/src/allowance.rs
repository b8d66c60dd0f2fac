//! A token bucket of seconds.

use std::time::{Duration, Instant};

/// Time that a peer may take of this one. It is spent after the fact, so it can run into debt.
pub(crate) struct Allowance {
    most_seconds: f64,
    /// The seconds that it regains in a second.
    share: f64,
    seconds: f64,
    counted: Instant,
}

impl Allowance {
    pub fn new(most: Duration, share: f64) -> Self {
        Self {
            most_seconds: most.as_secs_f64(),
            share,
            seconds: most.as_secs_f64(),
            counted: Instant::now(),
        }
    }

    pub fn left(&mut self, now: Instant) -> Duration {
        self.spend(now, Duration::ZERO);
        Duration::from_secs_f64(self.seconds.max(0.0))
    }

    /// Returns how long it takes to pay off any debt.
    pub fn spend(&mut self, now: Instant, cost: Duration) -> Duration {
        let regained = now.duration_since(std::mem::replace(&mut self.counted, now)).as_secs_f64()
            * self.share;
        self.seconds = (self.seconds + regained).min(self.most_seconds) - cost.as_secs_f64();
        Duration::from_secs_f64((-self.seconds).max(0.0) / self.share)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_free_and_the_rest_comes_at_the_share() {
        let seconds = Duration::from_secs;
        let (mut allowance, start) = (Allowance::new(seconds(10), 0.25), Instant::now());
        assert_eq!(allowance.spend(start, seconds(10)), Duration::ZERO);
        assert_eq!(allowance.spend(start, seconds(1)), seconds(4));
        assert_eq!(allowance.left(start + seconds(12)), seconds(2));
        assert_eq!(allowance.left(start + seconds(9999)), seconds(10));
    }
}
