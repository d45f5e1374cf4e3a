//! What every check has at hand.

use castally_scenario::{Counting, Scenario, data::Data};

use crate::{kinds::Kinds, oracle::Oracle, outline};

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
    pub(super) fn counts_as_spark(&self) -> bool {
        self.spark_semantics || self.scenario.job.counting == Counting::Spark
    }

    pub(super) fn actions(&self) -> u32 {
        self.scenario.job.actions.len() as u32
    }

    pub(super) fn job_in_words(&self, job: u32) -> String {
        outline::job_name(self.scenario, job)
    }
}
