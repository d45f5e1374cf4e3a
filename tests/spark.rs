//! The Spark backend and shaped links. Starting Spark is slow, so tests share runs where they can.

mod conformance;
mod failures;
mod features;
mod kubernetes;
mod masters;

use std::{
    fs,
    process::Command,
    sync::{LazyLock, Mutex, MutexGuard},
};

use serde_json::Value;

use crate::support::{Ran, Sandbox};

/// Two clusters at once would starve each other into speculation and timeouts.
pub fn alone() -> MutexGuard<'static, ()> {
    static SPARK: Mutex<()> = Mutex::new(());
    SPARK.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

/// The points of the hazards and of the features, on as few applications as their settings allow.
static ON_SPARK: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let (_alone, sandbox) = (alone(), Sandbox::new());
    let mut scenarios = features::write(&sandbox);
    scenarios.extend(conformance::files());
    points(&finished(run(&sandbox).arg("--quick").args(scenarios).output().unwrap()))
});

/// Halves the work of starting a JVM, and no test holds Spark to a speed.
pub const QUICK_JVM: (&str, &str) =
    ("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");

#[track_caller]
fn points(ran: &Ran) -> Vec<Value> {
    let results: Value = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
    results["points"].as_array().unwrap().clone()
}

/// The points of one scenario, each of which has passed.
#[track_caller]
fn passed<'a>(points: &'a [Value], scenario: &str) -> Vec<&'a Value> {
    let own = Vec::from_iter(points.iter().filter(|point| point["scenario"] == scenario));
    assert!(!own.is_empty(), "{scenario} did not run");
    for point in &own {
        let (labels, problems) = (&point["labels"], &point["problems"]);
        assert_eq!(point["verdict"], "pass", "{scenario} {labels}: {problems}");
    }
    own
}

#[track_caller]
fn median(point: &Value, metric: &str) -> f64 {
    point["metrics"][metric]["median"].as_f64().expect(metric)
}

/// A run on Spark whose temporary files, and processes, can be found afterwards.
fn run(sandbox: &Sandbox) -> Command {
    fs::create_dir_all(sandbox.path("tmp")).unwrap();
    let mut command = sandbox.command(&["run", "--backend", "spark", "--json", "--out", "out"]);
    command.env("TMPDIR", sandbox.path("tmp")).envs([QUICK_JVM]);
    command
}

/// One sample of `scenario`, at its full size.
fn command(sandbox: &Sandbox, scenario: &str) -> Command {
    let mut command = run(sandbox.write("scenario.toml", scenario));
    command.args(["scenario.toml", "--set", "measure.rounds=1", "--set", "measure.samples=1"]);
    command
}

fn finished(output: std::process::Output) -> Ran {
    let text = |bytes| String::from_utf8(bytes).unwrap();
    let code = output.status.code().unwrap_or(-1);
    Ran { code, stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// The command lines of the processes that descend from [`run`].
fn processes(sandbox: &Sandbox) -> Vec<String> {
    let mark = format!("TMPDIR={}\0", sandbox.path("tmp").display());
    let read = |path| Some(String::from_utf8_lossy(&fs::read(path).ok()?).into_owned());
    let folders = fs::read_dir("/proc").unwrap().filter_map(|entry| Some(entry.ok()?.path()));
    folders
        .filter(|folder| read(folder.join("environ")).is_some_and(|all| all.contains(&mark)))
        .filter_map(|folder| read(folder.join("cmdline")))
        .collect()
}

#[track_caller]
fn assert_nothing_is_left(sandbox: &Sandbox) {
    assert_eq!(processes(sandbox), [""; 0]);
    let files = fs::read_dir(sandbox.path("tmp")).unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(Vec::from_iter(files), [""; 0]);
}
