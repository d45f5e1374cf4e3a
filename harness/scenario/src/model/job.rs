//! The `[job]`, `[stream]` and `[[accumulator]]` tables.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Branch, Condition, Counting, Rate, Size, Span};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// Those of `job.steps`, then those of each branch.
    pub steps: Vec<Step>,
    /// Likewise. They run in this order.
    pub actions: Vec<Action>,
    pub branches: Vec<Branch>,
    pub counting: Counting,
    pub lookup: LookupBy,
    pub add_rate: Option<Rate>,
    pub duration: Span,
    pub batch_interval: Span,
    /// How often a task may fail before the job does (4).
    pub max_attempts: u32,
    /// Launch a second attempt of a task that has run this long.
    pub speculate_after: Option<Span>,
    /// The most memory that one accumulator may hold (1GiB).
    pub accumulator_limit: Size,
}

impl Default for Job {
    fn default() -> Self {
        Self {
            steps: Vec::new(),
            actions: vec![Action::Count],
            branches: Vec::new(),
            counting: Counting::default(),
            lookup: LookupBy::Broadcast,
            add_rate: None,
            duration: Span::millis(500),
            batch_interval: Span::millis(20),
            max_attempts: 4,
            speculate_after: None,
            accumulator_limit: Size(1 << 30),
        }
    }
}

/// A step over records. A record is a row of the input, a `hit` flag (false at first) and a
/// `count` (1 at first). Accumulators are indices into [`Scenario::accumulators`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Step {
    /// `lookup`, `lookup:TABLE`: sets `hit` to whether the record's key is in the table.
    ///
    /// A malformed row misses. In a table of floats or bytes, every other row reads the item at
    /// `row % length`, and hits if the float is at least 0.5 or the byte at least 128.
    Lookup {
        table: String,
    },
    /// `add`, `add:NAME`. Plain `add` takes the accumulators that no step names.
    Add {
        accumulators: Vec<usize>,
    },
    /// `filter:CONDITION`, and `filter+add:CONDITION`, which adds for every record that it
    /// examines to the accumulators that no step names.
    Filter {
        keep: Condition,
        accumulators: Vec<usize>,
    },
    /// `call:NAME`: a function that the user's own crate registered.
    Call {
        name: String,
    },
    Cache,
    /// `shuffle`: one record for each key, with the lowest row, the sum of the counts, and `hit`
    /// if any hit. It lands in `Segment::shuffle_partition`, in the byte order of the keys.
    Shuffle,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Action {
    Count,
    Collect,
    /// `foreach`: adds to the accumulators that no step adds to, as a new step each time.
    Foreach {
        accumulators: Vec<usize>,
    },
    /// `take:N`; plain `take` is `take:1`.
    Take(u64),
    /// `top:K`: the records with the highest counts, ties by key, then by row.
    Top(u32),
}

/// How `lookup` steps find their table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum LookupBy {
    /// Each executor holds one copy of the table.
    #[default]
    Broadcast,
    /// Shuffles table and records by key, so the step ends a stage. Each record lands in
    /// `Segment::shuffle_partition`, in the byte order of the keys, then in the order it came.
    #[schemars(description = "Shuffles table and records by key, so the step ends a stage.")]
    ShuffleJoin,
    /// Each task reads the table from disk again.
    Reread,
}

/// Micro-batches: the job runs once for each window, and accumulators are read and reset.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stream {
    pub windows: u32,
}

impl Default for Stream {
    fn default() -> Self {
        Self { windows: 10 }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Accumulator {
    pub name: String,
    pub kind: String,
    pub when: Condition,
    /// The column to add; `count` after a shuffle is the record's count. A record whose cell is
    /// missing adds nothing.
    pub of: Option<String>,
    /// For `sum-by-key`: the column whose cells are the keys.
    pub by: Option<String>,
    /// For `top-k` and `heavy-hitters`.
    pub k: Option<u32>,
    /// For `histogram`: the upper bounds of the buckets, ascending.
    pub bounds: Option<Vec<f64>>,
}

impl Default for Accumulator {
    fn default() -> Self {
        Self {
            name: "count".into(),
            kind: "count".into(),
            when: Condition::Always,
            of: None,
            by: None,
            k: None,
            bounds: None,
        }
    }
}

impl Step {
    /// The accumulators that it adds to.
    pub fn accumulators(&self) -> &[usize] {
        match self {
            Self::Add { accumulators } | Self::Filter { accumulators, .. } => accumulators,
            _ => &[],
        }
    }
}

impl Action {
    /// The accumulators that it adds to.
    pub fn accumulators(&self) -> &[usize] {
        match self {
            Self::Foreach { accumulators } => accumulators,
            _ => &[],
        }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count => formatter.write_str("count"),
            Self::Collect => formatter.write_str("collect"),
            Self::Foreach { .. } => formatter.write_str("foreach"),
            Self::Take(records) => write!(formatter, "take:{records}"),
            Self::Top(records) => write!(formatter, "top:{records}"),
        }
    }
}
