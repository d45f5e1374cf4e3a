//! However Spark ends, the user learns why and where its log is, and nothing is left running.

use std::{
    fs,
    process::{Child, Stdio},
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process};

use super::{alone, assert_nothing_is_left, command, finished, points, processes};
use crate::support::Sandbox;

/// A job that takes ten minutes, on one executor.
const STALLED: &str = r#"
accumulator = [{ name = "records", kind = "count" }]
input.records = 100
measure.timeout = "20m"
fault = [{ kind = "straggler", partition = 0, duration = "10m" }]
cluster.executors = 1
"#;

/// The text of the log that `message` points to, which is then removed.
#[track_caller]
fn take_log(message: &str) -> String {
    let (_, rest) = message.split_once("Spark's log is ").expect(message);
    let path = rest.lines().next().unwrap();
    let log = fs::read_to_string(path).expect(path);
    fs::remove_file(path).unwrap();
    log
}

#[track_caller]
fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(180), "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(100));
    }
}

fn start_stalled(sandbox: &Sandbox, more: &str) -> Child {
    let mut command = command(sandbox, &format!("{STALLED}{more}"));
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let is_executor = |line: &String| line.contains("CoarseGrainedExecutorBackend");
    wait_until("an executor runs", || processes(sandbox).iter().any(is_executor));
    child
}

#[test]
fn without_spark_the_run_says_how_to_install_it() {
    let sandbox = Sandbox::new();
    let mut command = command(&sandbox, STALLED);
    let ran = finished(command.env("PATH", "").env_remove("SPARK_HOME").output().unwrap()).exits(3);
    let problem = points(&ran)[0]["problems"][0].to_string();
    assert!(problem.contains("`pip install pyspark`"), "{problem}");
}

#[test]
fn a_named_home_without_spark_is_not_passed_over() {
    let ran =
        Sandbox::new().run(STALLED, &["--backend", "spark", "--set", "spark.home=."]).exits(3);
    let problem = points(&ran)[0]["problems"][0].to_string();
    assert!(problem.contains("spark.home is") && problem.contains("has no jars"), "{problem}");
}

#[test]
#[ignore = "needs Spark"]
fn a_failed_start_gives_its_cause_without_secrets() {
    let (_alone, sandbox) = (alone(), Sandbox::new());
    let conf = r#"spark.conf = { "spark.serializer" = "no.SecretSauce" }"#;
    let ran = finished(command(&sandbox, &format!("{STALLED}{conf}")).output().unwrap()).exits(3);
    let point = &points(&ran)[0];
    let problem = point["problems"][0].as_str().unwrap();
    assert!(problem.starts_with("Spark did not start: java.lang.ClassNotFound"), "{problem}");
    let log = take_log(problem);
    assert!(log.contains("ClassNotFoundException"));
    for output in [&ran.stdout, &ran.stderr, &log, &sandbox.read("out/report.html")] {
        assert!(!output.contains("SecretSauce"), "{output}");
    }
    assert_nothing_is_left(&sandbox);
}

#[test]
#[ignore = "needs Spark"]
fn running_out_of_memory_fails_the_point_and_says_so() {
    let (_alone, sandbox) = (alone(), Sandbox::new());
    let scenario = r#"
        cluster.executors = 1
        input.records = 100
        broadcast = { size = "500MiB", shape = "bytes" }
        spark.conf = { "spark.driver.memory" = "480m" }
    "#;
    let ran = finished(command(&sandbox, scenario).output().unwrap()).exits(1);
    let point = &points(&ran)[0];
    let problem = point["problems"][0].as_str().unwrap();
    assert!(problem.contains("ran out of memory: raise spark.driver.memory"), "{problem}");
    assert!(take_log(problem).contains("OutOfMemoryError"));
    assert_nothing_is_left(&sandbox);
}

#[test]
#[ignore = "needs Spark"]
fn an_interrupt_stops_spark() {
    let (_alone, sandbox) = (alone(), Sandbox::new());
    let run = start_stalled(&sandbox, "");
    kill_process(Pid::from_child(&run), Signal::INT).unwrap();
    let ran = finished(run.wait_with_output().unwrap()).exits(3);
    assert!(ran.stderr.contains("Spark was interrupted"), "{}", ran.stderr);
    take_log(&ran.stderr);
    assert_nothing_is_left(&sandbox);
}

#[test]
#[ignore = "needs Spark"]
fn neither_spark_nor_its_links_outlive_a_harness_that_is_killed() {
    let (_alone, sandbox) = (alone(), Sandbox::new());
    let mut run = start_stalled(&sandbox, "cluster.link = '100Mbit'");
    run.kill().unwrap();
    run.wait().unwrap();
    wait_until("every process has ended", || processes(&sandbox).is_empty());
    assert_nothing_is_left(&sandbox);
}

#[test]
#[ignore = "needs Spark"]
fn an_executor_that_spark_excludes_does_not_hang_the_run() {
    let (_alone, sandbox) = (alone(), Sandbox::new());
    // One failed task excludes its executor from the application, once its stage has succeeded.
    let scenario = r#"
        input = { records = 400, partitions = 4 }
        broadcast.entries = 100
        accumulator = [{ name = "records", kind = "count" }]
        fault = [{ kind = "task-failure", partition = 0 }]
        [spark.conf]
        "spark.excludeOnFailure.enabled" = true
        "spark.excludeOnFailure.application.maxFailedTasksPerExecutor" = 1
    "#;
    let ran = finished(command(&sandbox, scenario).output().unwrap()).exits(0);
    assert_eq!(points(&ran)[0]["faults_fired"], 1);
}
