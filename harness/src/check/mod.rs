//! Holds what a backend observed to the scenario and its oracle. Nothing here knows which backend that was.

mod cause;
mod checkpoint;
mod faults;
mod idle;
mod jobs;
mod leaks;
mod tables;
#[cfg(test)]
mod tests;
mod thresholds;
mod values;
mod windows;
mod words;

use std::collections::BTreeMap;

pub use castally_results::Symptom;
use castally_results::{AccumulatorResult, Finding};
use castally_scenario::{Counting, Scenario, data::Data};
pub use leaks::closed;
pub use thresholds::thresholds;
pub use values::cut_off;
pub use words::{fault_in_words, moment_in_words};

use crate::{kinds::Kinds, observation::Observation, oracle::Oracle, outline};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Findings {
    pub problems: Vec<Finding>,
    /// What went wrong only as `[expect]` allows, and what the sample left untested.
    pub notes: Vec<String>,
    /// Why an accumulator differs from the oracle, by its name.
    causes: BTreeMap<String, String>,
}

impl Findings {
    pub fn fail(&mut self, symptom: Symptom, message: impl Into<String>) {
        self.problems.push(Finding::new(symptom, "the job", message));
    }
}

/// What the observations of one point are held to.
#[derive(Clone, Copy)]
pub struct Checker<'a> {
    pub kinds: &'a Kinds,
    pub scenario: &'a Scenario,
    pub data: &'a Data,
    pub oracle: &'a Oracle,
    /// The backend counts by Spark's rules, whatever the scenario says.
    pub spark_semantics: bool,
}

impl Checker<'_> {
    pub fn sample(&self, observation: &Observation) -> Findings {
        let mut findings = Findings::default();
        let checkpoints = checkpoint::all(self, observation);
        tables::check(self, observation, &mut findings);
        let stopped = jobs::check(self, observation, &checkpoints, &mut findings);
        windows::check(self, observation, stopped, &mut findings);
        values::check(self, observation, &checkpoints, &mut findings);
        leaks::check(self.scenario, &observation.leftovers, &mut findings);
        faults::check(self.scenario, observation, &mut findings);
        idle::note(self, &checkpoints, &mut findings);
        findings
    }

    /// Each accumulator's readings beside the oracle's, as results record them.
    pub fn accumulators(
        &self,
        observation: &Observation,
        findings: &Findings,
    ) -> BTreeMap<String, AccumulatorResult> {
        checkpoint::results(self, &checkpoint::all(self, observation), findings)
    }

    /// How many adds count in the jobs that were observed.
    pub fn adds(&self, observation: &Observation) -> u64 {
        let first = observation.jobs.first().map_or(0, |job| job.segment);
        let checkpoints = checkpoint::all(self, observation);
        let ends = checkpoints.iter().filter(|it| it.ends_period(self) && it.segment() >= first);
        ends.flat_map(|checkpoint| &checkpoint.truth.adds).sum()
    }

    fn counts_as_spark(&self) -> bool {
        self.spark_semantics || self.scenario.job.counting == Counting::Spark
    }

    fn actions(&self) -> u32 {
        self.scenario.job.actions.len() as u32
    }

    fn job_in_words(&self, job: u32) -> String {
        outline::job_name(self.scenario, job)
    }
}
