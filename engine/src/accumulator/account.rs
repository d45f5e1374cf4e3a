//! One accumulator's merged state on the driver.

use std::collections::BTreeMap;

use super::{
    MergeOrder, State,
    merge_tree::{self, MergeTree, Partial, join},
};
use crate::{
    Error, StepId,
    error::{contain_panic, injected_panic},
};

pub(super) struct Account {
    pub name: String,
    zero: Box<dyn State>,
    order: MergeOrder,
    limit: u64,
    /// Under [`MergeOrder::Any`], everything.
    total: Partial,
    /// Under [`MergeOrder::Partition`], each step's share.
    shares: BTreeMap<StepId, Share>,
    /// Set once a delta is lost, so that the value can never be read as if it were whole.
    spoiled: Option<Error>,
}

enum Share {
    Open(MergeTree),
    /// Of one or more neighbouring steps that no longer exist.
    Closed(Partial),
}

impl Account {
    pub fn new(name: String, zero: Box<dyn State>, order: MergeOrder, limit: u64) -> Self {
        Self { name, zero, order, limit, total: None, shares: BTreeMap::new(), spoiled: None }
    }

    pub fn open_step(&mut self, step: StepId) {
        if self.order == MergeOrder::Partition {
            self.shares.insert(step, Share::Open(MergeTree::default()));
        }
    }

    /// Merges what `step` added in `partition`, which may be nothing.
    pub fn credit(
        &mut self,
        step: StepId,
        partition: u32,
        delta: Option<&[u8]>,
    ) -> Result<(), Error> {
        self.guarded(|account| {
            let delta = delta.map(|bytes| account.zero.decode(bytes)).transpose()?;
            match account.shares.get_mut(&step) {
                Some(Share::Open(tree)) => tree.insert(partition, delta),
                _ => account.total = join(account.total.take(), delta),
            }
            Ok(())
        })
    }

    /// Fails as if the kind's `merge` had panicked.
    pub fn sabotage(&mut self) -> Result<(), Error> {
        self.guarded(|_| injected_panic())
    }

    /// Folds a freed step into its freed neighbours, so that memory does not follow the steps.
    pub fn close_step(&mut self, step: StepId) {
        let Some(Share::Open(tree)) = self.shares.remove(&step) else { return };
        // A failure is kept for the next read.
        let _ = self.guarded(|account| {
            let before = account.shares.range(..step).next_back().map(|(&id, _)| id);
            let after = account.shares.range(step..).next().map(|(&id, _)| id);
            let earlier = join(account.take_closed(before), tree.collapse());
            let merged = join(earlier, account.take_closed(after));
            account.shares.insert(step, Share::Closed(merged));
            Ok(())
        });
    }

    fn take_closed(&mut self, step: Option<StepId>) -> Partial {
        let step = step.filter(|step| matches!(self.shares[step], Share::Closed(_)))?;
        match self.shares.remove(&step)? {
            Share::Closed(partial) => partial,
            Share::Open(_) => None,
        }
    }

    pub fn read(&self) -> Result<Box<dyn State>, Error> {
        self.spoiled.clone().map_or(Ok(()), Err)?;
        contain_panic(|| {
            let mut states = self.states();
            let mut merged = states.next().unwrap_or(&*self.zero).duplicate();
            states.for_each(|state| merged.absorb(state));
            merged
        })
        .map_err(|reason| self.merge_error(reason))
    }

    fn states(&self) -> impl Iterator<Item = &dyn State> {
        let shares = self.shares.values().flat_map(|share| match share {
            Share::Open(tree) => tree.states().collect(),
            Share::Closed(partial) => Vec::from_iter(partial.as_deref()),
        });
        self.total.as_deref().into_iter().chain(shares)
    }

    pub fn reset(&mut self) {
        self.total = None;
        self.spoiled = None;
        for share in self.shares.values_mut() {
            match share {
                Share::Open(tree) => tree.zero(),
                Share::Closed(partial) => *partial = None,
            }
        }
    }

    /// Runs a change that calls the kind's code. If it fails or the state outgrows its limit,
    /// frees the state and spoils the account until it is reset.
    fn guarded(
        &mut self,
        change: impl FnOnce(&mut Self) -> postcard::Result<()>,
    ) -> Result<(), Error> {
        self.spoiled.clone().map_or(Ok(()), Err)?;
        let error = match contain_panic(|| change(self).map(|()| self.bytes())) {
            Ok(Ok(bytes)) if bytes <= self.limit => return Ok(()),
            Ok(Ok(_)) => Error::TooLarge {
                accumulator: self.name.clone(),
                limit: self.limit,
                alternative: self.zero.bounded_alternative(),
            },
            Ok(Err(error)) => self.merge_error(format!("its delta does not decode: {error}")),
            Err(reason) => self.merge_error(reason),
        };
        self.reset();
        self.spoiled = Some(error.clone());
        Err(error)
    }

    fn bytes(&self) -> u64 {
        let shares = self.shares.values().map(|share| match share {
            Share::Open(tree) => tree.bytes(),
            Share::Closed(partial) => merge_tree::bytes(partial),
        });
        shares.chain([merge_tree::bytes(&self.total)]).sum()
    }

    fn merge_error(&self, reason: String) -> Error {
        Error::Merge { accumulator: self.name.clone(), reason }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Accumulate, kinds::List};

    #[test]
    fn freed_steps_fold_into_one_share_on_each_side_of_a_living_one() {
        let mut delta = List::<u8>::default();
        delta.add(&1);
        let mut account =
            Account::new("rows".into(), Box::new(delta.zero()), MergeOrder::Partition, u64::MAX);
        for step in (0..7).map(StepId) {
            account.open_step(step);
            account.credit(step, 0, Some(&delta.encode().unwrap())).unwrap();
        }
        [0, 2, 1, 6, 5, 4].into_iter().for_each(|step| account.close_step(StepId(step)));
        assert_eq!((account.shares.len(), account.bytes()), (3, 7 * delta.footprint()));
    }
}
