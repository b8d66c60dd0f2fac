//! Figure 7b: how far each bound falls short of LB_Keogh.

use overhear_library::search::phrase::{DEFAULT_REACH, DEFAULT_SAMPLE_SHARE};
use overhear_warp::{Envelope, Outline, Sampled, Uniform};
use rayon::prelude::*;

use super::figures::{BFSS, Figures, UNIFORM, query_sizes};
use super::plots::Plot;
use super::{Extent, Result};
use crate::simulation::Music;

/// Each query is compared with this many other phrases.
const CANDIDATES: usize = 20;
/// The coarsest and the finest rung of the outline's ladder.
const BLOCKS: [usize; 2] = [2048, 32];

pub fn add_run(figures: &mut Figures, music: &Music, extent: &Extent, seed: u64) -> Result<()> {
    for samples in query_sizes(extent.query_samples) {
        let excerpt = |number| Ok(music.excerpt(samples, seed, number)?.samples);
        let candidates: Vec<_> =
            (extent.queries..).take(CANDIDATES).map(excerpt).collect::<Result<_>>()?;
        let each_query =
            (0..extent.queries).into_par_iter().map(|n| bounds(&excerpt(n)?, &candidates));
        let sums: Vec<_> = each_query.collect::<Result<_>>()?;
        let [keogh, sampled, uniform, coarse, fine] =
            std::array::from_fn(|bound| sums.iter().map(|sums| sums[bound]).sum::<f64>());
        let lines = [
            (BFSS, sampled),
            ("Outline, blocks of 32", fine),
            ("Outline, blocks of 2,048", coarse),
            (UNIFORM, uniform),
        ];
        for (line, bound) in lines {
            figures.add(Plot::Error, line, samples as f64, (keogh - bound) / (keogh - sampled));
            figures.add(Plot::Tightness, line, samples as f64, bound / keogh);
        }
    }
    Ok(())
}

/// The sum over the candidates of LB_Keogh, the sampled bound, the uniform one, and two outlines'.
fn bounds(query: &[u8], candidates: &[Vec<u8>]) -> Result<[f64; 5]> {
    let whole = Envelope::new(query, DEFAULT_REACH)?;
    let count = (DEFAULT_SAMPLE_SHARE * query.len() as f64).round() as usize;
    let envelopes = [
        whole.clone(),
        Sampled::new(&whole, count)?.envelope(),
        Uniform::new(&whole, count)?.envelope(),
    ];
    let outlines = [Outline::new(query, BLOCKS[0])?, Outline::new(query, BLOCKS[1])?];
    let mut sums = [0.0; 5];
    for candidate in candidates {
        let of_envelopes = envelopes.iter().map(|envelope| envelope.lb_keogh(candidate));
        let of_outlines =
            outlines.iter().map(|outline| outline.lower_bound(candidate, DEFAULT_REACH));
        for (sum, bound) in sums.iter_mut().zip(of_envelopes.chain(of_outlines)) {
            *sum += bound?;
        }
    }
    Ok(sums)
}
