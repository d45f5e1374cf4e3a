//! Explains a miscount from the trace of attempts and faults.
//!
//! Spark's rule is that every attempt that succeeded counts for the steps that it evaluated. The
//! value that this rule predicts is worked out first, and a cause is named only if that is the
//! value observed. So a cause is never a guess.

use std::{
    cell::OnceCell,
    cmp::Ordering,
    collections::{BTreeMap, BTreeSet},
};

use castally_engine::fault::{FaultKind, Moment, Target};
use castally_scenario::{Action, Step};

use super::{Judge, checkpoint::Checkpoint, reason::Reason, values::brief};
use crate::{
    observation::{AttemptSeen, FaultSeen, Observation, Outcome, Reading},
    oracle::Share,
};

/// More reasons than this are only counted.
const MOST_REASONS: usize = 4;

pub(super) struct Explanation {
    /// Whether Spark's rules, applied to the attempts, give the observed value.
    pub accounts_for_it: bool,
    /// Whether the attempts counted only too much, or only too little.
    pub direction: Option<Ordering>,
    pub cause: String,
}

type Credit<'a> = (Share, &'a AttemptSeen);

pub(super) struct Trace<'a> {
    judge: &'a Judge<'a>,
    observation: &'a Observation,
    /// Sorted by segment, stage, partition and end, once a value needs explaining.
    sorted: OnceCell<Vec<&'a AttemptSeen>>,
}

impl<'a> Trace<'a> {
    pub fn new(judge: &'a Judge, observation: &'a Observation) -> Self {
        Self { judge, observation, sorted: OnceCell::new() }
    }

    pub fn explain(
        &self,
        checkpoint: &Checkpoint,
        accumulator: usize,
        is_observed: impl Fn(&Reading) -> bool,
    ) -> Explanation {
        let credits = self.credits(checkpoint, accumulator);
        let shares: Vec<Share> = credits.iter().map(|credit| credit.0).collect();
        let predicted = checkpoint.truth.value_of(self.judge.oracle, accumulator, &shares);
        let accounts_for_it = is_observed(&predicted);
        if !accounts_for_it {
            let cause = format!(
                "the attempts do not explain it (by Spark's rules they give {})",
                brief(&predicted)
            );
            return Explanation { accounts_for_it, direction: None, cause };
        }
        let reasons = self.reasons(checkpoint, accumulator, &credits);
        let directions: BTreeSet<_> = reasons.keys().map(|reason| reason.direction()).collect();
        let mut causes: Vec<String> = reasons
            .iter()
            .take(MOST_REASONS)
            .map(|(&why, which)| why.in_words(self.judge, which))
            .collect();
        if reasons.len() > MOST_REASONS {
            causes.push(format!("and {} more", reasons.len() - MOST_REASONS));
        }
        let direction = directions.first().copied().filter(|_| directions.len() == 1);
        Explanation { accounts_for_it, direction, cause: causes.join("; ") }
    }

    /// The attempts at one partition of one step, in the order in which they ended.
    fn attempts_at(&self, share: Share) -> &[&'a AttemptSeen] {
        let place = |it: &AttemptSeen| (it.job / self.judge.actions(), it.stage, it.partition);
        let sorted = self.sorted.get_or_init(|| {
            let mut sorted = Vec::from_iter(&self.observation.attempts);
            sorted.sort_by_key(|it| (place(it), it.job, it.end));
            sorted
        });
        let wanted = (share.segment, self.judge.oracle.stage_of(share.step), share.partition);
        let start = sorted.partition_point(|it| place(it) < wanted);
        &sorted[start..sorted.partition_point(|it| place(it) <= wanted)]
    }

    /// What Spark's rules count up to the checkpoint, in the oracle's order.
    fn credits(&self, checkpoint: &Checkpoint, accumulator: usize) -> Vec<Credit<'a>> {
        let Judge { oracle, scenario, .. } = self.judge;
        let (steps, last_job) = (scenario.job.steps.len() as u32, checkpoint.job(self.judge));
        let mut credits = Vec::new();
        for segment in checkpoint.truth.segments.clone() {
            for step in oracle.adding_steps(accumulator) {
                let counts = |it: &AttemptSeen| {
                    it.outcome == Outcome::Succeeded
                        && it.job <= last_job
                        && it.evaluated.contains(&step.min(steps))
                        && (step < steps || it.job % self.judge.actions() == step - steps)
                };
                for partition in 0..oracle.segments()[segment as usize].partitions {
                    let share = Share { segment, step, partition, stopped_after: None };
                    let attempts = self.attempts_at(share).iter().filter(|it| counts(it));
                    credits.extend(attempts.map(|&it| {
                        let stopped_after = it.stopped_after.filter(|_| !self.cache_follows(step));
                        (Share { stopped_after, ..share }, it)
                    }));
                }
            }
        }
        credits
    }

    /// Each reason, with the partitions that it holds for.
    fn reasons(
        &self,
        checkpoint: &Checkpoint,
        accumulator: usize,
        credits: &[Credit],
    ) -> BTreeMap<Reason, BTreeSet<u32>> {
        let due = checkpoint.truth.shares(self.judge.oracle, accumulator, checkpoint.action);
        let mut uncounted = BTreeSet::from_iter(due);
        let mut reasons: BTreeMap<Reason, BTreeSet<u32>> = BTreeMap::new();
        let whole = |share: Share| Share { stopped_after: None, ..share };
        for credits in credits.chunk_by(|left, right| whole(left.0) == whole(right.0)) {
            let (share, first) = credits[0];
            let mut blame = |reason| reasons.entry(reason).or_default().insert(share.partition);
            if !uncounted.remove(&whole(share)) {
                blame(Reason::TakeWentBeyond { take: first.job });
            } else if credits.len() == 1 && share.stopped_after.is_some() {
                blame(Reason::TakeStopped { take: first.job });
            }
            for pair in credits.windows(2) {
                blame(self.why_again(pair[0], pair[1].1));
            }
        }
        for share in uncounted {
            reasons.entry(self.why_never(share)).or_default().insert(share.partition);
        }
        reasons
    }

    fn why_again(&self, (share, earlier): Credit, again: &AttemptSeen) -> Reason {
        let oracle = self.judge.oracle;
        let feeds_shuffle = oracle.stage_of(share.step) < oracle.stage_of(u32::MAX);
        let stored = feeds_shuffle || self.cache_follows(share.step);
        let action =
            &self.judge.scenario.job.actions[(earlier.job % self.judge.actions()) as usize];
        if share.stopped_after.is_some() && matches!(action, Action::Take(_)) {
            return Reason::TakeThenAgain { take: earlier.job, job: again.job };
        }
        if !stored && again.job > earlier.job {
            return Reason::LaterAction { job: again.job };
        }
        if again.job == earlier.job && again.start < earlier.end {
            return Reason::SucceededTwice;
        }
        let faults = self.observation.faults.iter();
        let losses = faults.filter(|seen| seen.at <= again.end && loses_work_of(seen, earlier));
        // A pause or a partition loses nothing unless it outlasts the driver's patience.
        match losses
            .max_by_key(|seen| (seen.at >= earlier.start, !seen.fault.kind.lasts(), seen.at))
        {
            Some(seen) => {
                let after = seen.fault.kind;
                let executor = seen.executor.filter(|_| !after.drops_partition());
                Reason::Recomputed { after, executor }
            }
            None => Reason::RecomputedUnseen,
        }
    }

    fn why_never(&self, share: Share) -> Reason {
        let attempts = self.attempts_at(share);
        // The block's author ran on the executor where another attempt then found it.
        let reader = attempts.iter().find(|it| it.outcome == Outcome::Succeeded);
        let unsuccessful = attempts.iter().filter(|it| it.outcome != Outcome::Succeeded);
        let author = unsuccessful.min_by_key(|it| {
            (reader.is_none_or(|reader| reader.executor != it.executor), it.start)
        });
        match author {
            Some(author) if self.cache_follows(share.step) => Reason::cached_by(author.outcome),
            _ => Reason::NeverCounted,
        }
    }

    fn cache_follows(&self, step: u32) -> bool {
        let Judge { oracle, scenario, .. } = self.judge;
        let mut later = scenario.job.steps.iter().zip(0..).skip(step as usize);
        later.any(|(it, index)| {
            *it == Step::Cache && oracle.stage_of(index) == oracle.stage_of(step)
        })
    }
}

/// Whether a fault can have destroyed what an attempt stored.
fn loses_work_of(seen: &FaultSeen, attempt: &AttemptSeen) -> bool {
    use FaultKind::*;
    match (seen.fault.kind, seen.fault.target, seen.fault.moment) {
        (ExecutorKill | RelayKill | ConnectionReset | ExecutorPause | NetworkPartition, ..) => {
            seen.executor == Some(attempt.executor)
        }
        (CacheEviction | ShuffleLoss, Target::Partition(partition), _)
        | (CacheEviction | ShuffleLoss, Target::Here, Moment::Attempt { partition, .. }) => {
            partition == attempt.partition
        }
        (CacheEviction | ShuffleLoss, ..) => {
            seen.executor.is_none_or(|executor| executor == attempt.executor)
        }
        _ => false,
    }
}
