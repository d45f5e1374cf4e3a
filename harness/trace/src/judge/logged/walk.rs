//! Follows a task down its stage's lineage, to the partitions of each step that it evaluates.

use std::{
    hash::{BuildHasher, Hash},
    rc::Rc,
};

use foldhash::{HashMap, quality::FixedState};

use super::{LoggedStep, Reach, Wiring};
use crate::{Lineage, StepId};

/// How many recent lists of pieces a task may share with other tasks of its stage.
const SHARED: usize = 4;

/// Some of a step's records: share number `index` of `shares`, when they are split by `split`.
///
/// Split 0 is into the step's own partitions. Behind a `coalesce` the log does not say which
/// partitions a task took, only that the tasks share them out, so that is a split of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Share {
    pub split: u64,
    pub index: u32,
    pub shares: u32,
}

/// A task's work on one step. Only steps that can add, are cached or end the stage have one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Piece {
    pub step: StepId,
    /// Its index counts from the task's partition, so that tasks can share a list of pieces.
    share: Share,
    pub reach: Reach,
    pub has_code: bool,
    /// If not, the task may have read a cache instead.
    pub is_sure: bool,
    /// The task may have evaluated it any number of times.
    pub may_loop: bool,
    /// Not the step itself, but what the stage does with its output: an action or a shuffle.
    pub is_end: bool,
}

impl Piece {
    pub fn share(&self, partition: u32) -> Share {
        Share { index: self.share.index.wrapping_add(partition), ..self.share }
    }
}

/// A step that a task reaches if it finds nothing in a cache.
#[derive(Clone, Copy)]
pub(super) struct Visit {
    pub step: StepId,
    pub share: Share,
    /// The visits up to the next one that is no deeper are those behind it.
    pub depth: u32,
    pub is_cached: bool,
    pub reads_bytes: bool,
    /// Other tasks of the stage may reach the same records.
    pub is_contended: bool,
    pub is_sure: bool,
    pub is_skipped: bool,
    pub may_loop: bool,
    reach: Reach,
    node: usize,
}

struct Node {
    id: StepId,
    parents: Vec<usize>,
    partitions: u32,
    wiring: Wiring,
    reach: Reach,
    has_code: bool,
    is_cached: bool,
    is_operator: bool,
    reads_bytes: bool,
}

/// The steps of a stage as they were when it was submitted.
pub(super) struct Shape {
    nodes: Vec<Node>,
    last: Option<usize>,
    /// Two ways lead to the same step, or two tasks to the same partition.
    pub is_tangled: bool,
    /// Every task evaluates its own partition of every step.
    is_uniform: bool,
    recent: Vec<Rc<[Piece]>>,
}

pub(super) fn name_of(what: impl Hash) -> u64 {
    FixedState::default().hash_one(what)
}

impl Shape {
    pub fn new(lineage: &Lineage, last: StepId, logged: &[LoggedStep]) -> Self {
        let in_stage = lineage.stage_ending_with(last);
        let mut logged = Vec::from_iter(logged.iter().filter(|step| in_stage.contains(&step.id)));
        logged.sort_by_key(|step| step.id);
        let index = |id: &StepId| logged.binary_search_by_key(id, |step| step.id).ok();
        let nodes = Vec::from_iter(logged.iter().map(|facts| {
            let step = &lineage.steps[&facts.id];
            Node {
                id: facts.id,
                parents: step.parents.iter().filter_map(index).collect(),
                partitions: step.partitions.unwrap_or(0),
                wiring: facts.wiring,
                reach: facts.reach,
                has_code: facts.has_code,
                is_cached: step.is_cached,
                is_operator: step.operation.starts_with(char::is_uppercase),
                reads_bytes: facts.reads_bytes,
            }
        }));
        let edges: usize = nodes.iter().map(|node| node.parents.len()).sum();
        let fans_out = |node: &Node| matches!(node.wiring, Wiring::Cartesian | Wiring::Unknown);
        Self {
            last: index(&last),
            is_tangled: edges >= nodes.len() || nodes.iter().any(fans_out),
            is_uniform: nodes.iter().all(|it| it.wiring == Wiring::OneToOne && !it.is_cached),
            recent: Vec::new(),
            nodes,
        }
    }

    pub fn partitions(&self) -> Option<u32> {
        Some(self.nodes[self.last?].partitions)
    }

    pub fn steps(&self) -> impl Iterator<Item = StepId> {
        self.nodes.iter().map(|node| node.id)
    }

    pub fn has(&self, step: StepId) -> bool {
        self.nodes.binary_search_by_key(&step, |node| node.id).is_ok()
    }

    pub fn caches(&self) -> impl Iterator<Item = StepId> {
        self.nodes.iter().filter(|node| node.is_cached).map(|node| node.id)
    }

    /// What a task evaluated, and whether that list is a new one.
    ///
    /// `unplaced` names the stage attempt if the task's partition is only its place in there.
    /// `use_caches` marks the visits that a cache spared.
    pub fn pieces(
        &mut self,
        partition: u32,
        unplaced: Option<(u32, u32)>,
        reach: Reach,
        use_caches: impl FnOnce(&mut [Visit]),
    ) -> (Rc<[Piece]>, bool) {
        let share = match unplaced {
            Some(attempt) => Share { split: name_of(attempt), index: partition, shares: u32::MAX },
            None => Share { split: 0, index: partition, shares: self.partitions().unwrap_or(0) },
        };
        let is_alike = |pieces: &&Rc<[Piece]>| {
            self.is_uniform && pieces.first().is_some_and(|end| end.share.split == share.split)
        };
        if let Some(pieces) = self.recent.last().filter(is_alike) {
            return (pieces.clone(), false);
        }
        let mut visits = self.visits(share, reach);
        use_caches(&mut visits);
        let piece = |visit: &Visit| Piece {
            step: visit.step,
            share: Share { index: visit.share.index.wrapping_sub(partition), ..visit.share },
            reach: visit.reach,
            has_code: self.nodes[visit.node].has_code,
            is_sure: visit.is_sure,
            may_loop: visit.may_loop,
            is_end: false,
        };
        let end = visits.first().map(|last| Piece {
            is_end: true,
            is_sure: true,
            reach: Reach::Whole,
            ..piece(last)
        });
        let matters = |visit: &&Visit| visit.is_cached || self.nodes[visit.node].has_code;
        let evaluated = visits.iter().filter(|visit| !visit.is_skipped).filter(matters);
        let pieces = Vec::from_iter(end.into_iter().chain(evaluated.map(piece)));
        if let Some(same) = self.recent.iter().find(|recent| recent[..] == pieces[..]) {
            return (same.clone(), false);
        }
        let pieces = Rc::<[Piece]>::from(pieces);
        self.recent.drain(..self.recent.len().saturating_sub(SHARED - 1));
        self.recent.push(pieces.clone());
        (pieces, true)
    }

    /// Depth first. A step that is reached more than twice is not followed again, so that a
    /// lineage of many diamonds takes no longer than its size. Its visits are said to loop instead.
    fn visits(&self, share: Share, reach: Reach) -> Vec<Visit> {
        let mut visits = Vec::with_capacity(self.nodes.len());
        let mut times = HashMap::<usize, u32>::default();
        let mut waiting = Vec::from_iter(self.last.map(|node| Visit {
            step: 0,
            share,
            depth: 0,
            is_cached: false,
            reads_bytes: false,
            is_contended: self.is_tangled,
            is_sure: true,
            is_skipped: false,
            may_loop: false,
            reach,
            node,
        }));
        while let Some(mut visit) = waiting.pop() {
            let node = &self.nodes[visit.node];
            if self.is_tangled {
                let times = times.entry(visit.node).or_default();
                *times += 1;
                match *times {
                    ..=2 => {}
                    3 => (visit.may_loop, visit.is_sure) = (true, false),
                    _ => continue,
                }
            }
            if node.is_cached && (visit.share.split == 0 || visit.reach == Reach::Whole) {
                visit.reach = Reach::Whole;
            } else if node.is_operator {
                // Spark SQL fuses a limit and the function before it into one step.
                visit.reach = visit.reach.max(node.reach);
            }
            (visit.step, visit.is_cached) = (node.id, node.is_cached);
            visit.reads_bytes = node.reads_bytes;
            visits.push(visit);
            let behind =
                Visit { depth: visit.depth + 1, reach: visit.reach.max(node.reach), ..visit };
            self.follow(node, behind, &mut waiting);
        }
        visits
    }

    /// Adds the visits to the parents of a step.
    fn follow(&self, node: &Node, behind: Visit, waiting: &mut Vec<Visit>) {
        let Share { split, index, shares } = behind.share;
        let mut offset = 0u32;
        for (position, &parent) in node.parents.iter().enumerate() {
            let partitions = self.nodes[parent].partitions;
            let own = |index| Share { split: 0, index, shares: partitions };
            let resplit = || Share { split: name_of((split, node.id, position)), index, shares };
            let mut visit = Visit { node: parent, ..behind };
            match node.wiring {
                Wiring::OneToOne => {}
                Wiring::Union if split == 0 => {
                    let inside = index.checked_sub(offset).filter(|&index| index < partitions);
                    offset = offset.saturating_add(partitions);
                    let Some(index) = inside else { continue };
                    visit.share = own(index);
                }
                Wiring::Union | Wiring::Regrouped => visit.share = resplit(),
                Wiring::Cartesian if split == 0 => {
                    let right =
                        node.parents.last().map_or(1, |&it| self.nodes[it].partitions.max(1));
                    visit.share = own(if position == 0 { index / right } else { index % right });
                    // The right side is evaluated once for each record of the left.
                    visit.is_sure &= position == 0;
                    visit.may_loop |= position > 0;
                }
                Wiring::Unknown if partitions == node.partitions => visit.is_sure = false,
                Wiring::Cartesian | Wiring::Unknown => {
                    (visit.share, visit.is_sure, visit.may_loop) = (resplit(), false, true);
                }
            }
            waiting.push(visit);
        }
    }
}
