//! Asks every process what it still holds.

use std::collections::BTreeSet;

use super::{Driver, Effect};
use crate::{Census, Holdings, ids::ExecutorId, protocol::Order};

#[derive(Default)]
pub(super) struct CensusInProgress {
    request: u64,
    awaited: BTreeSet<ExecutorId>,
    answers: Vec<(u32, Holdings)>,
}

impl CensusInProgress {
    pub fn excuse(&mut self, executor: ExecutorId) {
        self.awaited.remove(&executor);
    }
}

impl Driver {
    /// Also ends the executors that were declared dead and never spoke again.
    pub fn begin_census(&mut self) {
        self.members.take_ghosts().into_iter().for_each(|ghost| self.dismiss(ghost));
        let request = self.fresh_id();
        self.census = CensusInProgress {
            request,
            awaited: self.members.alive().collect(),
            answers: Vec::new(),
        };
        self.members
            .alive()
            .for_each(|executor| self.effects.order(executor, Order::Census(request)));
    }

    pub(super) fn counted(&mut self, request: u64, executor: ExecutorId, holdings: Holdings) {
        if request == self.census.request && self.census.awaited.remove(&executor) {
            self.census.answers.push((executor.slot, holdings));
            self.effects.push(Effect::Notify);
        }
    }

    pub fn has_census(&self) -> bool {
        self.census.awaited.is_empty()
    }

    pub fn take_census(&mut self) -> Census {
        let mut executors = std::mem::take(&mut self.census.answers);
        executors.sort_by_key(|&(slot, _)| slot);
        let (accumulators, steps) = self.ledger.holdings();
        let driver = Holdings {
            broadcasts: self.broadcasts.len() as u64,
            blocks: self.broadcasts.values().map(|broadcast| u64::from(broadcast.blocks())).sum(),
            values: 0,
            accumulators,
            steps,
            partitions: self.locations.count(),
            work: (self.jobs.len() + self.pending.len() + self.running.len()) as u64,
        };
        Census { driver, executors }
    }
}
