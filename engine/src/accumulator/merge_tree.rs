//! Merges the deltas of one step in a fixed binary tree over its partitions.
//!
//! Two siblings merge as soon as both are in, so the value does not depend on the order of
//! arrival, and only a logarithmic number of states waits for each partition that is missing.

use std::collections::BTreeMap;

use super::State;

/// A state, or `None` for zero.
pub(super) type Partial = Option<Box<dyn State>>;

pub(super) fn join(earlier: Partial, later: Partial) -> Partial {
    match (earlier, later) {
        (Some(mut earlier), Some(later)) => {
            earlier.absorb(&*later);
            Some(earlier)
        }
        (earlier, later) => earlier.or(later),
    }
}

pub(super) fn bytes(partial: &Partial) -> u64 {
    partial.as_ref().map_or(0, |state| state.bytes())
}

#[derive(Default)]
pub(super) struct MergeTree {
    /// The complete subtrees by their first partition, each with its number of partitions.
    subtrees: BTreeMap<u64, (u64, Partial)>,
    bytes: u64,
}

impl MergeTree {
    pub fn insert(&mut self, partition: u32, mut partial: Partial) {
        let (mut first, mut width) = (u64::from(partition), 1);
        while let Some(sibling) = self.take(first ^ width, width) {
            let is_left = first & width == 0;
            partial = if is_left { join(partial, sibling) } else { join(sibling, partial) };
            first &= !width;
            width *= 2;
        }
        self.bytes += bytes(&partial);
        self.subtrees.insert(first, (width, partial));
    }

    fn take(&mut self, first: u64, width: u64) -> Option<Partial> {
        self.subtrees.get(&first).filter(|(found, _)| *found == width)?;
        let (_, partial) = self.subtrees.remove(&first)?;
        self.bytes -= bytes(&partial);
        Some(partial)
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The waiting states, in partition order.
    pub fn states(&self) -> impl Iterator<Item = &dyn State> {
        self.subtrees.values().filter_map(|(_, partial)| partial.as_deref())
    }

    /// Zeroes the states and keeps the shape, so that later partitions still find their siblings.
    pub fn zero(&mut self) {
        self.subtrees.values_mut().for_each(|(_, partial)| *partial = None);
        self.bytes = 0;
    }

    pub fn collapse(self) -> Partial {
        self.subtrees.into_values().map(|(_, partial)| partial).fold(None, join)
    }
}

#[cfg(test)]
mod tests {
    use std::any::Any;

    use serde::{Deserialize, Serialize};

    use super::*;
    use crate::{Accumulate, Random, Unreadable};

    /// Spells out the shape of the merges, so it is not associative on purpose.
    #[derive(Clone, Serialize, Deserialize)]
    struct Shape(String);

    impl Accumulate for Shape {
        type Item = ();
        type Value = String;

        fn zero(&self) -> Self {
            Self(String::new())
        }
        fn add(&mut self, (): &()) {}
        fn merge(&mut self, other: &Self) {
            self.0 = format!("({} {})", self.0, other.0);
        }
        fn value(&self) -> Result<String, Unreadable> {
            Ok(self.0.clone())
        }
        fn footprint(&self) -> u64 {
            self.0.len() as u64
        }
    }

    fn leaf(partition: u32) -> Partial {
        Some(Box::new(Shape(partition.to_string())))
    }

    fn spelled(tree: MergeTree) -> String {
        (tree.collapse().unwrap() as Box<dyn Any>).downcast::<Shape>().unwrap().0
    }

    #[test]
    fn every_order_of_arrival_gives_one_shape() {
        for seed in 0..50 {
            let mut partitions: Vec<u32> = (0..7).collect();
            Random::new(seed).shuffle(&mut partitions);
            let mut tree = MergeTree::default();
            partitions.into_iter().for_each(|partition| tree.insert(partition, leaf(partition)));
            assert_eq!(tree.bytes(), "((0 1) (2 3))(4 5)6".len() as u64);
            assert_eq!(spelled(tree), "((((0 1) (2 3)) (4 5)) 6)");
        }
    }

    #[test]
    fn few_states_wait_behind_a_missing_partition() {
        let mut tree = MergeTree::default();
        (1..1024).for_each(|partition| tree.insert(partition, leaf(partition)));
        assert_eq!(tree.states().count(), 10);
        tree.insert(0, leaf(0));
        assert_eq!(tree.states().count(), 1);
    }

    #[test]
    fn zeroing_keeps_later_partitions_only() {
        let mut tree = MergeTree::default();
        (0..3).for_each(|partition| tree.insert(partition, leaf(partition)));
        tree.zero();
        assert_eq!(tree.bytes(), 0);
        tree.insert(3, leaf(3));
        assert_eq!(spelled(tree), "3");
    }
}
