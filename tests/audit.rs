//! `castally audit`, from an event log to its findings and on to a scenario.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Ran, Sandbox, repository};

/// Audits the stored log of the cases in `harness/audit/tests/logs/Cases.java`.
fn audit(sandbox: &Sandbox, args: &[&str]) -> Ran {
    let log = repository("harness/audit/tests/logs/spark-4.3.zst");
    sandbox.castally(&[&["audit", log.to_str().unwrap()], args].concat())
}

#[test]
fn the_table_gives_both_values_and_the_cause() {
    let shown = audit(&Sandbox::new(), &[]).exits(1).stdout;
    let shown = shown.split_whitespace().collect::<Vec<_>>().join(" ");
    for phrase in [
        "29 named accumulators seen: 13 overcounted",
        "evicted 10000 8000 overcounted",
        "partitions 2, 5 were recomputed after",
        "to find out: castally run -- COMMAND",
        "9.01 MiB in 5 pieces, still live",
        "1 executor lost",
        "This log cannot show",
    ] {
        assert!(shown.contains(phrase), "no `{phrase}` in: {shown}");
    }
}

#[test]
fn the_exit_code_follows_the_verdict() {
    let sandbox = Sandbox::new();
    for (name, code) in
        [("cached", 0), ("two_children", 1), ("cached_then_failed", 1), ("sorted", 1)]
    {
        let json = audit(&sandbox, &["--accumulator", name, "--json"]).exits(code).json();
        assert_eq!(json["accumulators_seen"], 1);
        assert_eq!(json["accumulators"][0]["name"], name);
        audit(&sandbox, &["--accumulator", name, "--strict"]).exits(code);
    }
    assert!(audit(&sandbox, &["--accumulator", "hits"]).exits(2).stderr.contains("two_actions"));
    sandbox.castally(&["audit", "no-such-log"]).exits(2);
}

const QUIET: &str = r#"{"Event":"SparkListenerApplicationStart","App Name":"<b>quiet"}"#;

#[test]
fn a_folder_is_ranked_and_a_file_that_cannot_be_read_never_passes() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/a", QUIET);
    sandbox.write("logs/b", QUIET);
    sandbox.castally(&["audit", "logs"]).exits(0);
    sandbox.castally(&["audit", "logs", "--strict"]).exits(1);
    sandbox.castally(&["audit", "logs", "--scenario", "job.toml"]).exits(2);
    sandbox.write("logs/c", r#"{"Event":"SparkListenerLogStart","Spark Version":"1.6.3"}"#);
    assert!(sandbox.castally(&["audit", "logs"]).exits(2).stdout.contains("Spark 1.6.3"));

    let cases = repository("harness/audit/tests/logs/spark-4.3.zst");
    std::fs::copy(cases, sandbox.path("logs/d")).unwrap();
    let json = sandbox.castally(&["audit", "logs", "--json", "--out", "out"]).exits(1).json();
    assert_eq!(json["applications"][0]["log"], "logs/d");
    assert_eq!(json["unread"].as_array().unwrap().len(), 1);
    let page = sandbox.read("out/report.html");
    assert!(page.contains("b&#62;quiet") && !page.contains("<b>quiet") && page.contains("evicted"));
}

#[test]
fn out_writes_a_report_and_results_that_export() {
    let sandbox = Sandbox::new();
    let json = audit(&sandbox, &["--json", "--out", "out"]).exits(1).json();
    assert_eq!(serde_json::from_str::<Value>(&sandbox.read("out/audit.json")).unwrap(), json);
    assert!(sandbox.read("out/report.html").contains("partitions 2, 5"));
    let results = castally_results::Results::read(&sandbox.path("out")).unwrap();
    let evicted = &results.points[0].accumulators["evicted"];
    assert!(evicted.expected == 8000 && evicted.observed == 10000);
    assert!(results.points[0].accumulators["two_children"].expected.is_null());
    assert_eq!(results.points[0].verdict, castally_results::Verdict::Fail);
}

#[test]
fn a_written_scenario_fails_as_the_job_did_and_passes_when_counted_exactly_once() {
    let cases = [
        ("two_actions", Some(16000), "again"),
        ("take_then_count", Some(8001), "take"),
        ("evicted", Some(10000), "eviction"),
        ("killed", None, "killed"),
        ("shuffle_lost", Some(12000), "shuffle"),
        ("cached_then_failed", Some(7000), "cached by an attempt"),
        ("cached_then_speculated", Some(7000), "cached by an attempt"),
    ];
    for (name, by_spark, cause) in cases {
        let sandbox = Sandbox::new();
        audit(&sandbox, &["--accumulator", name, "--scenario", "job.toml"]).exits(1);
        let (scenario, sim) = (sandbox.read("job.toml"), ["--backend", "sim"]);
        let results = sandbox.run(&scenario, &sim).exits(1).json();
        let found = &results["points"][0]["accumulators"][name];
        assert_eq!(found["expected"], 8000);
        assert!(by_spark.is_none_or(|value| found["observed"] == value), "{name}: {found}");
        assert!(found["cause"].as_str().unwrap().contains(cause), "{name}: {found}");
        sandbox.run(&scenario.replace("\"spark\"", "\"exactly-once\""), &sim).exits(0);
    }
}

#[test]
fn a_right_jobs_scenario_has_its_shape_and_passes() {
    let sandbox = Sandbox::new();
    audit(&sandbox, &["--accumulator", "cached", "--scenario", "job.toml"]).exits(0);
    let scenario = sandbox.read("job.toml");
    for line in
        ["partitions = 8", "size = \"9222KiB\"", "block_size = \"2MiB\"", "task_failure = 0.015"]
    {
        assert!(scenario.contains(line), "no `{line}` in:\n{scenario}");
    }
    sandbox.run(&scenario, &["--backend", "sim"]).exits(0);
}

#[test]
#[ignore = "needs Spark"]
fn the_spark_backends_own_log_is_traced_to_8000() {
    let sandbox = Sandbox::new();
    sandbox.write("events/.keep", "");
    let hazards = [
        "task-retried",
        "two-actions",
        "cache-after-add",
        "cache-before-add",
        "cache-evicted",
        "shuffle-lost",
        "cached-by-failed-task",
        "take-first",
        "executor-killed",
    ];
    let hazards = hazards.map(|name| repository(&format!("scenarios/hazards/{name}.toml")));
    let folder = format!("spark.conf.\"spark.eventLog.dir\"={}", sandbox.path("events").display());
    let mut run = vec!["run", "--backend", "spark", "--quick", "--json", "--out", "out"];
    run.extend(["--set", "spark.conf.\"spark.eventLog.enabled\"=true", "--set", &folder]);
    run.extend(["--set", "job.counting=spark"]);
    run.extend(hazards.iter().map(|path| path.to_str().unwrap()));
    let results = sandbox.castally(&run).exits(0).json();
    let observed = |point: &Value| point["accumulators"]["in_step"]["observed"].as_u64().unwrap();
    let by_spark: BTreeSet<_> =
        results["points"].as_array().unwrap().iter().map(observed).collect();

    let (mut logged, mut verdicts) = (BTreeSet::new(), BTreeSet::new());
    for log in std::fs::read_dir(sandbox.path("events")).unwrap().map(|entry| entry.unwrap()) {
        if log.file_name().to_string_lossy().starts_with('.') {
            continue;
        }
        let audit = sandbox.castally(&["audit", log.path().to_str().unwrap(), "--json"]).json();
        for one in audit["accumulators"].as_array().unwrap() {
            let value = one["spark_value"].as_u64().unwrap();
            logged.extend((one["name"] == "in_step").then_some(value));
            // Each action of this job runs a function of its own, in which the add could be.
            if one["verdict"] == "cannot-tell" {
                continue;
            }
            let (verdict, recovered, right) = match value {
                _ if one["name"] == "in_action" => ("ok", "counted_once", value),
                8000 => ("ok", "counted_once", 8000),
                ..8000 => ("suspected-undercount", "perhaps", 8000),
                _ => ("overcounted", "counted_once", 8000),
            };
            assert!(one["verdict"] == verdict && one[recovered] == right, "{one}");
            verdicts.insert(verdict);
        }
    }
    assert!(verdicts.contains("ok") && verdicts.contains("overcounted"), "{verdicts:?}");
    assert!(by_spark.len() >= 6 && by_spark.is_subset(&logged), "{by_spark:?}, {logged:?}");
}
