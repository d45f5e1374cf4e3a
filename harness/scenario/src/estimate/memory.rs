//! The peak memory of a run, as the sum over its processes.
//!
//! Each constant is a round figure from measured runs, with the copies that messages and checks make.

use std::collections::BTreeSet;

use crate::{
    Accumulator, Action, Broadcast, Condition, LookupBy, Scenario, Serializer, Shape, Step,
    Strategy,
};

const HARNESS_BYTES: f64 = 25e6;
/// An idle process takes half of this, and the allocator of a busy one may keep twice as much.
const PROCESS_BYTES: f64 = 21e6;
/// How many times its bytes a map or a list of records takes once it is decoded.
const DECODED_GROWTH: f64 = 3.0;
/// For each task, in the trace of attempts.
const TASK_BYTES: f64 = 900.0;
/// For each record that is cached, ranked by `top`, shuffled, joined or returned.
const CACHED_BYTES: f64 = 12.0;
const RANKED_BYTES: f64 = 16.0;
const SHUFFLED_BYTES: f64 = 60.0;
const JOINED_BYTES: f64 = 100.0;
const RETURNED_BYTES: f64 = 170.0;
/// For each item of a list, and for each key of a set or a map, apart from its text.
const LISTED_BYTES: f64 = 130.0;
const KEYED_BYTES: f64 = 600.0;
/// The share of the records for which a condition is taken to hold.
const SELECTED: f64 = 0.4;

pub(super) struct Memory {
    /// What castally itself takes on any backend.
    pub harness: f64,
    /// The same, with a driver and executors as processes beside it.
    pub total: f64,
}

impl Memory {
    pub fn of(scenario: &Scenario) -> Self {
        let input = scenario.rough_rows() * row_bytes(scenario);
        let job = job_bytes(scenario) + scenario.task_count() as f64 * TASK_BYTES;
        let tables = scenario.broadcasts.values().map(|table| Self::of_table(scenario, table));
        let processes = f64::from(scenario.cluster.executors + 1) * PROCESS_BYTES;
        let without_tables = Self {
            harness: HARNESS_BYTES + input + job * 0.7,
            // The processes share a second copy of the input.
            total: HARNESS_BYTES + processes + 2.0 * input + job,
        };
        tables.fold(without_tables, |sum, table| Self {
            harness: sum.harness + table.harness,
            total: sum.total + table.total,
        })
    }

    fn of_table(scenario: &Scenario, table: &Broadcast) -> Self {
        let (encoded, decoded) = match (table.shape, table.serializer) {
            (Shape::Map | Shape::Records, _) => (1.0, DECODED_GROWTH),
            (Shape::Floats, Serializer::Json) => (2.5, 1.0),
            (Shape::Floats, _) => (1.0, 1.0),
            (Shape::Bytes, _) => (1.0, 0.0),
        };
        let (bytes, versions) = (table.rough_bytes() as f64, table.versions_in(scenario));
        let alive = if table.keep_old { versions } else { versions.min(2.0) };
        let (executors, cores) = (scenario.cluster.executors, scenario.cluster.cores);
        let busy_cores = f64::from((executors * cores).min(scenario.input.partitions));
        let copies = match scenario.job.lookup {
            LookupBy::Broadcast if table.strategy == Strategy::PerTask => alive + busy_cores,
            LookupBy::Broadcast => alive * f64::from(executors + 1),
            LookupBy::Reread => 1.25 * busy_cores,
            // Each executor reads it whole, and one copy is shuffled.
            LookupBy::ShuffleJoin => 1.5 + f64::from(executors) / DECODED_GROWTH,
        };
        let stored = bytes * versions.min(3.0);
        // A simulation also decodes each version once.
        Self {
            harness: stored * (1.0 + decoded * 0.7),
            total: stored * 1.5 + bytes * (encoded + decoded) * copies,
        }
    }
}

/// The bytes of a cell, and how many different cells there can be.
fn column(scenario: &Scenario, name: &str) -> (f64, f64) {
    match name {
        _ if scenario.input.file.is_some() => (16.0, scenario.rough_rows() / 2.0),
        "session" => (40.0, 1e5),
        "user" | "email" => (18.0, 5e4),
        "path" => (20.0, 2e3),
        "method" | "status" => (4.0, 10.0),
        "ip" => (14.0, 1e5),
        _ => (4.0, 1e5),
    }
}

/// Only the columns that the scenario uses are loaded.
fn row_bytes(scenario: &Scenario) -> f64 {
    let Scenario { input, job, accumulators, broadcasts, .. } = scenario;
    let ranks = job.actions.iter().any(|action| matches!(action, Action::Top(_)));
    let uses_key = ranks || job.stages() > 1 || !broadcasts.is_empty();
    let added = accumulators.iter().flat_map(|it| it.of.iter().chain(&it.by));
    let keys = input.key.0.iter().filter(|_| uses_key);
    let names: BTreeSet<_> = added.chain(keys).chain(&input.columns).collect();
    let tested = job.steps.iter().filter(|step| matches!(step, Step::Filter { .. })).count();
    names.iter().map(|name| 8.0 + column(scenario, name).0).sum::<f64>() + 8.0 * tested as f64
}

/// What the steps store, the actions return and the accumulators hold.
fn job_bytes(scenario: &Scenario) -> f64 {
    let (job, segments) = (&scenario.job, scenario.segment_count() as f64);
    let all =
        job.add_rate.map_or(scenario.rough_rows(), |rate| rate.0 * job.duration.0.as_secs_f64());
    let keys: f64 = scenario.input.key.0.iter().map(|name| column(scenario, name).1).product();
    let added = |accumulators: &[usize], records: f64| -> f64 {
        accumulators
            .iter()
            .map(|&it| value_bytes(scenario, &scenario.accumulators[it], records))
            .sum()
    };
    // `records` counts those of one window or batch. What one stores is freed before the next.
    let (mut records, mut bytes) = (all / segments, 0.0);
    for step in &job.steps {
        bytes += added(step.accumulators(), records * segments);
        match step {
            Step::Filter { keep, .. } if *keep != Condition::Always => records *= SELECTED,
            Step::Cache => bytes += records * CACHED_BYTES,
            Step::Shuffle => {
                bytes += records.min(keys * f64::from(scenario.input.partitions)) * SHUFFLED_BYTES;
                records = records.min(keys);
            }
            Step::Lookup { .. } if job.lookup == LookupBy::ShuffleJoin => {
                bytes += records * JOINED_BYTES
            }
            _ => {}
        }
    }
    for action in &job.actions {
        bytes += match *action {
            Action::Collect => records * segments * RETURNED_BYTES,
            Action::Take(most) => records.min(most as f64) * segments * RETURNED_BYTES,
            Action::Top(_) => records * RANKED_BYTES,
            _ => added(action.accumulators(), records * segments),
        };
    }
    bytes
}

/// An accumulator to which this many records are added in all, with each reading of it.
fn value_bytes(scenario: &Scenario, accumulator: &Accumulator, records: f64) -> f64 {
    let Some(name) = accumulator.by.as_ref().or(accumulator.of.as_ref()) else { return 0.0 };
    let (cell, different) = column(scenario, name);
    let records = if accumulator.when == Condition::Always { records } else { records * SELECTED };
    let windows = scenario.stream.as_ref().map_or(1.0, |stream| stream.windows.into());
    // Past its limit the job fails.
    let most = windows * scenario.job.accumulator_limit.0 as f64 / (cell + 8.0);
    // Few keys are common, so the number that have been seen grows slower than the records.
    let keys = (records / windows).min(2.0 * (records / windows).powf(0.8)).min(different);
    let value = match accumulator.kind.as_str() {
        "list" => records.min(most) * (LISTED_BYTES + 3.0 * cell),
        "set" | "count-by-key" | "sum-by-key" => {
            (keys * windows).min(most) * (KEYED_BYTES + 8.0 * cell)
        }
        "top-k" => keys.min(most) * (KEYED_BYTES + 8.0 * cell),
        _ => 0.0,
    };
    let readings = if scenario.stream.is_some() { 1 } else { scenario.job.actions.len() };
    value * (0.4 + 0.6 * readings as f64)
}
