//! `castally laws` on built-in kinds, and on Python, Java and Scala classes.

use std::{fs, path::PathBuf, process::Command, sync::LazyLock};

use castally_spark::{Installation, sources::Sources};
use serde_json::{Value, json};

use crate::support::{Ran, Sandbox, repository};

fn fixture(name: &str) -> PathBuf {
    repository("harness/laws/tests/fixtures").join(name)
}

fn laws(args: &[&str]) -> Ran {
    Sandbox::new().castally(&[&["laws"], args].concat())
}

fn python(class: &str, args: &[&str]) -> Ran {
    let target = format!("{}:{class}", fixture("accumulators.py").display());
    laws(&[&["--python", &target], args].concat())
}

fn java_jar(file: &str) -> PathBuf {
    let source = fs::read_to_string(fixture(file)).unwrap();
    let sources = Sources { name: "laws-fixtures", files: &[(file, &source)] };
    Installation::find(None).unwrap().compile(sources).unwrap()
}

/// A sandbox with the file compiled into `app.jar`.
fn with_scala_jar(file: &str) -> Sandbox {
    let (sandbox, spark) = (Sandbox::new(), Installation::find(None).unwrap());
    let mut scalac = Command::new(spark.java());
    scalac.args(["-XX:TieredStopAtLevel=1", "-cp"]).arg(spark.jars().join("*"));
    scalac.args(["scala.tools.nsc.Main", "-usejavacp", "-d"]).arg(sandbox.path("app.jar"));
    assert!(scalac.arg(fixture(file)).status().unwrap().success());
    sandbox
}

/// The reports of a run with `--json`, in which exactly the classes named Wrong... must be broken.
#[track_caller]
fn rightly_judged(findings: Value, classes: usize) -> Vec<Value> {
    assert_eq!(findings["unchecked"], json!([]));
    let reports = findings["accumulators"].as_array().unwrap().clone();
    assert_eq!(reports.len(), classes);
    for report in &reports {
        assert_eq!(
            report["lawful"],
            !report["name"].as_str().unwrap().contains("Wrong"),
            "{report}"
        );
    }
    reports
}

fn java(class: &str, args: &[&str]) -> Ran {
    static JAR: LazyLock<PathBuf> = LazyLock::new(|| java_jar("Accumulators.java"));
    let class = format!("Accumulators${class}");
    laws(&[&["--jar", JAR.to_str().unwrap(), "--class", &class], args].concat())
}

/// The one report of a run with `--json`.
#[track_caller]
fn report(ran: Ran, code: i32) -> Value {
    ran.exits(code).json()["accumulators"][0].take()
}

#[track_caller]
fn assert_says(ran: &Ran, words: &[&str]) {
    // Errors are wrapped to the width of the terminal.
    let printed = format!("{} {}", ran.stdout, ran.stderr).replace('│', " ");
    let text = printed.split_whitespace().collect::<Vec<_>>().join(" ");
    for word in words {
        assert!(text.contains(word), "no `{word}` in:\n{printed}");
    }
}

/// The four classic faults, each with the law that it breaks and its size once shrunk.
#[track_caller]
fn assert_finds_the_classic_faults(check: fn(&str, &[&str]) -> Ran) {
    for (class, law, size) in [
        ("TruncatedTopTen", "split", 11..=24),
        ("MeanOfMeans", "split", 3..=3),
        ("OverwritingMap", "split", 2..=2),
        ("ZeroOfOne", "identity", 0..=0),
    ] {
        let report = report(check(class, &["--json", "--seed", "5"]), 1);
        let finding =
            report["laws"].as_array().unwrap().iter().find(|it| it["law"] == law).unwrap();
        let parts = finding["counterexample"]["parts"].as_object().expect(class);
        let elements: usize = parts.values().map(|part| part.as_array().unwrap().len()).sum();
        assert!(size.contains(&elements), "{class}: {finding}");
        assert_eq!(report["seed"], 5);
    }
}

#[track_caller]
fn assert_reports_ill_manners(check: fn(&str, &[&str]) -> Ran, thrown: &[&str]) {
    assert_says(&check("Throws", &[]).exits(1), thrown);
    assert_says(&check("Prints", &[]).exits(0), &["It printed", "The first:"]);
    assert_says(&check("Hangs", &["--timeout", "2s"]).exits(1), &["merge hung", "not run"]);
    assert_says(&check("Exits", &[]).exits(1), &["merge ended the process (exit status: 7)"]);
}

#[test]
fn every_built_in_kind_is_lawful_with_its_known_properties() {
    let findings = laws(&["--json"]).exits(0).json();
    let reports = findings["accumulators"].as_array().unwrap();
    let having = |property: &str, value: Value| -> Vec<_> {
        let matching = reports.iter().filter(|report| report["properties"][property] == value);
        matching.map(|report| report["name"].as_str().unwrap()).collect()
    };
    assert_eq!(reports.len(), 14);
    assert_eq!(having("order_matters", json!(true)), ["list"]);
    assert_eq!(having("idempotent", json!(true)), ["min", "max", "set", "distinct"]);
    assert_eq!(having("equality", json!("rounding")), ["stats"]);
    assert_eq!(having("state_growth", json!("with-every-add")), ["list"]);
    let keyed = having("state_growth", json!("with-distinct-elements"));
    assert_eq!(keyed, ["set", "count-by-key", "top-k"]);
}

#[test]
fn python_faults_exit_1_with_a_shrunk_counterexample_and_a_seed() {
    assert_finds_the_classic_faults(python);
}

#[test]
fn a_counterexample_reads_as_text_with_the_command_that_replays_it() {
    let ran = python("OverwritingMap", &[]).exits(1);
    let evidence = r#"A = ["a"] B = ["a"] added in sequence: {"a":2} (zero + A) + B: {"a":1}"#;
    assert_says(&ran, &["BROKEN any split", evidence, ":OverwritingMap --seed 1"]);
}

#[test]
fn a_zero_that_returns_the_drivers_value_is_found() {
    assert_says(&python("ZeroIsTheValue", &[]).exits(1), &["starts from 0 is a guess"]);
    assert_says(&python("ZeroIsTheValue", &["--zero", "0"]).exits(1), &["A + a zero made from A"]);
}

#[test]
fn python_classes_that_are_right_on_spark_pass() {
    for (class, args, remark) in [
        ("Sum", &["--zero", "-100"][..], "exactly equal"),
        ("Sum", &["--element", "float"], "only up to float rounding"),
        ("Vector", &["--zero", "[1.0, 2.0, 3.0]"], "added as [x, x + 1, x + 2]"),
        ("OnlyDicts", &[], "added as {k: v}"),
        ("ConsumesItsArgument", &[], "Order matters"),
        ("Largest", &[], "was given a guess: 10"),
        ("Largest(5)", &[], "only up to the order"),
        ("Largest(5)", &["--read", "sorted(v)"], "exactly equal"),
        ("OnlyPositive", &[], "a duration cannot be negative"),
        ("CopyingSet", &[], "quadratic time"),
    ] {
        assert_says(&python(class, args).exits(0), &[remark]);
    }
}

#[test]
fn a_merge_that_overwrites_is_shown_with_one_key_and_two_values() {
    let example = r#"task A adds [["a",1]] and task B adds [["a",4]]"#;
    assert_says(&python("LastWins", &[]).exits(0), &[example, "depends on which task ends last"]);
}

#[test]
fn a_class_whose_laws_were_not_exercised_exits_2_and_names_the_option() {
    assert_says(&python("TakesLogLines", &[]).exits(2), &["no law was checked", "--elements"]);
    assert_says(&python("RandomSample", &[]).exits(2), &["another value each time", "--read"]);
}

#[test]
fn one_unchecked_class_keeps_a_file_from_passing() {
    let sandbox = Sandbox::new();
    let class = |name: &str, sum: &str| {
        format!(
            "class {name}:\n def zero(s, v): return 0\n def addInPlace(s, a, b): return {sum}\n"
        )
    };
    let job = class("Total", "a + b") + "total = sc.accumulator(0, Total())\nopen('ran', 'w')\n";
    sandbox.write("job.py", &job);
    sandbox.castally(&["laws", "--python", "job.py"]).exits(0);
    assert!(!sandbox.path("ran").exists());

    sandbox.write("job.py", &(job + &class("Deaf", "a")));
    let ran = sandbox.castally(&["laws", "--python", "job.py"]).exits(2);
    assert_says(&ran, &["job.py:Total hold", "job.py:Deaf NOT CHECKED"]);
    sandbox.write("job.py", "print('no accumulator')");
    assert_says(&sandbox.castally(&["laws", "--python", "job.py"]).exits(2), &["found no"]);
}

#[test]
#[ignore = "needs Spark"]
fn every_class_in_a_script_is_judged_with_spark_home_alone() {
    let (sandbox, script) = (Sandbox::new(), fixture("styles/job.py"));
    let mut venv = Command::new("python3");
    assert!(
        venv.args(["-m", "venv", "--without-pip"])
            .arg(sandbox.path("bare"))
            .status()
            .unwrap()
            .success()
    );
    let mut command = sandbox.command(&["laws", "--json", "--python", script.to_str().unwrap()]);
    command.env("PYSPARK_PYTHON", sandbox.path("bare/bin/python")).env_remove("PYTHONPATH");
    command.env("SPARK_HOME", Installation::find(None).unwrap().home());
    rightly_judged(serde_json::from_slice(&command.output().unwrap().stdout).unwrap(), 8);
}

#[test]
#[ignore = "needs Spark"]
fn every_class_in_a_jar_is_judged_and_a_heartbeat_race_is_shown() {
    let (sandbox, java) =
        (with_scala_jar("styles/Styles.scala"), java_jar("styles/JavaStyles.java"));
    let args = ["laws", "--json", "--jar", "app.jar", "--jar", java.to_str().unwrap()];
    let reports = rightly_judged(sandbox.castally(&args).exits(1).json(), 12);
    let racing = reports.iter().filter(|it| it["properties"]["heartbeat_race"].is_object());
    assert_eq!(racing.map(|it| &it["name"]).collect::<Vec<_>>(), ["shop.Revenue"]);
}

#[test]
fn a_python_class_that_throws_prints_hangs_or_exits_is_reported() {
    assert_reports_ill_manners(python, &["merge threw KeyError: 'a'", "accumulators.py:"]);
}

#[test]
fn elements_come_from_the_users_file_as_people_save_it() {
    let sandbox = Sandbox::new();
    sandbox.write("paths.jsonl", "\u{feff}\"/cart\"\r\n\r\n\"/help\"\r\n");
    sandbox.write("visits.jsonl", "{\"path\": \"/\", \"ms\": 5}\n{\"path\": \"/\", \"ms\": 9}");
    sandbox.write("broken.jsonl", "\"/cart\"\n/help\n");
    let check = |class, file, more: &[&str]| {
        python(class, &[&["--elements", sandbox.path(file).to_str().unwrap()], more].concat())
    };
    assert_says(&check("OverwritingMap", "paths.jsonl", &[]).exits(1), &[r#"A = ["/cart"]"#]);
    let by_path = check("SlowestByPath", "visits.jsonl", &["--term", "{x['path']: x['ms']}"]);
    assert_says(&by_path.exits(0), &["Recomputation is harmless"]);
    assert_says(&check("Sum", "broken.jsonl", &[]).exits(2), &[":2:", "one JSON value a line"]);
}

#[test]
fn costs_go_into_results_for_the_nightly_gate() {
    let sandbox = Sandbox::new();
    sandbox.castally(&["laws", "count-by-key", "--out", "tonight"]).exits(0);
    let results = castally_results::Results::read(&sandbox.path("tonight/results.json")).unwrap();
    let metrics = &results.points[0].metrics;
    assert!(metrics["accumulator.add_time"].samples.len() >= 5);
    assert!(metrics["accumulator.merge_time"].median > metrics["accumulator.add_time"].median);
    assert!(metrics["accumulator.state_bytes"].median > 4096.0);

    python("ZeroOfOne", &["--out", sandbox.path("broken").to_str().unwrap()]).exits(1);
    let results: Value = serde_json::from_str(&sandbox.read("broken/results.json")).unwrap();
    assert_eq!(results["points"][0]["verdict"], "fail");
}

#[test]
fn mistakes_on_the_command_line_exit_2_with_the_fix() {
    assert_says(&laws(&["topk"]).exits(2), &["no kind `topk`", "top-k"]);
    assert_says(&laws(&["sum", "--element", "string"]).exits(2), &["cannot add to sum"]);
    assert_says(&laws(&["sum", "--zero", "0"]).exits(2), &["need --python"]);
    assert_says(&laws(&["--python", "acc.py:Sum"]).exits(2), &["there is no file acc.py"]);
    assert_says(&laws(&["--jar", "app.jar", "--class", "A"]).exits(2), &["no jar app.jar"]);
    assert_says(&python("Summ", &[]).exits(2), &["has no Summ", "CountByKey"]);
}

#[test]
fn a_missing_python_exits_3() {
    let sandbox = Sandbox::new();
    sandbox.write("acc.py", "");
    let mut command = sandbox.command(&["laws", "--python", "acc.py:Sum"]);
    let output = command.env("PYSPARK_PYTHON", sandbox.path("absent")).output().unwrap();
    assert_eq!(output.status.code(), Some(3));
}

#[test]
#[ignore = "needs Spark"]
fn sparks_own_accumulators_pass() {
    for (class, order_matters, equality) in [
        ("LongAccumulator", false, "exact"),
        ("DoubleAccumulator", false, "rounding"),
        ("CollectionAccumulator", true, "exact"),
    ] {
        let class = format!("org.apache.spark.util.{class}");
        let properties = report(laws(&["--class", &class, "--json"]), 0)["properties"].take();
        assert_eq!(properties["order_matters"], order_matters, "{class}");
        assert_eq!(properties["equality"], equality, "{class}");
    }
}

#[test]
#[ignore = "needs Spark"]
fn java_faults_exit_1_with_a_shrunk_counterexample_and_a_seed() {
    java("CountByKey", &[]).exits(0);
    assert_finds_the_classic_faults(java);
    let shared = java("SharedCopy", &[]).exits(1);
    assert_says(&shared, &[r#"BROKEN a copy is independent A = [] B = ["a"]"#, "seed 1"]);
    assert_says(&java("NotSerializable", &[]).exits(1), &["NotSerializableException"]);
    assert_says(&java("NeverZero", &[]).exits(1), &["isZero after copyAndReset is false"]);
    assert_says(&java("Absent", &[]).exits(2), &["no jar holds it"]);
}

#[test]
#[ignore = "needs Spark"]
fn a_java_class_that_throws_prints_hangs_or_exits_is_reported() {
    assert_reports_ill_manners(java, &["merge threw java.lang.NullPointer", "Accumulators.java:"]);
}

#[test]
#[ignore = "needs Spark"]
fn scala_classes_are_checked_through_their_erased_types() {
    let sandbox = with_scala_jar("Accumulators.scala");
    let check = |args: &[&str]| sandbox.castally(&[&["laws", "--jar", "app.jar"], args].concat());
    assert_says(&check(&["--class", "TopScores"]).exits(0), &["was given a guess: 10"]);
    assert_says(&check(&["--class", "TopScores", "--args", "[3]"]).exits(0), &["(k, v: Int)"]);
    assert_says(&check(&["--class", "LatestRange"]).exits(1), &["floats", r#"{"greatest":2.0,"#]);
}

#[test]
#[ignore = "needs Spark"]
fn a_state_that_only_pysparks_pickler_takes_passes() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "job.py",
        "from collections import defaultdict
from pyspark import AccumulatorParam
from pyspark.accumulators import FLOAT_ACCUMULATOR_PARAM

class Totals(AccumulatorParam):
    def zero(self, value):
        return defaultdict(lambda: 0)

    def addInPlace(self, totals, term):
        for key, amount in term.items():
            totals[key] += amount
        return totals

if __name__ == '__main__':
    raise SystemExit('the job must not start')
",
    );
    for class in ["job.py:Totals", "job.py:FLOAT_ACCUMULATOR_PARAM"] {
        sandbox.castally(&["laws", "--python", class]).exits(0);
    }
}
