//! What follows the end of an attempt: a commit, a retry, or the end of its job.

use std::time::Duration;

use super::{Driver, Effect, dispatch::Running};
use crate::{
    AttemptOutcome, AttemptRecord, Error,
    ids::{AttemptId, ExecutorId, JobId},
    protocol::{Done, Order, Part, StepKind, TaskEnding},
};

impl Driver {
    /// An attempt that is not running was cancelled, lost or already heard from, and is ignored.
    pub(super) fn finished(&mut self, id: AttemptId, outcome: TaskEnding) {
        let Some(attempt) = self.retire(id) else { return };
        let key = attempt.key;
        match outcome {
            TaskEnding::Done(done) => self.succeeded(attempt, *done),
            TaskEnding::Failed(reason) => {
                self.record(&attempt, AttemptOutcome::Failed, None);
                self.failed(&attempt, reason);
            }
            TaskEnding::InputLost(partitions) => {
                self.record(&attempt, AttemptOutcome::Lost, None);
                let step =
                    self.jobs[&key.job].stages[key.stage as usize].steps[attempt.first_step].id;
                partitions
                    .into_iter()
                    .for_each(|partition| self.locations.doubt(step, partition, id));
                self.plan_all();
            }
            TaskEnding::BroadcastDestroyed(broadcast) => {
                self.record(&attempt, AttemptOutcome::Failed, None);
                self.end(key.job, Err(Error::BroadcastDestroyed(broadcast)));
            }
        }
    }

    fn retire(&mut self, id: AttemptId) -> Option<Running> {
        let attempt = self.running.remove(&id)?;
        self.members.shift_load(attempt.executor, -1);
        self.job(attempt.key.job).task(attempt.key).running -= 1;
        Some(attempt)
    }

    fn running_where(&self, test: impl Fn(&Running) -> bool) -> Vec<AttemptId> {
        self.running.iter().filter(|(_, attempt)| test(attempt)).map(|(&id, _)| id).collect()
    }

    fn cancel_where(&mut self, test: impl Fn(&Running) -> bool) {
        for id in self.running_where(test) {
            let Some(attempt) = self.retire(id) else { continue };
            self.effects.order(attempt.executor, Order::Cancel(id));
            self.record(&attempt, AttemptOutcome::Discarded, None);
        }
    }

    fn succeeded(&mut self, attempt: Running, done: Done) {
        let key = attempt.key;
        if self.job(key.job).task(key).running > 0 {
            self.cancel_where(|other| other.key == key);
        }
        let job = self.job(key.job);
        let stage = &mut job.stages[key.stage as usize];
        stage.task_time =
            Some(stage.task_time.map_or(done.busy, |mean| (mean * 3 + done.busy) / 4));
        let shuffle = stage.output.as_ref().map(|shuffle| shuffle.id);

        let mut committed = Ok(());
        if shuffle.is_none() && job.commits_prefix() {
            job.held.insert(key.partition, (attempt, done));
            while committed.is_ok()
                && let Some((attempt, done)) = self.job(key.job).next_held()
            {
                committed = self.commit(&attempt, done);
            }
        } else {
            committed = self.commit(&attempt, done);
        }

        match (committed, shuffle) {
            (Err(error), _) => self.end(key.job, Err(error)),
            (Ok(()), None) => self.end_if_done(key.job),
            (Ok(()), Some(_)) => {}
        }
        if shuffle.is_some_and(|shuffle| self.locations.is_complete(shuffle)) {
            self.plan_all();
        }
    }

    /// Merges an attempt's deltas, and only then makes what it stored visible.
    fn commit(&mut self, attempt: &Running, done: Done) -> Result<(), Error> {
        let key = attempt.key;
        let stage = &self.jobs[&key.job].stages[key.stage as usize];
        let steps = &stage.steps[attempt.first_step..];
        let mut sabotage = attempt.merge_panic.is_some();
        let merged = self.ledger.commit(
            steps.iter().map(|step| step.id),
            key.partition,
            &done.deltas,
            &mut sabotage,
        );

        if self.members.is_alive(attempt.executor) {
            let caches = steps[1..].iter().filter(|step| step.kind == StepKind::Cache);
            for step in caches.chain(&stage.output) {
                self.locations.add(step.id, key.partition, attempt.executor, self.next_id);
            }
        }
        if let Some(shuffle) = &stage.output {
            self.locations.route(shuffle.id, key.partition, &done.reducers);
        }
        let is_result = stage.output.is_none();
        if let Some(fault) = attempt.merge_panic.filter(|_| !sabotage) {
            self.note_fired(fault, Some(attempt.executor));
        }
        self.record(
            attempt,
            AttemptOutcome::Succeeded,
            done.stopped_early.then_some(done.part.records),
        );
        if is_result {
            self.job(key.job).accept(key.partition, done.part);
        }
        merged
    }

    fn failed(&mut self, attempt: &Running, reason: String) {
        let (key, max_attempts) = (attempt.key, self.config.max_attempts);
        let job = self.job(key.job);
        job.task(key).failures += 1;
        let task = *job.task(key);
        if task.failures >= max_attempts || job.number.is_none() {
            let (stage, partition, failures) = (key.stage, key.partition, task.failures);
            return self
                .end(key.job, Err(Error::TaskFailed { stage, partition, failures, reason }));
        }
        match self.jobs[&key.job].stages[key.stage as usize].start(key.partition, &self.locations) {
            _ if task.running > 0 => {}
            Some((_, holder)) => _ = self.pending.insert(key, holder),
            None => self.plan(key.job),
        }
    }

    /// A crash counts as a failure, so that a task that brings down every executor cannot loop.
    pub(super) fn lose_attempts(&mut self, executor: ExecutorId, crash: Option<&String>) {
        for id in self.running_where(|attempt| attempt.executor == executor) {
            let Some(attempt) = self.retire(id) else { continue };
            self.record(&attempt, AttemptOutcome::Lost, None);
            let job = self.job(attempt.key.job);
            if job.number.is_none() {
                job.accept(attempt.key.partition, Part::default());
                self.end_if_done(attempt.key.job);
            } else if let Some(crash) = crash {
                self.failed(&attempt, format!("executor {} {crash}", executor.slot));
            }
        }
        self.plan_all();
    }

    pub(super) fn end_if_done(&mut self, id: JobId) {
        if self.job(id).is_done() {
            self.end(id, Ok(self.now));
        } else if self.job(id).widen() {
            self.plan(id);
        }
    }

    fn end(&mut self, id: JobId, outcome: Result<Duration, Error>) {
        self.withdraw(id);
        self.job(id).ended = Some(outcome);
        self.inflict_after_job(id);
        self.effects.push(Effect::Notify);
    }

    /// Stops all that a job still has under way.
    pub(super) fn withdraw(&mut self, id: JobId) {
        self.clear_pending(id);
        self.cancel_where(|attempt| attempt.key.job == id);
        for (attempt, _) in std::mem::take(&mut self.job(id).held).into_values() {
            self.record(&attempt, AttemptOutcome::Discarded, None);
        }
    }

    pub fn has_ended(&self, id: JobId) -> bool {
        self.jobs[&id].ended.is_some()
    }

    /// The parts of an ended job's result in partition order, and when it ended.
    pub fn take_result(&mut self, id: JobId) -> Result<(Vec<Part>, Duration), Error> {
        let job = self.job(id);
        let at = job.ended.clone().unwrap_or(Err(Error::Stopped))?;
        Ok((job.take_results(), at))
    }

    fn record(&mut self, attempt: &Running, outcome: AttemptOutcome, stopped_after: Option<u64>) {
        let job = &self.jobs[&attempt.key.job];
        let Some(number) = job.number.filter(|_| self.config.trace) else { return };
        let steps = job.stages[attempt.key.stage as usize].steps[attempt.first_step..].iter();
        let counted = steps
            .filter(|step| outcome == AttemptOutcome::Succeeded && !step.accumulators.is_empty());
        self.trace.attempts.push(AttemptRecord {
            job: number,
            stage: attempt.key.stage,
            partition: attempt.key.partition,
            attempt: attempt.number,
            executor: attempt.executor.slot,
            start: attempt.start,
            end: self.now,
            outcome,
            evaluated: counted.map(|step| step.id).collect(),
            stopped_after,
        });
    }
}
