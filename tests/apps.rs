//! `castally run -- COMMAND` and `castally chaos -- COMMAND`, on real Spark.
//!
//! With `CASTALLY_ALL_APPS` set, as by `cargo xtask apps`, every application is tried.

mod corpus;
mod safety;

use std::{fs, path::PathBuf, process::Command};

use castally_spark::Installation;
use serde_json::Value;

use crate::support::{Ran, Sandbox, repository};

/// Counts 100 rows before a cache, in as many partitions as its first argument says.
const CACHED: &str = "\
import sys
from pyspark import SparkContext
sc = SparkContext('local[2]')
seen = sc.accumulator(0)
rows = sc.parallelize(range(100), int(sys.argv[1])).map(lambda n: seen.add(1) or n).cache()
rows.count(), rows.count()
";

fn spark() -> Installation {
    Installation::find(None).unwrap()
}

fn source(path: &str) -> PathBuf {
    repository("tests/apps").join(path)
}

/// Compiles a Java or Scala file, and gives the command that submits it.
fn submit(sandbox: &Sandbox, file: &std::path::Path) -> Vec<String> {
    let (spark, classes, jar) = (spark(), sandbox.path("classes"), sandbox.path("app.jar"));
    fs::create_dir_all(&classes).unwrap();
    let tool = |name: &str| Command::new(spark.java_home().join("bin").join(name));
    let is_scala = file.extension().is_some_and(|it| it == "scala");
    let mut compiler = tool(if is_scala { "java" } else { "javac" });
    compiler.arg("-cp").arg(spark.jars().join("*"));
    compiler.args(match is_scala {
        true => &["-XX:TieredStopAtLevel=1", "scala.tools.nsc.Main", "-usejavacp"][..],
        false => &["-proc:none"],
    });
    assert!(compiler.arg("-d").arg(&classes).arg(file).status().unwrap().success());
    assert!(
        tool("jar").arg("cf").arg(&jar).arg("-C").arg(classes).arg(".").status().unwrap().success()
    );
    let class = file.file_stem().unwrap().display().to_string();
    let submit = spark.home().join("bin/spark-submit").display().to_string();
    vec![submit, "--class".into(), class, jar.display().to_string()]
}

fn castally(sandbox: &Sandbox, options: &[&str], command: &[impl AsRef<str>]) -> Ran {
    let command = Vec::from_iter(command.iter().map(AsRef::as_ref));
    sandbox.castally(&[options, &["--json", "--out", "out", "--"], &command].concat())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// Each name ends with the verdict that it should get.
fn assert_verdicts(ran: Ran, at_least: usize) {
    let point = ran.exits(1).json()["points"][0].take();
    let accumulators = point["application"]["accumulators"].as_array().unwrap();
    assert!(accumulators.len() >= at_least, "{point:#}");
    for it in accumulators {
        let (name, values) = (text(&it["name"]), [&it["spark_value"], &it["counted_once"]]);
        let is_found = point["findings"].as_array().unwrap().iter().any(|it| it["subject"] == name);
        let is_doubted = point["unchecked"].to_string().contains(name);
        match name.rsplit('_').next().unwrap() {
            "right" => assert!(values == ["100", "100"] && !is_found && !is_doubted, "{it}"),
            "200" => assert!(values == ["200", "100"] && is_found, "{it}"),
            "unknown" => assert!(values[1].is_null() && !is_found && is_doubted, "{it}"),
            "wrong" => assert!(is_found, "{it}"),
            // It depends on the version of Spark's optimizer.
            _ => assert!(values[1] == "100" && is_found == (values[0] != "100"), "{it}"),
        }
    }
}

#[test]
#[ignore = "needs Spark"]
fn each_way_to_count_in_python_gets_its_verdict() {
    let script = source("patterns/counting.py").display().to_string();
    assert_verdicts(castally(&Sandbox::new(), &["run"], &["python3", &script]), 12);
}

#[test]
#[ignore = "needs Spark"]
fn each_way_to_count_in_scala_gets_its_verdict() {
    let sandbox = Sandbox::new();
    let command = submit(&sandbox, &source("patterns/Counting.scala"));
    assert_verdicts(castally(&sandbox, &["run"], &command), 10);
}

#[test]
#[ignore = "needs Spark"]
fn a_finding_has_its_line_its_values_its_fault_and_a_replay_that_works() {
    let sandbox = Sandbox::new();
    sandbox.write("job.py", CACHED);
    let options = ["chaos", "--faults", "straggler,executor-kill"];
    let summary = castally(&sandbox, &options, &["python3", "job.py", "2"]).exits(1).json();
    let [slow, killed] = &summary["findings"].as_array().unwrap()[..] else {
        panic!("{summary:#}")
    };
    assert_eq!([&slow["symptom"], &killed["symptom"]], ["undercount", "overcount"]);
    assert_eq!([&slow["location"], &killed["location"]], ["job.py:5"; 2]);
    assert!(
        text(&slow["message"]).starts_with("seen is 50 in Spark, and 100 counted once"),
        "{slow}"
    );
    assert!(text(&killed["message"]).contains("after executor 0 was killed"), "{killed}");
    assert!(text(&slow["fault"]).contains("speculative copy"), "{slow}");
    assert!(text(&slow["fix"]).contains("lambda row"), "{slow}");
    assert!(sandbox.read("out/report.html").contains("job.py:5"));

    let words = Vec::from_iter(text(&slow["replay"]).split(' ').skip(1));
    let replayed = sandbox.castally(&words).exits(1);
    assert!(replayed.stdout.contains("seen is 50 in Spark"), "{}", replayed.stdout);
}

#[test]
#[ignore = "needs Spark"]
fn a_fault_that_does_not_fire_is_no_pass() {
    let sandbox = Sandbox::new();
    sandbox.write("job.py", CACHED);
    let options = ["chaos", "--replay", "task-failure-after/0.abcdef.9/0"];
    let summary = castally(&sandbox, &options, &["python3", "job.py", "2"]).exits(3).json();
    assert!(text(&summary["unchecked"][0]).contains("did not fire"), "{summary:#}");
}

#[test]
#[ignore = "needs Spark"]
fn variables_and_fault_rates_are_swept() {
    let sandbox = Sandbox::new();
    sandbox.write("job.py", CACHED).write(
        "job.toml",
        "[app]\ncommand = ['python3', 'job.py', '{parts}']\n\
         [sweep]\n'app.vars.parts' = [4]\n'faults.cache_eviction' = [0, 1]",
    );
    let results = sandbox.castally(&["run", "job.toml", "--json", "--out", "out"]).exits(1).json();
    let [calm, evicted] = &results["points"].as_array().unwrap()[..] else { panic!("{results:#}") };
    assert_eq!([&calm["verdict"], &evicted["verdict"]], ["pass", "fail"]);
    let recomputed =
        |point: &Value| point["metrics"]["app.recomputed_partitions"]["median"].as_f64();
    assert_eq!([recomputed(calm), recomputed(evicted)], [Some(0.0), Some(4.0)]);
    assert!(text(&evicted["findings"][0]["message"]).starts_with("seen is 200 in Spark, and 100"));
    let add = ["history", "add", "out/results.json", "--history", "history.db", "--commit", "a"];
    let added = sandbox.castally(&add).exits(0);
    assert!((added.stdout + &added.stderr).contains("Added 2 points"));
}
