//! What the driver saw, for whoever wants to explain a run or check it for leaks.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{StepId, fault::Fault};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trace {
    /// In the order in which they ended.
    pub attempts: Vec<AttemptRecord>,
    pub faults: Vec<FiredFault>,
    /// Executors that spoke again after they were declared dead, and were ignored.
    pub returned_from_dead: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AttemptRecord {
    /// Counted from when faults were last armed.
    pub job: u32,
    pub stage: u32,
    pub partition: u32,
    pub attempt: u32,
    pub executor: u32,
    pub start: Duration,
    pub end: Duration,
    pub outcome: AttemptOutcome,
    /// If it succeeded, the steps with accumulators that it evaluated.
    pub evaluated: Vec<StepId>,
    /// How many records it had yielded when `take` stopped it, under Spark's rules.
    pub stopped_after: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttemptOutcome {
    Succeeded,
    Failed,
    /// Its executor, or input that it needed, was lost.
    Lost,
    /// It was cancelled, or its result was not needed.
    Discarded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FiredFault {
    pub fault: Fault,
    pub executor: Option<u32>,
    pub at: Duration,
}

/// What one process holds, by its own books.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holdings {
    pub broadcasts: u64,
    pub blocks: u64,
    /// Decoded values that are in memory, including released ones that a reader still holds.
    pub values: u64,
    pub accumulators: u64,
    /// Steps whose committed partitions are on record.
    pub steps: u64,
    /// Cached partitions and shuffle outputs; on the driver, the records of where they are.
    pub partitions: u64,
    /// Jobs, attempts, and requests that are not yet answered.
    pub work: u64,
}

impl Holdings {
    /// Each count with its name.
    pub fn items(&self) -> [(&'static str, u64); 7] {
        [
            ("broadcasts", self.broadcasts),
            ("blocks", self.blocks),
            ("decoded values", self.values),
            ("accumulators", self.accumulators),
            ("commit records", self.steps),
            ("cached partitions or shuffle outputs", self.partitions),
            ("jobs, attempts or requests", self.work),
        ]
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Census {
    pub driver: Holdings,
    /// By executor number.
    pub executors: Vec<(u32, Holdings)>,
}

impl Census {
    pub fn is_empty(&self) -> bool {
        let executors = self.executors.iter().map(|(_, holdings)| holdings);
        executors.chain([&self.driver]).all(|holdings| *holdings == Holdings::default())
    }
}
