//! The two ways in which Karydis, Nanopoulos, Papadopoulos and Manolopoulos shorten an envelope.
//! Both drop terms of LB_Keogh, so both stay below it.

use crate::{Envelope, Error, Sample};

/// The M smallest values of U and the M largest of L, which a candidate most likely crosses.
#[derive(Clone, Debug, PartialEq)]
pub struct Sampled<T> {
    len: usize,
    /// Positions and their values, in the order of the positions.
    upper: Vec<(usize, T)>,
    lower: Vec<(usize, T)>,
}

impl<T: Sample> Sampled<T> {
    /// Keeps `count` values of each side. Of equal values, the earliest are kept.
    pub fn new(envelope: &Envelope<T>, count: usize) -> Result<Self, Error> {
        let len = envelope.upper.len();
        Error::check_range("sample size", count, 1..=len)?;
        let select = |side: &[T], sign: f64| {
            let mut kept: Vec<_> = side.iter().copied().enumerate().collect();
            kept.select_nth_unstable_by(count - 1, |a, b| {
                (sign * a.1.into()).total_cmp(&(sign * b.1.into())).then(a.0.cmp(&b.0))
            });
            kept.truncate(count);
            kept.sort_unstable_by_key(|&(position, _)| position);
            kept
        };
        Ok(Self { len, upper: select(&envelope.upper, 1.0), lower: select(&envelope.lower, -1.0) })
    }

    /// The envelope that is open wherever a value was dropped. Its LB_Keogh is the sampled bound.
    pub fn envelope(&self) -> Envelope<T> {
        let mut envelope = Envelope::open(self.len);
        self.upper.iter().for_each(|&(position, value)| envelope.upper[position] = value);
        self.lower.iter().for_each(|&(position, value)| envelope.lower[position] = value);
        envelope
    }
}

/// Whether `count` positions take less room as 32-bit numbers than as a bitmap.
fn lists_positions(len: usize, count: usize) -> bool {
    4 * count < len.div_ceil(8) && u32::try_from(len).is_ok()
}

/// The positions of the ones in a bitmap.
fn set_bits(bitmap: &[u8]) -> Vec<usize> {
    let mut positions = Vec::new();
    for (at, mut byte) in bitmap.iter().copied().enumerate() {
        while byte != 0 {
            positions.push(8 * at + byte.trailing_zeros() as usize);
            byte &= byte - 1;
        }
    }
    positions
}

impl Sampled<u8> {
    /// U and then L, each as M values and their positions: a bitmap of `⌈N/8⌉` bytes, or `4M` bytes
    /// of little-endian numbers if that is less.
    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for side in [&self.upper, &self.lower] {
            bytes.extend(side.iter().map(|&(_, value)| value));
            if lists_positions(self.len, side.len()) {
                bytes
                    .extend(side.iter().flat_map(|&(position, _)| (position as u32).to_le_bytes()));
            } else {
                let mut bitmap = vec![0; self.len.div_ceil(8)];
                side.iter().for_each(|&(position, _)| bitmap[position / 8] |= 1 << (position % 8));
                bytes.append(&mut bitmap);
            }
        }
        bytes
    }

    /// The `count` values a side, out of `len`, that [`Sampled::encode`] wrote.
    pub fn decode(bytes: &[u8], len: usize, count: usize) -> Result<Self, Error> {
        Error::check_range("sample size", count, 1..=len.min(bytes.len()))?;
        let listed = lists_positions(len, count);
        let side_bytes = count + if listed { 4 * count } else { len.div_ceil(8) };
        if bytes.len() != 2 * side_bytes {
            return Err(Error::Malformed("its size does not fit its length"));
        }
        let side = |bytes: &[u8]| {
            let (values, position_bytes) = bytes.split_at(count);
            let positions: Vec<usize> = if listed {
                position_bytes
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&word| u32::from_le_bytes(word) as usize)
                    .collect()
            } else {
                set_bits(position_bytes)
            };
            let ordered = positions.is_sorted_by(|a, b| a < b);
            if positions.len() != count || !ordered || positions[count - 1] >= len {
                return Err(Error::Malformed("its positions do not fit its values"));
            }
            Ok(positions.into_iter().zip(values.iter().copied()).collect())
        };
        Ok(Self { len, upper: side(&bytes[..side_bytes])?, lower: side(&bytes[side_bytes..])? })
    }
}

/// U and L at M evenly spaced positions.
#[derive(Clone, Debug, PartialEq)]
pub struct Uniform<T> {
    len: usize,
    kept: Envelope<T>,
}

/// The `i × N/M`-th elements, counting from 1.
fn spaced(len: usize, count: usize) -> impl Iterator<Item = usize> {
    (1..=count as u128).map(move |i| (i * len as u128 / count as u128) as usize - 1)
}

impl<T: Sample> Uniform<T> {
    /// Keeps `count` values of each side.
    pub fn new(envelope: &Envelope<T>, count: usize) -> Result<Self, Error> {
        let len = envelope.upper.len();
        Error::check_range("sample size", count, 1..=len)?;
        let (lower, upper) =
            spaced(len, count).map(|at| (envelope.lower[at], envelope.upper[at])).unzip();
        Ok(Self { len, kept: Envelope { lower, upper } })
    }

    /// The envelope that is open wherever a value was dropped. Its LB_Keogh is the uniform bound.
    pub fn envelope(&self) -> Envelope<T> {
        let mut envelope = Envelope::open(self.len);
        for (kept, at) in spaced(self.len, self.kept.upper.len()).enumerate() {
            (envelope.lower[at], envelope.upper[at]) =
                (self.kept.lower[kept], self.kept.upper[kept]);
        }
        envelope
    }
}

impl Uniform<u8> {
    /// `2M` bytes, since the positions follow from N and M.
    pub fn encode(&self) -> Vec<u8> {
        self.kept.encode()
    }

    /// The `count` values a side, out of `len`, that [`Uniform::encode`] wrote.
    pub fn decode(bytes: &[u8], len: usize, count: usize) -> Result<Self, Error> {
        Error::check_range("sample size", count, 1..=len)?;
        Ok(Self { len, kept: Envelope::decode(bytes, count)? })
    }
}
