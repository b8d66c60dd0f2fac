//! The units of time and pitch that tunes and hums share. They belong to the database's format.

/// The length of a melody's frames, which is four hops of the shared spectra.
pub const FRAME_SECONDS: f64 = 0.064;
/// Pitches are MIDI keys times this.
pub const UNITS_PER_SEMITONE: i16 = 16;
/// Rests are cut to this length (0.77 s) in tunes and hums alike, since people do not wait them
/// out.
pub const MAX_REST_FRAMES: usize = 12;

/// The frequency of a MIDI key.
pub fn hertz(key: f32) -> f32 {
    440.0 * ((key - 69.0) / 12.0).exp2()
}
