//! The histogram that most routing vectors are.

/// Sums the weights in each of `bins` bins, and subtracts the bins' mean. The cosine of two such
/// vectors is then their correlation.
pub fn centred_histogram(bins: usize, weights: impl Iterator<Item = (usize, f32)>) -> Vec<f32> {
    let mut histogram = vec![0.0; bins];
    weights.for_each(|(bin, weight)| histogram[bin] += weight);
    let mean = histogram.iter().sum::<f32>() / bins as f32;
    histogram.into_iter().map(|weight| weight - mean).collect()
}
