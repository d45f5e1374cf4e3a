//! Grows a scenario one key at a time. Each step is a scenario to check, and is kept if it passes.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::draw::Draw;

/// How often a key is drawn again after a refusal. A `[[fault]]` has many wrong mixes of keys.
const TRIES: usize = 2;
const TRIES_IN_A_FAULT: usize = 20;

/// A key of the schema.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    /// Empty at the top of the file.
    pub table: String,
    pub name: String,
}

/// The schema of a table, of each table in a list, or of each named table.
fn table_in(schema: &Value) -> Option<&Value> {
    let tables = [schema, &schema["items"], &schema["additionalProperties"]];
    tables.into_iter().find(|table| table.get("properties").is_some())
}

/// Every key but those of `[app]`, which needs Spark.
pub fn keys(schema: &Value) -> Vec<Key> {
    let mut keys = Vec::new();
    for (name, part) in schema["properties"].as_object().unwrap() {
        let key = |table: &str, name: &str| Key { table: table.into(), name: name.into() };
        match table_in(part) {
            Some(table) => {
                keys.extend(
                    table["properties"].as_object().unwrap().keys().map(|it| key(name, it)),
                );
            }
            None => keys.push(key("", name)),
        }
    }
    keys.retain(|key| key.table != "app" && !key.name.starts_with("app."));
    keys
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Refused,
    Passed,
    Failed,
}

pub struct Walk<'a> {
    pub schema: &'a Value,
    pub draw: Draw,
    /// Checks a file, and runs it if it is accepted.
    pub attempt: &'a mut dyn FnMut(&str) -> Fate,
    pub drawn: &'a mut BTreeSet<Key>,
    pub accepted: &'a mut BTreeSet<Key>,
}

impl Walk<'_> {
    /// Adds keys from all over the schema, and `wanted` among them.
    pub fn go(&mut self, keys: &[Key], wanted: &[Key]) {
        // The defaults, but small.
        let mut file = json!({
            "input": { "records": 60, "partitions": 3 },
            "job": { "duration": "60ms" },
        });
        // These shape the job, and have few of the schema's keys.
        let tables = [
            "accumulator",
            "accumulator",
            "broadcast",
            "broadcast",
            "broadcasts",
            "job",
            "job",
            "job",
            "faults",
            "faults",
            "fault",
            "input",
            "cluster",
            "stream",
        ];
        for wanted in wanted {
            for _ in 0..3 {
                let table = *self.draw.one_of(&tables);
                let own = Vec::from_iter(keys.iter().filter(|key| key.table == table));
                let key = *self.draw.one_of(&own);
                self.add(&mut file, key);
            }
            self.add(&mut file, wanted);
        }
    }

    fn add(&mut self, file: &mut Value, key: &Key) {
        self.drawn.insert(key.clone());
        for _ in 0..if key.table == "fault" { TRIES_IN_A_FAULT } else { TRIES } {
            let mut changed = file.clone();
            self.set(&mut changed, key);
            let fate = (self.attempt)(&text(&changed));
            if fate != Fate::Refused {
                self.accepted.insert(key.clone());
                // A sweep would multiply the cost of every later step.
                if fate == Fate::Passed && key.table != "sweep" {
                    *file = changed;
                }
                return;
            }
        }
    }

    fn set(&mut self, file: &mut Value, Key { table, name }: &Key) {
        let top = &self.schema["properties"];
        let Some(schema) = table_in(&top[table]) else {
            file[name] = self.draw.value("", name, &top[name]);
            return;
        };
        if top[table].get("items").is_some() {
            let mut items = file[table].as_array().cloned().unwrap_or_default();
            items.push(self.draw.table(table, schema, Some(name)));
            file[table] = items.into();
            return;
        }
        let form = &schema["properties"][name];
        let value = match (table.as_str(), name.split_once('.')) {
            ("sweep", Some((table, name))) => self.draw.value(table, name, form),
            ("sweep", None) => {
                file["sweep"] = json!({ "seed": [1, 2], "cluster.cores": [2, 1] });
                let together = name == "together";
                if together { json!([["seed", "cluster.cores"]]) } else { json!([{ "seed": 1 }]) }
            }
            _ => self.draw.value(table, name, form),
        };
        let place =
            if table == "broadcasts" { &mut file[table]["second"] } else { &mut file[table] };
        if table.starts_with("broadcast") && place.is_null() {
            *place = json!({ "size": "900B" });
        }
        place[name] = value;
    }
}

/// The file as TOML, which writes strings and numbers as JSON does.
fn text(file: &Value) -> String {
    entries(file).join("\n")
}

fn entries(table: &Value) -> Vec<String> {
    let entry = |(key, value)| format!("{} = {}", json!(key), inline(value));
    table.as_object().into_iter().flatten().map(entry).collect()
}

fn inline(value: &Value) -> String {
    match value {
        Value::Object(_) => format!("{{ {} }}", entries(value).join(", ")),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(inline)).join(", ")),
        _ => value.to_string(),
    }
}
