//! What a reader needs in order to repeat a run: the machine, the versions and the settings.

use serde_json::Value;

use crate::{
    Results, Unit,
    analysis::{Sweep, distinct, grouped, listed},
    counted,
    text::shortened,
};

pub fn machine(results: &Results) -> Vec<(&'static str, String)> {
    let machine = &results.machine;
    vec![
        ("processor", format!("{}, {}", machine.cpu, counted(machine.cores as usize, "core"))),
        ("memory", Unit::Bytes.show(machine.memory as f64)),
        ("system", machine.os.clone()),
        ("castally", results.version.clone()),
        ("run", results.id.clone()),
    ]
}

/// Every key that bore on the run, with all its values if it was swept, and what the backends recorded.
pub fn settings(sweep: &Sweep) -> Vec<(String, String)> {
    let varying = sweep
        .dimensions
        .iter()
        .map(|it| (it.key, listed(it.levels.iter().map(|level| level.label))));
    let swept = varying.chain(sweep.fixed.iter().map(|(key, label)| (*key, label.to_string())));
    let mut all: Vec<(String, String)> = swept.map(|(key, values)| (key.into(), values)).collect();
    if let Some(record) = sweep.record {
        all.push(("seed".into(), record.seed.to_string()));
        let on_spark = sweep.points().any(|point| point.backend == "spark");
        let had_effect = |key: &str| match key.split('.').next() {
            Some("" | "name" | "description" | "plan") => false,
            Some("spark") => on_spark,
            _ => true,
        };
        let resolved = leaves(&record.resolved).into_iter().filter(|(key, _)| had_effect(key));
        all.extend(resolved.map(|(key, value)| {
            (key, value.as_str().map_or_else(|| value.to_string(), Into::into))
        }));
    }
    for (key, values) in grouped(sweep.points().flat_map(|point| &point.environment)) {
        all.push((key.clone(), listed(distinct(values))));
    }
    grouped(all).into_iter().map(|(key, values)| (key, shortened(&values[0], 400))).collect()
}

/// The values inside tables and lists of tables, each under its dotted path.
pub fn leaves(value: &Value) -> Vec<(String, &Value)> {
    let inner: Vec<(String, &Value)> = match value {
        Value::Null => Vec::new(),
        Value::Object(table) => table.iter().map(|(key, value)| (key.clone(), value)).collect(),
        Value::Array(items) if items.iter().all(Value::is_object) => {
            items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
        }
        _ => return vec![(String::new(), value)],
    };
    let below = inner.into_iter().flat_map(|(key, value)| {
        leaves(value).into_iter().map(move |(path, leaf)| {
            (if path.is_empty() { key.clone() } else { format!("{key}.{path}") }, leaf)
        })
    });
    below.collect()
}
