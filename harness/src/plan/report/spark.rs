//! Spark's own limits, and the `spark-defaults.conf` lines that a plan for Spark ends with.

use castally_results::grid::{Cell, Column, Grid, Tone};
use castally_scenario::{Compression, Size, SparkApi};

use super::{
    Part,
    words::{self, size},
};
use crate::plan::{
    Answers,
    answers::{BroadcastPlan, Limit},
    case::{Encoding, spelt},
};

/// A limit that must be raised is set this far above what the table needs.
const HEADROOM: f64 = 1.25;

pub fn parts(answers: &Answers, plan: &BroadcastPlan) -> Vec<Part> {
    let Some(api) = answers.calibration.spark else { return Vec::new() };
    let figures = ["needed", "allowed", "reached at"].map(Column::figures);
    let columns = [Column::words("limit")].into_iter().chain(figures);
    let mut grid = Grid::new(columns.chain([Column::words("basis")]));
    for reached in &plan.reached {
        let (usage, limit) = (reached.usage, reached.usage.limit);
        let tone = if usage.is_broken() { Tone::Bad } else { Tone::Plain };
        grid.row([
            name(limit).into(),
            Cell::from(limit.show(usage.needed)).tone(tone),
            limit.show(usage.allowed).into(),
            size(reached.at_bytes as f64).into(),
            words::basis(plan.largest_cluster().basis),
        ]);
    }
    let first = plan.reached[0];
    let hits = if first.usage.is_broken() { "this table hits" } else { "a growing table hits" };
    vec![
        Part::Section("Spark's limits"),
        Part::Paragraph(format!(
            "The first that {hits} is {}, at {} of keys and values.",
            name(first.usage.limit),
            size(first.at_bytes as f64)
        )),
        Part::Grid(grid),
        Part::Section("spark-defaults.conf"),
        Part::Code(defaults(answers, plan, api)),
    ]
}

fn name(limit: Limit) -> &'static str {
    match limit {
        Limit::DriverMemory => "spark.memory.fraction on the driver",
        Limit::ExecutorMemory => "spark.memory.fraction on executors",
        other => other.name(),
    }
}

fn mebibytes(bytes: f64) -> String {
    format!("{}m", (bytes / f64::from(1 << 20)).ceil())
}

fn defaults(answers: &Answers, plan: &BroadcastPlan, api: SparkApi) -> String {
    let (target, codec) = (&answers.target, plan.best().settings.codec);
    let mut lines = Vec::new();
    let mut set = |remark: Option<&str>, key: &str, value: String| {
        lines.extend(remark.map(|remark| format!("# {remark}")));
        lines.push(format!("{key:<37} {value}"));
    };
    let is_kryo = codec.serializer == Encoding::Kryo;
    let class = if is_kryo { "KryoSerializer" } else { "JavaSerializer" };
    set(None, "spark.serializer", format!("org.apache.spark.serializer.{class}"));
    if is_kryo {
        let remark = "As measured. Leave it on if your objects refer to each other in cycles.";
        set(Some(remark), "spark.kryo.referenceTracking", "false".into());
    }
    let is_compressed = codec.compression != Compression::None;
    set(None, "spark.broadcast.compress", is_compressed.to_string());
    if is_compressed {
        set(None, "spark.io.compression.codec", spelt(codec.compression));
    }
    let block_size = plan.largest_cluster().block_size.div_ceil(1 << 10);
    set(None, "spark.broadcast.blockSize", format!("{block_size}k"));
    set(None, "spark.executor.cores", target.cores.to_string());

    for usage in plan.reached.iter().map(|reached| reached.usage) {
        let wanted = usage.needed * HEADROOM;
        let heap = |key, planned: Size| match usage.is_broken() {
            true => (key, mebibytes(plan.limits.memory_for(wanted))),
            false => (key, mebibytes(planned.0 as f64)),
        };
        let (key, value) = match usage.limit {
            Limit::DriverMemory => heap("spark.driver.memory", target.driver_memory),
            Limit::ExecutorMemory => heap("spark.executor.memory", target.executor_memory),
            Limit::Deadline | Limit::TableRows => continue,
            // The scenario's own value where that is enough, since it may not be the default.
            limit => {
                let amount = if usage.is_broken() { wanted } else { usage.allowed };
                let is_time = limit == Limit::BroadcastTimeout;
                (limit.name(), if is_time { amount.ceil().to_string() } else { mebibytes(amount) })
            }
        };
        let remark = match usage.limit {
            _ if !usage.is_broken() => None,
            Limit::TableSize => {
                Some("Raised to fit the table. Before Spark 4.1 it is fixed at 8g.")
            }
            _ => Some("Raised to fit the table."),
        };
        set(remark, key, value);
    }
    if api == SparkApi::Sql {
        lines.push("# Ask for the join with a BROADCAST hint, as the calibration did.".into());
    }
    lines.join("\n")
}
