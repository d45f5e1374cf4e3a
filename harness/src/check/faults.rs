//! Every scripted fault fired. A pass would otherwise say nothing about that fault.

use std::collections::BTreeSet;

use castally_scenario::Scenario;

use super::{Findings, Symptom, words::fault_in_words};
use crate::observation::Observation;

pub(super) fn check(scenario: &Scenario, observation: &Observation, findings: &mut Findings) {
    if scenario.faults.script.is_empty() {
        return;
    }
    let fired = BTreeSet::from_iter(observation.trace.faults.iter().map(|seen| seen.fault));
    for fault in scenario.faults.script.iter().filter(|fault| !fired.contains(fault)) {
        let message = format!("a scripted fault never fired: {}", fault_in_words(fault));
        findings.fail(Symptom::FaultNeverFired, message);
    }
}
