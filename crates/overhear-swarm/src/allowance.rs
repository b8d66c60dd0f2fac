//! A token bucket whose tokens are seconds of work.

use std::time::{Duration, Instant};

/// How much of this peer's time another may use. Work is charged after it is done, so the balance
/// can be negative.
pub(crate) struct Allowance {
    burst_seconds: f64,
    /// The seconds that are added to the balance each second.
    share: f64,
    balance_seconds: f64,
    updated: Instant,
}

impl Allowance {
    pub fn new(burst: Duration, share: f64) -> Self {
        Self {
            burst_seconds: burst.as_secs_f64(),
            share,
            balance_seconds: burst.as_secs_f64(),
            updated: Instant::now(),
        }
    }

    pub fn left(&mut self, now: Instant) -> Duration {
        self.spend(now, Duration::ZERO);
        Duration::from_secs_f64(self.balance_seconds.max(0.0))
    }

    /// Charges `cost`, and returns how long it takes until the balance is no longer negative.
    pub fn spend(&mut self, now: Instant, cost: Duration) -> Duration {
        let regained = now.duration_since(std::mem::replace(&mut self.updated, now)).as_secs_f64()
            * self.share;
        self.balance_seconds =
            (self.balance_seconds + regained).min(self.burst_seconds) - cost.as_secs_f64();
        Duration::from_secs_f64((-self.balance_seconds).max(0.0) / self.share)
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
