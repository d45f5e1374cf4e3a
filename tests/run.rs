//! `castally run`, from a scenario to its verdict and files.

use std::{
    collections::BTreeMap,
    fs,
    io::{BufRead, BufReader},
    process::Stdio,
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::{Sandbox, repository};

const COUNTING: &str = r#"
[input]
records = 8000
partitions = 8

[[accumulator]]
name = "records"
kind = "count"
"#;

const SIM: [&str; 2] = ["--backend", "sim"];

fn counting(more: &str) -> String {
    format!("{COUNTING}\n{more}")
}

fn points(results: &Value) -> &Vec<Value> {
    results["points"].as_array().unwrap()
}

fn verdicts(results: &Value) -> Vec<&str> {
    points(results).iter().map(|point| point["verdict"].as_str().unwrap()).collect()
}

fn stored(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.read("out/results.json")).unwrap()
}

#[test]
fn the_quickstart_sweeps_five_axes_and_writes_results_and_a_report() {
    let sandbox = Sandbox::new();
    let quickstart = repository("scenarios/quickstart.toml");
    let half = ["--quick", "--only", "broadcast.size=512KiB"];
    let ran =
        sandbox.castally(&[&["run", quickstart.to_str().unwrap()], &half[..]].concat()).exits(0);
    assert!(ran.stdout.contains("passed"), "{}", ran.stdout);

    let out = fs::read_dir(sandbox.path("reports/runs")).unwrap().next().unwrap().unwrap().path();
    assert!(fs::read_to_string(out.join("report.html")).unwrap().contains("<svg"));
    let results: Value =
        serde_json::from_slice(&fs::read(out.join("results.json")).unwrap()).unwrap();
    assert_eq!(results["scenarios"][0]["axes"].as_array().unwrap().len(), 5);
    for point in points(&results) {
        assert_eq!((&point["verdict"], &point["backend"]), (&json!("pass"), &json!("local")));
        for metric in ["broadcast.ready", "job.time", "executor.peak_memory", "cluster.start"] {
            assert!(point["metrics"][metric]["median"].as_f64().unwrap() > 0.0, "{metric}");
        }
    }
}

#[test]
fn values_on_the_users_own_files_equal_an_independent_count() {
    let (mut log, mut hits, mut by_ip) = (String::from("ip,bytes\n"), 0, BTreeMap::new());
    for row in 0..500 {
        let host = row * row % 23;
        log += &format!("10.0.0.{host},{row}\n");
        hits += if host < 10 { row } else { 0 };
        *by_ip.entry(format!("10.0.0.{host}")).or_insert(0) += 1;
    }
    let places: String = (0..10).map(|host| format!("10.0.0.{host},Oslo\n")).collect();
    let sandbox = Sandbox::new();
    sandbox.write("access.csv", log).write("geo.csv", format!("ip,place\n{places}"));
    let scenario = r#"
        input = { file = "access.csv", key = "ip" }
        broadcast = { file = "geo.csv", key = "ip" }
        accumulator = [
            { name = "hit_bytes", kind = "sum", of = "bytes", when = "hit" },
            { name = "by_ip", kind = "count-by-key", of = "ip" },
        ]"#;
    let results = sandbox.run(scenario, &[]).exits(0).json();
    let accumulators = &results["points"][0]["accumulators"];
    assert_eq!(accumulators["hit_bytes"]["observed"], json!(hits));
    assert_eq!(accumulators["by_ip"]["observed"], json!(by_ip));
}

#[test]
fn failing_tasks_are_retried_and_every_value_is_exact() {
    let ran = Sandbox::new().run(COUNTING, &["--set", "faults.task_failure=0.3"]).exits(0);
    let point = &ran.json()["points"][0];
    assert!(point["faults_fired"].as_u64().unwrap() > 0);
    assert_eq!(point["metrics"]["job.retries"]["median"].as_f64(), point["faults_fired"].as_f64());
    assert_eq!(point["accumulators"]["records"]["observed"], 8000);
}

#[test]
fn a_task_that_exhausts_its_attempts_fails_the_point_with_the_reason() {
    let script = "[job]\nmax_attempts = 1\n[[fault]]\nkind = 'task-failure'\npartition = 5";
    let results = Sandbox::new().run(&counting(script), &[]).exits(1).json();
    let problem = results["points"][0]["problems"][0].as_str().unwrap();
    assert!(
        problem.contains("action 0 (count) failed") && problem.contains("partition 5"),
        "{problem}"
    );
}

#[test]
fn bad_input_anywhere_in_a_suite_exits_2_before_anything_runs() {
    let cases = [
        ("[input]\nrecrods = 10", ["b.toml:2", "records"]),
        ("[broadcast]\nsize = '12 MiBs'", ["b.toml:2", "MiB"]),
        ("[input]\nfile = 'gone.csv'", ["b.toml:2", "gone.csv"]),
        (
            "[input]\nfile = 'ragged.csv'\n[job]\nsteps = ['shuffle']",
            ["ragged.csv, line 3", "malformed"],
        ),
    ];
    for (scenario, clues) in cases {
        let sandbox = Sandbox::new();
        sandbox.write("suite/a.toml", COUNTING).write("suite/b.toml", scenario);
        sandbox.write("suite/ragged.csv", "ip,bytes\na,1\nb,2,3\nc,4\n");
        let ran = sandbox.castally(&["run", "suite", "--out", "out"]).exits(2);
        assert!(clues.iter().all(|clue| ran.stderr.contains(clue)), "{}", ran.stderr);
        assert!(!sandbox.path("out").exists());
    }
}

#[test]
fn a_failed_point_prints_a_command_that_reruns_it_alone() {
    let sandbox = Sandbox::new();
    let sweep =
        "[job]\nactions = ['count', 'count']\n[sweep]\n'job.counting' = ['spark', 'exactly-once']";
    sandbox.write("two actions.toml", counting(sweep));
    let ran =
        sandbox.castally(&["run", "two actions.toml", "--backend", "sim", "--seed", "9"]).exits(1);
    assert!(
        ran.stdout.contains("records: expected 8000, observed 16000: action 1"),
        "{}",
        ran.stdout
    );
    let rerun = "castally run 'two actions.toml' --backend sim --seed 9 --only job.counting=spark";
    assert!(ran.stdout.contains(rerun), "{}", ran.stdout);
    let alone =
        ["run", "two actions.toml", "--backend", "sim", "--only", "job.counting=spark", "--json"];
    assert_eq!(verdicts(&sandbox.castally(&alone).exits(1).json()), ["fail"]);
}

#[test]
fn a_bound_that_does_not_hold_fails_the_point() {
    let bounded = |bound: &str| counting(&format!("[expect]\n'job.attempts' = '{bound}'"));
    Sandbox::new().run(&bounded("<= 8"), &SIM).exits(0);
    let results = Sandbox::new().run(&bounded("< 8"), &SIM).exits(1).json();
    assert_eq!(
        results["points"][0]["problems"][0],
        "job.attempts: expected less than 8, observed 8"
    );
}

#[test]
fn samples_come_from_every_round_and_the_cold_time_stands_apart() {
    let sandbox = Sandbox::new();
    let more = "[job]\nadd_rate = '20k/s'\nduration = '60ms'\n[measure]\nrounds = 2\nsamples = 2";
    sandbox.write("paced.toml", counting(more));
    let results = sandbox.castally(&["run", "paced.toml", "--json"]).exits(0).json();
    let metrics = &results["points"][0]["metrics"];
    let samples = |metric: &str| metrics[metric]["samples"].as_array().unwrap().len();
    assert_eq!([samples("accumulator.latency_p99"), samples("cluster.start")], [4, 2]);
    assert!(metrics["job.time"]["cold"].is_f64());
    assert_eq!(metrics["job.asked_rate"]["median"], 20_000.0);
    assert!(metrics["job.achieved_rate"]["median"].as_f64().unwrap() <= 20_000.0);
    assert_eq!([&metrics["job.attempts"]["exact"], &metrics["job.time"]["exact"]], [true, false]);
    assert!(metrics.get("broadcast.ready").is_none());
    assert_eq!(results["points"][0]["accumulators"]["records"]["observed"], 1200);
}

#[test]
fn an_axis_that_changes_nothing_is_collapsed() {
    let scenario = r#"
        broadcast = { size = "4KiB" }
        sweep = { "broadcast.shape" = ["bytes", "map"], "broadcast.serializer" = ["json", "rkyv"] }"#;
    let results = Sandbox::new().run(scenario, &SIM).exits(0).json();
    let serializers =
        points(&results).iter().map(|point| point["params"].get("broadcast.serializer"));
    assert_eq!(serializers.filter(Option::is_none).count(), 1);
    assert_eq!(points(&results).len(), 3);
}

#[test]
fn a_run_in_which_every_point_is_skipped_could_not_run() {
    let ran = Sandbox::new().run(COUNTING, &["--set", "cluster.latency=1ms"]).exits(3);
    assert!(ran.stderr.contains("skipping 1 point"), "{}", ran.stderr);
    assert_eq!(verdicts(&ran.json()), ["skipped"]);
}

/// A scenario one of whose tasks stalls.
fn stalling(duration: &str) -> String {
    counting(&format!("[[fault]]\nkind = 'straggler'\npartition = 0\nduration = '{duration}'\n"))
}

#[test]
fn a_point_that_hangs_fails_with_its_cause_and_the_sweep_goes_on() {
    let scenario = stalling("1s") + "[sweep]\n'measure.timeout' = ['200ms', '60s']";
    let results = Sandbox::new().run(&scenario, &[]).exits(1).json();
    assert_eq!(verdicts(&results), ["fail", "pass"]);
    assert!(results["points"][0]["problems"][0].as_str().unwrap().contains("measure.timeout"));
}

#[test]
fn ctrl_c_keeps_the_finished_points() {
    let sandbox = Sandbox::new();
    sandbox.write("a.toml", COUNTING).write("b.toml", stalling("60s"));
    let mut command = sandbox.command(&["run", "a.toml", "b.toml", "--quick", "--out", "out"]);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
    assert!(progress.any(|line| line.starts_with("b on local: round 1")));
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    // Every process that was started holds this pipe, so it ends only when they all have.
    progress.for_each(drop);
    assert_eq!(child.wait().unwrap().code(), Some(3));
    assert_eq!(verdicts(&stored(&sandbox)), ["pass", "skipped"]);
    assert_eq!(stored(&sandbox)["cut_short"], "interrupted by a signal");
    assert!(sandbox.path("out/report.html").exists());
}

#[test]
fn a_suite_stops_at_its_budget_and_resumes_what_is_missing_or_changed() {
    let sandbox = Sandbox::new();
    sandbox.write("suite/a.toml", stalling("3s")).write("suite/b.toml", COUNTING);
    let run = |more: &[&str]| {
        let args = [&["run", "suite", "--quick", "--json", "--out", "out", "--resume"], more];
        sandbox.castally(&args.concat())
    };
    let first = run(&["--budget", "3s"]).exits(0).json();
    assert_eq!(verdicts(&first), ["pass", "skipped"]);
    assert_eq!(first["cut_short"], "the time budget ran out");

    let second = run(&[]).exits(0).json();
    assert_eq!((verdicts(&second), &second["cut_short"]), (vec!["pass", "pass"], &Value::Null));
    assert_eq!(second["points"][0], first["points"][0]);

    sandbox.write("suite/b.toml", COUNTING.replace("8000", "800"));
    let third = run(&[]).exits(0).json();
    assert_eq!(third["points"][0], first["points"][0]);
    assert_eq!(third["points"][1]["accumulators"]["records"]["observed"], 800);
}

#[test]
fn the_manual_describes_every_metric() {
    let manual = fs::read_to_string(repository("docs/measurement.md")).unwrap();
    for metric in castally::measure::METRICS {
        let row = format!("| `{}` | {} |", metric.name, metric.description);
        assert!(manual.contains(&row), "docs/measurement.md lacks the row\n{row}");
    }
}
