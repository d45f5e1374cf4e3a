//! Dotted keys, such as `broadcast.size` or `accumulator.hits.when`, and where they lead in a tree.

use std::{fmt, path::PathBuf};

use super::{Node, Origin, Source, Value};
use crate::{error::Problem, suggest};

/// A key, in the steps that lead to it from the root.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Address(Vec<String>);

impl Address {
    /// Quotes are optional: the format fixes which dots are part of a name.
    pub fn parse(text: &str) -> Self {
        let parts: Vec<&str> = text.split('.').map(|part| part.trim_matches(['"', '\''])).collect();
        Self(match parts[..] {
            ["spark", "conf", _, ..] => vec!["spark".into(), "conf".into(), parts[2..].join(".")],
            [table @ ("expect" | "sweep"), _, ..] => vec![table.into(), parts[1..].join(".")],
            ["accumulator", _, .., key] => {
                vec!["accumulator".into(), parts[1..parts.len() - 1].join("."), key.into()]
            }
            _ => parts.into_iter().map(String::from).collect(),
        })
    }

    pub fn steps(&self) -> Vec<&str> {
        self.0.iter().map(String::as_str).collect()
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.join("."))
    }
}

/// `KEY=VALUE` from the command line.
pub(crate) struct Assignment {
    pub address: Address,
    pub node: Node,
}

impl Assignment {
    /// `-- COMMAND`, which is short for `app.command`.
    pub fn command(words: &[String]) -> Self {
        let source = Source::new("the command", &words.join(" "), Origin::Text(PathBuf::new()));
        let place = source.place(0..source.text().len());
        let words = words.iter().map(|word| Node::new(Value::Text(word.clone()), &place));
        let node = Node::new(Value::List(words.collect()), &place);
        Self { address: Address::parse("app.command"), node }
    }

    pub fn parse(flag: &str, text: &str) -> Result<Self, Problem> {
        let source = Source::new(flag, text, Origin::Text(PathBuf::new()));
        let Some((key, value)) = source.text().split_once('=') else {
            let whole = source.place(0..source.text().len());
            return Err(whole.problem(
                format!("{flag} takes KEY=VALUE"),
                format!("for example {flag} broadcast.size=4MiB"),
            ));
        };
        let node = Node::parse_value(&source, source.text().len() - value.trim_start().len());
        Ok(Self {
            address: Address::parse(key.trim()),
            node: Node { key: source.place(0..key.len()), ..node },
        })
    }
}

/// What each table of a list answers to: its name, or else its position.
fn item_names(items: &[Node]) -> impl Iterator<Item = String> {
    let name =
        |(index, item): (usize, &Node)| item.get("name").map_or(index.to_string(), Node::label);
    items.iter().enumerate().map(name)
}

impl Node {
    fn child(&self, step: &str) -> Option<&Node> {
        match &self.value {
            Value::List(items) => items.get(item_names(items).position(|name| name == step)?),
            _ => self.get(step),
        }
    }

    pub fn find(&self, address: &Address) -> Option<&Node> {
        address.0.iter().try_fold(self, |node, step| node.child(step))
    }

    /// The value of `key`, or where it was left out, the nearest table around it.
    pub fn near(&self, key: &str) -> &Node {
        let deepest =
            Address::parse(key).0.iter().try_fold(self, |node, step| node.child(step).ok_or(node));
        deepest.unwrap_or_else(|table| table)
    }

    /// Sets a key, adding the tables that lead to it. It adds no item to a list of tables.
    pub fn set(&mut self, address: &Address, new: Node) -> Result<(), Problem> {
        let steps = address.steps();
        let (mut node, steps) = match steps[..] {
            [list @ ("accumulator" | "fault"), name, ref rest @ ..] => {
                let names: Vec<String> =
                    self.get(list).map_or(Vec::new(), |items| item_names(items.items()).collect());
                let index = names.iter().position(|known| known == name);
                let item = index.and_then(|index| self.get_mut(list)?.items_mut().nth(index));
                let help = || suggest::advice(name, names.iter().map(String::as_str));
                let missing =
                    || new.key.problem(format!("the scenario has no [[{list}]] `{name}`"), help());
                (item.ok_or_else(missing)?, rest)
            }
            ref steps => (self, steps),
        };
        for step in steps {
            if node.get(step).is_none() {
                node.insert(step, Node::new(Value::Table(Vec::new()), &new.key));
            }
            let help = "the key before it holds a value, not a table";
            node = node
                .get_mut(step)
                .ok_or_else(|| new.key.problem(format!("unknown key `{step}`"), help))?;
        }
        *node = new;
        Ok(())
    }

    /// Gives each key one form, whether it was written `a.b`, `"a.b"` or under `[a]`, and names
    /// the accumulators that have no name after their kind.
    pub fn normalize(&mut self) {
        if let Some(expect) = self.get_mut("expect") {
            expect.flatten(|_| false);
        }
        if let Some(conf) = self.get_mut("spark").and_then(|spark| spark.get_mut("conf")) {
            conf.flatten(|_| false);
        }
        if let Some(sweep) = self.get_mut("sweep") {
            sweep.flatten(|table| {
                ["from", "to", "step", "factor"].iter().any(|key| table.get(key).is_some())
            });
            if let Some(exclusions) = sweep.get_mut("exclude") {
                exclusions.items_mut().for_each(|exclusion| exclusion.flatten(|_| false));
            }
        }
        for accumulator in self.get_mut("accumulator").into_iter().flat_map(Node::items_mut) {
            if accumulator.get("name").is_none() {
                let count = || Node::new(Value::Text("count".into()), &accumulator.place);
                let name = accumulator.get("kind").cloned().unwrap_or_else(count);
                accumulator.insert("name", name);
            }
        }
    }

    fn items_mut(&mut self) -> std::slice::IterMut<'_, Node> {
        match &mut self.value {
            Value::List(items) => items.iter_mut(),
            _ => [].iter_mut(),
        }
    }

    fn flatten(&mut self, is_leaf: fn(&Node) -> bool) {
        let Value::Table(entries) = &mut self.value else { return };
        for (key, mut node) in std::mem::take(entries) {
            let key = key.replace('"', "");
            if node.is_table() && !is_leaf(&node) {
                node.flatten(is_leaf);
                let inner = node.entries().iter();
                entries.extend(inner.map(|(inner, node)| (format!("{key}.{inner}"), node.clone())));
            } else {
                entries.push((key, node));
            }
        }
    }
}
