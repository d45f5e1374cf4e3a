//! Holds what a backend observed to the scenario and its oracle. Nothing here knows which backend that was.

mod cause;
mod checker;
mod checkpoint;
mod faults;
mod findings;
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

use castally_results::AccumulatorResult;
pub use castally_results::Symptom;
pub use checker::Checker;
pub use findings::Findings;
pub use leaks::closed;
pub use thresholds::thresholds;
pub use words::{cut_off, fault_in_words, moment_in_words};

use crate::observation::Observation;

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
}
