use rand::RngExt;
use rand_chacha::ChaCha8Rng;

/// The least sum of squared differences, cell by cell.
pub fn plain_total<T: Copy + Into<f64>>(a: &[T], b: &[T], reach: usize) -> f64 {
    let below = reach.saturating_add(a.len().saturating_sub(b.len()));
    let above = reach.saturating_add(b.len().saturating_sub(a.len()));
    let mut previous = vec![f64::INFINITY; b.len() + 1];
    let mut row = previous.clone();
    previous[0] = 0.0;
    for (i, &sample) in a.iter().enumerate() {
        let first = i.saturating_sub(below);
        row[first] = f64::INFINITY;
        for j in first..=i.saturating_add(above).min(b.len() - 1) {
            let difference = sample.into() - b[j].into();
            row[j + 1] = difference * difference + previous[j].min(previous[j + 1]).min(row[j]);
        }
        std::mem::swap(&mut previous, &mut row);
    }
    previous[b.len()]
}

/// A random walk that is drawn back to the middle, in steps of at most `step`.
pub fn walk(rng: &mut ChaCha8Rng, len: usize, step: i32) -> Vec<u8> {
    let mut value = 128;
    let mut next = |_| {
        value += rng.random_range(-step..=step) - (value - 128) / 16;
        value.clamp(0, 255) as u8
    };
    (0..len).map(&mut next).collect()
}
