//! Each check is shown an observation that is right, and ones that are wrong in one way.

mod causes;
mod verdicts;

use std::time::Duration;

use castally_engine::fault::{Fault, FaultKind, Moment, Target};
use castally_scenario::{Action, Counting, Scenario, Step};
use castally_trace::{Attempt, Evaluation, FiredFault, Outcome};
use serde_json::json;

use super::*;
use crate::{
    Castally,
    observation::{Answer, JobSeen},
    oracle::Oracle,
    oracle::tests::{add, job, six_rows},
    outline,
};

/// A job that counts six records in three partitions, and a trace of it being written.
struct Case {
    scenario: Scenario,
    seen: Observation,
    clock: Duration,
}

impl Case {
    fn new(steps: &[Step], actions: &[Action]) -> Self {
        let scenario = job(steps, actions, "count", None);
        Self { scenario, seen: Observation::default(), clock: Duration::ZERO }
    }

    /// One `count` of `add`, observed rightly.
    fn right() -> Self {
        let mut case = Self::new(&[add()], &[Action::Count]);
        case.succeed(0, &[0, 1, 2], &[0]).finish(Answer::Count(6), 6);
        case
    }

    fn tick(&mut self) -> Duration {
        self.clock += Duration::from_millis(1);
        self.clock
    }

    /// Partition `p` runs on executor `p % 2`.
    fn attempt(&mut self, stage: u32, partition: u32, outcome: Outcome) -> &mut Attempt {
        let (start, end) = (self.tick(), self.tick());
        self.seen.trace.attempts.push_mut(Attempt {
            job: self.seen.jobs.len() as u32,
            stage,
            partition,
            attempt: 0,
            executor: partition % 2,
            start,
            end,
            outcome,
            evaluated: Vec::new(),
        })
    }

    fn succeed(&mut self, stage: u32, partitions: &[u32], evaluated: &[u32]) -> &mut Self {
        for &partition in partitions {
            self.attempt(stage, partition, Outcome::Succeeded).evaluated =
                evaluated.iter().map(|&step| Evaluation::whole(step, partition)).collect();
        }
        self
    }

    fn fire(&mut self, kind: FaultKind, target: Target) -> &mut Self {
        let moment = Moment::AfterJob { job: 0 };
        let fault = Fault { kind, moment, target, duration: Duration::ZERO };
        let executor = if let Target::Executor(executor) = target { Some(executor) } else { None };
        let at = self.tick();
        self.seen.trace.faults.push(FiredFault { fault, executor, at });
        self
    }

    fn finish(&mut self, answer: Answer, total: u64) -> &mut Self {
        self.seen.jobs.push(JobSeen {
            segment: 0,
            action: self.seen.jobs.len() as u32,
            submitted: Duration::ZERO,
            finished: self.clock,
            result: Ok(answer),
            readings: Some(vec![crate::Json::of(&json!(total))]),
        });
        self
    }

    fn findings(&self) -> Findings {
        let (castally, data) = (Castally::default(), &six_rows());
        let oracle = &Oracle::new(&castally, &self.scenario, data);
        let (kinds, scenario) = (&castally.kinds, &self.scenario);
        let mut seen = self.seen.clone();
        outline::describe(&mut seen.trace, scenario);
        Checker { kinds, scenario, data, oracle, spark_semantics: false }.sample(&seen)
    }

    #[track_caller]
    fn passes(&self) {
        assert_eq!(self.findings().problems, []);
    }

    #[track_caller]
    fn fails(&self, symptom: Symptom, message: &str) {
        let problems = self.findings().problems.into_iter().map(|it| (it.symptom, it.message));
        assert_eq!(Vec::from_iter(problems), [(symptom, message.to_owned())]);
    }
}
