//! Statistics of a series.

/// A variance under this share of the squared mean is only rounding, so the series is constant.
const CONSTANT_VARIANCE_SHARE: f64 = 1e-14;

/// The first four moments of a series, by the population formulas (no Bessel correction).
#[derive(Clone, Copy, Debug, Default)]
pub struct Moments {
    /// The mean.
    pub mean: f32,
    /// The standard deviation.
    pub std_dev: f32,
    /// The skewness; 0 for a constant series.
    pub skew: f32,
    /// The excess kurtosis; 0 for a constant series.
    pub kurtosis: f32,
}

impl Moments {
    /// All are 0 for an empty series.
    pub fn of(values: &[f32]) -> Self {
        let count = values.len().max(1) as f64;
        let mean = values.iter().map(|value| f64::from(*value)).sum::<f64>() / count;
        let mut sums = [0.0; 3];
        for value in values {
            let d = f64::from(*value) - mean;
            sums = [sums[0] + d * d, sums[1] + d * d * d, sums[2] + d * d * d * d];
        }
        let [variance, third, fourth] = sums.map(|sum| sum / count);
        if variance <= CONSTANT_VARIANCE_SHARE * mean * mean {
            return Self { mean: mean as f32, ..Self::default() };
        }
        Self {
            mean: mean as f32,
            std_dev: variance.sqrt() as f32,
            skew: (third / variance.powf(1.5)) as f32,
            kurtosis: (fourth / (variance * variance) - 3.0) as f32,
        }
    }
}

/// The value that `share` of the others lie below. Reorders `values`, which must not be empty.
pub fn quantile(values: &mut [f32], share: f32) -> f32 {
    let rank = ((values.len() - 1) as f32 * share).round() as usize;
    *values.select_nth_unstable_by(rank, f32::total_cmp).1
}

/// The greatest of `values`, or `f32::MIN` if there are none.
pub(crate) fn greatest(values: &[f32]) -> f32 {
    values.iter().fold(f32::MIN, |most, &value| if value > most { value } else { most })
}
