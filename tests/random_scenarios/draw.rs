//! Draws small values for whatever keys the schema has.

use castally_engine::Random;
use serde_json::{Map, Value, json};

/// The files that drawn scenarios can name.
pub const FILES: [(&str, &str); 5] = [
    (
        "log.csv",
        "ip,user,status,bytes,amount\na,ann,200,5,0.5\nb,bo,404,7,1.25\na,\"c,y\",500,,2\n",
    ),
    ("log.jsonl", "{\"ip\":\"a\",\"user\":\"ann\",\"status\":200,\"bytes\":1,\"amount\":3.5}\n"),
    ("table.csv", "ip,user,region,rate\na,ann,north,2\nc,bo,south,3\n"),
    ("later.csv", "ip,user,region,rate\nb,bo,east,5\n"),
    ("base.toml", "accumulator = [{ name = 'inherited', kind = 'max', of = 'bytes' }]\n"),
];

const COLUMNS: &[&str] = &[
    "ip",
    "user",
    "status",
    "bytes",
    "amount",
    "count",
    "path",
    "broadcast.region",
    "broadcast.rate",
];

const STEPS: &[&str] = &[
    "lookup",
    "lookup",
    "lookup:second",
    "add",
    "add",
    "add:a",
    "add:b",
    "cache",
    "shuffle",
    "filter:hit",
    "filter:status >= 400",
    "filter+add:miss",
    "filter:user ~ '^a' or bytes > 900",
];

/// The schema says only that these keys hold text. `None` for a key that this test does not know.
fn texts(table: &str, key: &str) -> Option<&'static [&'static str]> {
    Some(match (table, key) {
        ("input", "file") => &["log.csv", "log.jsonl"],
        (_, "file" | "reload_files") => &["table.csv", "later.csv"],
        (_, "key" | "lookup_by") => &["ip", "ip", "user", "status"],
        (_, "of" | "by" | "columns") => COLUMNS,
        (_, "steps") => STEPS,
        (_, "actions") => {
            &["count", "collect", "take:1", "take:40", "top:3", "foreach", "foreach:a"]
        }
        (_, "when") => {
            &["always", "hit", "miss", "malformed", "status == 200", "hit and amount < 9"]
        }
        (_, "name" | "description") => &["a", "b", "c", "é <&> \"d\""],
        (_, "extends") => &["base.toml"],
        (_, "replays") => &["overcount", "leak"],
        ("expect", "job") => &["succeeds", "succeeds", "fails"],
        ("expect", _) => &[">= 0", ">= 0s", "!= 7/s"],
        ("spark", "home" | "master") => &["."],
        _ => return None,
    })
}

pub struct Draw(pub Random);

impl Draw {
    pub fn one_of<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.0.below(items.len())]
    }

    pub fn once_in(&mut self, times: usize) -> bool {
        self.0.below(times) == 0
    }

    /// A value for `key` in `table`, of the form that `schema` gives.
    pub fn value(&mut self, table: &str, key: &str, schema: &Value) -> Value {
        if let Some(forms) = schema["anyOf"].as_array() {
            // The second form is a word such as "none", one item for a list, or a range.
            let form = &forms[if self.once_in(5) { forms.len() - 1 } else { 0 }];
            if form.get("$ref").is_some() {
                let [from, to] = [(); 2].map(|()| self.value(table, key, &forms[0]["items"]));
                return json!({ "from": from, "to": to, "factor": 30 });
            }
            return self.value(table, key, form);
        }
        if let Some(choices) = schema["oneOf"].as_array() {
            return self.one_of(choices)["const"].clone();
        }
        if let Some(choices) = schema["enum"].as_array() {
            return self.one_of(choices).clone();
        }
        if let Some(word) = schema.get("const") {
            return word.clone();
        }
        if schema.get("pattern").is_some() {
            return self.quantity(table, key, schema);
        }
        match (schema["type"].as_str(), schema.get("items")) {
            (Some("boolean"), _) => self.once_in(2).into(),
            (_, Some(item)) => {
                let most = if key == "steps" { 6 } else { 2 };
                (0..=self.0.below(most)).map(|_| self.value(table, key, item)).collect()
            }
            (Some("object"), _) if schema.get("properties").is_some() => {
                self.table(key, schema, None)
            }
            (Some("object"), _) => json!({ "spark.task.cpus": 1 }),
            _ => match texts(table, key) {
                Some(texts) => (*self.one_of(texts)).into(),
                None => panic!("`texts` needs some values for the key `{key}` of [{table}]"),
            },
        }
    }

    /// A table with the keys that it requires, `wanted`, and a few others.
    pub fn table(&mut self, name: &str, schema: &Value, wanted: Option<&str>) -> Value {
        let keys = schema["properties"].as_object().unwrap();
        let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
        let others = if keys.len() > 8 { keys.len() * 2 / 3 } else { 2 };
        let mut table = Map::new();
        for (key, form) in keys {
            if wanted == Some(key) || required.contains(&json!(key)) || self.once_in(others) {
                table.insert(key.clone(), self.value(name, key, form));
            }
        }
        table.into()
    }

    /// Now and then the least that the schema allows. The example's unit says what it measures.
    fn quantity(&mut self, table: &str, key: &str, schema: &Value) -> Value {
        let (unit, amounts): (_, &[f64]) = match (schema["examples"][0].as_str(), key) {
            (Some("100k"), "records" | "entries") => ("", &[2.0, 9.0, 60.0, 300.0]),
            (Some("100k"), _) if table == "fault" => ("", &[0.0, 0.0, 0.0, 1.0, 2.0]),
            (Some("100k"), _) => ("", &[1.0, 2.0, 3.0, 5.0]),
            (Some("12MiB"), "accumulator_limit") => ("B", &[1e6]),
            (Some("12MiB"), _) => ("B", &[40.0, 300.0, 1500.0]),
            (Some("500ms"), "timeout" | "executor_timeout") => ("s", &[0.25, 20.0, 60.0]),
            (Some("500ms"), _) => ("s", &[0.002, 0.01, 0.05, 0.3]),
            (Some("50k/s"), _) => ("/s", &[3.0, 200.0, 2000.0]),
            (Some("200Mbit"), _) => ("bit", &[1e7, 1e9]),
            (None, _) => ("", &[0.02, 0.1, 0.3]),
            (Some(example), _) => panic!("`quantity` needs some amounts like {example}"),
        };
        let least = schema["minimum"].as_f64().filter(|_| self.once_in(8));
        match least.unwrap_or_else(|| *self.one_of(amounts)) {
            amount if !unit.is_empty() => format!("{amount}{unit}").into(),
            amount if amount.fract() == 0.0 => (amount as u64).into(),
            amount => amount.into(),
        }
    }
}
