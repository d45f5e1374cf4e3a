//! Jobs on small files whose right values are worked out by hand, on every backend.

mod cases;
mod example;
mod readers;
mod verdicts;

use std::process::Command;

use serde_json::Value;

use crate::support::Sandbox;

/// Each accumulator's value in a point.
fn observed(point: &Value) -> Value {
    let accumulators = point["accumulators"].as_object().unwrap().iter();
    Value::Object(accumulators.map(|(name, it)| (name.clone(), it["observed"].clone())).collect())
}

/// The same with every number as a float, since `35` and `35.0` are one value.
fn as_floats(value: &Value) -> Value {
    match value {
        Value::Number(number) => number.as_f64().into(),
        Value::Object(map) => map.iter().map(|(key, it)| (key.clone(), as_floats(it))).collect(),
        other => other.clone(),
    }
}

/// The points of these scenarios, all of which pass.
#[track_caller]
fn passing_points(sandbox: &Sandbox, backend: &str, arguments: &[&str]) -> Vec<Value> {
    let options = ["run", "--backend", backend, "--quick", "--json", "--out", "out"];
    let mut command = sandbox.command(&[&options, arguments].concat());
    let output = command.envs([crate::spark::QUICK_JVM]).output().unwrap();
    let results: Value = serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)));
    let points = results["points"].as_array().unwrap().clone();
    for point in &points {
        let (scenario, labels, problems) =
            (&point["scenario"], &point["labels"], &point["problems"]);
        assert_eq!(point["verdict"], "pass", "{scenario} {labels} on {backend}: {problems}");
    }
    points
}

/// What a PySpark script prints, as JSON.
fn pyspark(script: &str, sandbox: &Sandbox) -> Value {
    let settings = "--master local[1] --conf spark.ui.enabled=false --conf spark.driver.host=127.0.0.1 \
                    --conf spark.sql.shuffle.partitions=1 pyspark-shell";
    let output = Command::new("python")
        .arg(crate::support::repository(script))
        .current_dir(sandbox.path(""))
        .envs([
            crate::spark::QUICK_JVM,
            ("SPARK_LOCAL_IP", "127.0.0.1"),
            ("PYSPARK_SUBMIT_ARGS", settings),
        ])
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}
