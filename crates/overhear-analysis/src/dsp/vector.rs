//! Small vector kernels, to be called from inside a dispatched function.

use fearless_simd::{f32x8, prelude::*};

/// The sum of the products of two slices of one length.
#[inline(always)]
pub fn dot<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let (b, b_rest) = b[..a.len()].as_chunks::<8>();
    let (a, a_rest) = a.as_chunks::<8>();
    let mut sums = f32x8::splat(simd, 0.0);
    for (a, b) in a.iter().zip(b) {
        sums = f32x8::from_slice(simd, a).mul_add(f32x8::from_slice(simd, b), sums);
    }
    sums.reduce_sum() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

/// The sum and the greatest of values that are not negative.
#[inline(always)]
pub fn sum_and_max<S: Simd>(simd: S, values: &[f32]) -> (f32, f32) {
    let (chunks, rest) = values.as_chunks::<8>();
    let mut sums = f32x8::splat(simd, 0.0);
    let mut maxima = f32x8::splat(simd, 0.0);
    for chunk in chunks {
        let chunk = f32x8::from_slice(simd, chunk);
        (sums, maxima) = (sums + chunk, maxima.max(chunk));
    }
    let whole = (sums.reduce_sum(), maxima.reduce_max());
    rest.iter().fold(whole, |(sum, max), value| (sum + value, max.max(*value)))
}

/// The natural logarithm of a positive, normal number, to five places, in a form that vectorises.
#[inline(always)]
pub fn ln(value: f32) -> f32 {
    // Split off a power of two that leaves a mantissa within a factor of √2 of 1.
    let exponent = (value.to_bits() as i32 - 0x3f35_04f3) >> 23;
    let mantissa = f32::from_bits((value.to_bits() as i32 - (exponent << 23)) as u32);
    let z = (mantissa - 1.0) / (mantissa + 1.0);
    let series = 2.0 + z * z * (2.0 / 3.0 + z * z * (2.0 / 5.0));
    exponent as f32 * std::f32::consts::LN_2 + z * series
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::dsp::noise;

    #[test]
    fn kernels_equal_plain_versions_at_every_instruction_set() {
        for ((name, level), length) in overhear_simd::levels().into_iter().cycle().zip(0..120) {
            let a = noise(4, length);
            let b = noise(5, length);
            let plain: f32 = a.iter().zip(&b).map(|(a, b)| a * b).sum();
            assert!((dispatch!(level, simd => dot(simd, &a, &b)) - plain).abs() < 1e-4, "{name}");

            let sizes: Vec<f32> = a.iter().map(|a| a.abs()).collect();
            let (sum, max) = dispatch!(level, simd => sum_and_max(simd, &sizes));
            assert!((sum - sizes.iter().sum::<f32>()).abs() < 1e-4, "{name}");
            assert_eq!(max, sizes.iter().fold(0.0, |a, b| b.max(a)), "{name}");
        }
    }

    #[test]
    fn the_logarithm_is_right_to_five_places() {
        for value in noise(6, 1000).iter().map(|x| (40.0 * x).exp()) {
            assert!((ln(value) - value.ln()).abs() < 1e-5, "{value}");
        }
    }
}
