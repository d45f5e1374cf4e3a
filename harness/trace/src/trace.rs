//! The parts of a trace. Every time counts from the start of the run.

use std::{collections::BTreeMap, time::Duration};

use castally_engine::fault::Fault;
use castally_results::Outcome;
use serde::{Deserialize, Serialize};

use crate::{Accumulator, Broadcast, Lineage, QueryFunction, StepId};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trace {
    pub lineage: Lineage,
    pub jobs: BTreeMap<u32, Job>,
    pub stages: BTreeMap<u32, Stage>,
    pub attempts: Vec<Attempt>,
    /// Those that were injected, and the losses that a log shows.
    pub faults: Vec<FiredFault>,
    /// A [`Delta`] names its accumulator by its place here.
    pub accumulators: Vec<Accumulator>,
    pub broadcasts: Vec<Broadcast>,
    /// The steps that are a user's function in a SQL query.
    pub query_functions: BTreeMap<StepId, QueryFunction>,
    /// The size in bytes of each step's function as tasks get it, where that is known.
    pub closures: BTreeMap<StepId, u64>,
}

impl Trace {
    /// The job in words, such as `count at job.py:12`.
    pub fn job_name(&self, job: u32) -> String {
        self.jobs.get(&job).map_or_else(|| format!("job {job}"), |job| job.name.clone())
    }

    pub fn batch_of(&self, attempt: &Attempt) -> u32 {
        self.jobs.get(&attempt.job).map_or(0, |job| job.batch)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// The action in words, such as `count at job.py:12`.
    pub name: String,
    pub purpose: Purpose,
    /// Jobs of different batches run the same steps on different records, as a stream's do.
    pub batch: u32,
}

/// Why a job ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    /// For an action that reads every record.
    #[default]
    Whole,
    /// For an action that stops once it has enough.
    Partial,
    /// To look at the data before the real work, as a sort does to choose its ranges.
    Sampling,
}

impl Purpose {
    /// By the name of the method that the user called.
    pub fn of(method: &str) -> Self {
        match method {
            "first" | "head" | "isEmpty" | "show" | "showString" | "take" | "takeAsList" => {
                Self::Partial
            }
            "sortBy" | "sortByKey" | "takeSample" | "zipWithIndex" => Self::Sampling,
            _ => Self::Whole,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stage {
    /// [`Lineage::stage_ending_with`] gives the others.
    pub last_step: StepId,
    /// The shuffle that it writes. A stage without one gives its action's result.
    pub shuffle: Option<u32>,
    /// Those of its steps that were marked as cached when it ran.
    pub caches: Vec<StepId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub job: u32,
    pub stage: u32,
    pub partition: u32,
    pub attempt: u32,
    pub executor: u32,
    pub start: Duration,
    pub end: Duration,
    pub outcome: Outcome,
    /// What it computed, and did not read from a cache. Steps that add nothing may be left out,
    /// and so may all steps of an attempt that did not succeed.
    pub evaluated: Vec<Evaluation>,
}

/// One step's work on one partition.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Evaluation {
    pub step: StepId,
    /// The step's own, which a union or a coalesce numbers differently from the task's.
    pub partition: u32,
    pub extent: Extent,
    /// What it added, where the source knows that.
    pub deltas: Vec<Delta>,
}

impl Evaluation {
    pub fn whole(step: StepId, partition: u32) -> Self {
        Self { step, partition, ..Self::default() }
    }
}

/// How much of its partition an evaluation read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Extent {
    #[default]
    Whole,
    /// The task stopped early, after yielding this many records if that is known.
    Stopped(Option<u64>),
}

/// What one evaluation added to one accumulator.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Delta {
    pub accumulator: u32,
    pub adds: Option<u64>,
    pub value: Option<Snapshot>,
    /// The `FILE:LINE` of each add.
    pub lines: Vec<String>,
}

/// A value of any type, in a bounded form.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// The value itself if it is small, or else null.
    pub shown: serde_json::Value,
    /// How many items a collection holds.
    pub items: Option<u64>,
    /// The sum of the numbers in it.
    pub total: Option<f64>,
    /// Equal for equal contents, in whatever order.
    pub digest: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FiredFault {
    /// Equal to its entry in the script, if it was scripted.
    pub fault: Fault,
    pub executor: Option<u32>,
    pub at: Duration,
}
