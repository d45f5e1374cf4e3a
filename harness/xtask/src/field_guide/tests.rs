//! Verdicts and advice follow the results, whichever way they fall.

use std::path::Path;

use castally_results::{
    AccumulatorResult, Better, Machine, Metric, Point, Results, Unit, Verdict as Outcome,
};

use crate::field_guide::{
    claims,
    evidence::{Labels, Side},
    finding::Verdict,
    page::{Entry, markdown},
    parts::PARTS,
};

fn seconds(samples: &[f64]) -> Metric {
    Metric::from_samples(Unit::Seconds, Better::Lower, false, samples.to_vec(), None)
}

fn on_spark(scenario: &str, labels: Labels, times: &[(&str, f64)]) -> Point {
    Point {
        scenario: scenario.into(),
        backend: "spark".into(),
        verdict: Outcome::Pass,
        labels: labels.iter().map(|&(key, label)| (key.into(), label.into())).collect(),
        metrics: times.iter().map(|&(name, time)| (name.into(), seconds(&[time]))).collect(),
        ..Point::default()
    }
}

fn run_of(points: impl Into<Vec<Point>>) -> [Results; 1] {
    [Results { points: points.into(), ..Results::new("0.1.0", Machine::default()) }]
}

fn entry(scenario: &str, points: impl Into<Vec<Point>>) -> Entry {
    let claim = claims::all().find(|claim| claim.scenarios.contains(&scenario)).unwrap();
    Entry::of(claim, &run_of(points))
}

fn join(ready: f64) -> [Point; 2] {
    let by = |lookup, times| on_spark("broadcast-join", &[("job.lookup", lookup)], times);
    let broadcast = [("broadcast.ready", ready), ("job.time", 1.0)];
    [by("broadcast", &broadcast), by("shuffle-join", &[("job.time", 6.0)])]
}

#[test]
fn a_ratio_is_judged_by_its_size_and_its_scatter() {
    for (slower, verdict) in [
        ([2.9, 3.0, 3.1], Verdict::True),
        ([8.0, 9.0, 9.5], Verdict::True),
        ([1.4, 1.5, 1.6], Verdict::PartlyTrue),
        ([0.9, 1.0, 1.2], Verdict::False),
        ([0.3, 0.4, 0.5], Verdict::False),
        ([1.0, 3.0, 3.1], Verdict::Unclear),
    ] {
        assert_eq!(Verdict::of_ratio(&seconds(&slower), &seconds(&[0.9, 1.0, 1.1]), 3.0), verdict);
    }
}

#[test]
fn a_join_is_charged_for_its_broadcast_and_the_advice_follows() {
    let [cheap, dear] = [1.0, 9.0].map(|ready| entry("folklore/broadcast-join", join(ready)));
    assert_eq!((cheap.advice(), dear.advice()), (cheap.claim.if_true, dear.claim.if_false));
    assert_eq!(cheap.spark.unwrap().headline, "3x");
    assert_eq!(dear.spark.unwrap().verdict, Verdict::False);
}

#[test]
fn a_miscount_is_evidence_although_its_point_failed() {
    for (observed, outcome, verdict) in
        [(8000, Outcome::Pass, Verdict::False), (240, Outcome::Fail, Verdict::True)]
    {
        let mut point = Point { verdict: outcome, ..on_spark("add-in-filter", &[], &[]) };
        let (expected, observed) = (8000.into(), observed.into());
        let count = AccumulatorResult { expected, observed, ..AccumulatorResult::default() };
        point.accumulators.insert("examined".into(), count);
        assert_eq!(entry("folklore/add-in-filter", [point]).spark.unwrap().verdict, verdict);
    }
}

#[test]
fn a_failed_skipped_or_quick_point_gives_no_time() {
    let spoilers: [fn(&mut Point); 3] = [
        |point| point.verdict = Outcome::Fail,
        |point| point.verdict = Outcome::Skipped,
        |point| point.rerun = "castally run broadcast-join --quick".into(),
    ];
    for spoil in spoilers {
        let mut points = join(1.0);
        spoil(&mut points[1]);
        assert!(entry("folklore/broadcast-join", points).spark.is_err());
    }
}

#[test]
fn a_point_without_a_label_stands_in_only_if_none_has_it() {
    let runs = run_of([on_spark("it", &[], &[]), on_spark("it", &[("by", "task")], &[])]);
    let side = Side { runs: &runs, backend: "spark", is_spark: true };
    let labels = |label| side.point("it", &[("by", label)]).unwrap().labels.len();
    assert_eq!((labels("task"), labels("pipeline")), (1, 0));
}

#[test]
fn without_results_there_is_no_verdict_and_no_advice() {
    let runs = run_of([]);
    let entries: Vec<_> = claims::all().map(|claim| Entry::of(claim, &runs)).collect();
    let page = markdown(&entries, &runs);
    for entry in &entries {
        assert_eq!(entry.gaps().count(), 2, "{}", entry.claim.says);
        assert!(!page.contains(entry.claim.if_true) && !page.contains(entry.claim.if_false));
    }
}

#[test]
fn some_part_runs_every_scenario_that_a_claim_names() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    for name in claims::all().flat_map(|claim| claim.scenarios) {
        assert!(root.join(format!("scenarios/{name}.toml")).is_file(), "{name}");
        assert!(PARTS.iter().any(|part| part.scenarios.contains(name)), "{name}");
    }
}
