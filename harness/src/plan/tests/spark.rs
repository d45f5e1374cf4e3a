//! Memory and limits on each of Spark's runtimes.

use castally_scenario::{Shape, SparkApi};
use serde_json::Value;

use super::made_up::*;
use crate::plan::{calibration::PythonCosts, case::Encoding, layout::RowLayout};

/// Rows of 400 bytes, with a key of 16.
const WIDE: RowLayout = RowLayout { raw: 400.0, key: 16.0, texts: 400.0, java_texts: 400.0 };
const NARROW: RowLayout = RowLayout { raw: 40.0, key: 16.0, texts: 48.0, java_texts: 48.0 };

fn plan_for(runtime: &str, layout: RowLayout, settings: &[&str]) -> (Value, String) {
    let mut saved = calibration(Some(if runtime == "sql" { SparkApi::Sql } else { SparkApi::Rdd }));
    let costs = saved.broadcast.as_mut().unwrap();
    (costs.sample.shape, costs.sample.layout) = (Shape::Map, Some(layout));
    if runtime == "pyspark" {
        costs.python = Some(PythonCosts { version: (3, 11), objects_per_row: 150.0 });
        costs.codecs.iter_mut().for_each(|it| it.codec.serializer = Encoding::Pickle);
    }
    let runtime = format!("plan.runtime={runtime}");
    let own = ["broadcast.shape=map", "spark.serializer=kryo", "plan.deadline=1h", &runtime];
    plan_from(saved, &[&own, settings].concat())
}

fn needs(json: &Value) -> &Value {
    &json["broadcast"]["clusters"][0]["needs"]
}

/// The value that the plan's last lines give `key`.
fn pasted(text: &str, key: &str) -> String {
    let line = text.lines().rfind(|line| line.starts_with(&format!("{key} "))).unwrap();
    format!("spark.conf.\"{key}\"={}", line.split_whitespace().last().unwrap())
}

#[test]
fn each_python_worker_has_its_own_copy_outside_the_heap() {
    let (json, text) = plan_for("pyspark", NARROW, &["plan.size=1500000000"]);
    assert_eq!(json["met"], false);
    assert!(verdict(&text).contains("stopped by spark.executor.memoryOverhead"), "{text}");
    // 37.5 million rows take a dict of 2^26 slots.
    let value = 37.5e6 * 150.0 + 64.0 * MIB * (4.0 + 32.0 / 3.0);
    assert_near(&needs(&json)["value"], value, 1e-9);
    assert_near(&needs(&json)["executor_off_heap"], 4.0 * (value + GIB), 0.02);
    assert!(!text.contains("spark.serializer") && !text.contains("pipeline"), "{text}");

    let lines = ["spark.executor.memoryOverhead", "spark.driver.memoryOverhead"];
    let lines = lines.map(|key| pasted(&text, key));
    assert_eq!(
        plan_for("pyspark", NARROW, &["plan.size=1500000000", &lines[0], &lines[1]]).0["met"],
        true
    );
}

#[test]
fn what_the_plan_says_would_fit_does_and_a_little_more_does_not() {
    let met = |settings: &[&str]| plan_for("pyspark", NARROW, settings).0["met"] == true;
    let (json, _) = plan_for("pyspark", NARROW, &["plan.size=40MB"]);
    let [cores, join, shards, _] = &json["broadcast"]["alternatives"].as_array().unwrap()[..]
    else {
        panic!("{}", json["broadcast"]["alternatives"])
    };
    assert!(cores["cores"] == 2 && cores["fits"] == true && join["fits"] == true, "{cores}");
    assert!(met(&["plan.size=40MB", "plan.cores=2"]) && !met(&["plan.size=40MB", "plan.cores=3"]));
    assert!(met(&[&format!("plan.size={}", shards["bytes"])]));
    let breaks = json["broadcast"]["reached"][0]["at_bytes"].as_u64().unwrap();
    assert!(
        met(&[&format!("plan.size={breaks}")]) && !met(&[&format!("plan.size={}", breaks + 40)])
    );
}

#[test]
fn a_hashed_relation_grows_in_whole_pages() {
    // Spark 4.3 reports a data size of 352 MiB for such a table.
    let (json, _) = plan_for("sql", WIDE, &["plan.size=none", "plan.rows=671089"]);
    assert_eq!(json["broadcast"]["rows"], 671_089.0);
    assert_eq!(needs(&json)["value"], 352.0 * MIB);
}

#[test]
fn a_sql_join_names_the_first_of_sparks_limits() {
    let first = |settings: &[&str]| {
        let roomy = ["plan.driver_memory=1TiB", "plan.executor_memory=1TiB"];
        let (json, text) = plan_for("sql", WIDE, &[&roomy, settings].concat());
        (json["broadcast"]["reached"][0].clone(), text)
    };
    let (reached, text) = first(&["plan.size=2.5GiB"]);
    assert_eq!(reached["limit"], "result-size");
    assert_near(&reached["at_bytes"], 2.0 * GIB, 1e-6);
    assert!(text.contains("spark.driver.maxResultSize            1600m"), "{text}");
    assert!(text.contains("is bigger than") && text.trim_end().ends_with("```"));

    let (reached, _) = first(&["spark.conf.\"spark.driver.maxResultSize\"=0"]);
    assert_eq!(reached["limit"], "table-size");
    // 2^24 rows of 472 bytes and their hash table just fit, and one more row doubles that table.
    assert_near(&reached["at_bytes"], 16.0 * MIB * 400.0, 1e-3);

    let hurried = "spark.conf.\"spark.sql.broadcastTimeout\"=1";
    assert_eq!(first(&[hurried]).0["limit"], "result-size");
    let not_adaptive = "spark.conf.\"spark.sql.adaptive.enabled\"=false";
    assert_eq!(first(&[hurried, not_adaptive]).0["limit"], "broadcast-timeout");
}

#[test]
fn past_the_memory_fraction_a_value_spills_and_past_the_heap_it_fails() {
    let with = |heap| plan_for("jvm", NARROW, &["plan.size=400000000", heap]);
    let (roomy, _) = with("plan.executor_memory=8GiB");
    assert_near(&needs(&roomy)["value"], 1e7 * 160.0 + 64.0 * MIB, 1e-9);
    assert_eq!(needs(&roomy)["spilled"], 0.0);
    let finalists = roomy["broadcast"]["finalists"].as_array().unwrap();
    assert!(finalists.iter().all(|it| it["settings"]["strategy"] == "torrent"));

    let (tight, text) = with("plan.executor_memory=2.8GiB");
    assert!(tight["met"] == true && verdict(&text).contains("spills"), "{text}");
    let (short, text) = with("plan.executor_memory=1.5GiB");
    assert!(short["met"] == false && text.contains("Java heap space"), "{text}");
    let (wide, _) = with("plan.executor_memory=32GiB");
    assert_near(&needs(&wide)["value"], 1e7 * 184.0 + 128.0 * MIB, 1e-9);
}

#[test]
fn a_calibration_without_a_layout_takes_it_from_the_scenario() {
    let (json, _) = plan_from(calibration(Some(SparkApi::Rdd)), &[]);
    assert_eq!(json["runtime"], "jvm");
    assert!(needs(&json)["value"].as_f64().unwrap() > 2.0 * GIB);
}
