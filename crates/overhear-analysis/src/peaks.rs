//! Spectral peaks: the points of a spectrogram that survive noise, codecs and rooms.

use fearless_simd::{Level, dispatch, f32x8, prelude::*};
use serde::{Deserialize, Serialize};

use crate::dsp::vector::ln;
use crate::{SPECTRUM_HOP_SAMPLES, SPECTRUM_RATE_HZ, SPECTRUM_WINDOW_SAMPLES};

// These parameters belong to the database's format. The neighbourhoods, the ranking and the stored
// ranks come from a prototype that was tuned on 5-second clips under nine kinds of damage.

/// A peak's time is counted in ticks of 4 ms.
pub const TICKS_PER_SECOND: u32 = 250;
/// The library keeps the peaks whose rank is under this: about 22 a second.
pub const STORED_RANKS: u8 = 8;
/// A query keeps more, because damage pushes the stored ones down the ranks.
pub const QUERY_RANKS: u8 = 32;
/// The pitch that is 0 cents.
pub const LOWEST_HZ: f32 = 100.0;
/// Every peak's pitch is under this, which is 3,870 Hz.
pub const MAX_CENTS: u16 = 6330;

const BINS: usize = SPECTRUM_WINDOW_SAMPLES / 2;
pub(crate) const HZ_PER_BIN: f32 = SPECTRUM_RATE_HZ as f32 / SPECTRUM_WINDOW_SAMPLES as f32;
/// Peaks are sought from 109 Hz to 3.8 kHz, which is a whole number of vectors of bins.
const FIRST_BIN: usize = 14;
const END_BIN: usize = FIRST_BIN + 59 * 8;
const TICKS_PER_FRAME: f64 =
    TICKS_PER_SECOND as f64 * SPECTRUM_HOP_SAMPLES as f64 / SPECTRUM_RATE_HZ as f64;
/// A peak is the maximum within this many frames on each side.
const REACH_FRAMES: usize = 4;
/// It is also the maximum within this many bins on each side, plus one for every
/// [`BINS_PER_EXTRA_REACH`] bins of its own frequency.
const MIN_REACH_BINS: usize = 2;
const BINS_PER_EXTRA_REACH: usize = 40;
const HISTORY_FRAMES: usize = 2 * REACH_FRAMES + 1;
/// Weaker maxima are ignored. This is the power of a tone at about -108 dB.
const MIN_POWER: f32 = 1e-6;
/// A peak is ranked among those this near in time and pitch.
const RANK_REACH_TICKS: u32 = TICKS_PER_SECOND / 2;
const RANK_REACH_CENTS: f32 = 1200.0;
/// New maxima are ranked together, once in this many frames. It changes no result.
const RANKING_INTERVAL_FRAMES: u64 = 32;

/// A local maximum of the spectrogram.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Peak {
    /// Its time, at [`TICKS_PER_SECOND`]. It wraps round after 198 days.
    pub tick: u32,
    /// Its pitch above [`LOWEST_HZ`].
    pub cents: u16,
    /// How many peaks within half a second and an octave are stronger.
    pub rank: u8,
}

impl Peak {
    /// Its frequency.
    pub fn hertz(&self) -> f32 {
        LOWEST_HZ * (f32::from(self.cents) / 1200.0).exp2()
    }
}

/// Local maxima, in order of time. One can be ranked only when its later neighbours are known.
#[derive(Default)]
struct Maxima {
    ticks: Vec<u64>,
    cents: Vec<f32>,
    strengths: Vec<f32>,
}

/// Finds and ranks the peaks in a stream of the shared spectra.
pub(crate) struct PeakPicker {
    level: Level,
    ranks: u8,
    history: Box<[[f32; BINS]; HISTORY_FRAMES]>,
    frames: u64,
    maxima: Maxima,
    /// How many of `maxima` have been ranked, and are kept only to rank others against.
    ranked: usize,
    peaks: Vec<Peak>,
}

impl PeakPicker {
    pub fn new(ranks: u8) -> Self {
        let level = overhear_simd::level();
        let history = Box::new([[0.0; BINS]; HISTORY_FRAMES]);
        Self {
            level,
            ranks,
            history,
            frames: 0,
            maxima: Maxima::default(),
            ranked: 0,
            peaks: vec![],
        }
    }

    pub fn push(&mut self, power: &[f32]) {
        self.history[self.frames as usize % HISTORY_FRAMES].copy_from_slice(&power[..BINS]);
        self.frames += 1;
        let Some(centre) = self.frames.checked_sub(REACH_FRAMES as u64 + 1) else { return };
        dispatch!(self.level, simd => self.find_maxima(simd, centre));
        if self.frames.is_multiple_of(RANKING_INTERVAL_FRAMES) {
            let found_to = (centre as f64 - 1.0) * TICKS_PER_FRAME;
            self.rank_before((found_to as u64).saturating_sub(RANK_REACH_TICKS.into()));
        }
    }

    pub fn take(&mut self) -> Vec<Peak> {
        std::mem::take(&mut self.peaks)
    }

    pub fn finish(mut self) -> Vec<Peak> {
        (0..REACH_FRAMES).for_each(|_| self.push(&[0.0; BINS]));
        self.rank_before(u64::MAX);
        self.peaks
    }

    #[inline(always)]
    fn find_maxima<S: Simd>(&mut self, simd: S, centre: u64) {
        let mut ceiling = [0.0; BINS];
        for (number, out) in ceiling.chunks_exact_mut(8).enumerate() {
            let mut highest = f32x8::splat(simd, MIN_POWER);
            for frame in self.history.iter() {
                highest = highest.max(f32x8::from_slice(simd, &frame[8 * number..][..8]));
            }
            highest.store_slice(out);
        }
        let row = centre as usize % HISTORY_FRAMES;
        for first in (FIRST_BIN..END_BIN).step_by(8) {
            let mut highest = f32x8::from_slice(simd, &ceiling[first - 2..][..8]);
            for start in first - 1..=first + 2 {
                highest = highest.max(f32x8::from_slice(simd, &ceiling[start..][..8]));
            }
            let power = f32x8::from_slice(simd, &self.history[row][first..][..8]);
            let mut lanes = power.simd_ge(highest).to_bitmask();
            while lanes != 0 {
                let bin = first + lanes.trailing_zeros() as usize;
                lanes &= lanes - 1;
                let reach = MIN_REACH_BINS + bin / BINS_PER_EXTRA_REACH;
                if ceiling[bin - reach..=bin + reach].iter().all(|other| *other <= ceiling[bin]) {
                    self.add_maximum(centre, bin);
                }
            }
        }
    }

    /// Interpolates a maximum's time, pitch and power, and queues it for ranking.
    fn add_maximum(&mut self, centre: u64, bin: usize) {
        let frame =
            |frames_on: usize| &self.history[(centre as usize + frames_on) % HISTORY_FRAMES];
        let before = frame(HISTORY_FRAMES - 1);
        let now = frame(0);
        let after = frame(1);
        let (bins_off, log_power) = parabola_peak([now[bin - 1], now[bin], now[bin + 1]]);
        let (frames_off, _) = parabola_peak([before[bin], now[bin], after[bin]]);
        let tick = ((centre as f64 + f64::from(frames_off)) * TICKS_PER_FRAME + 0.5) as u64;
        let log_pitch = ln((bin as f32 + bins_off) * HZ_PER_BIN / LOWEST_HZ);

        let Maxima { ticks, cents, strengths } = &mut self.maxima;
        let at = ticks.iter().rposition(|earlier| *earlier <= tick).map_or(0, |at| at + 1);
        ticks.insert(at, tick);
        cents.insert(at, log_pitch * (1200.0 / std::f32::consts::LN_2));
        // Strength is power times frequency. By power alone, the bass would take all the best
        // ranks.
        strengths.insert(at, log_power + log_pitch);
    }

    /// Ranks the maxima before `end_tick`, and keeps those whose rank is low enough.
    fn rank_before(&mut self, end_tick: u64) {
        let Maxima { ticks, cents, strengths } = &mut self.maxima;
        let mut first = 0;
        let mut end = 0;
        while let Some(&tick) = ticks.get(self.ranked).filter(|tick| **tick < end_tick) {
            let reach = u64::from(RANK_REACH_TICKS);
            first += ticks[first..].iter().take_while(|other| **other + reach < tick).count();
            end += ticks[end..].iter().take_while(|other| **other <= tick + reach).count();
            let own = (cents[self.ranked], strengths[self.ranked]);
            let neighbours = (&cents[first..end], &strengths[first..end]);
            let rank = dispatch!(self.level, simd => count_stronger(simd, own, neighbours));
            if rank < u32::from(self.ranks) {
                let cents = (own.0 + 0.5) as u16;
                self.peaks.push(Peak { tick: tick as u32, cents, rank: rank as u8 });
            }
            self.ranked += 1;
        }
        ticks.drain(..first);
        cents.drain(..first);
        strengths.drain(..first);
        self.ranked -= first;
    }
}

#[inline(always)]
fn count_stronger<S: Simd>(_: S, own: (f32, f32), neighbours: (&[f32], &[f32])) -> u32 {
    let beats = |(cents, strength): (&f32, &f32)| {
        u32::from(((cents - own.0).abs() <= RANK_REACH_CENTS) & (*strength > own.1))
    };
    neighbours.0.iter().zip(neighbours.1).map(beats).sum()
}

/// The offset from the middle, and the height, of the parabola through three log powers.
fn parabola_peak(powers: [f32; 3]) -> (f32, f32) {
    // A neighbour that is over 40 dB down would make the parabola far too high.
    let [left, middle, right] = powers.map(|power| ln(power.max(powers[1] * 1e-4)));
    let offset = (0.5 * (right - left) / (2.0 * middle - left - right).max(1e-6)).clamp(-0.5, 0.5);
    (offset, middle + 0.25 * (right - left) * offset)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The definition, without the streaming or the vectors.
    fn plain_peaks(frames: &[Vec<f32>], ranks: u8) -> Vec<Peak> {
        let power = |frame: usize, bin: usize| frames.get(frame).map_or(0.0, |frame| frame[bin]);
        let mut maxima = Vec::new();
        for (frame, bin) in
            (0..frames.len()).flat_map(|f| (FIRST_BIN..END_BIN).map(move |b| (f, b)))
        {
            let own = power(frame, bin);
            let reach = 2 + bin / 40;
            let mut near = frame.saturating_sub(REACH_FRAMES)..=frame + REACH_FRAMES;
            if near.all(|f| (bin - reach..=bin + reach).all(|b| power(f, b) <= own)) {
                let (bins, height) =
                    parabola_peak([power(frame, bin - 1), own, power(frame, bin + 1)]);
                let (off, _) =
                    parabola_peak([power(frame.wrapping_sub(1), bin), own, power(frame + 1, bin)]);
                let pitch = ln((bin as f32 + bins) * HZ_PER_BIN / LOWEST_HZ);
                let tick = ((frame as f64 + f64::from(off)) * TICKS_PER_FRAME + 0.5) as u32;
                maxima.push((tick, pitch * (1200.0 / std::f32::consts::LN_2), height + pitch));
            }
        }
        let ranked = maxima.iter().map(|&(tick, cents, strength)| {
            let near =
                |m: &&(u32, f32, f32)| m.0.abs_diff(tick) <= 125 && (m.1 - cents).abs() <= 1200.0;
            let rank = maxima.iter().filter(near).filter(|m| m.2 > strength).count();
            Peak { tick, cents: (cents + 0.5) as u16, rank: rank.min(255) as u8 }
        });
        ranked.filter(|peak| peak.rank < ranks).collect()
    }

    #[test]
    fn peaks_equal_their_definition_at_every_instruction_set() {
        let frame = |seed| crate::dsp::noise(seed, BINS).iter().map(|x| (3.0 * x).exp()).collect();
        let frames: Vec<Vec<f32>> = (0..300).map(frame).collect();
        let mut plain = plain_peaks(&frames, QUERY_RANKS);
        plain.sort();
        assert!(plain.len() > 200);
        for (name, level) in overhear_simd::levels() {
            let mut picker = PeakPicker { level, ..PeakPicker::new(QUERY_RANKS) };
            frames.iter().for_each(|frame| picker.push(frame));
            let mut peaks = picker.finish();
            assert!(peaks.is_sorted_by_key(|peak| peak.tick));
            peaks.sort();
            assert_eq!(peaks, plain, "{name}");
        }
    }
}
