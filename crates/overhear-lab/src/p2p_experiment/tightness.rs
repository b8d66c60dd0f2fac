//! Figure 7b: how tight each lower bound is, compared with LB_Keogh on the whole envelope. A
//! tighter bound rules out more songs.

use overhear_control::Control;
use overhear_library::search::phrase::{DEFAULT_REACH, DEFAULT_SAMPLE_SHARE};
use overhear_warp::{Envelope, Outline, Sampled, Uniform};
use rayon::prelude::*;

use super::figures::{BFSS, Figures, UNIFORM, query_sizes};
use super::plots::Plot;
use super::settings::P2pSettings;
use crate::simulation::{Music, Result};

/// Each query is compared with this many other phrases.
const CANDIDATES: usize = 20;
/// The block lengths, in samples, of the coarsest and the finest outline that peers exchange.
const BLOCKS: [usize; 2] = [2048, 32];

/// Adds one run's points to the plots of error and tightness.
pub fn add_run(
    figures: &mut Figures,
    music: &Music,
    experiment: &P2pSettings,
    seed: u64,
    control: &Control,
) -> Result<()> {
    for samples in query_sizes(experiment.query_samples) {
        let excerpt = |number| -> Result<Vec<u8>> {
            control.check()?;
            Ok(music.excerpt(samples, seed, number)?.samples)
        };
        let candidates: Vec<_> =
            (experiment.queries..).take(CANDIDATES).map(excerpt).collect::<Result<_>>()?;
        let each_query =
            (0..experiment.queries).into_par_iter().map(|n| bounds(&excerpt(n)?, &candidates));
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

/// Five bounds, each summed over the candidates: LB_Keogh, the sampled bound, the uniform bound,
/// and those of the coarse and the fine outline.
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
