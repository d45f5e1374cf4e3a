//! Carries out a fault plan: finds each fault's victim, and records the faults that had one.

use std::time::Duration;

use super::{Driver, Effect, job::TaskKey};
use crate::{
    FiredFault,
    fault::{Fault, FaultKind, FaultPlan, Moment, Target},
    ids::{ExecutorId, JobId},
    protocol::{Order, StepKind},
};

#[derive(Default)]
pub(super) struct Injector {
    plan: FaultPlan,
    jobs: u32,
    broadcasts: u32,
    /// When the last fault that lasts is over.
    calm_at: Duration,
}

impl Injector {
    pub fn number_job(&mut self) -> u32 {
        self.jobs += 1;
        self.jobs - 1
    }

    /// The next broadcast's number and the part of the plan that executors carry out, if any.
    pub fn number_broadcast(&mut self) -> Option<(u32, FaultPlan)> {
        let number = self.broadcasts;
        self.broadcasts += 1;
        let mut plan = self.plan.clone();
        plan.chances.retain(|kind, chance| kind.hits_block() && *chance > 0.0);
        plan.script.retain(
            |fault| matches!(fault.moment, Moment::Block { broadcast, .. } if broadcast == number),
        );
        (!plan.chances.is_empty() || !plan.script.is_empty()).then_some((number, plan))
    }
}

impl Driver {
    pub fn arm(&mut self, plan: FaultPlan, next_job: u32, next_broadcast: u32) {
        self.injector =
            Injector { plan, jobs: next_job, broadcasts: next_broadcast, ..self.injector };
    }

    pub fn calm_at(&self) -> Duration {
        self.injector.calm_at
    }

    /// The faults due at a launch. An attempt can fail in one way only.
    pub(super) fn faults_of_attempt(&self, job: u32, key: TaskKey, attempt: u32) -> Vec<Fault> {
        let moment = Moment::Attempt { job, stage: key.stage, partition: key.partition, attempt };
        let mut due = self.injector.plan.due(moment, self.config.max_attempts);
        let mut fails = false;
        due.retain(|fault| {
            fault.kind > FaultKind::TaskPanic || !std::mem::replace(&mut fails, true)
        });
        due
    }

    pub(super) fn inflict_after_job(&mut self, id: JobId) {
        let Some(job) = self.jobs[&id].number else { return };
        for fault in self.injector.plan.due(Moment::AfterJob { job }, self.config.max_attempts) {
            self.inflict(fault, Some(id), None);
        }
    }

    pub(super) fn block_reached(&mut self, fault: Fault, executor: ExecutorId) {
        match fault.kind {
            FaultKind::RelayKill => self.disturb(fault, executor),
            kind if kind.hits_block() => self.note_fired(fault, Some(executor)),
            _ => self.inflict(fault, None, Some(executor)),
        }
    }

    /// `here` is the executor of the fault's moment.
    pub(super) fn inflict(&mut self, fault: Fault, job: Option<JobId>, here: Option<ExecutorId>) {
        if fault.kind.disturbs_executor() {
            let victim = match fault.target {
                Target::Here => here,
                Target::Executor(slot) => self.members.in_slot(slot),
                Target::Partition(partition) => job.and_then(|job| self.holder(job, partition)),
            };
            victim.into_iter().for_each(|victim| self.disturb(fault, victim));
        } else if fault.kind.drops_partition() {
            if let (
                Some(job),
                (Target::Partition(partition), _)
                | (Target::Here, Moment::Attempt { partition, .. }),
            ) = (job, (fault.target, fault.moment))
            {
                self.drop_partition(fault, job, partition);
            }
        } else if fault.kind.alters_attempt() && fault.kind != FaultKind::MergePanic {
            self.note_fired(fault, here);
        }
    }

    /// Who holds the latest stored form of a partition, or else who last worked on it.
    fn holder(&self, job: JobId, partition: u32) -> Option<ExecutorId> {
        let job = &self.jobs[&job];
        let stored = job.steps().rev().find_map(|step| self.locations.holder(step.id, partition));
        let mut tasks =
            job.stages.iter().rev().filter_map(|stage| stage.tasks.get(partition as usize));
        stored.or_else(|| tasks.find_map(|task| task.last_executor))
    }

    fn disturb(&mut self, fault: Fault, victim: ExecutorId) {
        if !self.members.is_alive(victim) || self.members.is_doomed(victim) {
            return;
        }
        let kind =
            if fault.kind == FaultKind::RelayKill { FaultKind::ExecutorKill } else { fault.kind };
        if matches!(kind, FaultKind::ExecutorKill | FaultKind::ConnectionReset) {
            self.members.doom(victim);
        }
        self.effects.push(Effect::Disturb(victim, kind, fault.duration));
        self.note_fired(fault, Some(victim));
    }

    fn drop_partition(&mut self, fault: Fault, job: JobId, partition: u32) {
        let kind = if fault.kind == FaultKind::CacheEviction {
            StepKind::Cache
        } else {
            StepKind::Shuffle
        };
        let mut last_holder = None;
        for step in self.jobs[&job].steps().filter(|step| step.kind == kind) {
            if let Some(holder) = self.locations.remove(step.id, partition) {
                self.effects
                    .order(holder, Order::Discard { step: step.id, partition: Some(partition) });
                last_holder = Some(holder);
            }
        }
        if last_holder.is_some() {
            self.note_fired(fault, last_holder);
            self.plan_all();
        }
    }

    pub(super) fn note_fired(&mut self, fault: Fault, executor: Option<ExecutorId>) {
        if fault.kind.lasts() && fault.kind != FaultKind::Straggler {
            self.injector.calm_at = self.injector.calm_at.max(self.now + fault.duration);
        }
        if self.config.trace {
            self.trace.faults.push(FiredFault {
                fault,
                executor: executor.map(|id| id.slot),
                at: self.now,
            });
        }
    }
}
