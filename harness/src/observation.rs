//! What a backend saw in one sample. Backends fill these in, and checks judge them.

use std::{collections::BTreeMap, time::Duration};

use castally_app::Review;
use castally_scenario::data::Digest;
use castally_trace::Trace;
use serde::{Deserialize, Serialize};

use crate::Json;

/// An accumulator's value, or why it could not be read.
pub type Reading = Result<Json, String>;

/// One sample: broadcast every table, run every action on every segment, release everything.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    /// Every table's first version, then each reload.
    pub broadcasts: Vec<BroadcastSeen>,
    /// Every action of every segment, in order, up to the first that failed.
    pub jobs: Vec<JobSeen>,
    /// From the first action's start to the last one's end, without the time to read values.
    pub job_time: Duration,
    /// For a stream, what its store holds at the end.
    pub windows: Vec<WindowSeen>,
    pub trace: Trace,
    /// What the judge makes of an application, which has no oracle to be checked against.
    #[serde(skip)]
    pub application: Option<Box<Review>>,
    /// The driver first. Empty where there are no real processes.
    pub processes: Vec<ProcessSeen>,
    /// Every message between hosts, where the backend can count them.
    pub traffic: Option<Traffic>,
    /// What was still held after the sample released all that it meant to.
    pub leftovers: Leftovers,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BroadcastSeen {
    pub table: String,
    pub version: u32,
    /// From the call until every executor had answered a lookup. For a lazy or sharded table,
    /// until the call returned; for a reload, until the first window that used it began.
    pub ready: Duration,
    /// The parts overlap, so they do not add up to `ready`.
    pub encode: Option<Duration>,
    pub transfer: Option<Duration>,
    pub decode: Option<Duration>,
    pub encoded_bytes: Option<u64>,
    pub block_size: Option<u64>,
    pub driver_bytes: Option<u64>,
    pub peer_bytes: Option<u64>,
    /// On Spark: the value's size on the heap and, for a SQL join, what counts against
    /// `spark.driver.maxResultSize`.
    pub decoded_bytes: Option<u64>,
    pub collected_bytes: Option<u64>,
    /// How many entries each executor found in its copy. Empty for a lazy or sharded table.
    pub entries: Vec<u64>,
    /// Every copy that an executor held when the table had served its last job.
    pub copies: Vec<CopySeen>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CopySeen {
    pub executor: u32,
    pub shard: u32,
    pub digest: Digest,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobSeen {
    pub segment: u32,
    pub action: u32,
    /// Since the first action began, or for a paced job since the first record fell due.
    pub submitted: Duration,
    pub finished: Duration,
    pub result: Result<Answer, String>,
    /// Each accumulator, in the scenario's order. A paced job reads only after its last batch,
    /// a stream not here but in [`WindowSeen`], and nothing is read after a failure.
    pub readings: Option<Vec<Reading>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Answer {
    /// Of `count`.
    Count(u64),
    /// Of `collect`, `take` and `top`, in order.
    Records(Vec<Record>),
    /// Of `foreach`.
    Done,
}

/// What flows through a job's steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    pub row: u32,
    pub count: u32,
    pub hit: bool,
}

/// A row of a stream's store. After a driver is killed from outside the fault plan, `jobs`
/// and `attempts` cover only the windows since.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WindowSeen {
    pub window: u32,
    pub records: std::ops::Range<u64>,
    /// Version `v` of a table is its contents number `v % versions`.
    pub versions: BTreeMap<String, u32>,
    pub totals: Vec<Reading>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProcessSeen {
    /// `None` for the driver.
    pub executor: Option<u32>,
    /// Used during this sample.
    pub cpu: Duration,
    /// Resident bytes at their highest.
    pub peak_memory: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traffic {
    pub messages: u64,
    pub bytes: u64,
}

/// All empty, if nothing leaked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Leftovers {
    pub broadcasts: Vec<LiveBroadcast>,
    pub resources: Vec<Leftover>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LiveBroadcast {
    pub table: String,
    pub version: u32,
    pub bytes: u64,
    /// Equal for equal contents.
    pub digest: u64,
}

/// `count` of `what` on `holder`, as in 3 `cached partitions` on `executor 1`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Leftover {
    pub holder: String,
    pub what: String,
    pub count: u64,
}
