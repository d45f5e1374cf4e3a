//! The merges of a stage that can have come from the same places in its lineage.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    amount::Amount,
    ledger::{Merge, Pass},
    stage::{Sites, Stage, Task},
};

pub(super) struct Group<'a> {
    /// The index of its pass.
    pub pass: usize,
    pub stage: &'a Stage,
    pub sites: Sites,
    /// The first merge of each partition.
    pub placed: BTreeMap<u32, Merge>,
    /// The merges whose partition is unknown.
    pub unplaced: Vec<Merge>,
    pub total: Amount,
    /// Its tasks computed cached partitions again.
    pub refilled: bool,
    /// Its places were run for every partition, to the end.
    pub is_complete: bool,
}

/// A merge that repeats work, and the one that it repeats if that is known.
pub(super) struct Repeat {
    pub merge: Merge,
    pub of: Option<Merge>,
}

impl<'a> Group<'a> {
    /// The groups of a pass, and its merges that repeat a partition of the same stage.
    pub fn split(index: usize, pass: &Pass, stage: &'a Stage) -> (Vec<Self>, Vec<Repeat>) {
        let (mut groups, mut repeats) = (BTreeMap::new(), Vec::new());
        let mut firsts = BTreeMap::new();
        for &merge in &pass.merges {
            let task = stage.tasks[merge.task as usize];
            let first = task.partition.map(|partition| *firsts.entry(partition).or_insert(merge));
            // Without its number, a partition is surely a repeat only once all have succeeded.
            if first.map_or(merge.task >= stage.partitions, |first| first.task != merge.task) {
                repeats.push(Repeat { merge, of: first });
                continue;
            }
            let new = || Self::new(index, stage, task);
            let group = groups.entry((task.cache_hits, task.refilled)).or_insert_with(new);
            group.total = group.total + merge.update.amount().unwrap_or(Amount::ZERO);
            match task.partition {
                Some(partition) => group.placed.extend([(partition, merge)]),
                None => group.unplaced.push(merge),
            }
        }
        (groups.into_values().collect(), repeats)
    }

    fn new(pass: usize, stage: &'a Stage, task: Task) -> Self {
        let (mut sites, mut refilled) = (stage.sites(task.cache_hits), task.refilled);
        let has_none = |sites: &Sites| sites.rdds.is_empty() && !sites.action;
        // Something added, so the cache cannot have been hit after all.
        if has_none(&sites) && task.cache_hits != 0 {
            (sites, refilled) = (stage.sites(0), true);
        }
        // Then it is a function that combines for this stage's shuffle, or the source itself.
        if has_none(&sites) && stage.is_map {
            sites.action = true;
        } else if has_none(&sites) {
            sites.rdds.extend(stage.rdds.last().map(|rdd| rdd.id));
        }
        let is_complete = stage.is_complete()
            && stage.tasks.iter().all(|other| other.cache_hits == task.cache_hits);
        let (placed, unplaced) = (BTreeMap::new(), Vec::new());
        Self { pass, stage, sites, placed, unplaced, total: Amount::ZERO, refilled, is_complete }
    }

    pub fn merges(&self) -> impl Iterator<Item = Merge> {
        self.placed.values().chain(&self.unplaced).copied()
    }

    pub fn task(&self, merge: Merge) -> Task {
        self.stage.tasks[merge.task as usize]
    }

    pub fn shared(&self, other: &Self) -> BTreeSet<u32> {
        &self.sites.rdds & &other.sites.rdds
    }

    /// Whether a partition of this is the same partition of what it shares with the other. It is
    /// not across a union or a coalesce.
    pub fn lines_up_with(&self, other: &Self) -> bool {
        let partitions = self.stage.partitions;
        let keeps_partitions =
            |id| self.stage.rdd(id).is_some_and(|rdd| rdd.partitions == partitions);
        self.unplaced.is_empty()
            && other.unplaced.is_empty()
            && other.stage.partitions == partitions
            && self.shared(other).into_iter().all(keeps_partitions)
    }

    /// Whether it merged just what the other had merged.
    pub fn echoes(&self, other: &Self) -> bool {
        if !self.lines_up_with(other) {
            return self.total != Amount::ZERO && self.total.is_about(other.total);
        }
        self.placed.iter().all(|(partition, merge)| {
            other.placed.get(partition).is_some_and(|earlier| earlier.update.is_about(merge.update))
        })
    }

    /// Whether only the tasks that missed the cache added, though a partition that hit it had
    /// added before. Then the add is behind the cache.
    pub fn adds_only_when_refilling(&self, earlier: &Self, merges_of_pass: usize) -> bool {
        let was_spared = |task: &Task| {
            task.cache_hits != 0 && task.partition.is_some_and(|p| earlier.placed.contains_key(&p))
        };
        self.refilled
            && self.placed.len() == merges_of_pass
            && self.stage.tasks.iter().any(was_spared)
    }
}
