//! Writes a point and its data for the Java job. `job/Point.java` is the other side.

use std::{fs::File, io, path::Path};

use castally_engine::fault::{Moment, Target};
use castally_scenario::{
    Accumulator, Action, BlockSize, Broadcast, Comparison, Condition, Fault, FaultKind, Operand,
    Scenario, Segment, Shape, SparkApi, Step, Strategy, data::Data,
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
        tables.push(table(scenario, name, settings, &versions));
    }
    let segments = scenario.segments(data.input.rows as u64);
    let point = json!({
        "key": scenario.input.key,
        "lookup": match scenario.spark.api {
            SparkApi::Rdd => json!(scenario.job.lookup),
            SparkApi::Sql => json!("sql"),
        },
        "stream": scenario.stream.is_some(),
        "tables": tables,
        "steps": list(&scenario.job.steps, |one| step(scenario, one)),
        "actions": list(&scenario.job.actions, action),
        "accumulators": list(&scenario.accumulators, accumulator),
        "segments": list(&segments, segment),
        "faults": list(&faults(scenario, &segments), fault),
    });
    std::fs::write(folder.join("point.json"), point.to_string())
}

fn list<T>(items: &[T], convert: impl Fn(&T) -> Value) -> Value {
    items.iter().map(convert).collect()
}

fn table(scenario: &Scenario, name: &str, table: &Broadcast, versions: &[Value]) -> Value {
    let overridden = scenario.spark.conf.contains_key("spark.broadcast.blockSize");
    json!({
        "name": name,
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

fn step(scenario: &Scenario, step: &Step) -> Value {
    match step {
        Step::Lookup { table } => {
            let index = scenario.broadcasts.keys().position(|name| name == table);
            json!({ "kind": "lookup", "table": index })
        }
        Step::Add { accumulators } => json!({ "kind": "add", "accumulators": accumulators }),
        Step::Filter { keep, accumulators } => {
            json!({ "kind": "filter", "keep": condition(keep), "accumulators": accumulators })
        }
        Step::Cache => json!({ "kind": "cache" }),
        Step::Shuffle => json!({ "kind": "shuffle" }),
        Step::Call { .. } => unreachable!("a point that calls Rust is unsupported"),
    }
}

fn action(action: &Action) -> Value {
    // No Java array holds more, and Spark's takeOrdered doubles its limit.
    let limit = |count: u64| count.min(i32::MAX as u64 / 2);
    match action {
        Action::Count => json!({ "kind": "count" }),
        Action::Collect => json!({ "kind": "collect" }),
        Action::Foreach { accumulators } => {
            json!({ "kind": "foreach", "accumulators": accumulators })
        }
        Action::Take(count) => json!({ "kind": "take", "limit": limit(*count) }),
        Action::Top(count) => json!({ "kind": "top", "limit": limit((*count).into()) }),
    }
}

fn accumulator(Accumulator { name, kind, when, of, k, bounds }: &Accumulator) -> Value {
    json!({
        "name": name,
        "kind": kind,
        "when": condition(when),
        "of": of,
        "k": k.unwrap_or(DEFAULT_K).min(i32::MAX as u32),
        "bounds": bounds.as_deref().unwrap_or_default(),
    })
}

fn condition(condition: &Condition) -> Value {
    let (column, comparison, operand) = match condition {
        Condition::Always => return json!({ "kind": "ALWAYS" }),
        Condition::Hit => return json!({ "kind": "HIT" }),
        Condition::Miss => return json!({ "kind": "MISS" }),
        Condition::Malformed => return json!({ "kind": "MALFORMED" }),
        Condition::Compare { column, comparison, operand } => (column, comparison, operand),
    };
    // For a cell that is less than, equal to and greater than the operand.
    let accepts = match comparison {
        Comparison::Less => [true, false, false],
        Comparison::AtMost => [true, true, false],
        Comparison::Equal => [false, true, false],
        Comparison::NotEqual => [true, false, true],
        Comparison::AtLeast => [false, true, true],
        Comparison::Greater => [false, false, true],
        Comparison::Matches => {
            let pattern = match operand {
                Operand::Text(text) => text.clone(),
                Operand::Number(number) => number.to_string(),
            };
            return json!({ "kind": "PATTERN", "column": column, "text": pattern });
        }
    };
    match operand {
        Operand::Number(number) => {
            json!({ "kind": "NUMBER", "column": column, "number": number, "accepts": accepts })
        }
        Operand::Text(text) => {
            json!({ "kind": "TEXT", "column": column, "text": text, "accepts": accepts })
        }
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
