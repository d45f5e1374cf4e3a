//! What the plans of SQL queries show, in made-up logs.

use castally_audit::{FailureKind, Limit};
use serde_json::{Value, json};

use super::*;

const UI: &str = "org.apache.spark.sql.execution.ui.SparkListener";
const RANGE: &str = "Range (0, 9, step=1, splits=1)";
const MAP: &str = "MapElements Job$$Lambda$1/0x1@a1, obj#4: bigint";

/// A plan in which each operator is the only child of the one before it.
fn plan(lines: &[&str]) -> Value {
    let children = Vec::from_iter((lines.len() > 1).then(|| plan(&lines[1..])));
    let name = lines[0].split(' ').next();
    json!({"nodeName": name, "simpleString": lines[0], "children": children, "metrics": []})
}

fn start(id: u64, plan: Value) -> Value {
    json!({"Event": format!("{UI}SQLExecutionStart"), "executionId": id, "sparkPlanInfo": plan})
}

/// Runs each plan as a query of one task, which adds so much.
fn outline_of(queries: &[(&[&str], u64)]) -> String {
    let (mut events, mut value) = (Vec::new(), 0);
    for (&(lines, update), id) in queries.iter().zip(0..) {
        value += update;
        let rdd = |own: u64, parents: &[u64]| json!({"RDD ID": own, "Scope": r#"{"name":"WholeStageCodegen (1)"}"#, "Parent IDs": parents, "Number of Partitions": 1});
        let stage = json!({"Stage ID": id, "Number of Tasks": 1, "RDD Info": [rdd(2 * id + 1, &[2 * id]), rdd(2 * id, &[])]});
        let added = json!({"ID": 1, "Name": "n", "Update": update.to_string(), "Value": value.to_string(), "Internal": false});
        events.extend([
            start(id, plan(lines)),
            json!({"Event": "SparkListenerStageSubmitted", "Stage Info": stage, "Properties": {"spark.sql.execution.id": id.to_string()}}),
            json!({
                "Event": "SparkListenerTaskEnd", "Stage ID": id, "Stage Attempt ID": 0, "Task Type": "ResultTask",
                "Task End Reason": {"Reason": "Success"},
                "Task Info": {"Index": 0, "Attempt": 0, "Speculative": false, "Accumulables": [added]},
            }),
        ]);
    }
    outline(named(&audit_events(&events), "n"))
}

#[test]
fn two_queries_repeat_only_a_step_that_both_plans_have() {
    let (whole, shown): (&[&str], &[&str]) = (&[MAP, RANGE], &["CollectLimit 3", MAP, RANGE]);
    assert_eq!(outline_of(&[(whole, 9), (whole, 9)]), "overcounted 18 -> 9 [SecondAction]");
    assert_eq!(outline_of(&[(shown, 3), (whole, 9)]), "overcounted 12 -> 9 [PartialAction]");
    let other = ["MapElements Job$$Lambda$1/0x1@b2, obj#7: bigint", RANGE];
    assert_eq!(outline_of(&[(whole, 9), (&other, 9)]), "ok 18 -> 18 []");
    let reused = ["MapElements Job$$Lambda$1/0x1@a1, obj#7: bigint", RANGE];
    assert_eq!(outline_of(&[(whole, 9), (&reused, 9)]), "cannot tell 18 -> 18 or 9 [SimilarQuery]");
}

#[test]
fn a_function_that_one_plan_calls_twice_is_not_vouched_for() {
    let project = "Project [parse(id#0L) AS row#2]";
    assert_eq!(outline_of(&[(&[project, "Filter isnotnull(id#0L)", RANGE], 9)]), "ok 9 -> 9 []");
    let copied = [project, "Filter isnotnull(parse(id#0L))", RANGE];
    assert_eq!(outline_of(&[(&copied, 18)]), "cannot tell 18 -> 18 [FunctionTwice]");
}

#[test]
fn a_plan_of_any_depth_is_read() {
    let operator = r#"{"nodeName":"Project","simpleString":"Project","children":["#;
    let deep = format!("{}{}{}", operator.repeat(5000), exchange(10, "a"), "]}".repeat(5000));
    let start = start(0, json!("PLAN")).to_string().replace("\"PLAN\"", &deep);
    assert_eq!(
        audit_bytes(format!("{start}\n{}", measured(0, 10, 5))).unwrap().sql_broadcasts.len(),
        1
    );
}

/// A broadcast of a file, whose metrics have the ids from `first` on.
fn exchange(first: u64, file: &str) -> Value {
    let names = [
        "data size",
        "number of output rows",
        "time to collect",
        "time to build",
        "time to broadcast",
    ];
    let metrics = Vec::from_iter(
        names.iter().zip(first..).map(|(name, id)| json!({"name": name, "accumulatorId": id})),
    );
    let scan = json!({
        "nodeName": "Scan parquet ", "simpleString": format!("FileScan parquet [id#{first}L]"), "children": [],
        "metadata": {"Location": format!("InMemoryFileIndex(1 paths)[file:/{file}]")},
    });
    json!({"nodeName": "BroadcastExchange", "children": [scan], "metrics": metrics})
}

fn measured(query: u64, first: u64, mebibytes: u64) -> Value {
    let values = Vec::from_iter((first..).zip([mebibytes << 20, 1000, 30_000, 2000, 500]));
    json!({"Event": format!("{UI}DriverAccumUpdates"), "executionId": query, "accumUpdates": values})
}

#[test]
fn each_broadcast_table_has_its_size_times_and_nearest_limit() {
    let replanned = json!({"Event": format!("{UI}SQLAdaptiveExecutionUpdate"), "executionId": 2, "sparkPlanInfo": exchange(30, "large")});
    let audit = audit_events(&[
        start(0, exchange(10, "small")),
        measured(0, 10, 8),
        start(1, exchange(20, "small")),
        measured(1, 20, 8),
        start(2, plan(&["AdaptiveSparkPlan", RANGE])),
        replanned,
        measured(2, 30, 512),
    ]);
    let [large, small] = &audit.sql_broadcasts[..] else { panic!("{:?}", audit.sql_broadcasts) };
    assert_eq!((&*large.table, large.bytes, large.times), ("file:/large", 512 << 20, 1));
    assert_eq!(large.nearest_limit.share, 1.0 / 16.0, "adaptive execution has no timeout");
    assert_eq!(
        (small.times, small.rows, small.build_seconds, small.total_seconds),
        (2, Some(1000), Some(2.0), 65.0)
    );
    assert_eq!((small.nearest_limit.setting, small.nearest_limit.value), (Limit::TIMEOUT, 300.0));
    assert!(audit.scenario().contains("size = \"512MiB\"") && audit.passes());
}

#[test]
fn a_broadcast_timeout_is_named_and_becomes_the_plans_deadline() {
    let end = |error| json!({"Event": format!("{UI}SQLExecutionEnd"), "executionId": 0, "errorMessage": error});
    let audit = audit_events(&[end(
        "org.apache.spark.SparkException: Could not execute broadcast in 20 secs. You can",
    )]);
    assert_eq!(audit.broadcast_failures[0].kind, FailureKind::Timeout);
    assert!(!audit.passes() && audit.scenario().contains("deadline = \"20s\""));
    assert!(audit_events(&[end("Division by zero")]).passes());
}

#[test]
fn the_scenario_has_the_real_time_of_a_task() {
    let task = |reason, millis: u64| {
        json!({
            "Event": "SparkListenerTaskEnd", "Stage ID": 0, "Stage Attempt ID": 0, "Task Type": "ResultTask",
            "Task End Reason": {"Reason": reason},
            "Task Info": {"Index": 0, "Attempt": 0, "Speculative": false, "Launch Time": 100, "Finish Time": 100 + millis},
        })
    };
    let audit = audit_events(&[
        task("Success", 2000),
        task("Success", 4000),
        task("ExceptionFailure", 500),
    ]);
    assert_eq!(audit.work.wasted_seconds, 0.5);
    assert!(audit.scenario().contains("task_time = \"3s\""));
}
