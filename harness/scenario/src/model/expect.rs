//! The `[expect]` table.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Comparison, Number};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Expect {
    pub thresholds: Vec<Threshold>,
    /// By accumulator name; one that is absent must be exact.
    pub accumulators: BTreeMap<String, Allowed>,
    /// `job = "fails: TEXT"`: a job must fail, with this text in its reason.
    pub failure: Option<String>,
    /// `leaks = true`: the point must leak.
    pub leaks: bool,
}

/// `"broadcast.ready" = "< 500ms"`: a bound on a metric's median.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Threshold {
    pub metric: String,
    pub comparison: Comparison,
    /// In the metric's base unit.
    pub limit: f64,
    pub unit: MetricUnit,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Allowed {
    Exact,
    Number(Number),
    SparkRules,
}

/// The base unit of a metric.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MetricUnit {
    Seconds,
    Bytes,
    PerSecond,
    Count,
}

/// What a scenario must know of a metric to check a threshold on it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MetricUse {
    pub name: String,
    pub unit: MetricUnit,
}
