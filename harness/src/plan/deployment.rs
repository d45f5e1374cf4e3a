//! The Spark settings that bound a broadcast: the plan's keys, `spark.conf`, and Spark's defaults.

use std::collections::BTreeMap;

use castally_scenario::{Runtime, Scenario, Size, Span};
use serde::Serialize;

use crate::failure::Failure;

pub const MIB: f64 = (1 << 20) as f64;
/// What Spark keeps of the heap before it applies `spark.memory.fraction`.
const RESERVED_HEAP: f64 = 300.0 * MIB;

/// Sizes are in bytes, and times in seconds.
#[derive(Clone, Debug, Serialize)]
pub struct Deployment {
    pub runtime: Runtime,
    pub cores: u32,
    pub cores_per_task: u32,
    pub driver_heap: f64,
    pub executor_heap: f64,
    pub driver_overhead: f64,
    pub executor_overhead: f64,
    /// `spark.executor.pyspark.memory`, which an executor's Python workers share.
    pub python_memory: Option<f64>,
    /// Whether the driver runs in a container, which its overhead then bounds.
    pub driver_in_container: bool,
    pub memory_fraction: f64,
    pub kryo_tracks_references: bool,
    /// `spark.buffer.pageSize`. Unset, Spark derives it from the heap and the cores.
    pub page_size: Option<f64>,
    pub max_result_size: Option<f64>,
    pub max_table_size: f64,
    /// `None` under adaptive execution, which waits for a broadcast however long it takes.
    pub broadcast_timeout: Option<f64>,
}

impl Deployment {
    /// `None` for castally's engine.
    pub fn of(scenario: &Scenario, runtime: Runtime) -> Result<Option<Self>, Failure> {
        if runtime == Runtime::Engine {
            return Ok(None);
        }
        let (plan, conf) = (&scenario.plan, Conf(&scenario.spark.conf));
        let on_kubernetes = scenario.spark.master.as_ref().is_some_and(|it| it.starts_with("k8s:"));
        let usual_factor = if on_kubernetes && runtime == Runtime::Pyspark { 0.4 } else { 0.1 };
        let overhead = |role: &str, heap: Size| -> Result<f64, Failure> {
            let key = |name: &str| format!("spark.{role}.{name}");
            let factor = conf.share(&key("memoryOverheadFactor"), 100.0)?.unwrap_or(usual_factor);
            let least = conf.size(&key("minMemoryOverhead"), MIB)?.unwrap_or(384.0 * MIB);
            let derived = ((heap.0 as f64 * factor / MIB).floor() * MIB).max(least);
            Ok(conf.size(&key("memoryOverhead"), MIB)?.unwrap_or(derived))
        };
        let seconds =
            |text: &str| whole(text).or(text.parse().ok().map(|span: Span| span.0.as_secs_f64()));
        let timeout = conf.read("spark.sql.broadcastTimeout", "300", seconds)?.unwrap_or(300.0);
        let is_adaptive = conf.flag("spark.sql.adaptive.enabled")?.unwrap_or(true);
        let result_size = conf.size("spark.driver.maxResultSize", 1.0)?.unwrap_or(1024.0 * MIB);
        let table_size = conf.size("spark.sql.maxBroadcastTableSize", 1.0)?;
        let count = |text: &str| text.parse().ok().filter(|&cores: &u32| cores > 0);
        Ok(Some(Self {
            runtime,
            cores: plan.cores,
            cores_per_task: conf.read("spark.task.cpus", "1", count)?.unwrap_or(1),
            driver_heap: plan.driver_memory.0 as f64,
            executor_heap: plan.executor_memory.0 as f64,
            driver_overhead: overhead("driver", plan.driver_memory)?,
            executor_overhead: overhead("executor", plan.executor_memory)?,
            python_memory: conf.size("spark.executor.pyspark.memory", MIB)?.filter(|&it| it > 0.0),
            driver_in_container: conf.0.contains_key("spark.driver.memoryOverhead")
                || conf.0.get("spark.submit.deployMode").is_some_and(|mode| mode == "cluster"),
            memory_fraction: conf.share("spark.memory.fraction", 1.0)?.unwrap_or(0.6),
            kryo_tracks_references: conf.flag("spark.kryo.referenceTracking")?.unwrap_or(true),
            page_size: conf.size("spark.buffer.pageSize", 1.0)?.filter(|&it| it > 0.0),
            // Zero and a negative time are Spark's ways to switch these off.
            max_result_size: (result_size > 0.0).then_some(result_size),
            broadcast_timeout: (timeout >= 0.0 && !is_adaptive).then_some(timeout),
            max_table_size: table_size.unwrap_or(8192.0 * MIB),
        }))
    }

    /// An executor starts one for each task that it runs at once.
    pub fn python_workers(&self) -> u32 {
        (self.cores / self.cores_per_task).max(1)
    }

    /// The part of a heap that broadcasts share with cached data and running tasks.
    pub fn managed(&self, heap: f64) -> f64 {
        (heap - RESERVED_HEAP).max(0.0) * self.memory_fraction
    }

    /// The heap of which that part is `bytes`.
    pub fn heap_that_manages(&self, bytes: f64) -> f64 {
        bytes / self.memory_fraction + RESERVED_HEAP
    }
}

struct Conf<'a>(&'a BTreeMap<String, String>);

impl Conf<'_> {
    fn read<T>(
        &self,
        key: &str,
        example: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>, Failure> {
        let Some(text) = self.0.get(key).map(|text| text.trim()) else { return Ok(None) };
        parse(text).map(Some).ok_or_else(|| {
            Failure::bad_input(format!(
                "\"{key}\" in spark.conf cannot be {text:?}: write a value such as \"{example}\""
            ))
        })
    }

    /// A bare number counts in `unit`, which differs among Spark's settings.
    fn size(&self, key: &str, unit: f64) -> Result<Option<f64>, Failure> {
        self.read(key, "1g", |text| {
            let bare = whole(text).map(|number| number * unit);
            bare.or(text.parse().ok().map(|size: Size| size.0 as f64)).filter(|&it| it >= 0.0)
        })
    }

    fn share(&self, key: &str, most: f64) -> Result<Option<f64>, Failure> {
        self.read(key, "0.6", |text| text.parse().ok().filter(|&it| it > 0.0 && it <= most))
    }

    fn flag(&self, key: &str) -> Result<Option<bool>, Failure> {
        self.read(key, "false", |text| text.to_lowercase().parse().ok())
    }
}

fn whole(text: &str) -> Option<f64> {
    text.parse::<i64>().ok().map(|number| number as f64)
}
