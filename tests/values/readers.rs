//! The readers against pyarrow and Spark, which write random tables and say what they hold.

use serde_json::Value;

use super::{as_floats, observed, passing_points, pyspark};
use crate::support::Sandbox;

const KEYS: [&str; 6] = ["id", "text", "price", "day", "moment", "ratio"];

const ACCUMULATORS: &str = "accumulator = [
    { name = 'rows' },
    { name = 'amounts', kind = 'sum', of = 'amount' },
    { name = 'prices', kind = 'sum', of = 'price' },
    { name = 'greatest', kind = 'max', of = 'id' },
    { name = 'upper', when = 'id > 4611686018427387905' },
    { name = 'texts', kind = 'count-by-key', of = 'text' },
    { name = 'by_day', kind = 'sum-by-key', of = 'price', by = 'day' },
]";

#[test]
#[ignore = "needs Spark and pyarrow"]
fn counts_sums_and_joins_equal_those_of_pyarrow_and_spark() {
    let (_alone, sandbox) = (crate::spark::alone(), Sandbox::new());
    let said = pyspark("tests/values/write_tables.py", &sandbox);
    let files = said["files"].as_object().unwrap();
    assert_eq!(files.len(), 6);
    for file in files.keys() {
        let input = format!("input = {{ file = '../{file}', partitions = 2 }}");
        sandbox.write(&format!("scenarios/{file}.toml"), format!("{input}\n{ACCUMULATORS}"));
        let table = |key: &str| {
            format!("broadcasts.{key} = {{ file = '../{key}.parquet', lookup_by = '{key}' }}")
        };
        let counter = |key: &str| format!("[[accumulator]]\nname = '{key}'\nwhen = 'hit'");
        let steps = KEYS.map(|key| format!("'lookup:{key}', 'add:{key}'")).join(", ");
        let (tables, counters) = (KEYS.map(table).join("\n"), KEYS.map(counter).join("\n"));
        let joins = format!("{input}\n{tables}\njob.steps = [{steps}]\n{counters}");
        sandbox.write(&format!("scenarios/joins-{file}.toml"), joins);
    }
    let spelt =
        KEYS.map(|key| format!("{{ name = '{key}', kind = 'set', of = '{key}' }}")).join(", ");
    sandbox.write(
        "scenarios/casts.toml",
        format!("input.file = '../spark-parquet'\naccumulator = [{spelt}]"),
    );

    let points = passing_points(&sandbox, "sim", &["scenarios"]);
    let of = |name: &str| -> Value {
        observed(points.iter().find(|it| it["scenario"] == name).unwrap())
    };
    for (file, values) in files {
        assert_eq!(as_floats(&of(file)), as_floats(values), "{file}");
        assert_eq!(
            ["greatest", "amounts"].map(|it| of(file)[it].clone()),
            ["greatest", "amounts"].map(|it| values[it].clone())
        );
        assert_eq!(of(&format!("joins-{file}")), said["hits"], "{file}");
    }
    assert_eq!(of("casts"), said["casts"]);
}
