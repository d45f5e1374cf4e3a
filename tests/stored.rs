//! The files that castally 0.1.0 wrote still open, and lose nothing.
//!
//! They are in `tests/stored`, and are never written again. `job.toml` gave the results, the
//! calibration and the two runs of the history; `chaos/spark-counting` gave the others.

use std::fs;

use castally_results::Results;
use serde_json::Value;

use crate::support::{Sandbox, repository};

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    for file in fs::read_dir(repository("tests/stored")).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), sandbox.path(file.file_name().to_str().unwrap())).unwrap();
    }
    sandbox
}

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

/// The JSON pointer of each value in `old` that `new` does not keep, apart from its version.
fn lost(old: &Value, new: &Value, is_kept: fn(&Value, &Value) -> bool) -> Vec<String> {
    let (mut lost, mut next) = (Vec::new(), vec![(String::new(), old, new)]);
    while let Some((at, old, new)) = next.pop() {
        match old {
            Value::Object(fields) => {
                next.extend(fields.iter().map(|(key, it)| (format!("{at}/{key}"), it, &new[key])));
            }
            Value::Array(items) => next.extend(
                items
                    .iter()
                    .enumerate()
                    .map(|(index, it)| (format!("{at}/{index}"), it, &new[index])),
            ),
            _ => lost.extend((at != "/format" && !is_kept(old, new)).then_some(at)),
        }
    }
    lost
}

#[test]
fn results_open_whole_and_can_be_reported_and_compared() {
    let sandbox = sandbox();
    let old = json(&sandbox.read("results.json"));
    let read = json(&Results::read(&sandbox.path("results.json")).unwrap().to_json());
    assert_eq!(lost(&old, &read, Value::eq), [""; 0]);
    assert!(lost(&old, &Value::Null, Value::eq).contains(&"/points/3/verdict".into()));
    let report = sandbox.castally(&["report", "results.json", "--format", "markdown"]).exits(0);
    assert!(report.stdout.contains("lz4"), "{}", report.stdout);
    // Its timed points have too few samples for a verdict, and its simulated ones are exact.
    let compared = sandbox.castally(&["compare", "results.json", "results.json"]).exits(3);
    assert!(compared.stdout.contains("2 inconclusive, 2 unchanged"), "{}", compared.stdout);
}

#[test]
fn a_history_keeps_its_runs_and_takes_a_new_one_into_the_same_series() {
    let sandbox = sandbox();
    let history = |args: &[&str]| {
        sandbox
            .castally(&[&["history", "--history", "history.db", "--machine", "ci"], args].concat())
    };
    let counts = || {
        // It exits 1 if a figure has grown since 0.1.0, which is no fault of the file.
        let shown = history(&["show", "--json"]).json();
        (shown["runs"].as_u64(), shown["series"].as_u64())
    };
    assert_eq!(counts(), (Some(2), Some(4)));
    sandbox.castally(&["run", "job.toml", "--backend", "sim", "--out", "out"]).exits(0);
    history(&["add", "out/results.json", "--commit", "new"]).exits(0);
    assert_eq!(counts(), (Some(3), Some(4)));
}

#[test]
fn a_calibration_opens_whole_and_answers_a_plan() {
    let sandbox = sandbox();
    let plan = ["plan", "job.toml", "--calibration", "calibration.json", "--as-written", "--quick"];
    sandbox.castally(&[&plan[..], &["--out", "out"]].concat()).exits(0);
    let [old, read] =
        ["calibration.json", "out/calibration.json"].map(|it| json(&sandbox.read(it)));
    assert_eq!(lost(&old, &read, Value::eq), [""; 0]);
}

/// castally never reads `chaos.json`, but users' scripts do.
#[test]
fn a_chaos_summary_keeps_its_fields_and_its_replay_reproduces() {
    let sandbox = sandbox();
    let search = ["chaos", "chaos/spark-counting", "--trials", "30", "--json", "--out", "out"];
    let new = sandbox.castally(&search).exits(1).json();
    let same_type =
        |old: &Value, new: &Value| std::mem::discriminant(old) == std::mem::discriminant(new);
    assert_eq!(lost(&json(&sandbox.read("chaos.json")), &new, same_type), [""; 0]);
    let replay = ["run", "spark-counting-overcount.toml", "--backend", "sim", "--out", "replay"];
    let replayed = sandbox.castally(&replay).exits(1);
    assert!(
        replayed.stdout.contains("1600") || replayed.stdout.contains("1,600"),
        "{}",
        replayed.stdout
    );
}
