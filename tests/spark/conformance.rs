//! One table of counts under faults, on three sides: Spark, the engine counting as Spark does,
//! and the engine counting exactly once.

use std::{collections::BTreeSet, fs};

use serde_json::Value;

use super::{ON_SPARK, passed, points};
use crate::support::{Sandbox, repository};

const TRUE_VALUE: u64 = 8000;
const PARTITION: u64 = 1000;

/// What Spark counts, or `None` where that depends on what an executor held. Those that can share
/// a Spark application are next to each other.
const HAZARDS: [(&str, Option<u64>); 12] = [
    ("task-retried", Some(8000)),
    ("two-actions", Some(16000)),
    ("cache-after-add", Some(8000)),
    ("cache-before-add", Some(16000)),
    ("cache-evicted", Some(10000)),
    ("shuffle-lost", Some(9000)),
    ("cached-by-failed-task", Some(7000)),
    ("take-first", Some(8001)),
    ("executor-killed", None),
    ("task-speculated", Some(8000)),
    ("cached-by-slow-task", Some(7000)),
    ("cache-visibility", Some(8000)),
];

pub fn files() -> Vec<String> {
    let file = |(name, _)| repository(&format!("scenarios/hazards/{name}.toml"));
    HAZARDS.map(|hazard| file(hazard).display().to_string()).into()
}

/// The partitions that the killed executor had computed in the first job.
fn partitions_lost(point: &Value) -> u64 {
    let killed = &point["faults"][0]["executor"];
    let attempts = point["attempts"].as_array().unwrap().iter();
    let held = |it: &&Value| it["job"] == 0 && it["executor"] == *killed;
    let lost = attempts.filter(held).count() as u64;
    assert!(lost > 0, "the executor that was killed held nothing");
    lost
}

fn conforms(all: &[Value]) {
    for (name, by_spark) in HAZARDS {
        let mut sides = BTreeSet::new();
        for point in passed(all, name) {
            let as_spark =
                point["backend"] == "spark" || point["labels"]["job.counting"] == "spark";
            let expected = match by_spark {
                _ if !as_spark => TRUE_VALUE,
                Some(count) => count,
                None => TRUE_VALUE + PARTITION * partitions_lost(point),
            };
            let observed = |name: &str| &point["accumulators"][name]["observed"];
            assert_eq!(observed("in_step"), expected, "{name} {}", point["labels"]);
            let cure = &point["accumulators"]["in_action"];
            assert!(cure["observed"].is_u64() && cure["observed"] == cure["expected"], "{name}");
            assert_eq!(point["accumulators"]["in_step"]["expected"], TRUE_VALUE);
            sides.insert(as_spark);
        }
        let one_sided = all[0]["backend"] == "spark" || name == "cache-visibility";
        assert_eq!(sides.len(), if one_sided { 1 } else { 2 }, "{name}");
    }
    for (name, outcome) in [("task-retried", "failed"), ("task-speculated", "discarded")] {
        for point in passed(all, name) {
            let mut attempts = point["attempts"].as_array().unwrap().iter();
            let wasted = attempts.any(|it| it["partition"] == 3 && it["outcome"] == outcome);
            assert!(wasted, "{name} has no {outcome} attempt: {}", point["attempts"]);
        }
    }
}

fn on_the_engine(backend: &str) -> Vec<Value> {
    let folder = repository("scenarios/hazards").display().to_string();
    let arguments = ["run", &folder, "--backend", backend, "--json", "--out", "out"];
    points(&Sandbox::new().castally(&arguments))
}

#[test]
fn the_simulation_counts_as_spark_does_or_exactly_once() {
    conforms(&on_the_engine("sim"));
}

#[test]
fn real_processes_count_as_spark_does_or_exactly_once() {
    conforms(&on_the_engine("local"));
}

#[test]
#[ignore = "needs Spark"]
fn spark_counts_as_the_engine_predicts() {
    conforms(&ON_SPARK);
}

#[test]
fn the_table_holds_every_shipped_hazard() {
    let shipped = fs::read_dir(repository("scenarios/hazards")).unwrap();
    let shipped = shipped.map(|entry| entry.unwrap().path().display().to_string());
    assert_eq!(BTreeSet::from_iter(shipped), BTreeSet::from_iter(files()));
}
