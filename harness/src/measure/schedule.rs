//! Turns a sweep into the points that one backend runs.

use std::{borrow::Cow, collections::BTreeSet, path::Path};

use castally_results::{Point, Verdict};
use castally_scenario::{Scenario, Sweep};

use crate::backend::{Backend, BackendName, Support};

/// A point of a sweep on one backend.
pub struct Scheduled {
    pub scenario: Scenario,
    pub support: Support,
    /// Skipped, with only its name and rerun command, until it has been measured.
    pub point: Point,
}

/// How the user asked for a sweep, to ask for one of its points again.
pub struct Invocation<'a> {
    pub backend: BackendName,
    /// Arguments such as `--set` and `--seed`.
    pub options: &'a [String],
}

/// Points that differ only in keys that change nothing on this backend become one, without those
/// keys, so that no time is shown under a false label.
pub fn schedule(sweep: &Sweep, backend: &dyn Backend, invocation: &Invocation) -> Vec<Scheduled> {
    let mut seen = BTreeSet::new();
    let mut scheduled = Vec::new();
    for swept in &sweep.points {
        let support = backend.support(&swept.scenario);
        let ignored = [support.ignored_keys.clone(), swept.scenario.ignored_keys()].concat();
        let applies = |key: &String| {
            !ignored.iter().any(|it| it == key || (it.ends_with('.') && key.starts_with(it)))
        };
        let mut point = Point {
            scenario: sweep.name.clone(),
            backend: invocation.backend.to_string(),
            params: swept.params.clone(),
            labels: swept.labels.clone(),
            verdict: Verdict::Skipped,
            problems: support.unsupported.clone(),
            rerun: rerun(sweep, swept, invocation),
            simulated: support.simulated,
            ..Point::default()
        };
        point.params.retain(|key, _| applies(key));
        point.labels.retain(|key, _| applies(key));
        if seen.insert(point.labels.clone()) {
            scheduled.push(Scheduled { scenario: swept.scenario.clone(), support, point });
        }
    }
    scheduled
}

impl Scheduled {
    /// Takes what was measured, and keeps its own name.
    pub fn complete(&mut self, measured: Point) {
        let Point { scenario, backend, params, labels, rerun, .. } =
            std::mem::take(&mut self.point);
        self.point = Point { scenario, backend, params, labels, rerun, ..measured };
    }

    /// Whether it can run, and has not yet.
    pub fn is_pending(&self) -> bool {
        is_pending(&self.point)
    }
}

pub(super) fn is_pending(point: &Point) -> bool {
    point.verdict == Verdict::Skipped && point.problems.is_empty()
}

fn rerun(sweep: &Sweep, point: &castally_scenario::Point, invocation: &Invocation) -> String {
    let mut words = Vec::new();
    if invocation.backend != sweep.base.backend.unwrap_or(BackendName::Local) {
        words.extend(["--backend".into(), invocation.backend.to_string()]);
    }
    words.extend_from_slice(invocation.options);
    for (key, label) in &point.labels {
        words.extend(["--only".into(), format!("{key}={label}")]);
    }
    let words = sweep.arguments(&words);
    let words: Vec<_> = words.iter().map(|word| shell_word(word)).collect();
    format!("castally run {}", words.join(" "))
}

/// The path as one word of a POSIX shell.
pub fn shell_path(path: &Path) -> String {
    shell_word(&path.to_string_lossy()).into_owned()
}

fn shell_word(text: &str) -> Cow<'_, str> {
    let plain = |it: char| it.is_ascii_alphanumeric() || "-_./=:,+@%".contains(it);
    if !text.is_empty() && text.chars().all(plain) {
        return text.into();
    }
    format!("'{}'", text.replace('\'', r"'\''")).into()
}
