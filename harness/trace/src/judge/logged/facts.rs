//! What the reader of a log tells the judge, besides the parts that every trace has.

use std::{borrow::Cow, rc::Rc};

use crate::{Attempt, Job, Step, StepId};

/// One attempt at a stage, as it is submitted.
pub struct LoggedStage {
    pub id: u32,
    pub attempt: u32,
    pub name: String,
    pub job_id: u32,
    pub job: Job,
    /// How many partitions this attempt runs.
    pub tasks: u32,
    pub last_step: StepId,
    pub steps: Vec<LoggedStep>,
    /// The stages whose shuffles it reads.
    pub parents: Vec<u32>,
    /// If it turns out to give an action's result: whether the action runs users' code, as
    /// `foreach` does, and how much of each partition it reads.
    pub action_has_code: bool,
    pub action_reach: Reach,
}

pub struct LoggedStep {
    pub id: StepId,
    pub step: Step,
    pub wiring: Wiring,
    /// Whether it runs users' code, and so can add.
    pub has_code: bool,
    /// How much of its input it reads.
    pub reach: Reach,
    /// Whether it can be a source that counts the bytes that it reads, as a file does.
    pub reads_bytes: bool,
    /// For an operator of Spark SQL.
    pub query: Option<Rc<Query>>,
}

/// Which partitions of its parents a partition of a step is made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wiring {
    OneToOne,
    /// The parents' partitions, end to end.
    Union,
    Cartesian,
    /// Each of the parent's goes to exactly one, as in a `coalesce`. The log does not say which.
    Regrouped,
    /// Perhaps none: a parent may reach it through a shuffle.
    Unknown,
}

/// How much of a partition is read, from the most to the least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reach {
    #[default]
    Whole,
    /// Code that is handed an iterator decides, as in `mapPartitions`.
    Unknown,
    /// It stops once it has enough, as `take` does.
    Early,
}

/// The users' functions in a SQL plan, or in a part of one. Each query makes new RDDs, so only
/// these show that two queries did the same work.
#[derive(Debug, Default)]
pub struct Query {
    /// The same for all parts of one plan.
    pub execution: u64,
    /// Absent if the log does not have the plan.
    pub functions: Option<Vec<Function>>,
    /// The plan can call one function twice for a row.
    pub may_call_twice: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Function {
    /// Equal wherever it may be the same function on some of the same rows.
    pub likeness: u64,
    /// Equal only where it is the same step of one Dataset, on the same rows.
    pub identity: Option<u64>,
    /// It sees only the rows of one batch of a stream.
    pub is_of_one_batch: bool,
}

pub struct LoggedAttempt {
    /// Its `partition` is its place in the stage attempt, and its job is filled in from its stage.
    pub attempt: Attempt,
    /// Logs have this from Spark 3.3 on.
    pub partition: Option<u32>,
    pub stage_attempt: u32,
    pub writes_shuffle: bool,
    pub is_speculative: bool,
    /// It ended after its job, and the log shows no merge for it.
    pub is_late: bool,
    /// What it read from files and from cached blocks.
    pub input_bytes: Option<u64>,
}

/// What the driver merged from one attempt into one accumulator.
pub struct LoggedUpdate<'a> {
    pub id: u64,
    pub name: Cow<'a, str>,
    pub update: Cow<'a, str>,
    /// The running value, with this update.
    pub value: Cow<'a, str>,
}
