//! A resolved scenario: every default filled in, every path absolute, every value valid.

mod app;
mod backend;
mod broadcast;
mod condition;
mod expect;
mod job;
mod key_columns;
mod lineage;
mod number;
mod plan;
mod spark;

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

pub use app::*;
pub use backend::*;
pub use broadcast::*;
pub use castally_engine::fault::{Fault, FaultKind, FaultPlan};
pub use castally_engine::{Compression, Counting, Serializer, Strategy};
pub use condition::*;
pub use expect::*;
pub use job::*;
pub use key_columns::*;
pub use lineage::*;
pub use number::*;
pub use plan::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use spark::*;

use crate::{LinkRate, Span};

const DEFAULT_SEED: u64 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scenario {
    pub name: String,
    pub description: String,
    /// The symptom that a schedule saved by the chaos search should show.
    pub replays: Option<String>,
    pub seed: u64,
    /// The default for `--backend`. With an application it is Spark.
    pub backend: Option<BackendName>,
    /// The user's own application. The scenario then has no input, tables, job or accumulators.
    pub app: Option<App>,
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

impl Default for Scenario {
    fn default() -> Self {
        Self {
            name: "scenario".into(),
            description: String::new(),
            replays: None,
            seed: DEFAULT_SEED,
            backend: None,
            app: None,
            cluster: Cluster::default(),
            input: Input::default(),
            broadcasts: BTreeMap::new(),
            job: Job::default(),
            stream: None,
            accumulators: Vec::new(),
            faults: FaultPlan {
                seed: DEFAULT_SEED,
                duration: Duration::from_millis(200),
                ..FaultPlan::default()
            },
            measure: Measure::default(),
            expect: Expect::default(),
            spark: Spark::default(),
            plan: Plan::default(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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

impl Default for Cluster {
    fn default() -> Self {
        Self {
            executors: 2,
            cores: 1,
            link: None,
            latency: None,
            executor_timeout: Span::seconds(10),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// Rows of the generated access log, if there is no file.
    pub records: u64,
    pub file: Option<PathBuf>,
    pub escape: Escape,
    /// What shuffles use, and lookups in a table without a `lookup_by`.
    pub key: KeyColumns,
    pub partitions: u32,
    pub malformed: Malformed,
    /// Further columns to load as text, for the functions that `call` steps name.
    pub columns: Vec<String>,
}

impl Default for Input {
    fn default() -> Self {
        Self {
            records: 1_000_000,
            file: None,
            escape: Escape::Auto,
            key: "ip".into(),
            partitions: 16,
            malformed: Malformed::Error,
            columns: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Malformed {
    #[default]
    Error,
    Keep,
}

/// How a delimited file writes a double quote inside a quoted value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Escape {
    /// Whichever of the other two fits the file. A file that leaves it open is refused.
    #[default]
    Auto,
    /// Doubled, as spreadsheets, pandas and pyarrow do.
    Quote,
    /// After a backslash, as Spark does by default.
    Backslash,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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

impl Default for Measure {
    fn default() -> Self {
        Self { rounds: 3, warmup: 1, samples: 2, timeout: Span::seconds(120) }
    }
}
