//! A task and its outcome, as they travel.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::{
    broadcast::{Block, Format},
    fault::FaultKind,
    ids::{AccumulatorId, AttemptId, BroadcastId, ExecutorId, StepId},
};

/// One node of a lineage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Step {
    pub id: StepId,
    pub kind: StepKind,
    /// The registered function. For a cache, the one whose output it holds.
    pub function: String,
    pub params: Bytes,
    /// Of the step's output.
    pub partitions: u32,
    pub accumulators: Vec<AccumulatorId>,
    pub broadcasts: Vec<BroadcastId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum StepKind {
    Source,
    Transform,
    Cache,
    Shuffle,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Launch {
    pub attempt: AttemptId,
    pub partition: u32,
    /// The first is a source, or a cache or shuffle to read.
    pub steps: Vec<Arc<Step>>,
    /// The stored partitions that the first step reads, and who holds each.
    pub inputs: Vec<(u32, ExecutorId)>,
    pub sink: Sink,
    /// Whether cached partitions outlive a failed attempt, as on Spark.
    pub cache_early: bool,
    /// The values that travel with every task.
    pub inline: Vec<(BroadcastId, Format, Vec<Block>)>,
    pub faults: Vec<(FaultKind, Duration)>,
}

impl Launch {
    pub fn fault(&self, kind: FaultKind) -> Option<Duration> {
        self.faults.iter().find(|(injected, _)| *injected == kind).map(|(_, duration)| *duration)
    }
}

/// Where a task's records go.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Sink {
    Count,
    /// Keeps the first `limit` records. With `stop_early`, evaluates no more than those.
    Collect {
        limit: u64,
        stop_early: bool,
    },
    Shuffle(Arc<Step>),
}

/// Encoded records: postcard lists, one after another.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Part {
    pub records: u64,
    pub bytes: Bytes,
}

/// The buckets of a stored partition that hold records, in the order of their numbers. A shuffle's
/// are numbered by reducer, and a cache has bucket 0.
pub(crate) type Buckets = Vec<(u32, Part)>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum TaskEnding {
    Done(Box<Done>),
    Failed(String),
    /// These stored partitions could not be fetched.
    InputLost(Vec<u32>),
    BroadcastDestroyed(BroadcastId),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Done {
    /// How many records the sink counted or kept, and those that it kept.
    pub part: Part,
    pub deltas: Vec<Delta>,
    /// For a map task, the reducers that it has records for. No other will ask for its output.
    pub reducers: Vec<u32>,
    pub stopped_early: bool,
    pub busy: Duration,
}

/// What one step added to one accumulator in one partition.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Delta {
    pub accumulator: AccumulatorId,
    pub step: StepId,
    pub state: Bytes,
}
