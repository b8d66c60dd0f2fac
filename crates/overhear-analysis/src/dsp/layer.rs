//! One layer of a small neural network, applied to many positions at once.

use fearless_simd::prelude::*;

/// The weights of `UNITS` units: their biases, then one array for each input.
pub struct Layer<const UNITS: usize>(Vec<[f32; UNITS]>);

impl<const UNITS: usize> Layer<UNITS> {
    /// Reads the layer with this index from text in which a blank line ends each layer. It panics if
    /// there is none, since the text is part of the program.
    pub fn parse(layers: &str, index: usize) -> Self {
        let text = layers.split("\n\n").nth(index).expect("the weights have this layer");
        let number = |word: &str| word.parse().expect("the weights are numbers");
        let numbers: Vec<f32> = text.split_whitespace().map(number).collect();
        Self(numbers.as_chunks().0.to_vec())
    }

    /// Each unit's weighted sum of `inputs` at every position, or `floor` if that is more. `WIDTH`
    /// must be a multiple of 16.
    #[inline(always)]
    pub fn apply<S: Simd, const WIDTH: usize>(
        &self,
        simd: S,
        inputs: &[&[f32; WIDTH]],
        floor: f32,
    ) -> [[f32; WIDTH]; UNITS] {
        debug_assert_eq!(inputs.len() + 1, self.0.len());
        // Eight sums fit in the registers, and share each load of an input.
        let mut outputs = [[0.0; WIDTH]; UNITS];
        for first_unit in (0..UNITS).step_by(8) {
            for at in (0..WIDTH).step_by(S::f32s::LEN) {
                let units = UNITS.min(8);
                let mut sums = [S::f32s::splat(simd, 0.0); 8];
                for (sum, &bias) in sums.iter_mut().zip(&self.0[0][first_unit..]) {
                    *sum += bias;
                }
                for (input, weights) in inputs.iter().zip(&self.0[1..]) {
                    let value = S::f32s::from_slice(simd, &input[at..][..S::f32s::LEN]);
                    for unit in 0..units {
                        sums[unit] = value.mul_add(weights[first_unit + unit], sums[unit]);
                    }
                }
                for unit in 0..units {
                    let output = &mut outputs[first_unit + unit][at..][..S::f32s::LEN];
                    sums[unit].max(floor).store_slice(output);
                }
            }
        }
        outputs
    }

    /// The same for one position.
    pub fn apply_once(&self, inputs: &[f32], floor: f32) -> [f32; UNITS] {
        debug_assert_eq!(inputs.len() + 1, self.0.len());
        std::array::from_fn(|unit| {
            let terms = inputs.iter().zip(&self.0[1..]).map(|(input, row)| input * row[unit]);
            (self.0[0][unit] + terms.sum::<f32>()).max(floor)
        })
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::dsp::noise;

    #[test]
    fn many_positions_at_once_equal_one_at_a_time_at_every_instruction_set() {
        let layer = Layer::<16>(noise(1, 16 * 21).as_chunks().0.to_vec());
        let values = noise(2, 20 * 48);
        let inputs: Vec<&[f32; 48]> = values.as_chunks().0.iter().collect();
        for (name, level) in overhear_simd::levels() {
            let outputs = dispatch!(level, simd => layer.apply(simd, &inputs, 0.0));
            for at in 0..48 {
                let plain =
                    layer.apply_once(&Vec::from_iter(inputs.iter().map(|row| row[at])), 0.0);
                let agrees = |(row, plain): (&[f32; 48], f32)| (row[at] - plain).abs() < 1e-4;
                assert!(outputs.iter().zip(plain).all(agrees), "{name}");
            }
        }
    }
}
