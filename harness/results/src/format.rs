//! `results.json` as types. Every figure is in base units.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use crate::{Application, Finding};

/// The version of the format that this release writes.
pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Results {
    pub format: u32,
    /// Unique to the run.
    pub id: String,
    pub started: jiff::Timestamp,
    /// The version of castally.
    pub version: String,
    pub machine: Machine,
    /// The seconds that a fixed piece of work took, now and then between visits on `local`.
    #[serde(default)]
    pub yardstick: Vec<f64>,
    /// Why the run ended before its last point, if it did.
    pub cut_short: Option<String>,
    pub scenarios: Vec<ScenarioRecord>,
    pub points: Vec<Point>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Machine {
    pub os: String,
    pub cpu: String,
    pub cores: u32,
    pub memory: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScenarioRecord {
    pub name: String,
    pub description: String,
    pub seed: u64,
    /// The swept keys, in the order of the file.
    pub axes: Vec<String>,
    /// The scenario with every default filled in and secrets removed.
    pub resolved: Value,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Point {
    pub scenario: String,
    pub backend: String,
    /// The swept values. An axis that does not apply to this point is absent.
    pub params: BTreeMap<String, Value>,
    /// The same values as people write them.
    pub labels: BTreeMap<String, String>,
    pub verdict: Verdict,
    /// Why the point failed or was skipped, a sentence each.
    pub problems: Vec<String>,
    /// The failures and the advice, one by one. Each failure is among the `problems` too.
    pub findings: Vec<Finding>,
    /// What could not be checked, a sentence each. With any, the point does not pass.
    pub unchecked: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub application: Option<Application>,
    /// What a reader should know although the point passed, such as an allowed miscount.
    pub notes: Vec<String>,
    /// The command that runs this point alone.
    pub rerun: String,
    /// Whether times are virtual.
    pub simulated: bool,
    /// Versions, settings and fingerprints of the data: what may explain a change.
    pub environment: BTreeMap<String, String>,
    #[serde(serialize_with = "measured_only")]
    pub metrics: BTreeMap<String, Metric>,
    /// Percentile curves by name, each a list of (fraction of events, seconds).
    pub latencies: BTreeMap<String, Vec<(f64, f64)>>,
    pub accumulators: BTreeMap<String, AccumulatorResult>,
    /// This and the rest describe one sample: the first that failed, or else the last.
    pub faults_fired: u64,
    pub faults: Vec<FiredFault>,
    /// Kept only when faults fired.
    pub attempts: Vec<Attempt>,
    /// What a stream stored.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub windows: Vec<StoredWindow>,
}

/// A point keeps no more attempts than this, and no more faults.
pub const MOST_EVENTS: usize = 4000;

/// Its totals are among each accumulator's readings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredWindow {
    pub window: u32,
    /// The version of each broadcast table that it read.
    pub versions: BTreeMap<String, u32>,
}

impl Point {
    /// What could not be checked is among the problems, and turns a pass into a skip.
    pub fn note_unchecked(&mut self) {
        self.problems.extend(self.unchecked.iter().cloned());
        if self.verdict == Verdict::Pass && !self.unchecked.is_empty() {
            self.verdict = Verdict::Skipped;
        }
    }
}

/// JSON has no NaN, so a metric without samples would make the whole file unreadable.
fn measured_only<S: Serializer>(
    metrics: &BTreeMap<String, Metric>,
    to: S,
) -> Result<S::Ok, S::Error> {
    to.collect_map(metrics.iter().filter(|(_, metric)| metric.median.is_finite()))
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Pass,
    #[default]
    Fail,
    /// The backend has no counterpart for something in the point, or the run ended first.
    Skipped,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Metric {
    pub unit: Unit,
    pub better: Better,
    /// Whether every run gives the same value, so that any change is real.
    pub exact: bool,
    pub median: f64,
    /// A 95% confidence interval of the median, if there are enough samples for one.
    pub interval: Option<(f64, f64)>,
    pub samples: Vec<f64>,
    /// The first time, before any warm-up.
    pub cold: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unit {
    #[serde(rename = "s")]
    Seconds,
    #[serde(rename = "B")]
    Bytes,
    #[serde(rename = "1/s")]
    PerSecond,
    #[serde(rename = "1")]
    Count,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Better {
    Lower,
    Higher,
    /// It describes the run and is never a regression.
    Neither,
}

/// Values of more than a hundred items are abridged to their size, a digest and a few items.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AccumulatorResult {
    pub kind: String,
    /// The exactly-once value. For a stream, that of its last window.
    pub expected: Value,
    pub observed: Value,
    /// Why the two differ, if they do.
    pub cause: Option<String>,
    /// What Spark would report with no fault, where that is not `expected`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on_spark: Option<Value>,
    pub readings: Vec<Reading>,
}

/// The number of items and the digest, if the value stands for one that was too long to keep.
pub(crate) fn abridged(value: &Value) -> Option<(u64, &str)> {
    value.get("first").and(value["items"].as_u64().zip(value["digest"].as_str()))
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// The action or window, in words: `action 0 (count)`, `window 3`.
    pub after: String,
    pub expected: Value,
    pub observed: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FiredFault {
    pub kind: String,
    /// The logical moment, in words.
    pub moment: String,
    pub executor: Option<u32>,
    /// Seconds since the sample began.
    pub at: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub job: u32,
    pub stage: u32,
    pub partition: u32,
    pub attempt: u32,
    pub executor: u32,
    /// Seconds since the sample began.
    pub start: f64,
    pub end: f64,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// The driver accepted its result.
    Succeeded,
    Failed,
    /// Its executor, or input that it needed, was lost.
    Lost,
    /// It was cancelled, or its result was not needed.
    Discarded,
}
