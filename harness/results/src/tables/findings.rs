//! Findings and gaps in the checks, as every format lists them.

use crate::{Finding, Point, Results, Severity, analysis::grouped};

impl Finding {
    /// `overcount: hits at job.py:12`
    pub(crate) fn title(&self) -> String {
        let mut title = self.symptom.to_string();
        title.extend((!self.subject.is_empty()).then(|| format!(": {}", self.subject)));
        title.extend(self.location.iter().map(|location| format!(" at {location}")));
        title
    }

    /// The fault that brings it about and the fix, each under its label.
    pub(crate) fn details(&self) -> Vec<(&'static str, &str)> {
        let both = [("fault", &self.fault), ("fix", &self.fix)];
        both.into_iter().filter_map(|(label, text)| Some((label, text.as_deref()?))).collect()
    }
}

impl Point {
    pub(crate) fn findings_of(&self, severity: Severity) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |finding| finding.severity == severity)
    }

    /// The problems that are not also a finding, or among what was not checked.
    pub(crate) fn other_problems(&self) -> impl Iterator<Item = &String> {
        self.problems.iter().filter(|problem| {
            let told = self.findings.iter().map(|it| &it.message).chain(&self.unchecked);
            !told.filter(|it| !it.is_empty()).any(|it| problem.contains(it))
        })
    }
}

/// The advice of all points. That of one line is given once, however many points have it.
pub fn advice(results: &Results) -> Vec<&Finding> {
    let all = results.points.iter().flat_map(|point| point.findings_of(Severity::Advice));
    let alike = grouped(all.map(|it| (it.title(), it)));
    alike.into_iter().map(|(_, found)| found[0]).collect()
}

/// What could not be checked, each sentence once, with the points at which it is so.
pub fn unchecked(results: &Results) -> Vec<String> {
    let all = results.points.iter().flat_map(|it| it.unchecked.iter().map(move |text| (text, it)));
    let sentences = grouped(all).into_iter().map(|(text, points)| match points.len() {
        all if all == results.points.len() => text.clone(),
        1 => format!("{}: {text}", points[0].name()),
        some => format!("{} and {} more: {text}", points[0].name(), some - 1),
    });
    sentences.collect()
}
