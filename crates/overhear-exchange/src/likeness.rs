//! How alike two queries are, judged by a relay that has only their first rungs.

use overhear_analysis::chroma::{LEVELS, levels};
use overhear_analysis::peaks::MAX_CENTS;
use overhear_library::Query;
use overhear_library::search::phrase::Summary;

use crate::Rung;

/// Intervals of a hum are taken over this many frames, which is about a note.
const INTERVAL_FRAMES: usize = 5;
const WIDEST_INTERVAL_SEMITONES: f32 = 12.0;

/// From 0 to 1, and 0 for queries of different kinds. It is the overlay's
/// [`Likeness`](overhear_overlay::Likeness).
pub fn likeness(a: &[u8], b: &[u8]) -> f64 {
    match (Rung::parse(a), Rung::parse(b)) {
        (Ok(Rung::Screen { summary: a, .. }), Ok(Rung::Screen { summary: b, .. })) => {
            rms_gap(&a, &b).map_or(0.0, |gap| 1.0 / (1.0 + gap))
        }
        (Ok(Rung::Query { query: a, .. }), Ok(Rung::Query { query: b, .. }))
            if std::mem::discriminant(&a) == std::mem::discriminant(&b) =>
        {
            cosine(&sketch(&a), &sketch(&b)).clamp(0.0, 1.0)
        }
        _ => 0.0,
    }
}

/// LB_Keogh between two envelopes, as a difference a sample.
fn rms_gap(a: &Summary, b: &Summary) -> Option<f64> {
    let gap = a.envelope().ok()?.gap(&b.envelope().ok()?);
    Some(gap / (a.query_len().min(b.query_len()) as f64).sqrt())
}

/// A vector that does not depend on where in a piece the query begins.
fn sketch(query: &Query) -> Vec<f32> {
    match query {
        Query::Similar(descriptor) => descriptor.unit_vector(),
        Query::Find(clip) => {
            let semitones = clip.peaks().iter().map(|peak| (usize::from(peak.cents / 100), 1.0));
            centred_histogram(usize::from(MAX_CENTS / 100) + 1, semitones)
        }
        Query::Hum(hum) => {
            let widest = WIDEST_INTERVAL_SEMITONES;
            let pairs = hum.frames().iter().zip(&hum.frames()[INTERVAL_FRAMES..]);
            let intervals =
                pairs.map(|(from, to)| (to.key() - from.key()).round().clamp(-widest, widest));
            let moves = intervals.filter(|interval| *interval != 0.0);
            centred_histogram(
                2 * widest as usize + 1,
                moves.map(|interval| ((interval + widest) as usize, 1.0)),
            )
        }
        Query::Versions(performance) => {
            let classes =
                |frame: &_| levels(*frame).map(|level| LEVELS[level]).into_iter().enumerate();
            centred_histogram(12, performance.frames().iter().flat_map(classes))
        }
        Query::Phrase(_) => Vec::new(),
    }
}

fn centred_histogram(bins: usize, weights: impl Iterator<Item = (usize, f32)>) -> Vec<f32> {
    let mut histogram = vec![0.0; bins];
    weights.for_each(|(bin, weight)| histogram[bin] += weight);
    let mean = histogram.iter().sum::<f32>() / bins as f32;
    histogram.into_iter().map(|weight| weight - mean).collect()
}

fn cosine(a: &[f32], b: &[f32]) -> f64 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| f64::from(a * b)).sum::<f64>();
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt().max(f64::MIN_POSITIVE)
}
