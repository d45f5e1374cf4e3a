//! Everything that a scenario can ask of Spark, checked by the oracle, and what it cannot ask.

use super::{ON_SPARK, command, finished, median, passed, points};
use crate::support::Sandbox;

const LOOKUP: &str = r#"
input = { records = 3000, partitions = 3 }
accumulator = [{ name = "hits", kind = "count", when = "hit" }]
"#;

const KINDS: &str = r#"
input = { file = "rows.csv", key = "user", partitions = 3, malformed = "keep" }
broadcast = { file = "users.csv", key = "user" }
accumulator = [
    { name = "bad", kind = "count", when = "malformed" },
    { name = "misses", kind = "count", when = "miss" },
    { name = "late", kind = "count", when = "user >= 'é'" },
    { name = "matched", kind = "count", when = 'user ~ ^\w+$' },
    { name = "sum", kind = "sum", of = "size", when = "size != 4" },
    { name = "floats", kind = "float-sum", of = "price" },
    { name = "list", kind = "list", of = "user", when = "hit" },
    { name = "set", kind = "set", of = "user" },
    { name = "by_key", kind = "count-by-key", of = "user" },
    { name = "top", kind = "top-k", of = "user", k = 3 },
    { name = "min", kind = "min", of = "price" },
    { name = "max", kind = "max", of = "size" },
    { name = "stats", kind = "stats", of = "price" },
    { name = "histogram", kind = "histogram", of = "size", bounds = [2, 4.5] },
]
[job]
steps = ["lookup", "filter+add:price < 9", "cache", "shuffle"]
actions = ["collect", "top:3", "take:4"]
[sweep]
"job.lookup" = ["broadcast", "shuffle-join", "reread"]
"#;

/// With keys whose order differs in UTF-8 and UTF-16, blank cells and a row that is too short.
const ROWS: &str = "user,size,price\nann,1,0.5\n😀,2,1.25\nｚ,,2\nann,4,\nshort\n,5,3\nébène,6,9.5\n\
                    bob,7,-1\n😀,8,4\nｚ,9,0.1\n";

const SCENARIOS: [(&str, &str); 9] = [
    (
        "shapes",
        r#"broadcast = { size = "64KiB" }
           sweep = { "broadcast.shape" = ["map", "records", "floats", "bytes"] }"#,
    ),
    (
        "blocks",
        r#"broadcast = { size = "256KiB", shape = "bytes" }
           [sweep]
           "broadcast.block_size" = ["16KiB", "64KiB", "auto"]
           "broadcast.serializer" = ["bincode", "json"]"#,
    ),
    (
        "tables",
        r#"broadcasts.captured = { size = "32KiB", strategy = "per-task" }
           broadcasts.lazy = { size = "48KiB", lazy = true }
           broadcasts.sharded = { size = "64KiB", shards = 3 }
           job.steps = ["lookup:captured", "add", "lookup:lazy", "filter:miss", "lookup:sharded"]
           job.actions = ["collect"]"#,
    ),
    (
        "sql",
        r#"spark.api = "sql"
           broadcast = { size = "64KiB" }
           job = { steps = ["lookup", "add", "cache"], actions = ["collect", "count"] }
           sweep = { "broadcast.shape" = ["map", "records"] }"#,
    ),
    (
        "reload",
        r#"broadcast = { size = "32KiB", reload_every = 2 }
           stream.windows = 5"#,
    ),
    (
        "leak",
        r#"broadcast = { size = "32KiB", reload_every = 1, keep_old = true }
           stream.windows = 3
           expect.leaks = true"#,
    ),
    (
        "paced",
        r#"broadcast = { size = "32KiB" }
           job = { add_rate = "20k/s", duration = "300ms", batch_interval = "100ms" }"#,
    ),
    (
        "chance",
        r#"broadcast = { size = "32KiB" }
           job = { steps = ["lookup", "add", "cache", "shuffle"], actions = ["count", "take:5"] }
           faults = { task_failure = 0.3, task_failure_before = 0.2, task_failure_after = 0.2 }
           expect = { "accumulator.hits" = "spark-rules" }"#,
    ),
    (
        "overcount",
        r#"broadcast = { size = "32KiB" }
           job.actions = ["count", "count"]"#,
    ),
];

/// Writes the scenarios, and returns their paths.
pub fn write(sandbox: &Sandbox) -> Vec<String> {
    sandbox.write("rows.csv", ROWS).write("users.csv", "user,place\nann,Oslo\n😀,Lima\n");
    let scenarios = SCENARIOS.map(|(name, text)| (name, format!("{LOOKUP}{text}")));
    let all = scenarios.into_iter().chain([("kinds", KINDS.into())]);
    let write = |(name, text)| {
        let file = format!("{name}.toml");
        sandbox.write(&file, format!("name = '{name}'\n{text}"));
        file
    };
    all.map(write).collect()
}

#[test]
#[ignore = "needs Spark"]
fn every_kind_shape_and_lookup_agrees_with_the_oracle() {
    let counts = [("kinds", 3), ("shapes", 4), ("tables", 1), ("sql", 2), ("reload", 1)];
    for (scenario, count) in counts {
        assert_eq!(passed(&ON_SPARK, scenario).len(), count, "{scenario}");
    }
    assert!(median(passed(&ON_SPARK, "paced")[0], "accumulator.latency_p99") > 0.0);
    assert!(median(passed(&ON_SPARK, "chance")[0], "job.retries") > 0.0);
}

#[test]
#[ignore = "needs Spark"]
fn spark_cuts_the_blocks_that_each_point_asks_for() {
    let sizes =
        passed(&ON_SPARK, "blocks").into_iter().map(|it| median(it, "broadcast.block_size"));
    assert_eq!(Vec::from_iter(sizes), [16 << 10, 64 << 10, 4 << 20].map(f64::from));
}

#[test]
#[ignore = "needs Spark"]
fn points_share_an_application_and_record_it() {
    let started = ON_SPARK.iter().filter(|it| it["metrics"].get("cluster.start").is_some());
    assert_eq!(started.count(), 3, "one, another that speculates, and one with spark.conf");
    let point = passed(&ON_SPARK, "shapes")[0];
    for version in ["spark.version", "java.version"] {
        assert!(point["environment"][version].as_str().unwrap().starts_with(char::is_numeric));
    }
    assert!(median(point, "executor.peak_memory") > 50e6);
}

#[test]
#[ignore = "needs Spark"]
fn a_leak_and_a_miscount_on_spark_are_seen() {
    let notes = passed(&ON_SPARK, "leak")[0]["notes"].to_string();
    assert!(notes.contains("2 broadcasts of table `broadcast` never released"), "{notes}");
    let overcount = ON_SPARK.iter().find(|it| it["scenario"] == "overcount").unwrap();
    assert_eq!(overcount["verdict"], "fail");
    let hits = |which: &str| overcount["accumulators"]["hits"][which].as_u64().unwrap();
    assert!(hits("expected") > 0 && hits("observed") == 2 * hits("expected"));
}

#[test]
fn what_spark_cannot_do_is_said_before_it_starts() {
    let scenario = r#"
        broadcast = { size = "1KiB", strategy = "direct", block_size = "1500B" }
        accumulator = [{ name = "users", kind = "distinct", of = "ip" }]
        stream.windows = 2
        faults = { driver_crash = 0.1, late_result = 0.1 }
        spark = { home = "nowhere", master = "local[2]", conf = { "spark.executor.cores" = "2" } }
    "#;
    let ran = finished(command(&Sandbox::new(), scenario).output().unwrap()).exits(3);
    let words = ["`direct`", "KiB", "`distinct`", "`driver-crash`", "`late-result`", "`local`"];
    for word in words.into_iter().chain(["cluster.cores"]) {
        assert!(ran.stderr.contains(word), "{word} is not in:\n{}", ran.stderr);
    }
    assert_eq!(points(&ran)[0]["verdict"], "skipped");
}

#[test]
fn no_point_bears_the_name_of_a_setting_that_spark_ignores() {
    let scenario = r#"
        broadcast.size = "1KiB"
        spark.master = "local"
        [sweep]
        "broadcast.strategy" = ["pipeline", "per-task"]
        "broadcast.serializer" = ["bincode", "json"]
        "job.counting" = ["spark", "exactly-once"]
    "#;
    let ran = finished(command(&Sandbox::new(), scenario).output().unwrap());
    let labels = points(&ran).into_iter().map(|point| point["labels"].to_string());
    assert_eq!(Vec::from_iter(labels), ["{}", r#"{"broadcast.strategy":"per-task"}"#]);
}
