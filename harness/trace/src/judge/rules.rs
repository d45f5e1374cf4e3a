//! Spark's counting rules.
//!
//! The driver merges the adds of every attempt whose result it accepts, for each step that the
//! attempt evaluated, and never takes any back. So a partition counts once for each time that it
//! is computed, and not at all if only an attempt that failed computed it.

use castally_engine::fault::{FaultKind, Moment, Target};

use crate::{
    Attempt, Cause, Evaluation, Extent, FiredFault, Loss, Outcome, Purpose, Reason, StepId, Trace,
};

/// An evaluation, and the attempt that made it.
#[derive(Clone, Copy, Debug)]
pub struct Work<'a> {
    pub attempt: &'a Attempt,
    pub evaluation: &'a Evaluation,
}

impl Work<'_> {
    /// Two pieces of work with the same place handled the same records.
    pub fn place(&self, trace: &Trace) -> (u32, StepId, u32) {
        (trace.batch_of(self.attempt), self.evaluation.step, self.evaluation.partition)
    }
}

/// Whether the driver merges the adds of an attempt that ended so.
pub fn counts(outcome: Outcome) -> bool {
    outcome == Outcome::Succeeded
}

/// All the work that counted, by its place and then in the order in which it ended.
pub fn counted(trace: &Trace) -> Vec<Work<'_>> {
    let attempts = trace.attempts.iter().filter(|attempt| counts(attempt.outcome));
    let mut all = Vec::from_iter(attempts.flat_map(|attempt| {
        attempt.evaluated.iter().map(move |evaluation| Work { attempt, evaluation })
    }));
    all.sort_by_cached_key(|work| (work.place(trace), work.attempt.job, work.attempt.end));
    all
}

/// The caches of a stage that keep the output of `step`, or of a step after it.
fn caches_after(trace: &Trace, stage: u32, step: StepId) -> impl Iterator<Item = StepId> {
    let caches = trace.stages.get(&stage).into_iter().flat_map(|stage| &stage.caches);
    caches.copied().filter(move |&cache| trace.lineage.stage_ending_with(cache).contains(&step))
}

/// Whether the stage stores what comes of `step`, for which it reads whole partitions.
pub fn is_cached_after(trace: &Trace, stage: u32, step: StepId) -> bool {
    caches_after(trace, stage, step).next().is_some()
}

/// Why work that had counted was done, and counted, again.
pub fn why_again(trace: &Trace, earlier: Work, again: Work) -> Reason {
    let (step, first, second) = (earlier.evaluation.step, earlier.attempt, again.attempt);
    let shuffle = |attempt: &Attempt| trace.stages.get(&attempt.stage)?.shuffle;
    let same_shuffle = shuffle(first).is_some() && shuffle(first) == shuffle(second);
    let same_cache = caches_after(trace, first.stage, step)
        .any(|cache| caches_after(trace, second.stage, step).any(|other| other == cache));
    let same_task =
        (first.job, first.stage, first.partition) == (second.job, second.stage, second.partition);
    let reruns_task = !std::ptr::eq(first, second)
        && (same_task || (same_shuffle && first.partition == second.partition));
    if !same_cache && !reruns_task {
        return why_evaluated_anew(trace, earlier, again);
    }
    if second.job == first.job && second.start < first.end {
        return Cause::TwoAttempts.into();
    }
    let faults = trace.faults.iter();
    let losses = faults.filter(|fired| fired.at <= second.end && loses(fired, earlier));
    // A pause or a partition loses nothing unless it outlasts the driver's patience.
    let likeliest =
        losses.max_by_key(|fired| (fired.at >= first.start, !fired.fault.kind.lasts(), fired.at));
    let loss = likeliest.map(|fired| {
        let kind = fired.fault.kind;
        Loss { kind, executor: fired.executor.filter(|_| !kind.drops_partition()) }
    });
    let cause = match loss.map(|loss| loss.kind) {
        Some(FaultKind::CacheEviction) => Cause::CacheEvicted,
        Some(FaultKind::ShuffleLoss) => Cause::ShuffleLost,
        Some(_) if same_cache => Cause::CacheLostWithExecutor,
        None if same_cache => Cause::CacheEvicted,
        _ => Cause::ShuffleLost,
    };
    Reason { loss, ..cause.into() }
}

/// Why a step was evaluated again when nothing had stored its output.
pub fn why_evaluated_anew(trace: &Trace, earlier: Work, again: Work) -> Reason {
    let (first, second) = (earlier.attempt.job, again.attempt.job);
    let purpose = trace.jobs.get(&first).map(|job| job.purpose);
    let pair =
        |cause, earlier, job| Reason { earlier: Some(earlier), ..Reason::in_job(cause, job) };
    if first == second {
        Reason::in_job(Cause::SecondUse, second)
    } else if purpose == Some(Purpose::Sampling) {
        pair(Cause::Sampling, first, second)
    } else if earlier.evaluation.extent != Extent::Whole {
        pair(Cause::PartialAction, first, second)
    } else {
        Reason::in_job(Cause::SecondAction, second)
    }
}

/// Why `step` never counted for a partition, given every attempt at the task that was to run it.
pub fn why_never(trace: &Trace, step: StepId, attempts: &[&Attempt]) -> Reason {
    // The block's author ran on the executor where another attempt then found it.
    let reader = attempts.iter().find(|it| counts(it.outcome));
    let author = attempts
        .iter()
        .filter(|it| !counts(it.outcome))
        .min_by_key(|it| (reader.is_none_or(|reader| reader.executor != it.executor), it.start));
    let author = author.filter(|author| is_cached_after(trace, author.stage, step));
    let cause = author.map_or(Cause::NeverCounted, |author| match author.outcome {
        Outcome::Discarded => Cause::CachedBySlowAttempt,
        Outcome::Lost => Cause::CachedByLostAttempt,
        Outcome::Failed | Outcome::Succeeded => Cause::CachedByFailedAttempt,
    });
    cause.into()
}

/// Whether a fault can have destroyed what was stored of this work.
fn loses(fired: &FiredFault, Work { attempt, evaluation }: Work) -> bool {
    use FaultKind::*;
    match (fired.fault.kind, fired.fault.target, fired.fault.moment) {
        (ExecutorKill | RelayKill | ConnectionReset | ExecutorPause | NetworkPartition, ..) => {
            fired.executor == Some(attempt.executor)
        }
        (CacheEviction | ShuffleLoss, Target::Partition(partition), _)
        | (CacheEviction | ShuffleLoss, Target::Here, Moment::Attempt { partition, .. }) => {
            partition == attempt.partition || partition == evaluation.partition
        }
        (CacheEviction | ShuffleLoss, ..) => {
            fired.executor.is_none_or(|executor| executor == attempt.executor)
        }
        _ => false,
    }
}
