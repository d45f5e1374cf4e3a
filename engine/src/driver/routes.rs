//! The shape of a pipeline: who relays to whom, and who is too slow to relay.
//!
//! Even and odd blocks flow down two binary trees. The second is the first one's mirror image,
//! so an executor relays in at most one of them and sends no more than it receives. The time is
//! then the size over the link rate, plus a few blocks for each level (Sanders, Speck and Träff,
//! "Two-tree algorithms for full bandwidth broadcast, reduction and scan", 2009).

use std::collections::BTreeMap;

use crate::{
    broadcast::tree_depth,
    ids::{ExecutorId, Node},
    protocol::{Parents, STRIPES},
};

/// An executor lags if it gains less than this fraction of the best pace seen.
const SLOW_FACTOR: u32 = 4;

#[derive(Default)]
pub(super) struct Routes {
    relays: Vec<ExecutorId>,
    /// Latecomers and slow executors, which hang below the relays in both trees.
    leaves: Vec<ExecutorId>,
    /// At the last review: each executor's blocks in each stripe, and whether it lagged there.
    reviewed: BTreeMap<ExecutorId, [(u32, bool); STRIPES]>,
    /// The most blocks of a stripe that anyone gained between two reviews.
    pace: u32,
}

impl Routes {
    pub fn among(relays: Vec<ExecutorId>) -> Self {
        Self { relays, ..Self::default() }
    }

    fn len(&self) -> usize {
        self.relays.len() + self.leaves.len()
    }

    /// Converts between a position in the first tree and the same executor's in `stripe`'s.
    fn mirrored(&self, position: usize, stripe: usize) -> usize {
        if stripe == 1 && position < self.relays.len() {
            self.relays.len() - 1 - position
        } else {
            position
        }
    }

    fn at(&self, position: usize) -> ExecutorId {
        *self.relays.get(position).unwrap_or_else(|| &self.leaves[position - self.relays.len()])
    }

    fn parents_at(&self, position: usize) -> Parents {
        std::array::from_fn(|stripe| match self.mirrored(position, stripe).checked_sub(1) {
            Some(before) => Node::Executor(self.at(self.mirrored(before / 2, stripe))),
            None => Node::Driver,
        })
    }

    pub fn parents(&self) -> impl Iterator<Item = (ExecutorId, Parents)> {
        (0..self.len()).map(|position| (self.at(position), self.parents_at(position)))
    }

    pub fn add_leaf(&mut self, executor: ExecutorId) -> Parents {
        self.leaves.push(executor);
        self.parents_at(self.len() - 1)
    }

    pub fn remove(&mut self, executor: ExecutorId) {
        self.relays.retain(|&relay| relay != executor);
        self.leaves.retain(|&leaf| leaf != executor);
        self.reviewed.remove(&executor);
    }

    /// Takes in how many blocks everyone holds. Makes a leaf of a relay that has held others
    /// back at two reviews running, and says whether it did.
    pub fn review(&mut self, progress: impl Fn(ExecutorId) -> [u32; STRIPES]) -> bool {
        let before = |executor| self.reviewed.get(&executor).copied().unwrap_or_default();
        let everyone =
            || self.relays.iter().flat_map(|&relay| progress(relay).into_iter().zip(before(relay)));
        let lead = everyone().map(|(held, _)| held).max().unwrap_or(0);
        self.pace = everyone()
            .map(|(held, (earlier, _))| held.saturating_sub(earlier))
            .fold(self.pace, u32::max);
        // Even in a healthy tree, each level is a block behind the one above.
        let slack = tree_depth(self.len()) + 2;

        let (mut now, mut stuck) = (BTreeMap::new(), BTreeMap::new());
        for &relay in &self.relays {
            let (held, earlier) = (progress(relay), before(relay));
            let lags = |stripe: usize| {
                held[stripe] + slack < lead
                    && held[stripe].saturating_sub(earlier[stripe].0) * SLOW_FACTOR < self.pace
            };
            now.insert(relay, std::array::from_fn(|stripe| (held[stripe], lags(stripe))));
            stuck.insert(relay, std::array::from_fn(|stripe| lags(stripe) && earlier[stripe].1));
        }
        self.reviewed = now;

        // Past a few, it is the network that is slow, and fewer relays would only make it worse.
        let may_demote = self.relays.len() > 1 && self.leaves.len() < (self.len() / 8).max(2);
        let Some(culprit) = self.culprit(&stuck).filter(|_| may_demote) else { return false };
        self.remove(culprit);
        self.leaves.push(culprit);
        self.reviewed.values_mut().flatten().for_each(|(_, lagged)| *lagged = false);
        true
    }

    /// Looks at the first relay that is stuck below a parent that is not. Stuck in both stripes,
    /// it receives slowly; stuck in one, its parent sends slowly.
    fn culprit(&self, stuck: &BTreeMap<ExecutorId, [bool; STRIPES]>) -> Option<ExecutorId> {
        self.parents().take(self.relays.len()).find_map(|(relay, parents)| {
            (0..STRIPES).filter(|&stripe| stuck[&relay][stripe]).find_map(|stripe| {
                match parents[stripe] {
                    Node::Executor(parent) if stuck[&parent][stripe] => None,
                    Node::Executor(parent) if stuck[&relay] != [true; STRIPES] => Some(parent),
                    _ => Some(relay),
                }
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn executor(slot: u32) -> ExecutorId {
        ExecutorId { slot, generation: 0 }
    }

    fn among(count: u32) -> Routes {
        Routes::among((0..count).map(executor).collect())
    }

    fn children(routes: &Routes, node: Node) -> usize {
        routes.parents().flat_map(|(_, parents)| parents).filter(|&parent| parent == node).count()
    }

    /// The executor that two reviews of the same progress demote.
    fn demoted(routes: &mut Routes, progress: impl Fn(u32) -> [u32; STRIPES]) -> Option<u32> {
        assert!(!routes.review(|executor| progress(executor.slot)), "one review is no proof");
        routes
            .review(|executor| progress(executor.slot))
            .then(|| routes.leaves.last().unwrap().slot)
    }

    #[test]
    fn nobody_sends_more_than_one_copy_and_the_trees_are_shallow() {
        for count in 1..70 {
            let routes = among(count);
            let parents: BTreeMap<_, _> = routes.parents().collect();
            assert_eq!(children(&routes, Node::Driver), STRIPES);
            for (&start, stripe) in parents.keys().flat_map(|start| [(start, 0), (start, 1)]) {
                assert!(children(&routes, Node::Executor(start)) <= STRIPES);
                let upwards = std::iter::successors(Some(start), |executor| {
                    match parents[executor][stripe] {
                        Node::Executor(parent) => Some(parent),
                        Node::Driver => None,
                    }
                });
                assert!(upwards.take(99).count() <= tree_depth(count as usize) as usize);
            }
        }
    }

    #[test]
    fn a_relay_that_sends_slowly_becomes_a_leaf() {
        let mut routes = among(7);
        assert_eq!(
            demoted(&mut routes, |slot| [if matches!(slot, 3 | 4) { 2 } else { 40 }, 40]),
            Some(1)
        );
        assert_eq!(children(&routes, Node::Executor(executor(1))), 0);
    }

    #[test]
    fn a_relay_that_receives_slowly_becomes_a_leaf() {
        let progress = |slot| match slot {
            2 => [2, 2],
            5 | 6 => [2, 40],
            _ => [40, 40],
        };
        assert_eq!(demoted(&mut among(7), progress), Some(2));
    }

    #[test]
    fn the_lag_of_a_deep_level_is_no_fault() {
        assert_eq!(demoted(&mut among(7), |slot| [if slot == 6 { 0 } else { 5 }, 5]), None);
        assert_eq!(demoted(&mut among(7), |slot| [if slot == 6 { 0 } else { 6 }, 6]), Some(2));
    }

    #[test]
    fn a_relay_that_is_behind_but_keeps_pace_stays() {
        let mut routes = among(7);
        for review in 1..5 {
            assert!(!routes.review(|executor| [review * if executor.slot == 6 { 10 } else { 40 }; STRIPES]));
        }
    }

    #[test]
    fn only_a_few_relays_are_ever_demoted() {
        let mut routes = among(7);
        (0..20).for_each(|_| {
            _ = routes.review(|executor| [if executor.slot == 3 { 40 } else { 0 }; STRIPES])
        });
        assert_eq!(routes.leaves.len(), 2);
    }
}
