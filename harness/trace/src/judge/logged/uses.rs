//! For each step, the attempts that counted and may have evaluated it.

use std::{cell::RefCell, rc::Rc};

use foldhash::HashMap;

use super::{
    Reach,
    walk::{Piece, Share},
    window::{TaskId, Window},
};
use crate::{
    Evaluation, Extent, Reason, StepId,
    judge::{Work, why_again},
};

/// A place where an add can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Site {
    Step(StepId),
    /// The function that combines a step's output for this shuffle.
    Shuffle(StepId, u32),
    /// The function of the action that this stage ends in.
    Action(u32),
}

/// A piece of one task's work.
#[derive(Clone, Copy, Debug)]
pub(super) struct Use {
    pub site: Site,
    pub share: Share,
    pub task: TaskId,
    /// The place of its task among all attempts, and its own in the task.
    pub order: (u64, u32),
    pub step: StepId,
    pub reach: Reach,
    pub has_code: bool,
    pub is_sure: bool,
    pub may_loop: bool,
}

impl Use {
    pub fn is_surely_whole(&self) -> bool {
        self.is_sure && self.reach == Reach::Whole
    }
}

/// All the uses of one site, by share and then in order.
#[derive(Default)]
pub(super) struct SiteUses {
    all: Vec<Use>,
    /// Where each way of splitting the site's records ends in `all`.
    ends: Vec<usize>,
}

impl SiteUses {
    pub fn all(&self) -> &[Use] {
        &self.all
    }

    pub fn of_share(&self, share: Share) -> &[Use] {
        let rest = &self.all[self.all.partition_point(|it| it.share < share)..];
        &rest[..rest.partition_point(|it| it.share == share)]
    }

    /// The uses under each other split, any of which may hold records of this share.
    pub fn other_splits(&self, share: Share) -> impl Iterator<Item = &[Use]> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        let splits = starts.zip(&self.ends).map(|(start, &end)| &self.all[start..end]);
        splits.filter(move |uses| uses[0].share.split != share.split)
    }
}

/// Whether every share of a split has a use that `holds`.
pub(super) fn every_share(split: &[Use], holds: impl Fn(&Use) -> bool) -> bool {
    let shares = split.chunk_by(|one, other| one.share == other.share);
    let held = shares.take_while(|uses| uses.iter().any(&holds)).count();
    held == split[0].share.shares as usize
}

/// What the reason for a repeat depends on: both stages, the step, the first executor and reach,
/// and whether the two are one task, one partition, or ran at once.
type Circumstances = ([u32; 4], Reach, [bool; 3]);

pub(super) struct Uses<'a> {
    pub window: &'a Window,
    by_site: RefCell<HashMap<Site, Rc<SiteUses>>>,
    reasons: RefCell<HashMap<Circumstances, Reason>>,
}

impl<'a> Uses<'a> {
    pub fn new(window: &'a Window) -> Self {
        Self { window, by_site: RefCell::default(), reasons: RefCell::default() }
    }

    /// From the end of the stage back to its sources.
    pub fn of_task(&self, id: TaskId) -> impl Iterator<Item = Use> + use<'a> {
        let (window, stage) = (self.window, &self.window.stages[&id.stage]);
        let task = &stage.tasks[id.index as usize];
        task.pieces.iter().zip(0..).map(move |(piece, place): (&Piece, u32)| {
            let shuffle = || window.trace.stages.get(&id.stage)?.shuffle;
            let site = match piece.is_end {
                false => Site::Step(piece.step),
                true if stage.writes_shuffle => Site::Shuffle(piece.step, shuffle().unwrap_or(0)),
                true => Site::Action(id.stage),
            };
            Use {
                site,
                share: piece.share(task.attempt.partition),
                task: id,
                order: (task.order, place),
                step: piece.step,
                reach: piece.reach,
                has_code: if piece.is_end { stage.ends_in_code } else { piece.has_code },
                is_sure: piece.is_sure,
                may_loop: piece.may_loop,
            }
        })
    }

    /// The uses of its site, unless no other can touch the same records.
    pub fn beside(&self, own: &Use) -> Option<Rc<SiteUses>> {
        if matches!(own.site, Site::Action(_)) {
            return None;
        }
        let stage = &self.window.stages[&own.task.stage];
        let is_alone = self.window.steps.get(&own.step)?.users.len() == 1;
        let is_plain = !stage.has_reruns && !stage.shape.is_tangled;
        (!is_alone || !is_plain).then(|| self.of_site(own.site, own.step))
    }

    pub fn of_site(&self, site: Site, step: StepId) -> Rc<SiteUses> {
        let gather = || {
            let users = self.window.steps.get(&step).into_iter().flat_map(|step| &step.users);
            let tasks = users.flat_map(|user| self.window.stages[user].counted());
            let uses = tasks.flat_map(|(id, _)| self.of_task(id));
            let mut all = Vec::from_iter(uses.filter(|it| it.site == site));
            all.sort_unstable_by_key(|it| (it.share, it.order));
            let splits = all.chunk_by(|one, other| one.share.split == other.share.split);
            let ends = splits.scan(0, |end, split| {
                *end += split.len();
                Some(*end)
            });
            Rc::new(SiteUses { ends: ends.collect(), all })
        };
        self.by_site.borrow_mut().entry(site).or_insert_with(gather).clone()
    }

    /// Why the later of two uses did the work of the earlier again.
    pub fn why_again(&self, earlier: &Use, later: &Use) -> Reason {
        let (first, second) = (self.window.task(earlier.task), self.window.task(later.task));
        let is_one_task = earlier.task == later.task;
        let is_one_partition =
            !second.is_placed || first.attempt.partition == second.attempt.partition;
        let circumstances = (
            [earlier.task.stage, later.task.stage, earlier.step, first.attempt.executor],
            earlier.reach,
            [is_one_task, is_one_partition, second.attempt.start < first.attempt.end],
        );
        let ask = || {
            let evaluation = |it: &Use| Evaluation {
                extent: if it.reach == Reach::Early {
                    Extent::Stopped(None)
                } else {
                    Extent::Whole
                },
                ..Evaluation::whole(it.step, it.share.index)
            };
            let mut again = second.attempt.clone();
            if is_one_partition {
                again.partition = first.attempt.partition;
            }
            let again = if is_one_task { &first.attempt } else { &again };
            why_again(
                &self.window.trace,
                Work { attempt: &first.attempt, evaluation: &evaluation(earlier) },
                Work { attempt: again, evaluation: &evaluation(later) },
            )
        };
        *self.reasons.borrow_mut().entry(circumstances).or_insert_with(ask)
    }
}
