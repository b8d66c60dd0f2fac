//! The 8-bit waveform that phrases are compared on, and its outline: the least and the greatest
//! sample of each block. The library stores only the outline.

/// The samples in a block of the outline (23 ms). It belongs to the database's format.
pub const OUTLINE_BLOCK_SAMPLES: usize = 256;

/// Appends `samples` as 8-bit steps: silence is 128, and full scale runs from 0 to 255.
pub fn quantise(samples: &[f32], waveform: &mut Vec<u8>) {
    waveform.extend(samples.iter().map(|&sample| step(sample)));
}

#[inline]
fn step(sample: f32) -> u8 {
    // Adding 2^23 rounds to a whole number and leaves it in the lowest bits, on any vector unit.
    ((sample * 128.0).clamp(-128.0, 127.0) + (128.0 + 8_388_608.0)).to_bits() as u8
}

/// Keeps the least and the greatest step of each block of the waveform.
#[derive(Default)]
pub(crate) struct Outliner {
    pending: Vec<u8>,
    outline: Vec<[u8; 2]>,
}

impl Outliner {
    pub(crate) fn push(&mut self, samples: &[f32]) {
        quantise(samples, &mut self.pending);
        let (blocks, _) = self.pending.as_chunks::<OUTLINE_BLOCK_SAMPLES>();
        self.outline.extend(blocks.iter().map(|block| extremes(block)));
        self.pending.drain(..blocks.len() * OUTLINE_BLOCK_SAMPLES);
    }

    pub(crate) fn finish(mut self) -> Vec<[u8; 2]> {
        if !self.pending.is_empty() {
            self.outline.push(extremes(&self.pending));
        }
        self.outline
    }
}

#[inline]
fn extremes(block: &[u8]) -> [u8; 2] {
    [block.iter().copied().fold(u8::MAX, u8::min), block.iter().copied().fold(0, u8::max)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn full_scale_maps_to_every_step_and_silence_to_one() {
        let samples = [-3.0, -1.0, -0.5, -0.003, 0.0, 0.003, 0.004, 0.5, 1.0, 3.0];
        assert_eq!(samples.map(step), [0, 0, 64, 128, 128, 128, 129, 192, 255, 255]);
    }

    #[test]
    fn the_outline_does_not_depend_on_how_the_samples_arrive() {
        let samples: Vec<f32> = (0..3000).map(|n| (n as f32 / 150.0).sin() * 0.8).collect();
        let plain = samples.chunks(OUTLINE_BLOCK_SAMPLES).map(|block| {
            let steps = block.iter().map(|&sample| step(sample));
            [steps.clone().min().unwrap(), steps.max().unwrap()]
        });
        for size in [1, 100, 256, 3000] {
            let mut outliner = Outliner::default();
            samples.chunks(size).for_each(|piece| outliner.push(piece));
            assert_eq!(outliner.finish(), plain.clone().collect::<Vec<_>>());
        }
    }
}
