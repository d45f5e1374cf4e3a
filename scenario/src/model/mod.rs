//! A resolved scenario: every default filled in, every path absolute, every value valid.

mod plan;
mod spark;

use std::{collections::BTreeMap, path::PathBuf};

pub use castally_engine::fault::{Fault, FaultKind, FaultPlan};
pub use castally_engine::{Compression, Counting, Serializer, Strategy};
pub use plan::*;
pub use spark::*;

use crate::{LinkRate, Rate, Size, Span};

#[derive(Clone, Debug, PartialEq)]
pub struct Scenario {
    pub name: String,
    pub description: String,
    pub seed: u64,
    pub cluster: Cluster,
    pub input: Input,
    /// The tables in name order. `[broadcast]` is the one named `broadcast`.
    pub broadcasts: BTreeMap<String, Broadcast>,
    pub job: Job,
    pub stream: Option<Stream>,
    pub accumulators: Vec<Accumulator>,
    /// `[faults]` and `[[fault]]`, with the scenario's seed.
    pub faults: FaultPlan,
    pub measure: Measure,
    pub expect: Expect,
    pub spark: Spark,
    pub plan: Plan,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cluster {
    pub executors: u32,
    pub cores: u32,
    /// Each host's bandwidth, each way.
    pub link: Option<LinkRate>,
    /// One-way delay between hosts. Only `sim` has it.
    pub latency: Option<Span>,
    /// How long an executor may be silent before the driver declares it dead (10s).
    pub executor_timeout: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    /// Rows of the generated access log, if there is no file.
    pub records: u64,
    pub file: Option<PathBuf>,
    /// The column that lookups and shuffles use.
    pub key: String,
    pub partitions: u32,
    pub malformed: Malformed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Malformed {
    Error,
    Keep,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Broadcast {
    /// Bytes of generated keys and values, if there is no file and no `entries`.
    pub size: Size,
    /// Generate exactly this many entries instead.
    pub entries: Option<u64>,
    pub file: Option<PathBuf>,
    pub key: Option<String>,
    pub shape: Shape,
    pub serializer: Serializer,
    pub block_size: BlockSize,
    pub compression: Compression,
    pub strategy: Strategy,
    /// Fetch on first use instead of at once.
    pub lazy: bool,
    /// Cut a map by `Segment::shuffle_partition` of its keys into this many broadcasts (1),
    /// which an executor fetches only when a record needs them.
    pub shards: u32,
    /// In a stream, begin to broadcast the next version every so many windows.
    pub reload_every: Option<u32>,
    /// The versions after `file`, used in a cycle.
    pub reload_files: Vec<PathBuf>,
    /// In a stream, never release old versions: the broadcast-in-a-loop leak.
    pub keep_old: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Map,
    Records,
    Floats,
    Bytes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockSize {
    Auto,
    Fixed(Size),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    pub steps: Vec<Step>,
    pub actions: Vec<Action>,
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

/// A step over records. A record is a row of the input, a `hit` flag (false at first) and a
/// `count` (1 at first). Accumulators are indices into [`Scenario::accumulators`].
#[derive(Clone, Debug, PartialEq)]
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
    Cache,
    /// `shuffle`: one record for each key, with the lowest row, the sum of the counts, and `hit`
    /// if any hit. It lands in `Segment::shuffle_partition`, in the byte order of the keys.
    Shuffle,
}

#[derive(Clone, Debug, PartialEq)]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LookupBy {
    Broadcast,
    /// Shuffles table and records by key, so the step ends a stage. Each record lands in
    /// `Segment::shuffle_partition`, in the byte order of the keys, then in the order it came.
    ShuffleJoin,
    /// Each task reads the table from disk again.
    Reread,
}

/// Micro-batches: the job runs once for each window, and accumulators are read and reset.
#[derive(Clone, Debug, PartialEq)]
pub struct Stream {
    pub windows: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Accumulator {
    pub name: String,
    pub kind: String,
    pub when: Condition,
    /// The column to add; `count` after a shuffle is the record's count. A record whose cell is
    /// missing adds nothing.
    pub of: Option<String>,
    /// For `top-k` and `heavy-hitters`.
    pub k: Option<u32>,
    /// For `histogram`: the upper bounds of the buckets, ascending.
    pub bounds: Option<Vec<f64>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    Always,
    Hit,
    Miss,
    Malformed,
    /// False for a malformed row.
    Compare {
        column: String,
        comparison: Comparison,
        operand: Operand,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Less,
    AtMost,
    Equal,
    NotEqual,
    AtLeast,
    Greater,
    /// `~`: a regular expression is found in the text.
    Matches,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    Number(f64),
    Text(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Measure {
    /// Visits to each point, interleaved with the other points, each on fresh processes (3).
    pub rounds: u32,
    /// Untimed samples at the start of each visit (1).
    pub warmup: u32,
    /// Timed samples in each visit (2).
    pub samples: u32,
    /// How long one sample may take before its point fails (120s).
    pub timeout: Span,
}

#[derive(Clone, Debug, Default, PartialEq)]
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
#[derive(Clone, Debug, PartialEq)]
pub struct Threshold {
    pub metric: String,
    pub comparison: Comparison,
    /// In the metric's base unit.
    pub limit: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Allowed {
    Exact,
    Number(f64),
    SparkRules,
}
