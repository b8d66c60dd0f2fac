//! A query's summaries: the encoded lower bounds that are sent to peers in place of the query.

use serde::{Deserialize, Serialize};

use super::{
    Query,
    parameters::{LADDER_BLOCKS, MAX_BLOCK_BUDGET, MIN_OUTLINE_BLOCKS},
    query::Criteria,
};
use crate::{Envelope, Error, Outline, Sampled, Uniform};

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
    #[serde(rename = "terms")]
    criteria: Criteria,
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
        let Criteria { len, reach, range } = self.criteria;
        let count = |share: f64| ((share * len as f64).round() as usize).clamp(1, len);
        let forms = match bound {
            Bound::Outline => {
                let [coarse @ .., finest] = LADDER_BLOCKS;
                let suits = |&block: &usize| {
                    block * MIN_OUTLINE_BLOCKS <= len
                        && range * range * block as f64 <= MAX_BLOCK_BUDGET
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
            Summary {
                criteria: self.criteria,
                form,
                bytes: bytes.expect("the sizes fit the query"),
            }
        };
        forms.into_iter().map(summary).collect()
    }
}

impl Summary {
    /// The number of samples in the query.
    pub fn query_len(&self) -> usize {
        self.criteria.len
    }

    /// An envelope that holds the query's. The [`Envelope::gap`] of two says how unlike they are.
    pub fn envelope(&self) -> Result<Envelope<u8>, Error> {
        Ok(match self.decode()? {
            (criteria, Decoded::Outline(outline)) => outline.envelope(criteria.reach),
            (_, Decoded::Envelope(envelope)) => envelope,
        })
    }

    pub(super) fn decode(&self) -> Result<(Criteria, Decoded), Error> {
        let criteria = self.criteria.checked()?;
        let bytes = &self.bytes;
        let len = criteria.len;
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
        Ok((criteria, decoded))
    }
}
