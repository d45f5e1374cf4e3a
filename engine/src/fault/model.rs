//! Faults as plain data.

use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, Serialize};

use super::FaultKind;

/// When a fault fires. Everything counts from 0, jobs and broadcasts from when the plan was armed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Moment {
    /// As this attempt is launched. Stages count from the source, one more after each shuffle.
    Attempt { job: u32, stage: u32, partition: u32, attempt: u32 },
    /// After this job ends, before the next begins.
    AfterJob { job: u32 },
    /// As this block first reaches this executor.
    Block { broadcast: u32, executor: u32, block: u32 },
    /// At this phase of a stream's window, the first time it is reached.
    Window { window: u32, phase: WindowPhase },
}

/// How far a window has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum WindowPhase {
    /// Its input range and broadcast versions are stored.
    Planned,
    /// Its first job is submitted.
    Running,
    /// Its totals are read, but not stored.
    Counted,
    /// Its totals are stored.
    Committed,
}

/// Whom a fault hits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Target {
    /// The executor, or for a dropped partition the partition, of the moment itself.
    Here,
    Executor(u32),
    /// This stored partition, or for an executor's fault the executor that holds it.
    Partition(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Fault {
    pub kind: FaultKind,
    pub moment: Moment,
    pub target: Target,
    pub duration: Duration,
}

/// The faults to inject. Scripting the faults that fired by chance replays the same run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FaultPlan {
    pub seed: u64,
    /// The chance of each kind at each moment where it can fire.
    pub chances: BTreeMap<FaultKind, f64>,
    /// How long a fault that fires by chance lasts.
    pub duration: Duration,
    pub script: Vec<Fault>,
}
