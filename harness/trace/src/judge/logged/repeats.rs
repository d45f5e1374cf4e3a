//! Finds updates that were, or may have been, merged more than once.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{
    Amount, Certainty, Doubt, Finding, Reach,
    evidence::{Evidence, SEARCHED},
    ledger::Merge,
    uses::{Site, Use, every_share},
    window::TaskId,
};
use crate::Reason;

/// The findings about the tasks that are `due`, which are in order.
pub(super) fn find(evidence: &Evidence, due: &[TaskId]) -> Vec<Finding> {
    let mut search = Search {
        evidence,
        covering_splits: HashMap::default(),
        passed_over: HashMap::default(),
        groups: BTreeMap::new(),
    };
    // The latest first, so that of two equal evaluations the first one stands.
    let standing = Vec::from_iter(due.iter().rev().filter(|&&task| !search.strike_out(task)));
    standing.into_iter().rev().for_each(|&task| search.examine(task));
    let groups = std::mem::take(&mut search.groups);
    groups.into_iter().map(|(key, group)| search.finding(key, group)).collect()
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// Other tasks counted all that these added.
    Repeat(Reason),
    /// These tasks counted everything at least twice themselves.
    Double(Reason),
    Doubt(Doubt),
}

/// The later stage, the earlier stage, and what is the matter.
type GroupKey = (u32, u32, Kind);

struct Group {
    tasks: Vec<TaskId>,
    amount: Amount,
    step: u32,
}

struct Search<'a> {
    evidence: &'a Evidence<'a>,
    /// For a site and a split: whether it was all evaluated by tasks whose updates stand.
    covering_splits: HashMap<(Site, u64), bool>,
    /// For a site and a split: how many of its first uses have no update that stands.
    passed_over: HashMap<(Site, u64), usize>,
    groups: BTreeMap<GroupKey, Group>,
}

impl Search<'_> {
    /// Strikes out a task's update if other updates that stand hold all of it.
    fn strike_out(&mut self, task: TaskId) -> bool {
        let Some(merge) = self.evidence.standing(task) else { return true };
        let suspects = self.evidence.suspects(task);
        let cover = self.cover(&suspects, merge, false);
        let Some((own, other)) = cover.or_else(|| self.evidence.refill(&suspects, merge)) else {
            return false;
        };
        merge.strike_out();
        for it in self.evidence.uses.of_task(task) {
            self.covering_splits.remove(&(it.site, it.share.split));
        }
        self.note(&own, &other, merge.update.measure(), Kind::Repeat);
        true
    }

    /// Notes what may be wrong with an update that could not be struck out.
    fn examine(&mut self, task: TaskId) {
        let Some(merge) = self.evidence.standing(task) else { return };
        let (suspects, amount) = (self.evidence.suspects(task), merge.update.measure());
        if suspects.is_empty() {
            let end = self.evidence.uses.of_task(task).next();
            end.inspect(|end| self.note_unexplained(end, amount));
            return;
        }
        if let Some((own, other)) = self.cover(&suspects, merge, true) {
            return self.note(&own, &other, amount, Kind::Double);
        }
        for own in &suspects {
            while let Some(other) = self.rival(own) {
                if other.task == task || !self.strike_out(other.task) {
                    let rival = self.evidence.standing(other.task).map(|it| it.update.measure());
                    let most = rival
                        .filter(|_| other.share == own.share)
                        .map_or(amount, |it| it.smaller(amount));
                    return self.note(own, &other, most, |_| Kind::Doubt(Doubt::SharedParent));
                }
            }
            if own.may_loop {
                return self.note(own, own, amount, |_| Kind::Doubt(Doubt::SharedParent));
            }
            if self.evidence.ledger.forgotten_steps >= Some(own.step)
                && own.site == Site::Step(own.step)
            {
                return self.note(own, own, amount, |_| Kind::Doubt(Doubt::TooLongAgo));
            }
        }
    }

    /// A task added though it seems to have run none of the user's code. That is harmless unless
    /// another task that added has a step in common with it.
    fn note_unexplained(&mut self, end: &Use, amount: Amount) {
        let window = self.evidence.uses.window;
        let own = &window.stages[&end.task.stage];
        let has_common_step = |id: &u32| {
            *id != end.task.stage && window.stages[id].shape.steps().any(|it| own.shape.has(it))
        };
        let has_query = own.shape.steps().any(|step| window.steps[&step].query.is_some());
        let passes = &self.evidence.ledger.passes;
        let is_suspect = own.has_reruns
            || own.shape.is_tangled
            || passes.len() > SEARCHED
            || (has_query && passes.len() > 1)
            || passes.keys().any(has_common_step);
        if is_suspect {
            self.note(end, end, amount, |_| Kind::Doubt(Doubt::UnknownStep));
        }
    }

    /// If every suspect was also evaluated elsewhere, the likeliest of them and its other use.
    fn cover(&mut self, suspects: &[Use], merge: &Merge, by_itself: bool) -> Option<(Use, Use)> {
        let mut pairs = Vec::new();
        for own in suspects {
            pairs.push((*own, self.covering_use(own, suspects, merge, by_itself)?));
        }
        pairs.into_iter().min_by_key(|(own, _)| self.evidence.is_silent_somewhere(own))
    }

    fn covering_use(
        &mut self,
        own: &Use,
        suspects: &[Use],
        merge: &Merge,
        by_itself: bool,
    ) -> Option<Use> {
        let evidence = self.evidence;
        let uses = evidence.uses.beside(own)?;
        let covers = |other: &&Use| {
            let Some(theirs) = evidence.standing(other.task).filter(|_| other.is_sure) else {
                return false;
            };
            if other.task == own.task {
                return by_itself
                    && other.order != own.order
                    && own.is_surely_whole()
                    && other.is_surely_whole();
            }
            // Two that stop early both begin at the first record, so the longer holds the shorter.
            let has_same_suspects = || {
                let place = |it: &Use| (it.site, it.share);
                evidence.suspects(other.task).iter().map(place).eq(suspects.iter().map(place))
            };
            other.reach == Reach::Whole
                || (other.reach == Reach::Unknown && theirs.update.is_about(merge.update))
                || (theirs.update.measure().size() >= merge.update.measure().size()
                    && has_same_suspects())
        };
        if let Some(other) = uses.of_share(own.share).iter().take(SEARCHED).find(covers) {
            return Some(*other);
        }
        uses.other_splits(own.share).take(SEARCHED).find_map(|split| {
            let name = split[0].share.split;
            let is_in_it = evidence
                .uses
                .of_task(own.task)
                .any(|it| it.site == own.site && it.share.split == name);
            let holds = |it: &Use| {
                evidence.clears(it)
                    || (it.is_surely_whole() && evidence.standing(it.task).is_some())
            };
            let is_covering = (!is_in_it || (by_itself && own.is_surely_whole()))
                && *self
                    .covering_splits
                    .entry((own.site, name))
                    .or_insert_with(|| every_share(split, holds));
            is_covering.then(|| self.first_standing(split))?
        })
    }

    /// An earlier use that may have counted the same records, and whose update stands.
    fn rival(&mut self, own: &Use) -> Option<Use> {
        let evidence = self.evidence;
        let uses = evidence.uses.beside(own)?;
        let stage = &evidence.uses.window.stages[&own.task.stage];
        // An action counts each partition once, even where the log does not number them.
        let counts_once = !stage.writes_shuffle && !stage.shape.is_tangled;
        let is_rival = |other: &Use| {
            if counts_once && other.task.stage == own.task.stage {
                return false;
            }
            let was_judged = || evidence.ledger.was_judged(other.task);
            evidence.standing(other.task).is_some() && (other.order < own.order || was_judged())
        };
        let same = uses.of_share(own.share).iter().copied().find(is_rival);
        same.or_else(|| {
            uses.other_splits(own.share).find_map(|split| {
                self.first_standing(split).filter(|other| {
                    // Each pair is noted once, and the first of this split may be the later of the two.
                    is_rival(other) || split.iter().any(is_rival)
                })
            })
        })
    }

    fn first_standing(&mut self, split: &[Use]) -> Option<Use> {
        let passed = self.passed_over.entry((split[0].site, split[0].share.split)).or_default();
        *passed += split[*passed..]
            .iter()
            .take_while(|it| self.evidence.standing(it.task).is_none())
            .count();
        split.get(*passed).copied()
    }

    fn note(&mut self, own: &Use, other: &Use, amount: Amount, kind: impl Fn(Reason) -> Kind) {
        let (earlier, later) = if other.order < own.order { (other, own) } else { (own, other) };
        let kind = kind(self.evidence.uses.why_again(earlier, later));
        let new = || Group { tasks: Vec::new(), amount: Amount::ZERO, step: own.step };
        let group =
            self.groups.entry((later.task.stage, earlier.task.stage, kind)).or_insert_with(new);
        group.tasks.push(if own.share.split == other.share.split { later.task } else { own.task });
        group.amount = group.amount + amount;
    }

    fn finding(&self, (stage, earlier, kind): GroupKey, group: Group) -> Finding {
        let window = self.evidence.uses.window;
        let (finding, excess) = match kind {
            Kind::Repeat(reason) => {
                (Finding::of_reason(window, reason, stage, &group.tasks), group.amount)
            }
            Kind::Double(reason) => {
                (Finding::of_reason(window, reason, stage, &group.tasks), group.amount.scaled(1, 2))
            }
            Kind::Doubt(doubt) => {
                let step = window.trace.lineage.steps.get(&group.step);
                let parent = step.filter(|_| doubt == Doubt::SharedParent).map(|step| match &step
                    .location
                {
                    Some(location) => format!("{} at {location}", step.operation),
                    None => step.operation.clone(),
                });
                (
                    Finding::of_doubt(window, doubt, [stage, earlier], parent, &group.tasks),
                    group.amount,
                )
            }
        };
        // Updates of both signs can cancel.
        let certainty = if excess.size() == 0.0 { Certainty::Unclear } else { finding.certainty };
        Finding { excess: Some(excess), certainty, ..finding.after(window, earlier) }
    }
}
