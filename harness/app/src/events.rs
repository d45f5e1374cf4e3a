//! The lines that the probe writes. Ids are Spark's own, within one numbered SparkContext.

use std::collections::BTreeSet;

use castally_trace::{Outcome, Snapshot};
use serde::Deserialize;

/// Microseconds since 1970, and what happened then.
pub type Line = (u64, Event);

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Context(Context),
    /// The user's line that is calling Spark.
    Call(Call),
    Job(Job),
    Rdd(Rdd),
    Stage(Stage),
    /// A function that PySpark will fuse with its parent, if it has one.
    Step {
        id: String,
        operation: String,
        location: Option<String>,
        parent: Option<String>,
    },
    /// What such a function holds.
    Function {
        step: String,
        bytes: u64,
        broadcasts: Vec<u64>,
    },
    /// The RDD that runs a Python step and all that are fused with it.
    PythonRdd {
        context: u32,
        rdd: u32,
        step: String,
    },
    /// The user's functions in an RDD of a query.
    Operator {
        context: u32,
        rdd: u32,
        functions: Vec<OperatorFunction>,
    },
    /// A large function of an RDD, or of a stage's action.
    Closure {
        context: u32,
        rdd: Option<u32>,
        stage: Option<u32>,
        bytes: u64,
    },
    Worked(Worked),
    PythonWorked(PythonWorked),
    /// The driver got the updates of a Python worker.
    Received {
        receipt: String,
    },
    /// The optimizer ran UDFs on the driver.
    Optimized {
        context: u32,
        evaluations: Vec<Evaluation>,
    },
    Ended(Ended),
    Accumulator(Accumulator),
    /// Before a reset, or at the end.
    Value {
        accumulator: String,
        value: Option<Snapshot>,
    },
    /// A task added straight to the driver's object.
    Shared {
        accumulator: String,
        location: Option<String>,
    },
    Broadcast(Broadcast),
    PythonBroadcast(PythonBroadcast),
    Released {
        context: u32,
        broadcast: u64,
    },
    Mutated {
        context: u32,
        broadcast: u64,
        location: Option<String>,
    },
    /// A fault, by its place in the list.
    Fired {
        context: u32,
        fault: usize,
        stage: u32,
    },
    Wrote {
        path: String,
    },
}

#[derive(Clone, Debug, Deserialize)]
pub struct Context {
    pub context: u32,
    /// Of a local master, or else 0.
    pub threads: u32,
    pub version: String,
    pub java: String,
    pub class_path: String,
    pub spark_core: String,
    /// Whether Python started it.
    pub is_python: bool,
    /// Whether it has the SPARK_HOME that starting an executor process needs.
    pub has_home: bool,
}

#[derive(Clone, Deserialize)]
pub struct Call {
    pub operation: String,
    pub location: String,
    #[serde(default)]
    pub is_python: bool,
}

#[derive(Deserialize)]
pub struct Job {
    pub context: u32,
    pub id: u32,
    /// Spark's own call site, such as `count at Job.scala:12`.
    pub site: String,
    pub batch: Option<String>,
    pub samples: bool,
}

#[derive(Deserialize)]
pub struct Rdd {
    pub context: u32,
    pub id: u32,
    pub operation: String,
    pub site: String,
    pub parents: Vec<u32>,
    pub shuffled_parents: Vec<u32>,
    pub partitions: u32,
    pub is_local_checkpoint: bool,
}

#[derive(Deserialize)]
pub struct Stage {
    pub context: u32,
    pub id: u32,
    pub job: u32,
    pub key: String,
    pub rdd: u32,
    pub shuffle: Option<u32>,
    pub caches: Vec<u32>,
    pub reads: Vec<u32>,
    pub is_barrier: bool,
}

#[derive(Deserialize)]
pub struct OperatorFunction {
    /// Absent if the RDD itself is the function.
    pub function: Option<u32>,
    pub identity: String,
    pub is_copied: bool,
    pub filters: BTreeSet<String>,
}

#[derive(Deserialize)]
pub struct Worked {
    pub context: u32,
    pub task: u64,
    pub stage: u32,
    pub partition: u32,
    pub attempt: u32,
    pub process: u32,
    pub evaluations: Vec<Evaluation>,
    pub broadcasts: Vec<BroadcastRead>,
}

#[derive(Deserialize)]
pub struct BroadcastRead {
    pub id: u64,
    pub rdd: Option<u32>,
}

#[derive(Deserialize)]
pub struct PythonWorked {
    pub context: u32,
    pub task: u64,
    pub process: u32,
    pub receipt: String,
    pub evaluations: Vec<Evaluation>,
    pub broadcasts: Vec<u64>,
}

/// Of a Python step, a function of a query, an RDD, or with none of these the action.
#[derive(Deserialize)]
pub struct Evaluation {
    pub step: Option<String>,
    pub function: Option<u32>,
    pub copy: Option<u32>,
    pub rdd: Option<u32>,
    pub partition: Option<u32>,
    pub is_whole: bool,
    pub deltas: Vec<Delta>,
}

#[derive(Deserialize)]
pub struct Delta {
    pub accumulator: String,
    pub adds: Option<u64>,
    pub value: Option<Snapshot>,
    pub lines: Vec<String>,
}

#[derive(Deserialize)]
pub struct Ended {
    pub context: u32,
    pub task: u64,
    pub stage: u32,
    pub partition: u32,
    pub attempt: u32,
    pub executor: String,
    pub millis: u64,
    pub outcome: Outcome,
    #[serde(flatten)]
    pub records: Records,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct Records {
    pub input_records: u64,
    pub shuffle_records_read: u64,
    pub shuffle_records_written: u64,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Accumulator {
    pub id: String,
    pub name: Option<String>,
    pub class: String,
    pub location: Option<String>,
    pub is_custom: bool,
    pub initial: Option<Snapshot>,
    /// A JVM accumulator's context, and where its class came from.
    pub context: Option<u32>,
    pub code: Option<String>,
    /// The Python that made it, and its `sys.path`.
    pub interpreter: Option<String>,
    #[serde(default)]
    pub path: Vec<String>,
}

#[derive(Deserialize)]
pub struct Broadcast {
    pub context: u32,
    pub id: u64,
    pub is_sql: bool,
    pub location: Option<String>,
    pub bytes: u64,
    pub seconds: f64,
    pub digest: Option<i64>,
}

#[derive(Deserialize)]
pub struct PythonBroadcast {
    pub context: u32,
    pub id: u64,
    pub name: Option<String>,
    pub location: Option<String>,
    pub seconds: f64,
    pub digest: i64,
    /// PySpark sends a large function this way.
    pub is_closure: bool,
}
