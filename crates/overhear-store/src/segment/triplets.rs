//! Triplets of peaks, whose shape survives a change of tempo or pitch.

use overhear_analysis::peaks::Peak;

/// No later peak is further than this from its anchor in pitch.
pub const MAX_INTERVAL_CENTS: i32 = 1200;

/// An anchor peak and two later ones.
#[derive(Clone, Copy, Debug)]
pub struct Triplet {
    /// The anchor's time.
    pub tick: u32,
    /// The anchor's pitch.
    pub cents: i32,
    /// The later peaks' pitches above the anchor's, in cents.
    pub intervals: [i32; 2],
    /// The later peaks' times after the anchor's, in ticks.
    pub gaps: [i32; 2],
}

/// How many triplets to make.
#[derive(Clone, Copy)]
pub struct Density {
    /// Only peaks of a rank under this take part.
    pub ranks: u8,
    /// An anchor pairs up this many of its strongest successors.
    pub successors: usize,
    /// It keeps this many of the pairs, strongest first.
    pub pairs: usize,
    /// How far the gaps may pass their stored limits, for a query at another tempo.
    pub slack: f32,
}

impl Density {
    /// What a segment indexes.
    pub const STORED: Self = Self { ranks: 5, successors: 5, pairs: 3, slack: 1.0 };
}

/// The peaks must be in order of time. Each triplet comes with its weakness: its peaks' ranks and its
/// place among its anchor's triplets, added up.
pub fn for_each_triplet(
    peaks: impl Iterator<Item = Peak>,
    density: Density,
    mut visit: impl FnMut(Triplet, u32),
) {
    const MIN_GAP_TICKS: f32 = 12.0;
    const MIN_LENGTH_TICKS: f32 = 50.0;
    const MAX_LENGTH_TICKS: f32 = 225.0;
    let (min_gap, min_length) = (MIN_GAP_TICKS / density.slack, MIN_LENGTH_TICKS / density.slack);
    let (gaps, min_length) =
        (min_gap as i32..=(MAX_LENGTH_TICKS * density.slack) as i32, min_length as i32);

    let peaks: Vec<Peak> = peaks.filter(|peak| peak.rank < density.ranks).collect();
    // Rank, gap and interval in one number, so that the strongest and nearest sort first.
    let mut successors: Vec<u32> = Vec::new();
    for (place, anchor) in peaks.iter().enumerate() {
        successors.clear();
        for peak in &peaks[place + 1..] {
            let gap = peak.tick.wrapping_sub(anchor.tick) as i32;
            let interval = i32::from(peak.cents) - i32::from(anchor.cents);
            if gap > *gaps.end() {
                break;
            }
            if gap >= *gaps.start() && interval.abs() <= MAX_INTERVAL_CENTS {
                successors.push(
                    u32::from(peak.rank) << 24
                        | (gap as u32) << 12
                        | (interval + MAX_INTERVAL_CENTS) as u32,
                );
            }
        }
        successors.sort_unstable();
        successors.truncate(density.successors);

        let pairs = (1..successors.len()).flat_map(|b| (0..b).map(move |a| [a, b]));
        let triplets = pairs.filter_map(|pair| {
            let [a, b] = pair.map(|place| successors[place] as i32 & 0xff_ffff);
            let in_time = [a.min(b), a.max(b)];
            let gaps = in_time.map(|packed| packed >> 12);
            let intervals = in_time.map(|packed| (packed & 0xfff) - MAX_INTERVAL_CENTS);
            let triplet =
                Triplet { tick: anchor.tick, cents: anchor.cents.into(), intervals, gaps };
            let ranks =
                u32::from(anchor.rank) + (successors[pair[0]] >> 24) + (successors[pair[1]] >> 24);
            (gaps[1] >= min_length).then_some((triplet, ranks))
        });
        for ((triplet, ranks), place) in triplets.take(density.pairs).zip(0..) {
            visit(triplet, ranks + place);
        }
    }
}
