//! How time and pitch in a query correspond to those in a track.

/// A straight line from the query's time to the track's, and a change of pitch.
#[derive(Clone, Copy, Debug)]
pub struct Mapping {
    /// The line's pivot, as a time in the query.
    pub query_tick: f64,
    /// The same moment in the track.
    pub track_tick: f64,
    /// The line's slope: the query's tempo over the track's.
    pub tempo: f64,
    /// How far the query's pitch is above the track's.
    pub cents: f32,
}

impl Mapping {
    /// Whether it has exactly the track's own tempo and pitch.
    pub fn is_unchanged(&self) -> bool {
        self.tempo == 1.0 && self.cents == 0.0
    }

    pub fn track_tick_at(&self, query_tick: f64) -> f64 {
        self.track_tick + (query_tick - self.query_tick) * self.tempo
    }

    pub fn query_tick_at(&self, track_tick: f64) -> f64 {
        self.query_tick + (track_tick - self.track_tick) / self.tempo
    }

    /// The same line, with its pivot moved to `query_tick`.
    pub fn pivoted_at(&self, query_tick: f64) -> Self {
        Self { query_tick, track_tick: self.track_tick_at(query_tick), ..*self }
    }

    /// The line through this pivot and that of `other`. If they coincide, the tempo stays.
    pub fn with_tempo_towards(self, other: Self) -> Self {
        let baseline = other.query_tick - self.query_tick;
        let tempo = (other.track_tick - self.track_tick) / baseline;
        if baseline.abs() < 1.0 { self } else { Self { tempo, ..self } }
    }
}
