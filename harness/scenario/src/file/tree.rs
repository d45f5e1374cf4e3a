//! TOML values with their places, and the parser that makes them.

use std::sync::Arc;

use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use super::{Place, Source};
use crate::error::Problem;

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub value: Value,
    pub place: Place,
    /// The place of the key that holds the value, or in a list the value's own.
    pub key: Place,
}

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Text(String),
    Whole(i128),
    Number(f64),
    Flag(bool),
    List(Vec<Node>),
    /// In the order of the file.
    Table(Vec<(String, Node)>),
}

impl Node {
    pub fn new(value: Value, place: &Place) -> Self {
        Self { value, place: place.clone(), key: place.clone() }
    }

    /// Parses a whole file. Of several syntax errors on a line, only the first is reported.
    pub fn parse(source: &Arc<Source>) -> Result<Self, Vec<Problem>> {
        let (table, errors) = DeTable::parse_recoverable(source.text());
        if errors.is_empty() {
            let entries = entries(table.get_ref(), source, 0);
            return Ok(Self::new(Value::Table(entries), &source.place(0..0)));
        }
        let mut problems: Vec<_> =
            errors.iter().map(|error| syntax_problem(error, source)).collect();
        problems.sort_by_key(|problem| problem.place.as_ref().map(|place| place.span.start));
        let breaks_between = |from: &Problem, to: &Problem| {
            let span = from.place.as_ref()?.span.start..to.place.as_ref()?.span.start;
            Some(source.text().get(span)?.contains('\n'))
        };
        problems.dedup_by(|later, earlier| breaks_between(earlier, later) == Some(false));
        Err(problems)
    }

    /// Parses the rest of `source` from `start` as a TOML value, or else takes it as text.
    pub fn parse_value(source: &Arc<Source>, start: usize) -> Self {
        let text = &source.text()[start..];
        match DeValue::parse(text) {
            Ok(value) => convert(&value, source, start),
            Err(_) => {
                Self::new(Value::Text(text.into()), &source.place(start..source.text().len()))
            }
        }
    }

    pub fn problem(&self, message: impl Into<String>, help: impl Into<String>) -> Problem {
        self.place.problem(message, help)
    }

    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The entries of a table. Anything else has none.
    pub fn entries(&self) -> &[(String, Node)] {
        match &self.value {
            Value::Table(entries) => entries,
            _ => &[],
        }
    }

    /// The items of a list. Anything else is a list of one.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn is_table(&self) -> bool {
        matches!(self.value, Value::Table(_))
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().iter().find(|(name, _)| name == key).map(|(_, node)| node)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        let Value::Table(entries) = &mut self.value else { return None };
        entries.iter_mut().find(|(name, _)| name == key).map(|(_, node)| node)
    }

    /// Adds or replaces an entry of a table.
    pub fn insert(&mut self, key: &str, node: Node) {
        if let Some(old) = self.get_mut(key) {
            *old = node;
        } else if let Value::Table(entries) = &mut self.value {
            entries.push((key.into(), node));
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<Node> {
        let Value::Table(entries) = &mut self.value else { return None };
        let index = entries.iter().position(|(name, _)| name == key)?;
        Some(entries.remove(index).1)
    }

    /// The label, except that `3.10` stays `3.10`.
    pub fn verbatim(&self) -> String {
        match self.value {
            Value::Number(_) => self.place.source.text()[self.place.span.clone()].replace('_', ""),
            _ => self.label(),
        }
    }

    /// The value without quotes or brackets, as labels and messages show it.
    pub fn label(&self) -> String {
        match &self.value {
            Value::Text(text) => text.clone(),
            Value::Whole(number) => number.to_string(),
            Value::Number(number) => number.to_string(),
            Value::Flag(flag) => flag.to_string(),
            Value::List(items) => items.iter().map(Self::label).collect::<Vec<_>>().join(","),
            Value::Table(_) => "a table".into(),
        }
    }
}

fn entries(table: &DeTable, source: &Arc<Source>, offset: usize) -> Vec<(String, Node)> {
    let entry = |(key, value): (&Spanned<_>, _)| {
        let place = source.place(key.span().start + offset..key.span().end + offset);
        (format!("{}", key.get_ref()), Node { key: place, ..convert(value, source, offset) })
    };
    table.iter().map(entry).collect()
}

fn convert(spanned: &Spanned<DeValue>, source: &Arc<Source>, offset: usize) -> Node {
    let span = spanned.span().start + offset..spanned.span().end + offset;
    let value = match spanned.get_ref() {
        DeValue::String(text) => Some(Value::Text(text.to_string())),
        DeValue::Integer(number) => {
            i128::from_str_radix(number.as_str(), number.radix()).ok().map(Value::Whole)
        }
        DeValue::Float(number) => number.as_str().parse().ok().map(Value::Number),
        DeValue::Boolean(flag) => Some(Value::Flag(*flag)),
        DeValue::Datetime(_) => None,
        DeValue::Array(items) => {
            Some(Value::List(items.iter().map(|item| convert(item, source, offset)).collect()))
        }
        DeValue::Table(table) => Some(Value::Table(entries(table, source, offset))),
    };
    let as_written = || Value::Text(source.text()[span.clone()].into());
    Node::new(value.unwrap_or_else(as_written), &source.place(span.clone()))
}

fn syntax_problem(error: &toml::de::Error, source: &Arc<Source>) -> Problem {
    let span = error.span().unwrap_or(0..0);
    let text = source.text();
    let line_start =
        text.get(..span.start).and_then(|before| before.rfind('\n')).map_or(0, |at| at + 1);
    let line = text[line_start..].lines().next().unwrap_or_default();
    let assignment = line.split('#').next().and_then(|code| code.split_once('='));
    let help = match assignment.map(|(key, value)| (key.trim(), value.trim())) {
        _ if error.message().contains("duplicate") => {
            "a key or a table may be written only once".into()
        }
        _ if line.contains(['“', '”', '‘', '’']) => "use straight quotes".into(),
        Some((key, value)) if !value.is_empty() && !value.contains(['"', '\'', '[', '{']) => {
            format!("text and quantities need quotes: {key} = \"{value}\"")
        }
        _ => "a scenario is TOML: [table] headers, and lines of key = value".into(),
    };
    source.place(span).problem(format!("invalid TOML: {}", error.message()), help)
}
