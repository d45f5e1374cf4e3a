//! The findings and missing points that a team has accepted, each with its reason.

use castally_results::{Finding, Point, Severity, Symptom, Verdict};
use serde::{Deserialize, Serialize};

use crate::identity::{FindingKey, take};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Accepted {
    /// The version of the file that it was read from.
    #[serde(default, skip_serializing)]
    pub format: Option<u32>,
    #[serde(default, rename = "finding", skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<AcceptedFinding>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<AcceptedMissing>,
}

/// It covers one finding of each run, so a second of the same kind still fails.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AcceptedFinding {
    pub scenario: String,
    pub symptom: Symptom,
    pub subject: String,
    #[serde(default)]
    pub file: String,
    /// Whether it shows only under an injected fault, and not in every run.
    #[serde(default)]
    pub needs_fault: bool,
    pub reason: String,
}

/// A point that was removed on purpose.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AcceptedMissing {
    /// Its name, as a comparison shows it.
    pub point: String,
    pub reason: String,
}

impl AcceptedFinding {
    pub fn new(scenario: &str, finding: &Finding, reason: &str) -> Self {
        let FindingKey { symptom, subject, file, needs_fault } = FindingKey::of(finding);
        Self {
            scenario: scenario.into(),
            symptom,
            subject,
            file,
            needs_fault,
            reason: reason.into(),
        }
    }

    fn covers(&self, scenario: &str, finding: &Finding) -> bool {
        *self == Self::new(scenario, finding, &self.reason)
    }
}

impl Accepted {
    /// For each of the findings of one run, the reason for which it was accepted, if it was.
    pub fn reasons(&self, scenario: &str, findings: &[Finding]) -> Vec<Option<&str>> {
        let mut unused: Vec<&AcceptedFinding> = self.findings.iter().collect();
        let mut reason = |finding| take(&mut unused, |entry| entry.covers(scenario, finding));
        findings.iter().map(|finding| reason(finding).map(|entry| &*entry.reason)).collect()
    }

    /// Turns the point's accepted findings into notes. It passes if it failed only for them.
    pub fn excuse(&self, point: &mut Point) {
        let reasons = self.reasons(&point.scenario, &point.findings);
        for (finding, reason) in std::mem::take(&mut point.findings).into_iter().zip(reasons) {
            let Some(reason) = reason else {
                point.findings.push(finding);
                continue;
            };
            let was_problem = finding.severity == Severity::Fault
                && take(&mut point.problems, |it| it.contains(&finding.message)).is_some();
            point.notes.push(format!("accepted ({reason}): {}", finding.message));
            if was_problem && point.problems.iter().all(|it| point.unchecked.contains(it)) {
                let is_checked = point.unchecked.is_empty();
                point.verdict = if is_checked { Verdict::Pass } else { Verdict::Skipped };
            }
        }
    }
}
