//! Recognises a finding or a broadcast again after an edit has moved its line.

use castally_results::{Finding, Symptom};

/// What makes two findings the same finding, although lines have moved and values have changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FindingKey {
    pub symptom: Symptom,
    pub subject: String,
    pub file: String,
    pub needs_fault: bool,
}

impl FindingKey {
    pub fn of(finding: &Finding) -> Self {
        Self {
            symptom: finding.symptom,
            subject: without_lines(&finding.subject),
            file: without_lines(finding.location.as_deref().unwrap_or_default()),
            needs_fault: finding.fault.is_some(),
        }
    }
}

/// Removes the first item that matches, so that each is matched only once.
pub(crate) fn take<T>(items: &mut Vec<T>, matches: impl Fn(&T) -> bool) -> Option<T> {
    items.iter().position(matches).map(|at| items.remove(at))
}

/// `job.py:12` becomes `job.py`, wherever it stands in the text.
pub(crate) fn without_lines(text: &str) -> String {
    let mut parts = text.split(':');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |kept, part| match part.trim_start_matches(|it: char| it.is_ascii_digit()) {
        rest if rest.len() < part.len() => kept + rest,
        _ => kept + ":" + part,
    })
}
