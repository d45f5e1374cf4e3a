//! Works out which cached blocks a task read, and which it computed.
//!
//! A default log does not show blocks. It shows how many bytes each task read, and a cached block
//! counts there just as a file does.

use foldhash::HashMap;

use super::{
    walk::{Share, Visit},
    window::TaskId,
};
use crate::StepId;

#[derive(Default)]
pub(super) struct Blocks {
    pub visibility_is_tracked: bool,
    caches: HashMap<StepId, Cache>,
    /// The highest step whose blocks were forgotten.
    forgotten: Option<StepId>,
}

#[derive(Default)]
struct Cache {
    first_stage: u32,
    blocks: HashMap<Share, Block>,
    /// The ways in which tasks have split its partitions among them.
    splits: Vec<u64>,
    /// The latest attempt that may have stored any block, and did not count.
    abandoned_by: Option<TaskId>,
}

#[derive(Clone, Copy, Default)]
struct Block {
    has_counted: bool,
    /// What the task that computed it read, if that was all from the files behind it.
    file_bytes: Option<u64>,
    abandoned_by: Option<TaskId>,
}

/// A block that a task may have read, though no attempt that counted had computed it.
#[derive(Clone, Copy)]
pub(super) struct Orphan {
    pub cache: StepId,
    pub share: Share,
    pub reader: TaskId,
    pub author: Option<TaskId>,
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Read,
    Computed,
    Either,
}

impl Cache {
    fn is_split_otherwise(&self, share: Share) -> bool {
        self.splits.iter().any(|&split| split != share.split)
    }

    fn block(&mut self, share: Share) -> &mut Block {
        if !self.splits.contains(&share.split) && self.splits.len() < 2 {
            self.splits.push(share.split);
        }
        self.blocks.entry(share).or_default()
    }
}

impl Blocks {
    pub fn first_stage(&self, cache: StepId) -> Option<u32> {
        Some(self.caches.get(&cache)?.first_stage)
    }

    pub fn forget(&mut self, is_unused: impl Fn(StepId) -> bool) {
        let forgotten = self.caches.extract_if(|&cache, _| is_unused(cache));
        self.forgotten = self.forgotten.max(forgotten.map(|(cache, _)| cache).max());
    }

    /// Notes the blocks that an attempt which did not count may have left.
    pub fn abandon(&mut self, visits: &[Visit], task: TaskId) {
        for visit in visits.iter().filter(|visit| visit.is_cached) {
            let cache = self.cache(visit.step, task);
            cache.abandoned_by = Some(task);
            cache.block(visit.share).abandoned_by = Some(task);
        }
    }

    /// Marks the visits that caches spared an attempt that counted.
    pub fn read(
        &mut self,
        visits: &mut [Visit],
        task: TaskId,
        input_bytes: Option<u64>,
        is_retry: bool,
    ) -> Vec<Orphan> {
        let mut orphans = Vec::new();
        if !visits.iter().any(|visit| visit.is_cached) {
            return orphans;
        }
        let may_exist = Vec::from_iter(visits.iter().map(|it| self.may_exist(it, is_retry)));
        // How many files, and how many blocks, can have been read by the visits before each.
        let mut before = vec![(0, 0)];
        for (index, visit) in visits.iter().enumerate() {
            let (files, blocks) = before[index];
            before
                .push((files + u32::from(visit.reads_bytes), blocks + u32::from(may_exist[index])));
        }
        let inputs =
            |from: usize, to: usize| (before[to].0 - before[from].0, before[to].1 - before[from].1);
        // The ends of the visits behind each cache that leads to the present visit, and how many
        // of those caches can have been read.
        let mut enclosing: Vec<(usize, u32)> = Vec::new();
        for index in 0..visits.len() {
            let visit = visits[index];
            if !visit.is_cached || visit.is_skipped {
                continue;
            }
            let behind = visits[index + 1..].iter().take_while(|it| it.depth > visit.depth).count();
            let end = index + 1 + behind;
            enclosing.retain(|&(end, _)| end > index);
            let above = enclosing.last().map_or(0, |&(_, blocks)| blocks);
            enclosing.push((end, above + u32::from(may_exist[index])));
            let (left, right) = (inputs(0, index), inputs(end, visits.len()));
            let is_only_input = visit.share.split == 0 && left == (0, above) && right == (0, 0);
            let (files, blocks) = inputs(index + 1, end);
            let files = files + u32::from(visit.reads_bytes);

            let is_tracked = self.visibility_is_tracked;
            let cache = self.cache(visit.step, task);
            let stray = cache.abandoned_by.filter(|_| cache.is_split_otherwise(visit.share));
            let block = cache.block(visit.share);
            let is_just_files = is_only_input && blocks == 0;
            let used = match (input_bytes, block.file_bytes) {
                (Some(0), _) => Use::Computed,
                (Some(_), _) if is_just_files && files == 0 && visit.is_sure => Use::Read,
                _ if !may_exist[index] => Use::Computed,
                (Some(_), _) if is_just_files && files == 0 => Use::Read,
                (Some(now), Some(first)) if is_just_files && now == first => Use::Computed,
                (Some(_), Some(_)) if is_just_files => Use::Read,
                _ => Use::Either,
            };
            let author = block.abandoned_by.or(stray);
            if used != Use::Computed
                && !block.has_counted
                && !is_tracked
                && (author.is_some() || is_retry)
            {
                orphans.push(Orphan {
                    cache: visit.step,
                    share: visit.share,
                    reader: task,
                    author,
                });
            }
            if used == Use::Computed && visit.is_sure {
                block.has_counted = true;
                block.file_bytes = input_bytes.filter(|_| is_just_files);
            }
            for spared in &mut visits[index..end] {
                spared.is_skipped |= used == Use::Read;
                spared.is_sure &= used == Use::Computed;
            }
        }
        orphans
    }

    fn may_exist(&self, visit: &Visit, is_retry: bool) -> bool {
        let was_stored = |cache: &Cache| {
            cache.blocks.contains_key(&visit.share) || cache.is_split_otherwise(visit.share)
        };
        visit.is_cached
            && (is_retry
                || visit.is_contended
                || self.forgotten >= Some(visit.step)
                || self.caches.get(&visit.step).is_some_and(was_stored))
    }

    fn cache(&mut self, step: StepId, task: TaskId) -> &mut Cache {
        let new = || Cache { first_stage: task.stage, ..Cache::default() };
        self.caches.entry(step).or_insert_with(new)
    }
}
