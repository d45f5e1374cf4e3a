//! `castally chaos`, and the scenarios that ship for it.

use serde_json::Value;

use crate::support::{Ran, Sandbox};

fn chaos(sandbox: &Sandbox, scenario: &str, args: &[&str]) -> Ran {
    sandbox.castally(&[&["chaos", scenario, "--json", "--out", "out"], args].concat())
}

fn findings(summary: &Value) -> &Vec<Value> {
    summary["findings"].as_array().unwrap()
}

fn never_fired(summary: &Value) -> Vec<&str> {
    let faults = summary["faults"].as_object().unwrap();
    assert_eq!(faults.len(), 20);
    faults.iter().filter(|(_, count)| count["fired"] == 0).map(|(kind, _)| &**kind).collect()
}

#[test]
fn every_fault_fires_and_breaks_nothing() {
    let plain = chaos(&Sandbox::new(), "chaos/default", &["--trials", "200"]).exits(0).json();
    assert_eq!((&plain["trials"], &plain["failed_trials"]), (&200.into(), &0.into()));
    assert_eq!(never_fired(&plain), ["driver-crash"]);
    assert_eq!(plain["faults"]["driver-crash"]["needs"], "a [stream]");
    let stream = chaos(&Sandbox::new(), "chaos/stream", &["--trials", "100"]).exits(0).json();
    assert_eq!(never_fired(&stream), [""; 0]);
}

#[test]
fn real_processes_survive_a_search() {
    let args = ["--backend", "local", "--trials", "6"];
    let summary = chaos(&Sandbox::new(), "chaos/stream", &args).exits(0).json();
    assert!(never_fired(&summary).len() < 20);
}

#[test]
fn sparks_overcount_and_undercount_are_found_shrunk_and_replayed() {
    let sandbox = Sandbox::new();
    let summary = chaos(&sandbox, "chaos/spark-counting", &["--trials", "100"]).exits(1).json();
    let symptoms: Vec<_> = findings(&summary).iter().map(|it| &it["symptom"]).collect();
    assert_eq!(symptoms, ["overcount", "undercount"]);
    for finding in findings(&summary) {
        assert!((1..=2).contains(&finding["faults"].as_array().unwrap().len()), "{finding}");
        assert_eq!(finding["reproduced"], 1);
        let replay = ["run", finding["saved"].as_str().unwrap(), "--backend", "sim", "--json"];
        let point = &sandbox.castally(&replay).exits(1).json()["points"][0];
        assert_eq!(point["problems"].as_array().unwrap(), &[finding["message"].clone()]);
        assert!(point["notes"][0].as_str().unwrap().ends_with("replays reproduced"));

        let cured = [&replay[..], &["--set", "job.counting=exactly-once"]].concat();
        let point = &sandbox.castally(&cured).exits(0).json()["points"][0];
        assert!(point["notes"][0].as_str().unwrap().ends_with("did not reproduce"));
    }
}

#[test]
fn every_miscount_under_sparks_counting_is_one_that_the_attempts_explain() {
    let mut args = vec!["--set", "job.counting=spark"];
    chaos(&Sandbox::new(), "chaos/default", &[&args[..], &["--trials", "1"]].concat()).exits(1);
    let allowed = ["hits", "slow_paths", "requests", "clients"]
        .map(|name| format!("expect.accumulator.{name}=spark-rules"));
    args.extend(["--trials", "200"]);
    args.extend(allowed.iter().flat_map(|setting| ["--set", setting]));
    chaos(&Sandbox::new(), "chaos/default", &args).exits(0);
}

#[test]
fn a_seed_gives_the_same_search_on_any_number_of_threads() {
    let search = |seed, threads| {
        let args = ["--trials", "40", "--seed", seed, "--threads", threads];
        let summary = chaos(&Sandbox::new(), "chaos/spark-counting", &args).json();
        ["faults", "attempts", "findings"].map(|part| summary[part].clone())
    };
    assert_eq!(search("5", "1"), search("5", "3"));
    assert_ne!(search("5", "1"), search("6", "1"));
}

#[test]
fn large_data_is_scaled_down_and_only_the_chosen_faults_fire() {
    let sandbox = Sandbox::new();
    let large =
        "input.records = 900_000_000\nbroadcast.size = '2GiB'\n[[accumulator]]\nkind = 'count'";
    sandbox.write("large.toml", large);
    let ran = sandbox
        .castally(&["chaos", "large.toml", "--for", "300ms", "--faults", "task-panic"])
        .exits(0);
    assert!(ran.stderr.contains("scaled down to 1000 records, tables of 8KiB"), "{}", ran.stderr);
    assert!(ran.stdout.contains("task-panic") && !ran.stdout.contains("straggler"));
    assert!(!sandbox.path("reports").exists());
}

#[test]
fn handles_kept_in_a_loop_are_named_with_their_duplicates() {
    let sandbox = Sandbox::new();
    sandbox.castally(&["run", "chaos/leak", "--backend", "sim"]).exits(0);
    let ran =
        sandbox.castally(&["run", "chaos/leak", "--quick", "--set", "expect.leaks=false"]).exits(1);
    for clue in ["of table `broadcast` never released", "duplicates of the same content"] {
        assert!(ran.stdout.contains(clue), "{}", ran.stdout);
    }
    let args = ["--trials", "5", "--set", "expect.leaks=false"];
    let summary = chaos(&sandbox, "chaos/leak", &args).exits(1).json();
    assert_eq!(findings(&summary)[0]["symptom"], "leak");
    assert_eq!(findings(&summary)[0]["faults"].as_array().unwrap().len(), 0);
}
