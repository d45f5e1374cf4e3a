//! What the updates of one accumulator show about where it is added to.

use std::cell::RefCell;

use foldhash::HashMap;

use super::{
    ledger::{Ledger, Merge},
    uses::{Site, Use, Uses, every_share},
    walk::Share,
    window::TaskId,
};
use crate::Cause;

/// How many uses of the same records are searched for a proof. Finding none is always safe.
pub(super) const SEARCHED: usize = 64;

pub(super) struct Evidence<'a> {
    pub uses: &'a Uses<'a>,
    pub ledger: &'a Ledger,
    /// For a site and a split: whether all its records were evaluated without an add.
    silent_splits: RefCell<HashMap<(Site, u64), bool>>,
    silent_somewhere: RefCell<HashMap<Site, bool>>,
    adds_only_on_misses: RefCell<HashMap<(Site, u32), bool>>,
}

impl<'a> Evidence<'a> {
    pub fn new(uses: &'a Uses<'a>, ledger: &'a Ledger) -> Self {
        Self {
            uses,
            ledger,
            silent_splits: RefCell::default(),
            silent_somewhere: RefCell::default(),
            adds_only_on_misses: RefCell::default(),
        }
    }

    /// What a task added, unless that is nothing or is already known to repeat another's.
    pub fn standing(&self, task: TaskId) -> Option<&'a Merge> {
        self.ledger.merge_of(task).filter(|merge| merge.stands())
    }

    /// Whether it shows that its site adds nothing for its records.
    pub fn clears(&self, it: &Use) -> bool {
        it.is_surely_whole()
            && it.order.0 >= self.ledger.known_from
            && self.ledger.merge_of(it.task).is_none_or(|merge| self.ledger.adds_nothing(merge))
    }

    pub fn is_silent_somewhere(&self, own: &Use) -> bool {
        let search =
            || self.uses.beside(own).is_some_and(|it| it.all().iter().any(|it| self.clears(it)));
        *self.silent_somewhere.borrow_mut().entry(own.site).or_insert_with(search)
    }

    /// The pieces of a task in which it can have added. If the evidence rules out every one, some
    /// of it is wrong, as when a function adds by chance, and all of them stay suspect.
    pub fn suspects(&self, task: TaskId) -> Vec<Use> {
        let with_code = || self.uses.of_task(task).filter(|it| it.has_code);
        let mut suspects = Vec::from_iter(with_code().filter(|it| !self.is_cleared(it)));
        if suspects.is_empty() {
            suspects.extend(with_code());
        }
        suspects
    }

    /// A suspect behind a lost block, and its first evaluation, if the add must be there: the task
    /// added just what that one had, and the tasks beside it that found their blocks added nothing.
    pub fn refill(&self, suspects: &[Use], merge: &Merge) -> Option<(Use, Use)> {
        suspects.iter().filter(|own| own.is_surely_whole()).find_map(|own| {
            let uses = self.uses.beside(own)?;
            let is_echoed = |other: &&Use| {
                other.order < own.order
                    && other.is_surely_whole()
                    && self.standing(other.task).is_some_and(|it| it.update.is_about(merge.update))
            };
            let first = uses.of_share(own.share).iter().take(SEARCHED).find(is_echoed)?;
            let cause = self.uses.why_again(first, own).cause;
            let stage = &self.uses.window.stages[&own.task.stage];
            let search = || {
                let spared = stage
                    .counted()
                    .filter(|(id, _)| self.uses.of_task(*id).all(|it| it.site != own.site));
                let spared = Vec::from_iter(spared);
                let had_added = |index| {
                    let earlier = uses.of_share(Share { index, ..own.share });
                    earlier.iter().any(|it| {
                        it.task.stage == first.task.stage && self.standing(it.task).is_some()
                    })
                };
                own.share.shares == stage.label.partitions
                    && spared.iter().all(|(id, _)| self.ledger.merge_of(*id).is_none())
                    && spared.iter().any(|(_, task)| had_added(task.attempt.partition))
            };
            let mut known = self.adds_only_on_misses.borrow_mut();
            (matches!(cause, Cause::CacheEvicted | Cause::CacheLostWithExecutor)
                && *known.entry((own.site, own.task.stage)).or_insert_with(search))
            .then_some((*own, *first))
        })
    }

    fn is_cleared(&self, own: &Use) -> bool {
        let Some(uses) = self.uses.beside(own) else { return false };
        uses.of_share(own.share).iter().take(SEARCHED).any(|it| self.clears(it))
            || uses.other_splits(own.share).take(SEARCHED).any(|split| {
                let mut known = self.silent_splits.borrow_mut();
                let search = || every_share(split, |it| self.clears(it));
                *known.entry((own.site, split[0].share.split)).or_insert_with(search)
            })
    }
}
