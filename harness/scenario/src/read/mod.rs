//! Reads a tree with no sweep into a scenario, and finds all that is wrong with it.

mod accumulators;
mod app;
pub(crate) mod condition;
mod expect;
mod faults;
mod job;
mod rules;

use std::collections::BTreeMap;

use crate::{
    Broadcast, MAIN_TABLE, Options, Scenario,
    error::Problem,
    file::{Node, Value},
    keys::{self, Setting},
};

/// The input of a scenario that is only about its broadcasts.
const FEW_RECORDS: u64 = 10_000;

#[derive(Default)]
pub(crate) struct Diagnostics {
    /// Wrong whatever the other keys hold.
    pub malformed: Vec<Problem>,
    /// Wrong beside other keys, which a sweep may change.
    pub conflicts: Vec<Problem>,
    pub warnings: Vec<Problem>,
}

struct Reader<'a> {
    root: &'a Node,
    options: &'a Options,
    found: Diagnostics,
}

/// The scenario means nothing unless the findings hold only warnings.
pub(crate) fn scenario(root: &Node, options: &Options) -> (Scenario, Diagnostics) {
    let mut reader = Reader { root, options, found: Diagnostics::default() };
    if root.entries().iter().all(|(key, _)| key == "name") {
        reader.warn("name", "the scenario is empty", "add a [broadcast] or an [[accumulator]]");
    }
    let mut scenario = reader.tables();
    if let Some(app) = root.get("app") {
        reader.app(app, &mut scenario);
    } else {
        reader.accumulators(&mut scenario);
        reader.job(&mut scenario);
    }
    reader.faults(&mut scenario);
    reader.expect(&mut scenario);
    reader.rules(&scenario);
    (scenario, reader.found)
}

impl<'a> Reader<'a> {
    fn tables(&mut self) -> Scenario {
        let (root, broadcasts) = (self.root, self.broadcasts());
        let problems = &mut self.found.malformed;
        let mut scenario = Scenario {
            cluster: keys::CLUSTER.read(root.get("cluster"), problems),
            input: keys::INPUT.read(root.get("input"), problems),
            broadcasts,
            job: keys::JOB.read(root.get("job"), problems),
            stream: root.get("stream").map(|stream| keys::STREAM.read(Some(stream), problems)),
            faults: keys::FAULTS.read(root.get("faults"), problems),
            measure: keys::MEASURE.read(root.get("measure"), problems),
            spark: keys::SPARK.read(root.get("spark"), problems),
            plan: keys::PLAN.read(root.get("plan"), problems),
            ..keys::TOP.read(Some(root), problems)
        };
        let has_job =
            ["accumulator", "job", "stream"].iter().any(|table| root.get(table).is_some());
        if self.written("input", "records").is_none() && !has_job && !scenario.broadcasts.is_empty()
        {
            scenario.input.records = FEW_RECORDS;
        }
        let fault_seed = self.written("faults", "seed").and_then(|seed| u64::read(seed).ok());
        scenario.faults.seed = fault_seed.unwrap_or(scenario.seed);
        scenario
    }

    fn broadcasts(&mut self) -> BTreeMap<String, Broadcast> {
        let problems = &mut self.found.malformed;
        let mut tables: Vec<_> =
            self.root.get("broadcast").map(|main| (MAIN_TABLE, main)).into_iter().collect();
        let help = "write [broadcast] for one table, and [broadcasts.NAME] for each further one";
        if let Some(named) = self.root.get("broadcasts") {
            if !named.is_table() || named.entries().iter().any(|(_, table)| !table.is_table()) {
                problems.push(named.problem("`broadcasts` holds tables by name", help));
            }
            for (name, table) in named.entries().iter().filter(|(_, table)| table.is_table()) {
                let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
                if name == MAIN_TABLE {
                    problems.push(table.key.problem("this name belongs to [broadcast]", help));
                } else if name.is_empty() || !name.chars().all(is_plain) {
                    let message = format!("`{name}` cannot name a table");
                    problems.push(table.key.problem(message, "use letters, digits, `_` and `-`"));
                }
                tables.push((name, table));
            }
        }
        let read =
            |(name, table): (&str, _)| (name.into(), keys::BROADCAST.read(Some(table), problems));
        tables.into_iter().map(read).collect()
    }

    fn written(&self, table: &str, key: &str) -> Option<&'a Node> {
        self.root.get(table)?.get(key)
    }

    /// The tables of `[[name]]`.
    fn list(&mut self, name: &str) -> &'a [Node] {
        let Some(list) = self.root.get(name) else { return &[] };
        if !matches!(list.value, Value::List(_)) {
            let help = format!("write [[{name}]], with two brackets, above each one");
            self.found
                .malformed
                .push(list.problem(format!("`{name}` must be a list of tables"), help));
            return if list.is_table() { list.items() } else { &[] };
        }
        list.items()
    }

    fn conflict(&mut self, key: &str, message: impl Into<String>, help: impl Into<String>) {
        self.found.conflicts.push(self.root.near(key).problem(message, help));
    }

    fn warn(&mut self, key: &str, message: impl Into<String>, help: impl Into<String>) {
        self.found.warnings.push(self.root.near(key).problem(message, help));
    }
}
