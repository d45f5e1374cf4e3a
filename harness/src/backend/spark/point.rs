//! Writes a point and its data for the Java job. `job/Point.java` is the other side.

use std::{fs::File, io, path::Path};

use castally_engine::fault::{Moment, Target};
use castally_scenario::{
    Accumulator, Action, BlockSize, Broadcast, Fault, FaultKind, Job, Number, Scenario, Segment,
    Shape, SparkApi, Step, Strategy,
    data::{Data, Question, Reads, Table},
};
use serde_json::{Value, json};

const DEFAULT_K: u32 = 10;

pub fn write(folder: &Path, scenario: &Scenario, data: &Data) -> io::Result<()> {
    data.input.write_to(File::create(folder.join("input"))?)?;
    let mut tables = Vec::new();
    for (index, (name, settings)) in scenario.broadcasts.iter().enumerate() {
        let mut versions = Vec::new();
        for (version, contents) in data.tables[name].iter().enumerate() {
            let file = format!("table-{index}-{version}");
            contents.write_to(File::create(folder.join(&file))?)?;
            versions.push(json!({ "file": file, "digest": contents.digest() }));
        }
        tables.push(table(scenario, &data.input, name, settings, &versions));
    }
    let segments = scenario.segments(data.input.rows as u64);
    let point = json!({
        "key": scenario.input.key.name(),
        "found": found(scenario, &data.input),
        "trunk": scenario.job.trunk().steps.end,
        "lookup": match scenario.spark.api {
            SparkApi::Rdd => json!(scenario.job.lookup),
            SparkApi::Sql => json!("sql"),
        },
        "stream": scenario.stream.is_some(),
        "tables": tables,
        "steps": Value::from_iter((0..scenario.job.steps.len()).map(|it| step(scenario, &data.input, it))),
        "actions": Value::from_iter((0..scenario.job.actions.len()).map(|it| action(&scenario.job, it))),
        "accumulators": list(&scenario.accumulators, |it| accumulator(&data.input, it)),
        "segments": list(&segments, segment),
        "faults": list(&faults(scenario, &segments), fault),
    });
    std::fs::write(folder.join("point.json"), point.to_string())
}

fn list<T>(items: &[T], convert: impl Fn(&T) -> Value) -> Value {
    items.iter().map(convert).collect()
}

fn table(
    scenario: &Scenario,
    input: &Table,
    name: &str,
    table: &Broadcast,
    versions: &[Value],
) -> Value {
    let overridden = scenario.spark.conf.contains_key("spark.broadcast.blockSize");
    json!({
        "name": name,
        "key": input.key_column(scenario, Some(name)),
        "versions": versions,
        "fields": match table.shape {
            Shape::Map => Some("key STRING, value STRING"),
            Shape::Records => Some("key STRING, place STRING, latitude DOUBLE, longitude DOUBLE"),
            Shape::Floats | Shape::Bytes => None,
        },
        "block_size": match table.block_size {
            BlockSize::Fixed(size) if !overridden => Some(size.0),
            _ => None,
        },
        "captured": table.strategy == Strategy::PerTask,
        "lazy": table.lazy,
        "shards": table.shards,
        "reload_every": table.reload_every.unwrap_or(0),
        "keep_old": table.keep_old,
    })
}

fn table_index(scenario: &Scenario, table: &str) -> Option<usize> {
    scenario.broadcasts.keys().position(|name| name == table)
}

fn found(scenario: &Scenario, input: &Table) -> Value {
    let column = |(name, found): (&String, &castally_scenario::data::Found)| {
        let column = json!({
            "table": table_index(scenario, &found.table),
            "position": found.position,
            "numeric": found.is_numeric(),
            "fractions": found.has_fractions,
            "scale": found.scale,
        });
        (name.clone(), column)
    };
    Value::Object(input.found.iter().map(column).collect())
}

fn step(scenario: &Scenario, input: &Table, index: usize) -> Value {
    let step = &scenario.job.steps[index];
    let mut written = json!({
        "kind": step.operation(),
        "ends_stage": scenario.job.ends_stage(index),
        "accumulators": step.accumulators(),
    });
    match step {
        Step::Lookup { table } => written["table"] = json!(table_index(scenario, table)),
        Step::Filter { keep, .. } => written["keep"] = question(&input.question(keep)),
        _ => {}
    }
    written
}

fn action(job: &Job, index: usize) -> Value {
    let action = &job.actions[index];
    let (kind, limit) = match *action {
        Action::Count => ("count", 0),
        Action::Collect => ("collect", 0),
        Action::Foreach { .. } => ("foreach", 0),
        Action::Take(count) => ("take", count),
        Action::Top(count) => ("top", count.into()),
    };
    json!({
        "kind": kind,
        // No Java array holds more, and Spark's takeOrdered doubles its limit.
        "limit": limit.min(i32::MAX as u64 / 2),
        "accumulators": action.accumulators(),
        "route": Vec::from_iter(job.route_to(job.action_step(index))),
    })
}

fn accumulator(input: &Table, accumulator: &Accumulator) -> Value {
    let Accumulator { name, kind, when, of, by, k, bounds } = accumulator;
    json!({
        "name": name,
        "kind": kind,
        "when": question(&input.question(when)),
        "of": of,
        "by": by,
        "scale": input.cell_type(accumulator, Reads::Decimals).scale(),
        "k": k.unwrap_or(DEFAULT_K).min(i32::MAX as u32),
        "bounds": bounds.as_deref().unwrap_or_default(),
    })
}

fn question(asked: &Question<String>) -> Value {
    match asked {
        Question::Hit(wanted) => json!({ "kind": "HIT", "wanted": wanted }),
        Question::Malformed(wanted) => json!({ "kind": "MALFORMED", "wanted": wanted }),
        Question::Number(column, accepts, Number::Whole(whole)) => {
            json!({ "kind": "WHOLE", "column": column, "accepts": accepts, "whole": whole })
        }
        Question::Number(column, accepts, Number::Float(float)) => {
            json!({ "kind": "FLOAT", "column": column, "accepts": accepts, "number": float })
        }
        Question::Text(column, accepts, text) => {
            json!({ "kind": "TEXT", "column": column, "accepts": accepts, "text": text })
        }
        Question::Pattern(column, wanted, pattern) => {
            json!({ "kind": "PATTERN", "column": column, "wanted": wanted, "text": pattern.as_str() })
        }
        Question::Columns(column, accepts, other) => {
            json!({ "kind": "COLUMNS", "column": column, "accepts": accepts, "other": other })
        }
        Question::All(parts) => json!({ "kind": "ALL", "parts": list(parts, question) }),
        Question::Any(parts) => json!({ "kind": "ANY", "parts": list(parts, question) }),
    }
}

fn segment(Segment { records, partitions, due }: &Segment) -> Value {
    let due = due.map(|due| due.as_nanos() as u64);
    json!({ "start": records.start, "end": records.end, "partitions": partitions, "due_nanos": due })
}

/// Every fault that is due at some moment of the run, so that Java need not know how chance works.
fn faults(scenario: &Scenario, segments: &[Segment]) -> Vec<Fault> {
    let (plan, settings) = (&scenario.faults, &scenario.job);
    if plan.chances.is_empty() {
        return plan.script.clone();
    }
    let jobs = segments.iter().flat_map(|segment| settings.actions.iter().map(move |_| segment));
    let mut due = Vec::new();
    for (job, segment) in (0..).zip(jobs) {
        for stage in 0..settings.stages() {
            for partition in 0..segment.partitions {
                for attempt in 0..settings.max_attempts {
                    let moment = Moment::Attempt { job, stage, partition, attempt };
                    due.extend(plan.due(moment, settings.max_attempts));
                }
            }
        }
        due.extend(plan.due(Moment::AfterJob { job }, settings.max_attempts));
    }
    // An attempt can fail in one way only.
    due.dedup_by(|a, b| a.moment == b.moment && a.kind.max(b.kind) <= FaultKind::TaskPanic);
    due
}

fn fault(fault: &Fault) -> Value {
    let moment = match fault.moment {
        Moment::Attempt { job, stage, partition, attempt } => vec![job, stage, partition, attempt],
        Moment::AfterJob { job } => vec![job],
        Moment::Block { .. } | Moment::Window { .. } => Vec::new(),
    };
    let (executor, partition) = match fault.target {
        Target::Here => (None, None),
        Target::Executor(executor) => (Some(executor), None),
        Target::Partition(partition) => (None, Some(partition)),
    };
    json!({
        "kind": fault.kind,
        "moment": moment,
        "executor": executor,
        "partition": partition,
        "millis": fault.duration.as_millis() as u64,
        "original": fault,
    })
}
