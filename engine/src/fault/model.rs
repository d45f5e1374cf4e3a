//! Faults as plain data.

use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, Serialize};

/// What goes wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum FaultKind {
    /// An attempt fails part-way, in the last step of its stage.
    TaskFailure,
    /// An attempt fails before it reads a record.
    TaskFailureBefore,
    /// An attempt fails after all its work.
    TaskFailureAfter,
    /// An attempt panics part-way.
    TaskPanic,
    /// An attempt does its work, then stalls for the duration unless it is cancelled.
    Straggler,
    /// An attempt's result reaches the driver twice.
    DuplicateResult,
    /// An attempt's result is held up for the duration, and arrives even if it was cancelled.
    LateResult,
    /// The driver panics while it merges an attempt's first delta.
    MergePanic,
    /// An executor is killed and replaced.
    ExecutorKill,
    /// An executor stops for the duration, then carries on.
    ExecutorPause,
    /// An executor's connection to the driver is reset, so it exits and is replaced.
    ConnectionReset,
    /// An executor's connections to other executors are reset.
    PeerReset,
    /// Nothing reaches or leaves an executor for the duration.
    NetworkPartition,
    /// An executor sends at 1 MB/s for the duration.
    SlowPeer,
    /// A cached partition is dropped.
    CacheEviction,
    /// The shuffle output of a map partition is dropped.
    ShuffleLoss,
    /// A broadcast block arrives with a wrong byte.
    BlockCorruption,
    /// A broadcast block arrives cut short.
    BlockTruncation,
    /// An executor is killed as a broadcast block reaches it.
    RelayKill,
    /// The driver dies between or inside the windows of a stream, and restarts.
    DriverCrash,
}

impl FaultKind {
    pub const ALL: [Self; 20] = [
        Self::TaskFailure,
        Self::TaskFailureBefore,
        Self::TaskFailureAfter,
        Self::TaskPanic,
        Self::Straggler,
        Self::DuplicateResult,
        Self::LateResult,
        Self::MergePanic,
        Self::ExecutorKill,
        Self::ExecutorPause,
        Self::ConnectionReset,
        Self::PeerReset,
        Self::NetworkPartition,
        Self::SlowPeer,
        Self::CacheEviction,
        Self::ShuffleLoss,
        Self::BlockCorruption,
        Self::BlockTruncation,
        Self::RelayKill,
        Self::DriverCrash,
    ];

    /// Whether the fault alters one attempt, and so needs an attempt as its moment.
    pub fn alters_attempt(self) -> bool {
        self <= Self::MergePanic
    }

    /// Whether the fault acts on a whole executor, at any moment but a window's.
    pub fn disturbs_executor(self) -> bool {
        (Self::ExecutorKill..=Self::SlowPeer).contains(&self)
    }

    /// Whether the fault drops a stored partition, at an attempt or after a job.
    pub fn drops_partition(self) -> bool {
        matches!(self, Self::CacheEviction | Self::ShuffleLoss)
    }

    /// Whether the fault needs a block as its moment.
    pub fn hits_block(self) -> bool {
        (Self::BlockCorruption..=Self::RelayKill).contains(&self)
    }

    /// Whether [`Fault::duration`] means anything.
    pub fn lasts(self) -> bool {
        use FaultKind::*;
        matches!(self, Straggler | LateResult | ExecutorPause | NetworkPartition | SlowPeer)
    }
}

impl std::fmt::Display for FaultKind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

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
