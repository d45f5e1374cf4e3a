//! The versions, settings and inputs under which a point ran: what may explain a change.

use std::collections::{BTreeMap, BTreeSet};

use castally_results::{Machine, Point, Results};
use serde::Serialize;
use serde_json::Value;

pub(crate) type Context = BTreeMap<String, String>;

/// A value is absent on the side that does not have the key.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Difference {
    pub key: String,
    pub from: Option<String>,
    pub to: Option<String>,
}

impl std::fmt::Display for Difference {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let [from, to] = [&self.from, &self.to].map(|value| value.as_deref().unwrap_or("(none)"));
        write!(out, "{}: {from} -> {to}", self.key)
    }
}

/// The label of a machine that was given none. It leaves out the system's version and the exact
/// memory, which differ between otherwise equal CI runners.
pub fn default_label(machine: &Machine) -> String {
    format!("{}, {} cores", machine.cpu, machine.cores)
}

pub(crate) fn describe(machine: &Machine) -> String {
    let gibibytes = machine.memory as f64 / f64::from(1 << 30);
    format!("{}, {gibibytes:.0} GiB, {}", default_label(machine), machine.os)
}

pub(crate) fn context(results: &Results, point: &Point) -> Context {
    let mut context = Context::new();
    if let Some(scenario) = results.scenarios.iter().find(|record| record.name == point.scenario) {
        flatten("", &scenario.resolved, &mut context);
        // The point's own value of a swept key is part of its identity.
        context.retain(|key, _| !scenario.axes.contains(key) && key != "description");
        context.insert("seed".into(), scenario.seed.to_string());
    }
    context.extend(point.environment.clone());
    context.insert("castally".into(), results.version.clone());
    context.insert("machine".into(), describe(&results.machine));
    context
}

fn flatten(path: &str, value: &Value, context: &mut Context) {
    let below = |key: &str| if path.is_empty() { key.into() } else { format!("{path}.{key}") };
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, value)| flatten(&below(key), value, context));
        }
        Value::Array(items) if items.iter().any(Value::is_object) => {
            for (index, item) in items.iter().enumerate() {
                flatten(&below(&index.to_string()), item, context);
            }
        }
        Value::Null => {}
        Value::String(text) => drop(context.insert(path.into(), text.clone())),
        other => drop(context.insert(path.into(), other.to_string())),
    }
}

pub(crate) fn differences(from: &Context, to: &Context) -> Vec<Difference> {
    let keys: BTreeSet<&String> = from.keys().chain(to.keys()).collect();
    keys.into_iter()
        .filter(|&key| from.get(key) != to.get(key))
        .map(|key| Difference {
            key: key.clone(),
            from: from.get(key).cloned(),
            to: to.get(key).cloned(),
        })
        .collect()
}
