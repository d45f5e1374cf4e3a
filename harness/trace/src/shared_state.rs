//! What a trace knows of an application's accumulators and broadcasts.

use std::{collections::BTreeSet, time::Duration};

use serde::{Deserialize, Serialize};

use crate::{Snapshot, StepId};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Accumulator {
    /// Its name in Spark, or that of its variable, or else its class and line.
    pub name: String,
    pub class: String,
    /// The `FILE:LINE` that made it.
    pub location: Option<String>,
    /// Whether its merge is the user's own, and not a sum or a collection of Spark's.
    pub is_custom: bool,
    /// Whether merging a delta twice changes nothing, as for a set or a maximum.
    pub is_idempotent: Option<bool>,
    pub initial: Option<Snapshot>,
    /// Its value before each reset, and at the end.
    pub values: Vec<(Duration, Option<Snapshot>)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Broadcast {
    pub name: String,
    pub location: Option<String>,
    /// Whether SQL made it for a join, and so also decides when it goes.
    pub is_sql: bool,
    /// Broadcasts of different SparkContexts cannot stand in for each other.
    pub context: u32,
    pub bytes: u64,
    /// The driver's time to encode and store it.
    pub seconds: f64,
    /// Equal for equal bytes.
    pub digest: Option<i64>,
    pub made: Duration,
    pub last_read: Option<Duration>,
    /// Whether the job destroyed or unpersisted it.
    pub is_released: bool,
    /// The executors and Python workers that held a copy.
    pub holders: BTreeSet<u32>,
    pub readers: BTreeSet<StepId>,
    /// Whether a copy differed after a task, and the line that read it if that is known.
    pub is_mutated: bool,
    pub read_at: Option<String>,
}

/// Each action plans a query anew, so one function of the user's becomes many steps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct QueryFunction {
    /// Equal for the steps that come from one place in the user's query. Absent if that is unknown.
    pub identity: Option<String>,
    /// The step whose partitions it works on.
    pub host: StepId,
    /// The conditions that the optimizer put before it. Fewer of them let more rows through.
    pub filters: BTreeSet<String>,
}
