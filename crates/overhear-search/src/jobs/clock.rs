//! The time of day of each moment of a live stream.
//!
//! A sender's clock drifts against ours, so counting samples would be minutes off after some days. And
//! audio arrives late by a varying delay. So each short period has its own offset: that of its
//! promptest audio.

use std::collections::VecDeque;

const PERIOD_SECONDS: f64 = 20.0;
/// No play lasts longer than this many periods: two days.
const KEPT_PERIODS: usize = 48 * 180;
/// A live stream may be ahead of the clock by what a server sends at once to a new listener.
const MAX_BURST_SECONDS: f64 = 60.0;
/// Beyond that, audio that comes this many times as fast as it plays is a recording.
const MAX_LIVE_SPEED: f64 = 1.5;

/// Times of day are seconds since 1970, in UTC.
#[derive(Default)]
pub struct StreamClock {
    /// The period of the stream, and the least time of arrival less the time in the stream.
    offsets: VecDeque<(u64, f64)>,
    first_arrival: Option<f64>,
    is_live: bool,
}

impl StreamClock {
    /// Notes that the stream had reached `seconds` at this time of day.
    pub fn note(&mut self, seconds: f64, arrival: f64) {
        let elapsed = arrival - *self.first_arrival.get_or_insert(arrival);
        self.is_live = seconds <= MAX_BURST_SECONDS + MAX_LIVE_SPEED * elapsed;
        let (period, offset) = ((seconds / PERIOD_SECONDS) as u64, arrival - seconds);
        match self.offsets.back_mut().filter(|last| last.0 == period) {
            Some(last) => last.1 = last.1.min(offset),
            None => self.offsets.push_back((period, offset)),
        }
        if self.offsets.len() > KEPT_PERIODS {
            self.offsets.pop_front();
        }
    }

    /// When this second of the stream was on the air, unless the stream is not live.
    pub fn time_at(&self, seconds: f64) -> Option<f64> {
        let period = (seconds / PERIOD_SECONDS) as u64;
        let at = self.offsets.partition_point(|(own, _)| *own < period);
        let (_, offset) = self.offsets.get(at).or(self.offsets.back())?;
        self.is_live.then_some(seconds + offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_follows_a_slow_sender_through_jitter_for_days() {
        let (mut clock, start) = (StreamClock::default(), 1.8e9);
        let on_air = |seconds: f64| start + seconds * 1.0005;
        for batch in 1..=64_800 {
            let seconds = 4.0 * f64::from(batch);
            clock.note(seconds, on_air(seconds) + f64::from(batch * 7 % 5));
        }
        for seconds in [100_000.0, 259_000.0] {
            assert!((clock.time_at(seconds).unwrap() - on_air(seconds)).abs() < 0.1);
        }
    }

    #[test]
    fn a_recording_in_a_pipe_has_no_time_of_day() {
        let mut clock = StreamClock::default();
        (1..100).for_each(|batch| clock.note(4.0 * f64::from(batch), 0.01 * f64::from(batch)));
        assert_eq!(clock.time_at(10.0), None);
    }
}
