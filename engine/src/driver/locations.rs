//! Where the visible cached partitions and shuffle outputs are.

use std::collections::{BTreeMap, BTreeSet};

use crate::ids::{AttemptId, ExecutorId, StepId};

#[derive(Default)]
pub(super) struct Locations(BTreeMap<StepId, Stored>);

struct Stored {
    partitions: u32,
    /// Each partition's holder, and the driver's latest id when it learned of it.
    holders: BTreeMap<u32, (ExecutorId, u64)>,
    /// Of a shuffle: each reducer, with each map partition that has records for it.
    routes: BTreeSet<(u32, u32)>,
}

impl Locations {
    pub fn open(&mut self, step: StepId, partitions: u32) {
        self.0
            .insert(step, Stored { partitions, holders: BTreeMap::new(), routes: BTreeSet::new() });
    }

    /// Says whether the step stored anything.
    pub fn close(&mut self, step: StepId) -> bool {
        self.0.remove(&step).is_some()
    }

    pub fn add(&mut self, step: StepId, partition: u32, holder: ExecutorId, moment: u64) {
        if let Some(stored) = self.0.get_mut(&step) {
            stored.holders.entry(partition).or_insert((holder, moment));
        }
    }

    pub fn route(&mut self, shuffle: StepId, partition: u32, reducers: &[u32]) {
        if let Some(stored) = self.0.get_mut(&shuffle) {
            stored.routes.extend(reducers.iter().map(|&reducer| (reducer, partition)));
        }
    }

    /// The map outputs that a reducer reads, and who holds each. The shuffle must be complete.
    pub fn inputs(&self, shuffle: StepId, reducer: u32) -> Vec<(u32, ExecutorId)> {
        let Stored { holders, routes, .. } = &self.0[&shuffle];
        let partitions = routes.range((reducer, 0)..=(reducer, u32::MAX));
        partitions.map(|&(_, partition)| (partition, holders[&partition].0)).collect()
    }

    pub fn holder(&self, step: StepId, partition: u32) -> Option<ExecutorId> {
        self.0.get(&step)?.holders.get(&partition).map(|&(holder, _)| holder)
    }

    pub fn is_complete(&self, step: StepId) -> bool {
        self.0[&step].holders.len() == self.0[&step].partitions as usize
    }

    pub fn remove(&mut self, step: StepId, partition: u32) -> Option<ExecutorId> {
        self.0.get_mut(&step)?.holders.remove(&partition).map(|(holder, _)| holder)
    }

    /// Forgets a partition that `attempt` could not fetch, unless it was computed again since.
    pub fn doubt(&mut self, step: StepId, partition: u32, attempt: AttemptId) {
        if self.0[&step].holders.get(&partition).is_some_and(|&(_, since)| since < attempt.0) {
            self.remove(step, partition);
        }
    }

    pub fn lose(&mut self, executor: ExecutorId) {
        for stored in self.0.values_mut() {
            stored.holders.retain(|_, (holder, _)| *holder != executor);
        }
    }

    pub fn count(&self) -> u64 {
        self.0.values().map(|stored| 1 + stored.holders.len() as u64).sum()
    }
}
