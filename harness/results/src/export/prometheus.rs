//! Prometheus text: a gauge for each metric, with the point in its labels.

use std::collections::{BTreeMap, HashMap};

use serde_json::json;

use super::names::{Names, identifier, with_unit};
use crate::{
    Point, Results, Verdict, analysis::distinct, format::abridged, printable, report::leaves,
    run::Standing,
};

/// The labels that this export sets, and those that Prometheus gives a meaning.
const RESERVED_LABELS: &[&str] = &[
    "scenario",
    "backend",
    "simulated",
    "repeat",
    "accumulator",
    "key",
    "job",
    "instance",
    "le",
    "quantile",
];

/// The gauges that are not a metric of a point, with their help.
const GAUGES: [(&str, &str); 9] = [
    ("run_info", "The version of castally."),
    ("run_start_timestamp_seconds", "When the run began."),
    ("run_complete", "1 if the run reached its last point."),
    ("points", "The points with each verdict."),
    ("point_passed", "1 if the point passed, 0 if it failed or was not fully checked."),
    ("faults_fired", "The faults that fired in one sample."),
    ("accumulator_agrees", "1 if the accumulator agrees with a sequential run."),
    ("accumulator_expected", "The exactly-once value, or each number in it."),
    ("accumulator_observed", "The value that the driver read, or each number in it."),
];

/// The text of each gauge, since its lines must stand together.
#[derive(Default)]
struct Gauges(BTreeMap<String, String>);

pub fn render(results: &Results) -> String {
    let mut gauges = Gauges::default();
    gauges.set("run_info", &label("version", &results.version), 1.0);
    gauges.set("run_start_timestamp_seconds", "", results.started.as_second() as f64);
    gauges.set("run_complete", "", results.cut_short.is_none().into());
    for verdict in [Verdict::Pass, Verdict::Fail, Verdict::Skipped] {
        gauges.set(
            "points",
            &label("verdict", verdict.name()),
            results.with_verdict(verdict).count() as f64,
        );
    }

    let points: Vec<&Point> =
        results.points.iter().filter(|it| it.verdict != Verdict::Skipped).collect();
    let (mut names, mut metrics) =
        (Names::reserving(&GAUGES.map(|(name, _)| name)), HashMap::new());
    for (point, labels) in points.iter().zip(labels(&points)) {
        gauges.set("point_passed", &labels, (point.standing() == Standing::Passed).into());
        gauges.set("faults_fired", &labels, point.faults_fired as f64);
        for (name, metric) in point.measured() {
            let gauge = metrics.entry((name, metric.unit.symbol()));
            let gauge = gauge.or_insert_with(|| names.unique(with_unit(name, metric.unit), "_"));
            gauges.set(gauge, &labels, metric.median);
        }
        gauges.accumulators(point, &labels);
    }
    gauges.0.into_values().collect()
}

impl Gauges {
    fn accumulators(&mut self, point: &Point, labels: &str) {
        for (name, result) in &point.accumulators {
            let labels = format!("{labels},{}", label("accumulator", name));
            self.set("accumulator_agrees", &labels, result.cause.is_none().into());
            for (gauge, value) in [
                ("accumulator_expected", &result.expected),
                ("accumulator_observed", &result.observed),
            ] {
                // The few items that an abridged value keeps would pass for all of them.
                let size = abridged(value).map(|(items, _)| json!({ "items": items }));
                let numbers = leaves(size.as_ref().unwrap_or(value))
                    .into_iter()
                    .filter_map(|(key, leaf)| Some((label("key", &key), leaf.as_f64()?)));
                for (key, number) in numbers.collect::<BTreeMap<_, _>>() {
                    self.set(gauge, &format!("{labels},{key}"), number);
                }
            }
        }
    }

    fn set(&mut self, gauge: &str, labels: &str, value: f64) {
        let header = || {
            let own = GAUGES.iter().find(|(name, _)| *name == gauge);
            let help = own.map_or("The median of a point's samples.", |(_, help)| help);
            format!("# HELP castally_{gauge} {help}\n# TYPE castally_{gauge} gauge\n")
        };
        let labels = if labels.is_empty() { String::new() } else { format!("{{{labels}}}") };
        *self.0.entry(gauge.into()).or_insert_with(header) +=
            &format!("castally_{gauge}{labels} {value}\n");
    }
}

/// The labels of each point. Strict readers want the same names on all, and no series twice.
fn labels(points: &[&Point]) -> Vec<String> {
    let mut names = Names::reserving(RESERVED_LABELS);
    let axes = distinct(points.iter().flat_map(|point| point.labels.keys())).into_iter();
    let axes: Vec<_> = axes.map(|key| (key, names.unique(identifier(key), "_"))).collect();
    let of = |point: &&Point| {
        let mut labels = vec![label("scenario", &point.scenario), label("backend", &point.backend)];
        labels.extend(
            axes.iter().map(|(key, name)| label(name, point.labels.get(*key).map_or("", |it| it))),
        );
        labels.push(label("simulated", &point.simulated.to_string()));
        labels.join(",")
    };
    let mut all: Vec<String> = points.iter().map(of).collect();
    if distinct(&all).len() < all.len() {
        let mut seen = HashMap::new();
        for labels in &mut all {
            let repeat = seen.entry(labels.clone()).and_modify(|count| *count += 1).or_insert(1);
            *labels += &format!(",repeat=\"{repeat}\"");
        }
    }
    all
}

fn label(name: &str, value: &str) -> String {
    format!("{name}=\"{}\"", printable(value).replace('\\', "\\\\").replace('"', "\\\""))
}
