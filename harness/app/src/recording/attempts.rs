//! Joins what an executor, its Python workers and the driver each saw of an attempt.

use std::{collections::HashMap, time::Duration};

use castally_engine::fault::{Fault, FaultKind, Moment, Target};
use castally_trace::{
    Attempt, Delta, Evaluation, Extent, FiredFault, Outcome, Purpose, QueryFunction, Step, StepId,
};

use super::{Id, Reader, steps::StepKey};
use crate::{
    AppFault,
    events::{self, Ended, PythonWorked, Records, Worked},
};

#[derive(Default)]
pub(super) struct TaskEvents {
    worked: Option<(Duration, Worked)>,
    python: Vec<PythonWorked>,
    ended: Option<(Duration, Ended)>,
}

impl Reader {
    pub(super) fn worked(&mut self, worked: Worked) {
        for read in &worked.broadcasts {
            let step = read.rdd.map(|rdd| self.rdd_step((worked.context, rdd)));
            self.read_broadcast((worked.context, read.id), worked.process, step);
        }
        let key = (worked.context, worked.task);
        self.tasks.entry(key).or_default().worked = Some((self.now, worked));
    }

    pub(super) fn python_worked(&mut self, worked: PythonWorked) {
        for &id in &worked.broadcasts {
            self.read_broadcast((worked.context, id), worked.process, None);
        }
        self.tasks.entry((worked.context, worked.task)).or_default().python.push(worked);
    }

    pub(super) fn ended(&mut self, ended: Ended) {
        let key = (ended.context, ended.task);
        self.tasks.entry(key).or_default().ended.get_or_insert((self.now, ended));
    }

    pub(super) fn fired(&mut self, number: usize, listed: &AppFault, stage: Id) {
        let stage = self.stages.of(stage);
        let job = self.made.stages.get(&stage).map_or(0, |facts| facts.job);
        let fault = Fault {
            kind: listed.kind,
            moment: Moment::Attempt { job, stage, partition: listed.partition, attempt: 0 },
            target: listed.lost.map_or(Target::Here, |(_, partition)| Target::Partition(partition)),
            duration: Duration::ZERO,
        };
        self.made.trace.faults.push(FiredFault { fault, executor: None, at: self.now });
        self.made.fired.insert(number);
    }

    /// The optimizer's work stands in the trace as a job of one task.
    pub(super) fn optimized(&mut self, context: u32, evaluations: Vec<events::Evaluation>) {
        let job = self.jobs.of((context, u32::MAX - self.made.trace.jobs.len() as u32));
        let call = self.call.clone();
        let operation = call.as_ref().map_or("a query", |call| &call.operation);
        let location = call.as_ref().map(|call| call.location.clone());
        self.add_job(job, operation, location.clone(), Purpose::Whole, 0);
        let host = self.steps.of(StepKey::Local(job));
        *self.step_mut(host) =
            Step { operation: "LocalRelation".into(), location, ..Step::default() };
        let evaluate = |seen: events::Evaluation| {
            let identity = seen.function.map(|function| format!("udf {function}"));
            let facts = QueryFunction { identity, host, ..QueryFunction::default() };
            let step =
                self.add_function(seen.function.unwrap_or(u32::MAX), seen.copy.unwrap_or(0), facts);
            self.evaluation(step, 0, seen)
        };
        let evaluated =
            evaluations.into_iter().filter(|it| !it.deltas.is_empty()).map(evaluate).collect();
        self.made.trace.attempts.push(Attempt {
            job,
            stage: u32::MAX - job,
            partition: 0,
            attempt: 0,
            executor: 0,
            start: self.now,
            end: self.now,
            outcome: Outcome::Succeeded,
            evaluated,
        });
        self.made.records.push(Records::default());
    }

    pub(super) fn finish_attempts(&mut self) {
        for ((context, _), task) in std::mem::take(&mut self.tasks) {
            self.attempt(context, task);
        }
        let trace = &mut self.made.trace;
        for fired in trace.faults.iter_mut().filter(|it| it.fault.kind == FaultKind::ExecutorKill) {
            let is_victim = |it: &&Attempt| it.outcome == Outcome::Lost && it.end >= fired.at;
            fired.executor = trace.attempts.iter().find(is_victim).map(|victim| victim.executor);
        }
    }

    fn attempt(&mut self, context: u32, TaskEvents { worked, python, ended }: TaskEvents) {
        // The job may end before the driver hears of an attempt that it no longer needs.
        let (end, stage, partition, attempt) = match (&ended, &worked) {
            (Some((at, it)), _) => (*at, it.stage, it.partition, it.attempt),
            (_, Some((at, it))) => (*at, it.stage, it.partition, it.attempt),
            _ => return,
        };
        let ended = ended.map(|(_, ended)| ended);
        let outcome = ended.as_ref().map_or(Outcome::Discarded, |it| it.outcome);
        let stage = self.stages.of((context, stage));
        let Some(last_step) = self.made.trace.stages.get(&stage).map(|it| it.last_step) else {
            return;
        };
        let mut seen = worked.map(|(_, worked)| worked.evaluations).unwrap_or_default();
        let computed = Vec::from_iter(seen.iter().filter_map(|it| Some((it.rdd?, it.partition?))));
        // The JVM drops a worker's updates if it stops reading that worker early, as a limit does.
        let arrived = |it: &PythonWorked| {
            outcome != Outcome::Succeeded || self.receipts.contains(&it.receipt)
        };
        let python = Vec::from_iter(python.into_iter().filter(arrived));
        seen.extend(python.into_iter().flat_map(|worked| worked.evaluations));

        let mut place = Placer { context, computed, copies: HashMap::new(), last_step, partition };
        let evaluate = |seen: events::Evaluation| {
            let (step, partition) = place.of(self, &seen);
            self.evaluation(step, partition, seen)
        };
        let evaluated = seen.into_iter().map(evaluate).collect();
        self.made.trace.attempts.push(Attempt {
            job: self.made.stages[&stage].job,
            stage,
            partition,
            attempt,
            executor: ended.as_ref().and_then(|it| it.executor.parse().ok()).unwrap_or(0),
            start: end
                .saturating_sub(Duration::from_millis(ended.as_ref().map_or(0, |it| it.millis))),
            end,
            outcome,
            evaluated,
        });
        self.made.records.push(ended.map(|it| it.records).unwrap_or_default());
    }

    fn evaluation(&self, step: StepId, partition: u32, seen: events::Evaluation) -> Evaluation {
        // Spark's own accumulators were never announced.
        let delta = |seen: events::Delta| {
            let accumulator = *self.accumulators.get(&seen.accumulator)?;
            let lines = seen.lines.iter().map(|line| self.local(line)).collect();
            Some(Delta { accumulator, adds: seen.adds, value: seen.value, lines })
        };
        let extent = if seen.is_whole { Extent::Whole } else { Extent::Stopped(None) };
        Evaluation {
            step,
            partition,
            extent,
            deltas: seen.deltas.into_iter().filter_map(delta).collect(),
        }
    }
}

/// Finds the step and partition of each evaluation of one attempt.
struct Placer {
    context: u32,
    /// The RDDs that the attempt computed, each with its partition.
    computed: Vec<(u32, u32)>,
    /// How often each Python function has run, and where if that was known.
    copies: HashMap<(u32, Option<(u32, u32)>), u32>,
    last_step: StepId,
    partition: u32,
}

impl Placer {
    fn of(&mut self, reader: &mut Reader, seen: &events::Evaluation) -> (StepId, u32) {
        let partition = seen.partition.unwrap_or(self.partition);
        if let Some(step) = &seen.step {
            return (reader.steps.of(StepKey::Python(step.clone())), partition);
        }
        if let Some((function, ((rdd, partition), copy))) =
            seen.function.and_then(|it| Some((it, self.host(reader, it, seen)?)))
        {
            return (reader.function_step((self.context, rdd), function, copy), partition);
        }
        let Some(rdd) = seen.rdd.map(|rdd| (self.context, rdd)) else {
            // Python code of a kind that the probe cannot follow from one query to the next.
            if seen.copy.is_none() {
                let facts = QueryFunction { host: self.last_step, ..QueryFunction::default() };
                reader.made.trace.query_functions.insert(self.last_step, facts);
            }
            return (self.last_step, self.partition);
        };
        if seen.deltas.iter().any(|it| reader.accumulators.contains_key(&it.accumulator)) {
            reader.note_adding_rdd(rdd);
        }
        (reader.rdd_step(rdd), partition)
    }

    /// The RDD and partition in which a function ran, and which copy of it that was.
    fn host(
        &mut self,
        reader: &Reader,
        function: u32,
        seen: &events::Evaluation,
    ) -> Option<((u32, u32), u32)> {
        let runs_it = |(rdd, _): &(u32, u32)| {
            let mut listed = reader.operators.get(&(self.context, *rdd)).into_iter().flatten();
            listed.any(|it| it.function == Some(function))
        };
        let told = seen.rdd.zip(seen.partition);
        if let Some(copy) = seen.copy {
            return Some((told?, copy));
        }
        let sure = told.filter(runs_it);
        let earlier = self.copies.entry((function, sure)).or_default();
        let earlier = std::mem::replace(earlier, *earlier + 1);
        // Some operators pickle their function on the driver, before they have an RDD.
        let by_order = || self.computed.iter().copied().filter(runs_it).nth(earlier as usize);
        match sure {
            Some(place) => Some((place, earlier)),
            None => Some((by_order().or(told).or(self.computed.first().copied())?, 0)),
        }
    }
}
