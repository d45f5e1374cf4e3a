//! However a run ends, what it finished is kept, and `--resume` goes on from there.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use rustix::process::Signal;
use serde_json::Value;

use crate::support::{Sandbox, eventually, signal};

const FOUR_POINTS: &str = r#"
input.records = 100
accumulator = [{ name = "records" }]
measure = { rounds = 3, warmup = 0, samples = 1 }
sweep.seed = [1, 2, 3, 4]
"#;

/// The first point ends at once, and the second stalls.
fn stalling(duration: &str) -> String {
    format!(
        r#"
        input.records = 100
        accumulator = [{{ name = "records" }}]
        measure = {{ rounds = 1, warmup = 0, samples = 1 }}
        fault = [{{ kind = "straggler", partition = 0, duration = "1ms" }}]
        sweep."fault.0.duration" = ["1ms", "{duration}"]"#
    )
}

const RUN: [&str; 4] = ["run", "job.toml", "--out", "out"];

fn stored(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.read("out/results.json")).unwrap()
}

fn verdicts(results: &Value) -> Vec<&str> {
    let points = results["points"].as_array().unwrap();
    points.iter().map(|point| point["verdict"].as_str().unwrap()).collect()
}

fn resume(sandbox: &Sandbox, more: &[&str]) -> Value {
    sandbox.castally(&[&RUN[..], &["--resume", "--json"], more].concat()).exits(0).json()
}

/// Returns once the first point has been saved.
fn start(sandbox: &Sandbox, mut command: Command) -> Child {
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually(|| sandbox.path("out/results.json").exists().then_some(()));
    child
}

#[test]
fn each_resume_finishes_a_point_however_short_its_budget_and_history_takes_each_once() {
    let sandbox = Sandbox::new();
    sandbox.write("job.toml", FOUR_POINTS);
    let mut ids = Vec::new();
    for call in 1..=4 {
        let results = resume(&sandbox, &["--budget", "0s"]);
        assert_eq!(verdicts(&results), [vec!["pass"; call], vec!["skipped"; 4 - call]].concat());
        let newest = &results["points"][call - 1];
        assert_eq!(newest["metrics"]["job.time"]["samples"].as_array().unwrap().len(), 3);
        assert_eq!(results["cut_short"].is_null(), call == 4);
        ids.push(results["id"].clone());
        let added = sandbox.castally(&["history", "add", "out", "--commit", "abc", "--json"]);
        assert_eq!(added.exits(0).json()[0]["points_added"], 1);
    }
    assert!(ids.iter().all(|id| *id == ids[0]));
}

#[test]
fn a_resume_keeps_the_points_that_it_does_not_select() {
    let sandbox = Sandbox::new();
    sandbox
        .write("job.toml", FOUR_POINTS)
        .write("other.toml", "input.records = 1\njob.actions = 'count'");
    resume(&sandbox, &["--backend", "sim", "--budget", "0s"]);
    let partly = resume(&sandbox, &["--backend", "sim", "--only", "seed=3"]);
    assert_eq!(verdicts(&partly), ["pass", "skipped", "pass", "skipped"]);
    assert!(partly["cut_short"].is_string());

    let whole = resume(&sandbox, &["--backend", "sim"]);
    assert_eq!(verdicts(&whole), ["pass"; 4]);
    assert_eq!(resume(&sandbox, &["--backend", "sim", "--only", "seed=2"]), whole);
    assert_eq!(verdicts(&resume(&sandbox, &["--only", "seed=2"])), ["pass"; 5]);
    sandbox
        .castally(&["run", "other.toml", "--backend", "sim", "--out", "out", "--resume"])
        .exits(0);
    let both = stored(&sandbox);
    assert_eq!(
        (verdicts(&both), both["scenarios"].as_array().unwrap().len()),
        (vec!["pass"; 6], 2)
    );

    // Points of the old scenario cannot stand beside those of the new, and must not vanish.
    sandbox.write("job.toml", FOUR_POINTS.replace("100", "200"));
    let refused =
        sandbox.castally(&[&RUN[..], &["--resume", "--only", "seed=2"]].concat()).exits(2);
    assert!(refused.stderr.contains("cannot resume"), "{}", refused.stderr);
    assert_eq!(stored(&sandbox), both);
}

#[test]
fn a_finished_point_survives_sigkill() {
    let sandbox = Sandbox::new();
    let mut run = start(&sandbox, sandbox.write("job.toml", stalling("100s")).command(&RUN));
    run.kill().unwrap();
    run.wait().unwrap();
    let killed = stored(&sandbox);
    assert_eq!(verdicts(&killed), ["pass", "skipped"]);
    let resumed = resume(&sandbox, &["--only", "fault.0.duration=1ms"]);
    assert_eq!(
        (&resumed["id"], &resumed["points"][0]["metrics"]),
        (&killed["id"], &killed["points"][0]["metrics"])
    );
}

#[test]
fn a_closed_pipe_does_not_stop_a_run() {
    let (sandbox, (reader, writer)) = (Sandbox::new(), std::io::pipe().unwrap());
    drop(reader);
    let mut run = sandbox.write("job.toml", stalling("2ms")).command(&RUN);
    let status = run.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
    assert_eq!((status.code(), verdicts(&stored(&sandbox))), (Some(0), vec!["pass"; 2]));
}

#[test]
fn sighup_stops_a_run_in_good_order_unless_it_is_ignored() {
    for (handling, stall, code, second) in
        [("ignore", "2s", 0, "pass"), ("default", "100s", 3, "skipped")]
    {
        let sandbox = Sandbox::new();
        sandbox.write("job.toml", stalling(stall));
        // As `nohup` does, whether or not these tests run under it.
        let mut command = Command::new("env");
        command.arg(format!("--{handling}-signal=HUP")).arg(env!("CARGO_BIN_EXE_castally"));
        command.args(RUN).current_dir(sandbox.path(""));
        let mut run = start(&sandbox, command);
        signal(run.id(), Signal::HUP);
        assert_eq!(run.wait().unwrap().code(), Some(code));
        assert_eq!(verdicts(&stored(&sandbox)), ["pass", second]);
    }
}

/// Evaluating all of its records would take hours.
const FAR_TOO_FAST: &str = r#"
input.records = 100
job = { add_rate = "10G/s", duration = "60s", batch_interval = "100ms" }
accumulator = [{ name = "records" }]
"#;

#[test]
fn a_paced_job_stops_at_its_timeout() {
    let far_too_slow =
        "input.records = 100\njob = { add_rate = 1, duration = '9h', batch_interval = '1h' }";
    for scenario in [FAR_TOO_FAST, far_too_slow] {
        let sandbox = Sandbox::new();
        let more = ["--backend", "sim,local", "--set", "measure.timeout=150ms", "--json"];
        let results = sandbox
            .write("job.toml", scenario)
            .castally(&[&RUN[..], &more].concat())
            .exits(1)
            .json();
        for point in results["points"].as_array().unwrap() {
            assert!(point["problems"][0].as_str().unwrap().contains("measure.timeout"), "{point}");
        }
    }
}

#[test]
fn a_paced_job_stops_at_the_first_signal() {
    for backend in ["sim", "local"] {
        let sandbox = Sandbox::new();
        let mut command = sandbox.write("job.toml", FAR_TOO_FAST).command(&RUN);
        command.args(["--backend", backend, "--set", "measure.timeout=10h"]);
        let mut run = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut progress = BufReader::new(run.stderr.take().unwrap()).lines().map_while(Result::ok);
        assert!(progress.any(|line| line.contains("round 1")));
        // So that the sample has begun. The test holds either way.
        std::thread::sleep(std::time::Duration::from_millis(500));
        signal(run.id(), Signal::TERM);
        assert_eq!(eventually(|| run.try_wait().unwrap()).code(), Some(3));
        assert_eq!(stored(&sandbox)["cut_short"], "interrupted by a signal");
    }
}
