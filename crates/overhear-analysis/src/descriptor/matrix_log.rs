//! The logarithm of a small symmetric matrix, by the one-sided Jacobi method.
//!
//! Pairs of rows are rotated until all rows are orthogonal. For a positive definite matrix, each
//! row is then an eigenvector whose length is its eigenvalue.

/// Two rows count as orthogonal if the cosine between them is under this.
const TOLERANCE: f64 = 1e-10;
/// The method converges quadratically, so only a matrix with a NaN needs this many sweeps.
const MAX_SWEEPS: usize = 30;

pub type Matrix<const N: usize> = [[f64; N]; N];

/// The logarithm of a symmetric positive definite matrix. Eigenvalues under `floor` count as
/// `floor`.
pub fn matrix_log<const N: usize>(mut rows: Matrix<N>, floor: f64) -> Matrix<N> {
    for _ in 0..MAX_SWEEPS {
        if !sweep(&mut rows) {
            break;
        }
    }
    let mut log = [[0.0; N]; N];
    for row in &rows {
        let squared = dot(row, row);
        let weight = squared.sqrt().max(floor).ln() / squared;
        for (sums, factor) in log.iter_mut().zip(row) {
            sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += weight * factor * value);
        }
    }
    log
}

/// Makes each pair of rows orthogonal in turn. Returns whether any pair needed it.
fn sweep<const N: usize>(rows: &mut Matrix<N>) -> bool {
    let mut has_rotated = false;
    for split in 1..N {
        let (earlier, later) = rows.split_at_mut(split);
        for row in earlier {
            has_rotated |= orthogonalise(row, &mut later[0]);
        }
    }
    has_rotated
}

fn orthogonalise<const N: usize>(a: &mut [f64; N], b: &mut [f64; N]) -> bool {
    let aa = dot(a, a);
    let bb = dot(b, b);
    let ab = dot(a, b);
    if ab * ab <= TOLERANCE * TOLERANCE * aa * bb {
        return false;
    }
    // Of the two angles that would do, this is the smaller, which converges.
    let cot_double = (bb - aa) / (2.0 * ab);
    let tan = cot_double.signum() / (cot_double.abs() + (1.0 + cot_double * cot_double).sqrt());
    let cos = (1.0 + tan * tan).sqrt().recip();
    let sin = cos * tan;
    for (a, b) in a.iter_mut().zip(b) {
        (*a, *b) = (cos * *a - sin * *b, sin * *a + cos * *b);
    }
    true
}

fn dot<const N: usize>(a: &[f64; N], b: &[f64; N]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[cfg(test)]
mod tests {
    use std::array::from_fn;

    use super::*;

    /// The matrix with these eigenvalues, whose eigenvectors are the rows of one fixed reflection.
    fn with_eigenvalues(values: [f64; 5]) -> Matrix<5> {
        let normal = [1.0, -2.0, 3.0, 0.5, 4.0];
        let vector = |k: usize, i: usize| {
            f64::from(k == i) - 2.0 * normal[k] * normal[i] / dot(&normal, &normal)
        };
        from_fn(|i| from_fn(|j| (0..5).map(|k| values[k] * vector(k, i) * vector(k, j)).sum()))
    }

    #[test]
    fn each_eigenvalue_becomes_its_logarithm() {
        let log = matrix_log(with_eigenvalues([900.0, 2.0, 2.0, 0.1, 0.001]), 0.01);
        let expected = with_eigenvalues([900.0, 2.0, 2.0, 0.1, 0.01].map(f64::ln));
        let mut pairs = log.as_flattened().iter().zip(expected.as_flattened());
        assert!(pairs.all(|(a, b)| (a - b).abs() < 1e-8), "{log:?}");
    }
}
