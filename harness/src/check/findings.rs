//! What the checks found in one sample.

use std::collections::BTreeMap;

use castally_results::{Finding, Symptom};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Findings {
    pub problems: Vec<Finding>,
    /// What went wrong only as `[expect]` allows, and what the sample left untested.
    pub notes: Vec<String>,
    /// Why an accumulator differs from the oracle, by its name.
    pub(super) causes: BTreeMap<String, String>,
}

impl Findings {
    pub fn fail(&mut self, symptom: Symptom, message: impl Into<String>) {
        self.problems.push(Finding::new(symptom, "the job", message));
    }
}
