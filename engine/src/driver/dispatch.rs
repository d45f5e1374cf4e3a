//! Puts tasks on executors.

use std::{sync::Arc, time::Duration};

use super::{
    Driver, Effect, Timer,
    job::{Job, TaskKey},
};
use crate::{
    Action, Counting,
    fault::{Fault, FaultKind},
    ids::{AttemptId, ExecutorId, JobId},
    protocol::{Launch, Order, Part, Step, StepKind},
};

/// Short tasks queue on an executor, up to this much work a core, so that no core waits for the
/// driver between two of them.
const QUEUED_WORK: Duration = Duration::from_millis(1);
const MAX_QUEUED_TASKS: u32 = 64;

/// No task overtakes more than this many others that wait for a busy executor. That bounds the
/// deltas that wait for their neighbours.
const OVERTAKING: usize = 256;

pub(super) struct Running {
    pub key: TaskKey,
    /// Which attempt of its task this is.
    pub number: u32,
    pub executor: ExecutorId,
    pub start: Duration,
    /// The step of its stage at which it began.
    pub first_step: usize,
    pub merge_panic: Option<Fault>,
}

impl Driver {
    /// Starts a job. With no action, it collects from one task on each executor, never retried
    /// elsewhere, and never hit by a fault of its own.
    pub fn submit(&mut self, lineage: Vec<Arc<Step>>, action: Option<Action>) -> JobId {
        let id = JobId(self.fresh_id());
        let number = action.map(|_| self.injector.number_job());
        let job =
            Job::new(lineage, action.unwrap_or(Action::Collect), self.config.counting, number);
        self.jobs.insert(id, job);
        if number.is_some() {
            self.plan(id);
        } else {
            for executor in Vec::from_iter(self.members.all()) {
                let key = TaskKey { job: id, stage: 0, partition: executor.slot };
                match self.members.is_alive(executor) {
                    true => self.launch(key, executor),
                    false => self.job(id).accept(key.partition, Part::default()),
                }
            }
        }
        self.end_if_done(id);
        self.dispatch();
        id
    }

    pub(super) fn job(&mut self, id: JobId) -> &mut Job {
        self.jobs.get_mut(&id).expect("a job outlives its tasks")
    }

    pub(super) fn clear_pending(&mut self, job: JobId) {
        let bound = |end| TaskKey { job, stage: end, partition: end };
        self.pending.extract_if(bound(0)..=bound(u32::MAX), |_, _| true).for_each(drop);
    }

    /// Works out afresh which of a job's tasks can run.
    pub(super) fn plan(&mut self, id: JobId) {
        self.clear_pending(id);
        let job = &self.jobs[&id];
        if job.number.is_some() && job.ended.is_none() {
            self.pending.extend(job.runnable(id, &self.locations));
        }
    }

    /// After a stored partition is lost or a shuffle is complete, since jobs can share steps.
    pub(super) fn plan_all(&mut self) {
        Vec::from_iter(self.jobs.keys().copied()).into_iter().for_each(|id| self.plan(id));
    }

    pub(super) fn dispatch(&mut self) {
        while let Some((key, executor)) = self.next_placement() {
            self.pending.remove(&key);
            self.launch(key, executor);
        }
    }

    fn next_placement(&self) -> Option<(TaskKey, ExecutorId)> {
        let (least_load, least_busy) = self.members.by_load().next()?;
        let window = OVERTAKING.max((self.config.executors * self.config.cores) as usize);
        for (&key, &holder) in self.pending.iter().take(window) {
            let capacity = self.capacity(key);
            match holder {
                _ if least_load >= capacity => return None,
                None => return Some((key, least_busy)),
                Some(holder) if self.members.load(holder) < Some(capacity) => {
                    return Some((key, holder));
                }
                Some(_) => {}
            }
        }
        None
    }

    /// How many attempts an executor may have before it is too busy for this task.
    fn capacity(&self, key: TaskKey) -> u32 {
        let task_time = self.jobs[&key.job].stages[key.stage as usize].task_time;
        let queued = task_time.map_or(0, |time| QUEUED_WORK.as_nanos() / time.as_nanos().max(1));
        self.config.cores * (queued as u32 + 1).min(MAX_QUEUED_TASKS)
    }

    /// Launches a second attempt elsewhere, as soon as a core is free there.
    pub(super) fn speculate(&mut self, attempt: AttemptId) {
        let Some(&Running { key, executor, .. }) = self.running.get(&attempt) else { return };
        let elsewhere = self.members.by_load().find(|&(_, other)| other != executor);
        match elsewhere.filter(|&(load, _)| load < self.config.cores) {
            Some((_, other)) if self.job(key.job).task(key).running == 1 => self.launch(key, other),
            _ => self.watch(attempt),
        }
    }

    fn watch(&mut self, attempt: AttemptId) {
        if let Some(patience) = self.config.speculate_after {
            self.effects.push(Effect::Timer(patience, Timer::Speculate(attempt)));
        }
    }

    pub(super) fn launch(&mut self, key: TaskKey, executor: ExecutorId) {
        let attempt = AttemptId(self.fresh_id());
        let job = &self.jobs[&key.job];
        let stage = &job.stages[key.stage as usize];
        let Some((first_step, holder)) = stage.start(key.partition, &self.locations) else {
            return;
        };
        let steps = stage.steps[first_step..].to_vec();
        let inputs = match (holder, steps[0].kind) {
            (Some(holder), _) => vec![(key.partition, holder)],
            (None, StepKind::Shuffle) => self.locations.inputs(steps[0].id, key.partition),
            (None, _) => Vec::new(),
        };
        let broadcasts = steps.iter().flat_map(|step| &step.broadcasts);
        let inline = broadcasts.filter_map(|id| self.broadcasts.get_mut(id)?.inline()).collect();
        let (sink, job_number) = (job.sink(key.stage), job.number);

        let task = self.job(key.job).task(key);
        let number = task.attempts;
        task.attempts += 1;
        task.running += 1;
        task.last_executor = Some(executor);
        self.members.shift_load(executor, 1);

        let due = job_number.map_or(Vec::new(), |job| self.faults_of_attempt(job, key, number));
        let merge_panic = due.iter().find(|fault| fault.kind == FaultKind::MergePanic).copied();
        self.running.insert(
            attempt,
            Running { key, number, executor, start: self.now, first_step, merge_panic },
        );
        let launch = Launch {
            attempt,
            partition: key.partition,
            steps,
            inputs,
            sink,
            cache_early: self.config.counting == Counting::Spark,
            inline,
            faults: due.iter().map(|fault| (fault.kind, fault.duration)).collect(),
        };
        due.into_iter().for_each(|fault| self.inflict(fault, Some(key.job), Some(executor)));
        self.effects.order(executor, Order::Launch(Box::new(launch)));
        if job_number.is_some() {
            self.watch(attempt);
        }
    }
}
