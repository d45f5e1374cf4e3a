//! The shape of a job: a trunk of steps, and branches that go on from its end.
//!
//! Steps are numbered through `job.steps`, and action `a` counts as the step `a` places after the
//! last.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Action, Job, LookupBy, Step};

/// One `[[job.branch]]`, as its stretches of [`Job::steps`] and [`Job::actions`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Branch {
    pub steps: Range<usize>,
    pub actions: Range<usize>,
}

impl Job {
    /// The steps and actions that come before the first branch.
    pub fn trunk(&self) -> Branch {
        let first = self.branches.first();
        Branch {
            steps: 0..first.map_or(self.steps.len(), |branch| branch.steps.start),
            actions: 0..first.map_or(self.actions.len(), |branch| branch.actions.start),
        }
    }

    /// The number of an action among the steps.
    pub fn action_step(&self, action: usize) -> usize {
        self.steps.len() + action
    }

    /// The steps that a record has passed when it reaches `step`, in order.
    pub fn route_to(&self, step: usize) -> impl DoubleEndedIterator<Item = usize> + Clone + use<> {
        let branch = self.branches.iter().find(|branch| match step.checked_sub(self.steps.len()) {
            Some(action) => branch.actions.contains(&action),
            None => branch.steps.contains(&step),
        });
        let of_branch =
            branch.map_or(0..0, |branch| branch.steps.start..branch.steps.end.min(step));
        (0..self.trunk().steps.end.min(step)).chain(of_branch)
    }

    /// The steps of [`Self::route_to`] themselves.
    pub fn steps_before(&self, step: usize) -> impl Iterator<Item = &Step> {
        self.route_to(step).map(|index| &self.steps[index])
    }

    /// Whether the records that reach `step` have counts of their own.
    pub fn is_shuffled_at(&self, step: usize) -> bool {
        self.steps_before(step).any(|step| *step == Step::Shuffle)
    }

    /// The accumulators that each step, and then each action, adds to.
    pub fn adds(&self) -> impl Iterator<Item = &[usize]> {
        self.steps
            .iter()
            .map(Step::accumulators)
            .chain(self.actions.iter().map(Action::accumulators))
    }

    /// Whether a shuffle lies between this step and the next.
    pub fn ends_stage(&self, step: usize) -> bool {
        match self.steps.get(step) {
            Some(Step::Lookup { .. }) => self.lookup == LookupBy::ShuffleJoin,
            step => step == Some(&Step::Shuffle),
        }
    }

    /// The stage that evaluates a step, counted from the first of any action that needs it.
    pub fn stage_of(&self, step: usize) -> u32 {
        self.route_to(step).filter(|&it| self.ends_stage(it)).count() as u32
    }

    /// The most stages that an action has.
    pub fn stages(&self) -> u32 {
        let last_stages = (0..self.actions.len()).map(|it| self.stage_of(self.action_step(it)));
        last_stages.max().unwrap_or(0) + 1
    }
}
