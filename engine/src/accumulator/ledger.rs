//! The commit logic: decides which deltas count, and merges them.

use std::collections::BTreeMap;

use super::{MergeOrder, State, account::Account};
use crate::{
    Counting, Error,
    ids::{AccumulatorId, StepId},
    protocol::Delta,
};

/// The partitions of one step that an accumulator has counted, since before any reset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Coverage {
    pub step: StepId,
    pub partitions: Vec<u32>,
}

pub(crate) struct Ledger {
    counting: Counting,
    limit: u64,
    accounts: BTreeMap<AccumulatorId, Account>,
    records: BTreeMap<StepId, CommitRecord>,
}

/// Which partitions of a step are in. All its accumulators commit together.
struct CommitRecord {
    accumulators: Vec<AccumulatorId>,
    committed: Vec<bool>,
}

impl Ledger {
    pub fn new(counting: Counting, limit: u64) -> Self {
        Self { counting, limit, accounts: BTreeMap::new(), records: BTreeMap::new() }
    }

    pub fn open_account(&mut self, id: AccumulatorId, name: String, zero: Box<dyn State>) {
        let order = match self.counting {
            Counting::ExactlyOnce => zero.merge_order(),
            Counting::Spark => MergeOrder::Any,
        };
        self.accounts.insert(id, Account::new(name, zero, order, self.limit));
    }

    pub fn close_account(&mut self, id: AccumulatorId) {
        self.accounts.remove(&id);
    }

    pub fn open_step(&mut self, step: StepId, partitions: u32, accumulators: &[AccumulatorId]) {
        if accumulators.is_empty() {
            return;
        }
        for id in accumulators {
            self.accounts.entry(*id).and_modify(|account| account.open_step(step));
        }
        let committed = vec![false; partitions as usize];
        self.records.insert(step, CommitRecord { accumulators: accumulators.to_vec(), committed });
    }

    pub fn close_step(&mut self, step: StepId) {
        for id in self.records.remove(&step).into_iter().flat_map(|record| record.accumulators) {
            self.accounts.entry(id).and_modify(|account| account.close_step(step));
        }
    }

    /// Commits one complete evaluation of `partition` in each of `steps`.
    ///
    /// An accumulator that fails does not keep the others from their deltas; the first failure
    /// is returned. If `sabotage` is set, the first delta's merge panics and clears it.
    pub fn commit(
        &mut self,
        steps: impl IntoIterator<Item = StepId>,
        partition: u32,
        deltas: &[Delta],
        sabotage: &mut bool,
    ) -> Result<(), Error> {
        let mut outcome = Ok(());
        for step in steps {
            let Some(record) = self.records.get_mut(&step) else { continue };
            let counted = std::mem::replace(&mut record.committed[partition as usize], true);
            if counted && self.counting == Counting::ExactlyOnce {
                continue;
            }
            for id in &record.accumulators {
                let Some(account) = self.accounts.get_mut(id) else { continue };
                let delta =
                    deltas.iter().find(|delta| (delta.accumulator, delta.step) == (*id, step));
                outcome = outcome.and(match std::mem::take(sabotage) {
                    true => account.sabotage(),
                    false => account.credit(step, partition, delta.map(|delta| &*delta.state)),
                });
            }
        }
        outcome
    }

    pub fn name(&self, id: AccumulatorId) -> String {
        self.accounts[&id].name.clone()
    }

    pub fn read(&self, id: AccumulatorId) -> Result<Box<dyn State>, Error> {
        self.accounts[&id].read()
    }

    /// Zeroes the value and keeps the records, so that recomputation adds nothing.
    pub fn reset(&mut self, id: AccumulatorId) {
        self.accounts.entry(id).and_modify(Account::reset);
    }

    pub fn coverage(&self, id: AccumulatorId) -> Vec<Coverage> {
        let records = self.records.iter().filter(|(_, record)| record.accumulators.contains(&id));
        records
            .map(|(&step, record)| {
                let partitions = (0..).zip(&record.committed).filter(|(_, committed)| **committed);
                Coverage { step, partitions: partitions.map(|(partition, _)| partition).collect() }
            })
            .collect()
    }

    /// How many accumulators, and how many steps, are on the books.
    pub fn holdings(&self) -> (u64, u64) {
        (self.accounts.len() as u64, self.records.len() as u64)
    }
}
