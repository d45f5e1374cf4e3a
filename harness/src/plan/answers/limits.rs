//! What a broadcast must stay within: the plan's targets, and Spark's own limits.

use castally_scenario::{Plan, Runtime};
use serde::Serialize;

use crate::plan::{
    case::Case,
    deployment::{Deployment, MIB},
    model::Model,
};

/// On the engine, the rest of a process's memory is for its tasks' data and the model's error.
pub const USABLE_SHARE: f64 = 0.8;
/// Spark refuses to start with less.
const SMALLEST_HEAP: f64 = 450.0 * MIB;
/// A join's hash map holds 2^29 keys, and Spark fills two thirds of it.
const SPARK_ROWS: f64 = (1 << 29) as f64 / 1.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Limit {
    Deadline,
    /// On Spark, the heap.
    DriverMemory,
    ExecutorMemory,
    /// In client mode, the heap and the Python process together.
    DriverHost,
    DriverOverhead,
    ExecutorOverhead,
    PythonMemory,
    ResultSize,
    BroadcastTimeout,
    TableSize,
    TableRows,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Usage {
    pub limit: Limit,
    pub needed: f64,
    pub allowed: f64,
}

impl Usage {
    pub fn is_broken(&self) -> bool {
        self.needed > self.allowed
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Limits {
    pub deadline: f64,
    /// Every limit but the deadline.
    pub others: Vec<(Limit, f64)>,
}

impl Limits {
    pub fn of(plan: &Plan, spark: Option<&Deployment>) -> Self {
        let share = if spark.is_some() { 1.0 } else { USABLE_SHARE };
        let mut others = vec![
            (Limit::DriverMemory, plan.driver_memory.0 as f64 * share),
            (Limit::ExecutorMemory, plan.executor_memory.0 as f64 * share),
        ];
        match spark {
            Some(spark) if spark.runtime == Runtime::Pyspark => {
                // The container is as much larger as the workers' own limit.
                let outside = spark.executor_overhead + spark.python_memory.unwrap_or(0.0);
                others.push((Limit::ExecutorOverhead, outside));
                others.extend(spark.python_memory.map(|most| (Limit::PythonMemory, most)));
                others.push(match spark.driver_in_container {
                    true => (Limit::DriverOverhead, spark.driver_overhead),
                    false => (Limit::DriverHost, spark.driver_heap),
                });
            }
            Some(spark) if spark.runtime == Runtime::Sql => {
                others.extend(spark.max_result_size.map(|most| (Limit::ResultSize, most)));
                others.extend(spark.broadcast_timeout.map(|most| (Limit::BroadcastTimeout, most)));
                others.push((Limit::TableSize, spark.max_table_size));
                others.push((Limit::TableRows, SPARK_ROWS));
            }
            _ => {}
        }
        Self { deadline: plan.deadline.0.as_secs_f64(), others }
    }

    /// Every limit but the deadline, which alone needs a simulation.
    pub fn usage(&self, model: &Model, case: Case) -> Vec<Usage> {
        let needs = model.needs(case);
        let least = model.deployment.map_or(0.0, |_| SMALLEST_HEAP);
        let workers = model.deployment.map_or(0, Deployment::python_workers);
        let needed = |limit| match limit {
            Limit::DriverMemory => needs.driver_heap.max(least),
            Limit::ExecutorMemory => needs.executor_heap.max(least),
            Limit::DriverHost => needs.driver,
            Limit::DriverOverhead => needs.driver_off_heap,
            Limit::ExecutorOverhead => needs.executor_off_heap,
            Limit::PythonMemory => needs.python_worker * f64::from(workers),
            Limit::ResultSize => model.collected(case),
            Limit::TableSize => model.memory(case).decoded.driver,
            Limit::TableRows => model.rows(case.bytes),
            // The query waits only until the driver has the blocks. Tasks fetch them later.
            Limit::BroadcastTimeout | Limit::Deadline => model.preparation(case),
        };
        let usage = |&(limit, allowed)| Usage { limit, needed: needed(limit), allowed };
        self.others.iter().map(usage).collect()
    }

    /// The limits that the case breaks if it takes `ready`, the worst first.
    pub fn broken(&self, model: &Model, case: Case, ready: f64) -> Vec<Usage> {
        let mut all = self.usage(model, case);
        all.push(Usage { limit: Limit::Deadline, needed: ready, allowed: self.deadline });
        all.retain(Usage::is_broken);
        all.sort_by(|left, right| {
            (left.allowed / left.needed).total_cmp(&(right.allowed / right.needed))
        });
        all
    }
}
