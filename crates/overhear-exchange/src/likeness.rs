//! How alike two queries are, as a relay can tell from their first rungs.

use std::mem::discriminant;

use overhear_library::search::phrase::Summary;

use crate::rung::Rung;

/// From 0 to 1. It is 0 for queries of different kinds, and for a payload that is malformed. This is
/// the overlay's [`Likeness`](overhear_overlay::Likeness).
pub fn likeness(a: &[u8], b: &[u8]) -> f64 {
    match (Rung::parse(a), Rung::parse(b)) {
        (Ok(Rung::Screen { summary: a, .. }), Ok(Rung::Screen { summary: b, .. })) => {
            rms_gap(&a, &b).map_or(0.0, |gap| 1.0 / (1.0 + gap))
        }
        (Ok(Rung::Query { query: a, .. }), Ok(Rung::Query { query: b, .. }))
            if discriminant(&a) == discriminant(&b) =>
        {
            cosine(&a.routing_vector(), &b.routing_vector()).clamp(0.0, 1.0)
        }
        _ => 0.0,
    }
}

/// LB_Keogh between two envelopes, as an RMS difference a sample.
fn rms_gap(a: &Summary, b: &Summary) -> Option<f64> {
    let gap = a.envelope().ok()?.gap(&b.envelope().ok()?);
    Some(gap / (a.query_len().min(b.query_len()) as f64).sqrt())
}

fn cosine(a: &[f32], b: &[f32]) -> f64 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| f64::from(a * b)).sum::<f64>();
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt().max(f64::MIN_POSITIVE)
}
