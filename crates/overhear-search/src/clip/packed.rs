//! A clip as it travels: four bytes a peak.

use overhear_analysis::peaks::{MAX_CENTS, Peak, QUERY_RANKS};
use serde::{Deserialize, Serialize};

use super::Clip;

/// Real audio never has this many peaks in a second, and a search of more would take too long.
const MAX_PEAKS_A_SECOND: usize = 400;

/// For each peak: the ticks since the one before, and its pitch and rank in three bytes.
#[derive(Serialize, Deserialize)]
pub struct Packed(Vec<(u32, [u8; 2], u8)>);

impl Clip {
    /// Its peaks, in order of time.
    pub fn peaks(&self) -> &[Peak] {
        &self.0
    }
}

impl From<Clip> for Packed {
    fn from(Clip(peaks): Clip) -> Self {
        let mut last_tick = 0;
        let pack = |peak: &Peak| {
            (
                peak.tick - std::mem::replace(&mut last_tick, peak.tick),
                peak.cents.to_le_bytes(),
                peak.rank,
            )
        };
        Self(peaks.iter().map(pack).collect())
    }
}

impl TryFrom<Packed> for Clip {
    type Error = &'static str;

    fn try_from(Packed(packed): Packed) -> Result<Self, Self::Error> {
        let mut tick = 0_u32;
        let unpack = |(ticks, cents, rank)| {
            tick = tick.checked_add(ticks).filter(|tick| *tick < u32::MAX)?;
            let peak = Peak { tick, cents: u16::from_le_bytes(cents), rank };
            (peak.cents < MAX_CENTS && rank < QUERY_RANKS).then_some(peak)
        };
        let peaks: Vec<Peak> = packed
            .into_iter()
            .map(unpack)
            .collect::<Option<_>>()
            .ok_or("a peak is out of range")?;
        let crowded = |most: usize, ranks: u8| {
            let ticks: Vec<u32> = peaks.iter().filter(|p| p.rank < ranks).map(|p| p.tick).collect();
            ticks.windows(most).any(|run| run[most - 1] - run[0] < super::TICKS_PER_SECOND)
        };
        if crowded(MAX_PEAKS_A_SECOND, QUERY_RANKS) || crowded(MAX_PEAKS_A_SECOND / 2, 12) {
            return Err("the peaks are denser than any audio's");
        }
        Ok(Self(peaks))
    }
}
