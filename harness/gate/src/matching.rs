//! Lines up the points of two sides, and compares what is exact: verdicts and counters.

use std::collections::{BTreeMap, HashMap, VecDeque};

use castally_results::{Better, Metric, Point, Verdict};

use crate::{
    Estimate, MetricComparison, PointComparison, Policy, Status, application,
    policy::{is_counter, worsening},
};

/// What makes two points the same point.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PointKey {
    pub scenario: String,
    pub backend: String,
    /// As JSON, with its keys in order.
    pub params: String,
}

impl PointKey {
    pub fn of(point: &Point) -> Self {
        Self {
            scenario: point.scenario.clone(),
            backend: point.backend.clone(),
            params: serde_json::json!(point.params).to_string(),
        }
    }
}

/// The positions of each point in the two lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Match {
    Both { base: usize, new: usize },
    OnlyBase(usize),
    OnlyNew(usize),
}

/// Every point of either side, once, in the order of the new side.
pub fn match_points(base: &[Point], new: &[Point]) -> Vec<Match> {
    let mut waiting: HashMap<PointKey, VecDeque<usize>> = HashMap::new();
    for (index, point) in base.iter().enumerate() {
        waiting.entry(PointKey::of(point)).or_default().push_back(index);
    }
    let mut partner = |point| waiting.get_mut(&PointKey::of(point))?.pop_front();
    let mut matches: Vec<Match> = (new.iter().enumerate())
        .map(|(new, point)| {
            partner(point).map_or(Match::OnlyNew(new), |base| Match::Both { base, new })
        })
        .collect();
    let mut missing: Vec<usize> = waiting.into_values().flatten().collect();
    missing.sort_unstable();
    matches.extend(missing.into_iter().map(Match::OnlyBase));
    matches
}

/// Compares every point. `estimate` judges a metric that is not exact, given its point's
/// position on the new side, its name, and its figures on the base and the new side.
pub(crate) fn compare_points(
    base: &[Point],
    new: &[Point],
    policy: &Policy,
    mut estimate: impl FnMut(usize, &str, &Metric, &Metric) -> Option<Estimate>,
) -> Vec<PointComparison> {
    let compare = |matched| match matched {
        Match::OnlyBase(index) => outline(&base[index], Status::Missing, Some(&base[index]), None),
        Match::OnlyNew(index) => outline(&new[index], Status::New, None, Some(&new[index])),
        Match::Both { base: other, new: index } => {
            let (base, new) = (&base[other], &new[index]);
            if has_figures(base) && has_figures(new) {
                let mut compared = compare_metrics(base, new, policy, |name, base, new| {
                    estimate(index, name, base, new)
                });
                application::compare(base, new, policy, &mut compared);
                return compared;
            }
            let status = match (base.verdict, new.verdict) {
                (Verdict::Pass, Verdict::Fail) => Status::Regressed,
                (Verdict::Fail, Verdict::Pass) => Status::Improved,
                _ => Status::Inconclusive,
            };
            outline(new, status, Some(base), Some(new))
        }
    };
    match_points(base, new).into_iter().map(compare).collect()
}

/// Whether its figures can be trusted. An application that ran to its end with a wrong
/// accumulator still sent its broadcasts and ran its jobs.
pub(crate) fn has_figures(point: &Point) -> bool {
    point.verdict == Verdict::Pass || (point.application.is_some() && !point.metrics.is_empty())
}

/// A point without its metrics, and with the reason of each side that did not pass.
fn outline(
    point: &Point,
    status: Status,
    base: Option<&Point>,
    new: Option<&Point>,
) -> PointComparison {
    let mut notes = Vec::new();
    let alike =
        base.zip(new).is_some_and(|(a, b)| (a.verdict, &a.problems) == (b.verdict, &b.problems));
    let sides = if alike {
        vec![("each side", new)]
    } else {
        vec![("the base", base), ("the new side", new)]
    };
    for (side, point) in sides {
        let (what, problems) = match point {
            None => ("does not have this point", &[][..]),
            Some(point) if point.verdict == Verdict::Pass => continue,
            Some(point) if point.verdict == Verdict::Fail => ("fails", &point.problems[..]),
            Some(point) => ("went unmeasured", &point.problems[..]),
        };
        let why = problems.first().map(|problem| format!(": {problem}")).unwrap_or_default();
        notes.push(format!("{side} {what}{why}"));
    }
    PointComparison {
        name: point.name(),
        scenario: point.scenario.clone(),
        backend: point.backend.clone(),
        params: point.params.clone(),
        status,
        accepted: false,
        base_verdict: base.map(|point| point.verdict),
        new_verdict: new.map(|point| point.verdict),
        notes,
        metrics: BTreeMap::new(),
    }
}

fn compare_metrics(
    base: &Point,
    new: &Point,
    policy: &Policy,
    mut estimate: impl FnMut(&str, &Metric, &Metric) -> Option<Estimate>,
) -> PointComparison {
    let mut point = outline(new, Status::Unchanged, Some(base), Some(new));
    for (side, has, lacks) in [("the base", base, new), ("the new side", new, base)] {
        for (name, metric) in &has.metrics {
            if !lacks.metrics.contains_key(name)
                && (is_counter(metric.exact, metric.unit) || policy.gates(name))
            {
                point.notes.push(format!("only {side} has {name}"));
                point.status = point.status.min(Status::Inconclusive);
            }
        }
    }
    for (name, new) in &new.metrics {
        let Some(base) = base.metrics.get(name) else { continue };
        let exact = base.exact && new.exact;
        if new.better == Better::Neither {
            if exact && base.median != new.median {
                let [from, to] = [base, new].map(|metric| metric.unit.show(metric.median));
                point.notes.push(format!("{name} went from {from} to {to}"));
            }
            continue;
        }
        let mut compared = MetricComparison {
            status: Status::Inconclusive,
            gated: is_counter(exact, new.unit) || policy.gates(name),
            exact,
            unit: new.unit,
            base: base.median,
            new: new.median,
            effect: relative_change(base.median, new.median),
            interval: None,
            detectable: None,
            pairs: None,
        };
        if exact {
            let worse_by = worsening(new.better) * (new.median - base.median);
            let moved = worse_by.abs() > policy.tolerance(new.unit, base.median);
            compared.status = if moved { Status::of_change(worse_by) } else { Status::Unchanged };
            compared.interval = compared.effect.map(|effect| (effect, effect));
            compared.detectable = Some(policy.tolerance(new.unit, 1.0));
        } else if let Some(estimate) = estimate(name, base, new) {
            compared.status = estimate.status;
            compared.effect = Some(estimate.shift.exp_m1());
            compared.interval = estimate.interval.map(|(low, high)| (low.exp_m1(), high.exp_m1()));
            compared.detectable =
                estimate.detectable.map(|size| (size * worsening(new.better)).exp_m1().abs());
            compared.pairs = estimate.pairs;
        }
        if compared.gated {
            point.status = point.status.min(compared.status);
        }
        point.metrics.insert(name.clone(), compared);
    }
    point
}

/// `None` for a change from zero, which is no fraction of it.
pub(crate) fn relative_change(from: f64, to: f64) -> Option<f64> {
    if from == to { Some(0.0) } else { (from != 0.0).then(|| (to - from) / from) }
}
