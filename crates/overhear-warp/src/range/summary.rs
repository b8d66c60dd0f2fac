//! What travels in place of a query.

use serde::{Deserialize, Serialize};

use super::{Query, query::Terms};
use crate::{Envelope, Error, Outline, Sampled, Uniform};

/// The block lengths of the outline ladder, coarsest first.
const RUNGS: [usize; 4] = [2048, 512, 128, 32];
/// An outline with fewer blocks than this rules out too little to be worth a round trip.
const FEWEST_BLOCKS: usize = 16;
/// Only a block's two extremes are sure to differ, and they must outweigh what the range allows the
/// whole block. A rung is worth sending while that allowance is at most this.
const BLOCK_ALLOWANCE: f64 = 256.0;

/// Which lower bound stands in for a query.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Bound {
    /// A ladder of [`Outline`]s.
    #[default]
    Outline,
    /// [`Sampled`], keeping this share of the envelope.
    Sampled(f64),
    /// [`Uniform`], keeping this share of the envelope.
    Uniform(f64),
    /// The whole [`Envelope`].
    Envelope,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Form {
    Outline { block: usize },
    Sampled { count: usize },
    Uniform { count: usize },
    Envelope,
}

/// An encoded bound with the query's length, reach and range. It is checked when it is used.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    terms: Terms,
    form: Form,
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
}

pub(super) enum Decoded {
    Outline(Outline<u8>),
    Envelope(Envelope<u8>),
}

impl Query {
    /// The summaries to screen with in turn, until no start is left or the query itself is needed.
    /// For outlines, the first is the smallest that suits the range; the other bounds have one.
    pub fn ladder(&self, bound: Bound) -> Vec<Summary> {
        let Terms { len, reach, range } = self.terms;
        let count = |share: f64| ((share * len as f64).round() as usize).clamp(1, len);
        let forms = match bound {
            Bound::Outline => {
                let [coarse @ .., finest] = RUNGS;
                let suits = |&block: &usize| {
                    block * FEWEST_BLOCKS <= len && range * range * block as f64 <= BLOCK_ALLOWANCE
                };
                coarse
                    .into_iter()
                    .filter(suits)
                    .chain([finest])
                    .map(|block| Form::Outline { block })
                    .collect()
            }
            Bound::Sampled(share) => vec![Form::Sampled { count: count(share) }],
            Bound::Uniform(share) => vec![Form::Uniform { count: count(share) }],
            Bound::Envelope => vec![Form::Envelope],
        };
        let envelope = || Envelope::around(&self.samples, &self.samples, reach, reach);
        let summary = |form| {
            let bytes = match form {
                Form::Outline { block } => {
                    Outline::new(&self.samples, block).map(|bound| bound.encode())
                }
                Form::Sampled { count } => {
                    Sampled::new(&envelope(), count).map(|bound| bound.encode())
                }
                Form::Uniform { count } => {
                    Uniform::new(&envelope(), count).map(|bound| bound.encode())
                }
                Form::Envelope => Ok(envelope().encode()),
            };
            Summary { terms: self.terms, form, bytes: bytes.expect("the sizes fit the query") }
        };
        forms.into_iter().map(summary).collect()
    }
}

impl Summary {
    /// The number of samples in the query.
    pub fn query_len(&self) -> usize {
        self.terms.len
    }

    /// An envelope that holds the query's. The [`Envelope::gap`] of two says how unlike they are.
    pub fn envelope(&self) -> Result<Envelope<u8>, Error> {
        Ok(match self.decode()? {
            (terms, Decoded::Outline(outline)) => outline.envelope(terms.reach),
            (_, Decoded::Envelope(envelope)) => envelope,
        })
    }

    pub(super) fn decode(&self) -> Result<(Terms, Decoded), Error> {
        let terms = self.terms.checked()?;
        let (bytes, len) = (&self.bytes, terms.len);
        let decoded = match self.form {
            Form::Outline { block } => Decoded::Outline(Outline::decode(bytes, len, block)?),
            Form::Sampled { count } => {
                Decoded::Envelope(Sampled::decode(bytes, len, count)?.envelope())
            }
            Form::Uniform { count } => {
                Decoded::Envelope(Uniform::decode(bytes, len, count)?.envelope())
            }
            Form::Envelope => Decoded::Envelope(Envelope::decode(bytes, len)?),
        };
        Ok((terms, decoded))
    }
}
