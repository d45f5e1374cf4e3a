//! Follows the SQL queries that are running.

mod broadcasts;
mod functions;
mod plan;

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
};

use broadcasts::{Bounds, Exchange};
pub use broadcasts::{BroadcastFailure, FailureKind, Limit, SqlBroadcast};
use functions::Calls;
pub(crate) use functions::Functions;
use memchr::memmem;
use plan::Plan;

use crate::{
    Settings,
    search::{Json, key},
};

/// How many running queries, and how many tables, are kept.
const KEPT: usize = 1000;
const KEPT_FAILURES: usize = 20;
const LONGEST_DESCRIPTION: usize = 200;

#[derive(Default)]
pub(crate) struct Queries {
    running: BTreeMap<u64, Running>,
    bounds: Bounds,
    tables: BTreeMap<u64, SqlBroadcast>,
    failures: Vec<BroadcastFailure>,
}

struct Running {
    description: String,
    bounds: Bounds,
    calls: Calls,
    /// Made when its first stage shows whether it belongs to a stream.
    functions: Option<Functions>,
    /// By the id of the metric of their size.
    exchanges: HashMap<u64, Exchange>,
}

impl Queries {
    pub fn configure(&mut self, properties: &HashMap<String, String>, settings: &Settings) {
        self.bounds = Bounds::default().with(properties);
        self.bounds.driver_memory = settings.driver_memory;
    }

    pub fn start(&mut self, execution: u64, line: Json) {
        let Some(mut plan) = Plan::of_event(line) else { return };
        let is_nested =
            line.find(key!("rootExecutionId")).is_some_and(|root: u64| root != execution);
        let tags: Vec<String> = line.find(key!("jobTags")).unwrap_or_default();
        let is_remote = tags.iter().any(|tag| tag.starts_with("SparkConnect"));
        let mut bounds = self.bounds.with(&line.find(key!("modifiedConfigs")).unwrap_or_default());
        if plan.operators.iter().any(|it| it.kind() == "AdaptiveSparkPlan") {
            bounds.timeout = None;
        }
        let description: Option<String> = line.find(key!("description"));
        let description = description
            .filter(|it| !it.contains('\n') && (1..=LONGEST_DESCRIPTION).contains(&it.len()));
        let running = Running {
            description: description.unwrap_or_else(|| unnamed(execution)),
            bounds,
            calls: Calls::new(execution, &plan, is_nested, is_remote),
            functions: None,
            exchanges: Exchange::all(&mut plan).into_iter().collect(),
        };
        self.running.insert(execution, running);
        if self.running.len() > KEPT {
            self.running.pop_first();
        }
    }

    /// Adaptive execution adds no function to a plan, but it may add a broadcast.
    pub fn replan(&mut self, execution: u64, line: Json) {
        if let Some(running) = self.running.get_mut(&execution)
            && memmem::find(line.0, b"BroadcastExchange").is_some()
            && let Some(mut plan) = Plan::of_event(line)
        {
            running.exchanges.extend(Exchange::all(&mut plan));
        }
    }

    pub fn functions(&mut self, execution: u64, batch: Option<(&str, &str)>) -> Option<&Functions> {
        let Running { functions, calls, description, .. } = self.running.get_mut(&execution)?;
        Some(
            functions
                .get_or_insert_with(|| calls.functions(description.clone(), batch.map(plan::hash))),
        )
    }

    pub fn measure(&mut self, execution: u64, values: &[(u64, i64)]) {
        let Some(running) = self.running.get_mut(&execution) else { return };
        for exchange in values.iter().filter_map(|(metric, _)| running.exchanges.remove(metric)) {
            let key = exchange.key;
            let new = exchange.measured(values, &running.description, running.bounds);
            self.tables.entry(key).and_modify(|old| old.absorb(&new)).or_insert(new);
        }
        if self.tables.len() > 2 * KEPT {
            let mut all = Vec::from_iter(std::mem::take(&mut self.tables));
            all.sort_by_key(|(_, table)| Reverse(table.bytes.saturating_mul(table.times)));
            self.tables.extend(all.into_iter().take(KEPT));
        }
    }

    pub fn end(&mut self, execution: u64, error: Option<&str>) {
        let query =
            self.running.remove(&execution).map_or_else(|| unnamed(execution), |it| it.description);
        let failure = error.and_then(|error| BroadcastFailure::from_error(error, &query));
        self.failures.extend(failure.filter(|_| self.failures.len() < KEPT_FAILURES));
    }

    pub fn finish(self) -> (Vec<SqlBroadcast>, Vec<BroadcastFailure>) {
        let mut tables = Vec::from_iter(self.tables.into_values());
        tables.sort_by(|one, other| {
            (other.bytes, other.times, &one.table).cmp(&(one.bytes, one.times, &other.table))
        });
        (tables, self.failures)
    }
}

fn unnamed(execution: u64) -> String {
    format!("SQL query {execution}")
}
