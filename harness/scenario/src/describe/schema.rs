//! The JSON Schema of a scenario file. It is draft 7, which TOML editors support best.

use serde_json::{Map, Value, json};

use crate::{
    Options,
    keys::{self, Form, KeyInfo, SectionInfo},
};

const BOUND: &str = "A bound on the metric's median, such as \"< 500ms\", or a list of them.";
const SWEEP: &str =
    "Keys in full, each with a list of values or a range. Every combination is a point.";

/// The schema, with the kinds and metrics of `options`.
pub fn schema(options: &Options) -> Value {
    let mut schema = table(&keys::TOP.info);
    for section in keys::sections().into_iter().skip(1) {
        let mut table = table(section);
        match section.name {
            "accumulator" if !options.kinds.is_empty() => {
                table["properties"]["kind"]["enum"] =
                    options.kinds.iter().map(|kind| kind.name.as_str()).collect();
            }
            "fault" => table["required"] = json!(["kind"]),
            "broadcast" => {
                let tables = json!({ "type": "object", "additionalProperties": table });
                schema["properties"]["broadcasts"] = described("Further tables, by name.", tables);
            }
            "expect" => {
                table["additionalProperties"] = true.into();
                // Without quotes, `job.time` makes `job` a table.
                table["properties"]["job"]["type"] = json!(["string", "object"]);
                for metric in &options.metrics {
                    let bounds = json!({ "type": ["string", "number", "array"] });
                    table["properties"][&metric.name] = described(BOUND, bounds);
                }
            }
            _ => {}
        }
        schema["properties"][section.name] = match section.is_list {
            true => json!({ "description": section.doc, "type": "array", "items": table }),
            false => table,
        };
    }
    schema["properties"]["sweep"] = sweep();
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "castally scenario".into();
    schema["description"] = "A job with broadcasts and accumulators, and how to test it.".into();
    schema["definitions"] = json!({ "range": range() });
    schema
}

fn described(description: &str, mut schema: Value) -> Value {
    schema["description"] = description.into();
    schema
}

fn table(section: &SectionInfo) -> Value {
    let properties: Map<_, _> =
        section.keys.iter().map(|key| (key.name.clone(), property(key))).collect();
    described(
        section.doc,
        json!({ "type": "object", "properties": properties, "additionalProperties": false }),
    )
}

fn property(key: &KeyInfo) -> Value {
    let mut property = described(&key.doc, value(&key.form, key.limits));
    if let Some(default) = &key.default {
        property["default"] = json!(default);
    }
    property
}

fn value(form: &Form, limits: Option<(f64, f64)>) -> Value {
    let quantity = |types: Value, example: &str| {
        // A number and its unit.
        json!({ "type": types, "pattern": "^[0-9.]", "examples": [example] })
    };
    let mut schema = match form {
        Form::Whole => quantity(json!(["integer", "string"]), "100k"),
        Form::Number => json!({ "type": ["number", "string"], "pattern": "^-?[0-9.]" }),
        Form::Size => quantity(json!(["string", "integer"]), "12MiB"),
        Form::Span => quantity(json!("string"), "500ms"),
        Form::Rate => quantity(json!(["string", "number"]), "50k/s"),
        Form::LinkRate => quantity(json!("string"), "200Mbit"),
        Form::Flag => json!({ "type": "boolean" }),
        Form::Text | Form::Path => json!({ "type": "string" }),
        Form::Condition => {
            let examples = ["always", "hit", "miss", "malformed", "response_ms > 5000"];
            json!({ "type": "string", "examples": examples })
        }
        Form::Choice(words) => {
            let word = |(word, meaning): &(String, String)| json!({ "const": word, "description": meaning });
            json!({ "oneOf": words.iter().map(word).collect::<Vec<_>>() })
        }
        Form::Branches => {
            let texts = value(&Form::List(Form::Text.into()), None);
            let keys = json!({ "steps": texts, "actions": texts });
            let branch =
                json!({ "type": "object", "properties": keys, "additionalProperties": false });
            json!({ "type": "array", "items": branch })
        }
        Form::Settings => json!({ "type": "object" }),
        Form::List(item) => {
            let item = value(item, limits);
            return json!({ "anyOf": [{ "type": "array", "items": item }, item] });
        }
        Form::Or(form, word) => return json!({ "anyOf": [value(form, limits), { "const": word }] }),
    };
    if let Some((least, most)) = limits {
        (schema["minimum"], schema["maximum"]) = (least.into(), most.into());
    }
    schema
}

fn range() -> Value {
    let part =
        |description: &str| json!({ "description": description, "type": ["string", "number"] });
    let properties = json!({
        "from": part("The first value."),
        "to": part("No value is above this one."),
        "step": part("Added to each value to give the next."),
        "factor": part("Multiplies each value to give the next."),
    });
    json!({
        "type": "object",
        "properties": properties,
        "required": ["from", "to"],
        "additionalProperties": false,
    })
}

fn sweep() -> Value {
    let mut properties = json!({
        "together": { "description": "Lists of swept keys that move together.", "type": "array" },
        "exclude": { "description": "Values of points to leave out.", "type": ["array", "object"] },
    });
    for section in keys::sections().into_iter().skip(1).filter(|section| !section.is_list) {
        for key in &section.keys {
            let list = json!({ "type": "array", "items": value(&key.form, key.limits) });
            let axis = json!({ "anyOf": [list, { "$ref": "#/definitions/range" }] });
            properties[format!("{}.{}", section.name, key.name)] = described(&key.doc, axis);
        }
    }
    let others = json!({ "type": ["array", "object"] });
    described(
        SWEEP,
        json!({ "type": "object", "properties": properties, "additionalProperties": others }),
    )
}
