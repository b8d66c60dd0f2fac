//! Leader clustering of tracks, given the pairs that are worth comparing.
//!
//! A track joins a leader only if the two were compared themselves, so small differences cannot add
//! up along a chain of copies. Still, n copies take only about n comparisons.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rayon::prelude::*;

use super::relation::{Relation, Variant};
use crate::Result;
use crate::jobs::differences::Side;

/// The indices of two tracks.
pub type IndexPair = (usize, usize);

pub struct Clusters {
    /// For each track, the index of its cluster's leader.
    pub leaders: Vec<usize>,
    /// Pairs of leaders, and what the first is as a variant of the second.
    pub variants: Vec<(IndexPair, Variant)>,
}

/// Tracks with lower indices become leaders first.
pub fn cluster(
    count: usize,
    pairs: Vec<IndexPair>,
    compare: impl Fn(IndexPair) -> Result<Option<Relation>> + Sync,
) -> Result<Clusters> {
    let mut neighbours = vec![Vec::new(); count];
    for (a, b) in pairs {
        neighbours[a].push(b);
        neighbours[b].push(a);
    }
    let components = components(&neighbours);
    let relate = |component: &Vec<usize>| relations(component, &neighbours, &compare);
    let relations: Vec<_> = components.par_iter().map(relate).collect::<Result<_>>()?;

    let mut leaders = Vec::from_iter(0..count);
    let (mut clipped, mut variants) = (Vec::new(), Vec::new());
    for ((a, b), relation) in relations.into_iter().flatten() {
        match relation {
            Relation::Duplicate => leaders[b] = a,
            Relation::Clipped { side: Side::First, misfit } => clipped.push((misfit, a, b)),
            Relation::Clipped { side: Side::Second, misfit } => clipped.push((misfit, b, a)),
            Relation::Variant(variant) => variants.push(((a, b), variant)),
        }
    }
    // A clipped copy may fit a recording and its edit alike. It joins only the one that it fits best.
    clipped.retain(|&(_, a, b)| leaders[a] == a && leaders[b] == b);
    clipped.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut cleaner = HashMap::new();
    for (_, copy, other) in clipped {
        cleaner.entry(copy).or_insert(other);
    }
    for leader in &mut leaders {
        // The crest rises with each step, so this ends.
        while let Some(next) = cleaner.get(leader) {
            *leader = *next;
        }
    }
    variants.retain(|&((a, b), _)| leaders[a] == a && leaders[b] == b);
    Ok(Clusters { leaders, variants })
}

/// The connected components that have several tracks, each in rising order.
fn components(neighbours: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut is_seen = vec![false; neighbours.len()];
    let mut components = Vec::new();
    for first in 0..neighbours.len() {
        let (mut component, mut open) = (Vec::new(), vec![first]);
        while let Some(index) = open.pop() {
            if !std::mem::replace(&mut is_seen[index], true) {
                component.push(index);
                open.extend(&neighbours[index]);
            }
        }
        component.sort_unstable();
        components.extend((component.len() > 1).then_some(component));
    }
    components
}

/// Each track that has not joined a leader becomes one. It is compared with its neighbours, and then
/// with those of the tracks that join it.
fn relations(
    component: &[usize],
    neighbours: &[Vec<usize>],
    compare: &(impl Fn(IndexPair) -> Result<Option<Relation>> + Sync),
) -> Result<BTreeMap<IndexPair, Relation>> {
    let mut leaders = HashMap::<usize, usize>::new();
    let mut relations = BTreeMap::new();
    for &leader in component {
        let mut tried = BTreeSet::from([leader]);
        let mut joined = Vec::from_iter((!leaders.contains_key(&leader)).then_some(leader));
        while !joined.is_empty() {
            let others = joined.drain(..).flat_map(|member| &neighbours[member]);
            let others = others.map(|other| *leaders.get(other).unwrap_or(other));
            let pairs = others.filter(|other| tried.insert(*other));
            let pairs = pairs.map(|other| (leader.min(other), leader.max(other)));
            let pairs = Vec::from_iter(pairs.filter(|pair| !relations.contains_key(pair)));
            let found: Vec<_> = pairs.par_iter().map(|&it| compare(it)).collect::<Result<_>>()?;
            for ((a, b), relation) in pairs.into_iter().zip(found) {
                // An earlier leader has its own members, so the two stay apart.
                let is_duplicate = matches!(relation, Some(Relation::Duplicate));
                if is_duplicate && a == leader {
                    leaders.insert(b, leader);
                    joined.push(b);
                }
                relations.insert((a, b), relation.filter(|_| !is_duplicate || a == leader));
            }
        }
    }
    Ok(relations.into_iter().filter_map(|(pair, relation)| Some((pair, relation?))).collect())
}
