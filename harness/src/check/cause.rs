//! Explains a miscount of a scenario's accumulator.
//!
//! The judge says which work counted, and the oracle what value that gives. A cause is named only
//! if that is the value observed, so it is never a guess.

use std::{
    cell::OnceCell,
    cmp::Ordering,
    collections::{BTreeMap, BTreeSet},
};

use castally_trace::{
    Attempt, Cause, Extent, Language, Reason, Trace,
    judge::{self, Work},
};

use super::{Checker, checkpoint::Checkpoint, words::brief};
use crate::{
    observation::Reading,
    oracle::{Share, Stop},
    outline,
};

pub(super) struct Explanation {
    /// Whether Spark's rules, applied to the attempts, give the observed value.
    pub accounts_for_it: bool,
    /// Whether the attempts counted only too much, or only too little.
    pub direction: Option<Ordering>,
    pub cause: String,
    /// What to change in the job, if the cause is known.
    pub fix: Option<String>,
}

type Credit<'a> = (Share, Work<'a>);

pub(super) struct Explainer<'a> {
    checker: &'a Checker<'a>,
    trace: &'a Trace,
    /// Both are sorted once a value needs explaining.
    counted: OnceCell<Vec<Work<'a>>>,
    attempts: OnceCell<Vec<&'a Attempt>>,
}

impl<'a> Explainer<'a> {
    pub fn new(checker: &'a Checker, trace: &'a Trace) -> Self {
        Self { checker, trace, counted: OnceCell::new(), attempts: OnceCell::new() }
    }

    pub fn explain(
        &self,
        checkpoint: &Checkpoint,
        accumulator: usize,
        is_observed: impl Fn(&Reading) -> bool,
    ) -> Explanation {
        let credits = self.credits(checkpoint, accumulator);
        let shares: Vec<Share> = credits.iter().map(|credit| credit.0).collect();
        let predicted =
            checkpoint.truth.value_of(&self.checker.oracle.workload, accumulator, &shares);
        let accounts_for_it = is_observed(&predicted);
        if !accounts_for_it {
            let cause = format!(
                "the attempts do not explain it (by Spark's rules they give {})",
                brief(&predicted)
            );
            return Explanation { accounts_for_it, direction: None, cause, fix: None };
        }
        let reasons = self.reasons(checkpoint, accumulator, &credits);
        let directions: BTreeSet<_> = reasons.keys().map(|it| it.cause.direction()).collect();
        let direction = directions.first().copied().filter(|_| directions.len() == 1);
        Explanation {
            accounts_for_it,
            direction,
            cause: Reason::all_in_words(&reasons, self.trace),
            fix: reasons.keys().next().map(|it| it.cause.fix(Language::default())),
        }
    }

    /// What Spark's rules count up to the checkpoint, in the oracle's order.
    fn credits(&self, checkpoint: &Checkpoint, accumulator: usize) -> Vec<Credit<'a>> {
        let counted = self.counted.get_or_init(|| judge::counted(self.trace));
        let from = |segment| counted.partition_point(|it| it.place(self.trace).0 < segment);
        let period = &checkpoint.truth.segments;
        let adding = BTreeSet::from_iter(self.checker.oracle.workload.adding_steps(accumulator));
        let last_job = checkpoint.job(self.checker);
        let credit = |&work: &Work<'a>| {
            let (segment, step, partition) = work.place(self.trace);
            let stopped_after = match work.evaluation.extent {
                Extent::Stopped(_)
                    if judge::is_cached_after(self.trace, work.attempt.stage, step) =>
                {
                    None
                }
                Extent::Stopped(after) => after.map(|yielded| Stop {
                    action: work.attempt.job % self.checker.actions(),
                    yielded,
                }),
                Extent::Whole => None,
            };
            (Share { segment, step, partition, stopped_after }, work)
        };
        counted[from(period.start)..from(period.end)]
            .iter()
            .filter(|it| it.attempt.job <= last_job && adding.contains(&it.evaluation.step))
            .map(credit)
            .collect()
    }

    /// Each reason, with the partitions that it holds for.
    fn reasons(
        &self,
        checkpoint: &Checkpoint,
        accumulator: usize,
        credits: &[Credit],
    ) -> BTreeMap<Reason, BTreeSet<u32>> {
        let due =
            checkpoint.truth.shares(&self.checker.oracle.workload, accumulator, checkpoint.action);
        let mut uncounted = BTreeSet::from_iter(due);
        let mut reasons: BTreeMap<Reason, BTreeSet<u32>> = BTreeMap::new();
        let whole = |share: Share| Share { stopped_after: None, ..share };
        for credits in credits.chunk_by(|left, right| whole(left.0) == whole(right.0)) {
            let (share, first) = credits[0];
            let mut blame = |reason| reasons.entry(reason).or_default().insert(share.partition);
            if !uncounted.remove(&whole(share)) {
                blame(Reason::in_job(Cause::TakeWentBeyond, first.attempt.job));
            } else if credits.len() == 1 && share.stopped_after.is_some() {
                blame(Reason::in_job(Cause::TakeStopped, first.attempt.job));
            }
            for pair in credits.windows(2) {
                blame(judge::why_again(self.trace, pair[0].1, pair[1].1));
            }
        }
        for share in uncounted {
            let reason = judge::why_never(self.trace, share.step, self.attempts_at(share));
            reasons.entry(reason).or_default().insert(share.partition);
        }
        reasons
    }

    /// The attempts at the task that was to evaluate a share.
    fn attempts_at(&self, share: Share) -> &[&'a Attempt] {
        let task = |it: &Attempt| {
            (
                self.trace.batch_of(it),
                outline::stage_number(self.checker.scenario, it.stage),
                it.partition,
            )
        };
        let sorted = self.attempts.get_or_init(|| {
            let mut sorted = Vec::from_iter(&self.trace.attempts);
            sorted.sort_by_cached_key(|it| (task(it), it.job, it.end));
            sorted
        });
        let stage = self.checker.scenario.job.stage_of(share.step as usize);
        let wanted = (share.segment, stage, share.partition);
        let start = sorted.partition_point(|it| task(it) < wanted);
        &sorted[start..sorted.partition_point(|it| task(it) <= wanted)]
    }
}
