//! Starting a run's results, and what they come to.

use std::hash::{BuildHasher, RandomState};

use crate::{FORMAT, Machine, Metric, Point, Results, Severity, Verdict, counted, grid::Tone};

/// A verdict as it is shown, from the worst to the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    Failed,
    /// Nothing failed, but something could not be checked.
    Unchecked,
    Skipped,
    Passed,
}

impl Standing {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Unchecked => "not fully checked",
            Self::Skipped => "skipped",
            Self::Passed => "passed",
        }
    }

    pub fn tone(self) -> Tone {
        match self {
            Self::Failed => Tone::Bad,
            Self::Unchecked | Self::Skipped => Tone::Caution,
            Self::Passed => Tone::Good,
        }
    }
}

impl Results {
    /// The results of a run that starts now.
    pub fn new(version: impl Into<String>, machine: Machine) -> Self {
        let started = jiff::Timestamp::now();
        let random = RandomState::new().hash_one(started) >> 16;
        Self {
            format: FORMAT,
            id: format!("{}-{random:012x}", started.strftime("%Y%m%d-%H%M%S")),
            started,
            version: version.into(),
            machine,
            yardstick: Vec::new(),
            cut_short: None,
            scenarios: Vec::new(),
            points: Vec::new(),
        }
    }

    pub fn with_verdict(&self, verdict: Verdict) -> impl Iterator<Item = &Point> {
        self.points.iter().filter(move |point| point.verdict == verdict)
    }

    /// The verdict in a few words: `All 24 points passed`, `2 of 24 points failed`.
    pub fn headline(&self) -> String {
        if let Some(headline) = self.only_application().and_then(Point::application_headline) {
            return headline;
        }
        let all = counted(self.points.len(), "point");
        let count = |standing| self.points.iter().filter(|it| it.standing() == standing).count();
        let show = |count: usize| crate::Unit::Count.show(count as f64);
        let verdict = match (count(Standing::Passed), count(Standing::Failed)) {
            (0, 0) if count(Standing::Unchecked) > 0 => "No point passed".into(),
            (0, 0) => "No point ran".into(),
            (1, 0) if self.points.len() == 1 => "The one point passed".into(),
            (0, 1) if self.points.len() == 1 => "The one point failed".into(),
            (passed, 0) if passed == self.points.len() => format!("All {all} passed"),
            (passed, 0) => format!("{} of {all} passed", show(passed)),
            (_, failed) => format!("{} of {all} failed", show(failed)),
        };
        let mut words = vec![verdict];
        let others =
            [Standing::Unchecked, Standing::Skipped].into_iter().filter(|&it| count(it) > 0);
        words.extend(others.map(|it| format!("{} {}", show(count(it)), it.in_words())));
        words.join(", ")
    }

    /// The one point of a run of an application without a sweep.
    pub(crate) fn only_application(&self) -> Option<&Point> {
        self.points.first().filter(|point| self.points.len() == 1 && point.application.is_some())
    }

    /// Good only if the run reached its end, and every point passed every check.
    pub(crate) fn tone(&self) -> Tone {
        match self.points.iter().map(Point::standing).min() {
            Some(Standing::Failed) => Tone::Bad,
            Some(Standing::Passed) if self.cut_short.is_none() => Tone::Good,
            _ => Tone::Caution,
        }
    }

    /// A sentence, if the run ended before its last point.
    pub(crate) fn early_end(&self) -> Option<String> {
        self.cut_short
            .as_ref()
            .map(|why| format!("The run ended early: {}.", why.trim_end_matches('.')))
    }
}

impl Point {
    pub(crate) fn standing(&self) -> Standing {
        match self.verdict {
            Verdict::Fail => Standing::Failed,
            _ if !self.unchecked.is_empty() => Standing::Unchecked,
            Verdict::Skipped => Standing::Skipped,
            Verdict::Pass => Standing::Passed,
        }
    }

    fn application_headline(&self) -> Option<String> {
        let problems = self.findings_of(Severity::Fault).count() + self.other_problems().count();
        let none = match self.application.as_ref()?.trials.len() {
            0 | 1 => "No problem found in this run".into(),
            runs => format!("No problem found in {}", counted(runs, "run")),
        };
        match self.standing() {
            Standing::Failed => Some(format!("{} found", counted(problems.max(1), "problem"))),
            Standing::Unchecked => Some(none + ", but not everything was checked"),
            Standing::Passed => Some(none),
            Standing::Skipped => None,
        }
    }

    /// The metrics that have a median.
    pub(crate) fn measured(&self) -> impl Iterator<Item = (&String, &Metric)> {
        self.metrics.iter().filter(|(_, metric)| metric.median.is_finite())
    }

    /// The swept values: `broadcast.size=1MiB, faults.task_failure=0.1`.
    pub fn settings(&self) -> String {
        let pairs: Vec<_> =
            self.labels.iter().map(|(key, label)| format!("{key}={label}")).collect();
        pairs.join(", ")
    }

    /// What tells the point from the others of its run: `lookup on local: broadcast.size=1MiB`.
    pub fn name(&self) -> String {
        let colon = if self.labels.is_empty() { "" } else { ": " };
        format!("{} on {}{colon}{}", self.scenario, self.backend, self.settings())
    }
}

impl Verdict {
    /// As `results.json` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::Skipped => "skipped",
        }
    }
}
