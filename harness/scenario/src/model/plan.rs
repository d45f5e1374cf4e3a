//! The `[plan]` table: the cluster that `castally plan` answers for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{LinkRate, Size, Span};

/// What will hold the broadcast.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Runtime {
    /// A broadcast variable in PySpark, of which each Python worker has a copy.
    Pyspark,
    /// A broadcast variable in Scala or Java.
    Jvm,
    /// A broadcast hash join in Spark SQL, from any language.
    Sql,
    /// castally's own engine, which is no verdict on Spark.
    Engine,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// Left out, it follows from the backend or the saved calibration.
    pub runtime: Option<Runtime>,
    /// The cluster sizes to answer for (10, 200 and 1000). One number or a list.
    pub executors: Vec<u32>,
    /// Cores of each executor (4).
    pub cores: u32,
    /// Executors that share one host's link and cores (1).
    pub executors_per_host: u32,
    /// Each host's bandwidth, each way (10Gbit).
    pub link: LinkRate,
    /// One-way delay between hosts (250us).
    pub latency: Span,
    /// 8GiB.
    pub driver_memory: Size,
    /// 8GiB.
    pub executor_memory: Size,
    /// The size to plan for, if the scenario's table is only a sample.
    pub size: Option<Size>,
    /// That size in rows.
    pub rows: Option<u64>,
    /// That size on disk, in the format of the sample's file.
    pub file_size: Option<Size>,
    /// How soon the broadcast must be ready (30s).
    pub deadline: Span,
    /// The target for p99 add-to-visible latency (100ms).
    pub add_latency: Span,
    /// How long a task takes there, if not as long as the scenario's.
    pub task_time: Option<Span>,
    /// The chance that an attempt fails (0.01).
    pub failure_rate: f64,
    /// The chance that an attempt loses its executor (0).
    pub executor_loss_rate: f64,
    /// How much the table grows each month: 0.05 is 5%.
    pub growth: Option<f64>,
}

impl Default for Plan {
    fn default() -> Self {
        Self {
            runtime: None,
            executors: vec![10, 200, 1000],
            cores: 4,
            executors_per_host: 1,
            link: LinkRate(10_000_000_000),
            latency: Span(std::time::Duration::from_micros(250)),
            driver_memory: Size(8 << 30),
            executor_memory: Size(8 << 30),
            size: None,
            rows: None,
            file_size: None,
            deadline: Span::seconds(30),
            add_latency: Span::millis(100),
            task_time: None,
            failure_rate: 0.01,
            executor_loss_rate: 0.0,
            growth: None,
        }
    }
}
