//! Reads a history for its change points, and says which regressions still stand.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    ops::Range,
    rc::Rc,
};

use castally_results::Unit;
use serde::Serialize;

use super::{
    Run, Series, drifts,
    series::Course,
    standing::{State, accepted, state},
    steps::{self, MIN_LEVEL, Step},
};
use crate::{
    Difference, Policy, comparison::OUTPUT_FORMAT, context::differences, matching::relative_change,
    policy::worsening, robust::median,
};

/// How many deviations worse than its level the latest run must be to be worth watching.
const WATCH: f64 = 5.0;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Review {
    pub format: u32,
    pub runs: usize,
    pub series: usize,
    pub machines: Vec<String>,
    /// Timings and memory figures with too few runs for a change point.
    pub too_short: usize,
    /// Open regressions first, and then the newest first.
    pub changes: Vec<Change>,
    /// Latest runs that look much worse, although too few have followed to call it a change.
    pub watch: Vec<Watch>,
    /// Series that the latest run of their scenario on their machine did not measure.
    pub absent: Vec<SeriesName>,
    #[serde(skip)]
    pub(crate) trends: Vec<Trend>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SeriesName {
    /// The scenario, backend and swept values, in words.
    pub name: String,
    pub scenario: String,
    pub machine: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Change {
    pub state: State,
    #[serde(flatten)]
    pub series: SeriesName,
    pub metric: String,
    pub unit: Unit,
    /// The medians of the two levels.
    pub before: f64,
    pub after: f64,
    /// As a fraction of `before`; absent for a change from zero.
    pub effect: Option<f64>,
    /// Absent for an exact counter.
    pub interval: Option<(f64, f64)>,
    /// The last run on the old level, and the first on the new.
    pub last_before: Run,
    pub first_after: Run,
    /// The same two at their widest, where noise leaves the place in doubt.
    pub at_widest: (Run, Run),
    /// Versions, settings and inputs that differ across the widest range.
    pub also_changed: Vec<Difference>,
    /// Why it was accepted.
    pub reason: Option<String>,
    /// The rows of the metric, and of its latest run.
    #[serde(skip)]
    pub(super) rows: (i64, i64),
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Watch {
    #[serde(flatten)]
    pub series: SeriesName,
    pub metric: String,
    pub effect: f64,
    pub run: Run,
}

/// What a chart of one metric needs.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Trend {
    pub series: SeriesName,
    pub metric: String,
    pub unit: Unit,
    pub exact: bool,
    pub values: Vec<f64>,
    pub levels: Vec<(Range<usize>, f64)>,
    pub runs: Vec<Rc<Run>>,
    pub regressed: bool,
}

impl Review {
    pub fn regressed(&self) -> bool {
        self.changes.iter().any(|change| change.state == State::Regressed)
    }

    pub(super) fn of(all: &[Series], policy: &Policy) -> Self {
        let noisy = || all.iter().flat_map(|series| &series.courses).filter(|course| !course.exact);
        let searched = noisy().count();
        let machines: BTreeSet<&String> = all.iter().map(|series| &series.machine).collect();
        let runs: BTreeSet<i64> = all.iter().flat_map(|s| s.contexts.keys().copied()).collect();
        let mut review = Self {
            format: OUTPUT_FORMAT,
            runs: runs.len(),
            series: all.len(),
            machines: machines.into_iter().cloned().collect(),
            too_short: noisy().filter(|course| course.values.len() < 2 * MIN_LEVEL).count(),
            changes: Vec::new(),
            watch: Vec::new(),
            absent: absent(all),
            trends: Vec::new(),
        };
        let drifts = drifts_by_row(noisy());
        for series in all {
            for course in series.courses.iter().filter(|course| !course.values.is_empty()) {
                let drift = drifts.get(&course.row).map_or(&[][..], Vec::as_slice);
                review.add(series, course, drift, searched, policy);
            }
        }
        review.changes.sort_by_key(|change| {
            (change.state != State::Regressed, std::cmp::Reverse(change.first_after.order()))
        });
        review
    }

    fn add(
        &mut self,
        series: &Series,
        course: &Course,
        drift: &[f64],
        searched: usize,
        policy: &Policy,
    ) {
        let Course { values, runs, .. } = course;
        let logs: Vec<f64> = values.iter().map(|value| value.ln()).collect();
        let found = if course.exact {
            exact_steps(course, policy)
        } else {
            steps::find(&logs, drift, searched, policy.log_band())
        };
        let levels: Vec<_> = steps::levels(found.iter().map(|step| step.at), values.len())
            .into_iter()
            .map(|level| (level.clone(), median(&values[level])))
            .collect();
        let medians: Vec<f64> = levels.iter().map(|(_, median)| *median).collect();
        let mut reasons = accepted(course, &found, &medians);
        let latest = &runs[runs.len() - 1];

        let mut regressed = false;
        for (index, step) in found.iter().enumerate() {
            let (before, after) = (medians[index], medians[index + 1]);
            let reason = reasons.remove(&index);
            let state = state(course, &medians[index..], reason.is_some(), policy);
            regressed |= state == State::Regressed;
            let widest = [step.plausible.start() - 1, *step.plausible.end()].map(|at| &runs[at]);
            let [from, to] = widest.map(|run| series.contexts.get(&run.row));
            let reach = |side: f64| ((after / before).ln() + side * 1.96 * step.error).exp_m1();
            self.changes.push(Change {
                state,
                series: name(series),
                metric: course.metric.clone(),
                unit: course.unit,
                before,
                after,
                effect: relative_change(before, after),
                interval: (!course.exact).then(|| (reach(-1.0), reach(1.0))),
                last_before: Run::clone(&runs[step.at - 1]),
                first_after: Run::clone(&runs[step.at]),
                at_widest: (Run::clone(widest[0]), Run::clone(widest[1])),
                also_changed: from.zip(to).map_or(Vec::new(), |(a, b)| differences(a, b)),
                reason,
                rows: (course.row, latest.row),
            });
        }

        if !course.exact && logs.len() > MIN_LEVEL {
            let shift = logs[logs.len() - 1] - medians[found.len()].ln();
            let usual = (WATCH * steps::noise(&logs[..logs.len() - 1])).max(policy.log_band());
            if shift * worsening(course.better) > usual {
                let (metric, run) = (course.metric.clone(), Run::clone(latest));
                self.watch.push(Watch {
                    series: name(series),
                    metric,
                    effect: shift.exp_m1(),
                    run,
                });
            }
        }
        self.trends.push(Trend {
            series: name(series),
            metric: course.metric.clone(),
            unit: course.unit,
            exact: course.exact,
            values: values.clone(),
            levels,
            runs: runs.clone(),
            regressed,
        });
    }
}

/// For the timings among `courses`. A run belongs to one machine, so machines do not mix.
fn drifts_by_row<'a>(courses: impl Iterator<Item = &'a Course>) -> HashMap<i64, Vec<f64>> {
    let timing = |course: &Course| {
        let logs = course.runs.iter().zip(&course.values).map(|(run, it)| (run.row, it.ln()));
        (course.row, logs.collect())
    };
    let (rows, timings): (Vec<_>, Vec<_>) =
        courses.filter(|course| course.unit == Unit::Seconds).map(timing).unzip();
    rows.into_iter().zip(drifts(&timings)).collect()
}

fn name(series: &Series) -> SeriesName {
    SeriesName {
        name: series.name.clone(),
        scenario: series.key.scenario.clone(),
        machine: series.machine.clone(),
    }
}

/// Each run that is beyond the tolerance of the level that it follows.
fn exact_steps(course: &Course, policy: &Policy) -> Vec<Step> {
    let (mut level, mut found) = (course.values[0], Vec::new());
    for (at, &value) in course.values.iter().enumerate() {
        if (value - level).abs() > policy.tolerance(course.unit, level) {
            level = value;
            found.push(Step { at, plausible: at..=at, error: 0.0 });
        }
    }
    found
}

fn absent(all: &[Series]) -> Vec<SeriesName> {
    let latest = |series: &Series| {
        series.courses.iter().filter_map(|course| course.runs.last()).map(|run| run.order()).max()
    };
    let mut newest = BTreeMap::new();
    for series in all {
        let entry = newest.entry((&series.machine, &series.key.scenario)).or_insert(None);
        *entry = latest(series).max(*entry);
    }
    let behind =
        |series: &&Series| latest(series) < newest[&(&series.machine, &series.key.scenario)];
    all.iter().filter(behind).map(name).collect()
}
