//! Starting a run's results, and what they come to.

use std::hash::{BuildHasher, RandomState};

use crate::{FORMAT, Machine, Metric, Point, Results, Verdict, counted, grid::Tone};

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
        let all = counted(self.points.len(), "point");
        let [passed, failed, skipped] = [Verdict::Pass, Verdict::Fail, Verdict::Skipped]
            .map(|verdict| self.with_verdict(verdict).count());
        let show = |count: usize| crate::Unit::Count.show(count as f64);
        let verdict = match (passed, failed, skipped) {
            (0, 0, _) => "No point ran".into(),
            (1, 0, 0) => "The one point passed".into(),
            (0, 1, 0) => "The one point failed".into(),
            (_, 0, 0) => format!("All {all} passed"),
            (_, 0, _) => format!("{} of {all} passed", show(passed)),
            _ => format!("{} of {all} failed", show(failed)),
        };
        if skipped == 0 { verdict } else { format!("{verdict}, {} skipped", show(skipped)) }
    }

    pub(crate) fn tone(&self) -> Tone {
        let any = |verdict| self.with_verdict(verdict).next().is_some();
        match (any(Verdict::Fail), any(Verdict::Pass) && self.cut_short.is_none()) {
            (true, _) => Tone::Bad,
            (false, true) => Tone::Good,
            (false, false) => Tone::Caution,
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
