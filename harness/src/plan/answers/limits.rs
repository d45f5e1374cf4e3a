//! What a broadcast must stay within: the plan's targets, and Spark's own limits.

use std::collections::BTreeMap;

use castally_scenario::{Scenario, Size, Span, SparkApi};
use serde::Serialize;

use crate::{
    failure::Failure,
    plan::{case::Case, model::Model},
};

/// The rest of a process's memory is for its tasks' data, and for the model's error.
const USABLE_SHARE: f64 = 0.8;
/// What Spark keeps of the heap before it applies `spark.memory.fraction`.
const SPARK_RESERVE: f64 = (300 << 20) as f64;
/// A join's hash map holds 2^29 keys, and Spark fills two thirds of it.
const SPARK_ROWS: f64 = (1 << 29) as f64 / 1.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Limit {
    Deadline,
    DriverMemory,
    ExecutorMemory,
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
    /// Usable memory is this share of a process's memory, less `reserved`.
    pub usable_share: f64,
    pub reserved: f64,
    /// Every limit but the deadline.
    pub others: Vec<(Limit, f64)>,
}

impl Limits {
    /// Spark's are its defaults, unless the scenario's `spark.conf` changes them.
    pub fn of(scenario: &Scenario, spark: Option<SparkApi>) -> Result<Self, Failure> {
        let (plan, conf) = (&scenario.plan, &scenario.spark.conf);
        let fraction = |text: &str| text.parse().ok().filter(|it| *it > 0.0 && *it <= 1.0);
        let (usable_share, reserved) = match spark {
            None => (USABLE_SHARE, 0.0),
            Some(_) => (setting(conf, "spark.memory.fraction", "0.6", fraction)?, SPARK_RESERVE),
        };
        let usable = |memory: Size| (memory.0 as f64 - reserved).max(0.0) * usable_share;
        let mut others = vec![
            (Limit::DriverMemory, usable(plan.driver_memory)),
            (Limit::ExecutorMemory, usable(plan.executor_memory)),
        ];
        if spark == Some(SparkApi::Sql) {
            let bare = |text: &str| text.parse::<i64>().ok().map(|number| number as f64);
            let size = |text: &str| bare(text).or(text.parse().ok().map(|it: Size| it.0 as f64));
            let span =
                |text: &str| bare(text).or(text.parse().ok().map(|it: Span| it.0.as_secs_f64()));
            let result_size = setting(conf, "spark.driver.maxResultSize", "1g", size)?;
            let timeout = setting(conf, "spark.sql.broadcastTimeout", "300", span)?;
            // These are Spark's ways to switch them off.
            others.extend((result_size > 0.0).then_some((Limit::ResultSize, result_size)));
            others.extend((timeout >= 0.0).then_some((Limit::BroadcastTimeout, timeout)));
            let table_size = setting(conf, "spark.sql.maxBroadcastTableSize", "8g", size)?;
            others.extend([(Limit::TableSize, table_size), (Limit::TableRows, SPARK_ROWS)]);
        }
        Ok(Self { deadline: plan.deadline.0.as_secs_f64(), usable_share, reserved, others })
    }

    /// The memory to give a process, so that `needed` of it is usable.
    pub fn memory_for(&self, needed: f64) -> f64 {
        needed / self.usable_share + self.reserved
    }

    /// Every limit but the deadline, which alone needs a simulation.
    pub fn usage(&self, model: &Model, case: Case) -> Vec<Usage> {
        let memory = model.memory(case);
        let needed = |limit| match limit {
            Limit::DriverMemory => memory.total().driver,
            Limit::ExecutorMemory => memory.total().executor,
            Limit::ResultSize => case.bytes as f64 * model.codec(case).collected_per_byte,
            Limit::TableSize => memory.decoded.executor,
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

fn setting(
    conf: &BTreeMap<String, String>,
    key: &str,
    default: &str,
    read: impl Fn(&str) -> Option<f64>,
) -> Result<f64, Failure> {
    let text = conf.get(key).map_or(default, |text| text.trim());
    read(text).ok_or_else(|| {
        Failure::bad_input(format!(
            "\"{key}\" in spark.conf cannot be {text:?}: write a value such as \"{default}\""
        ))
    })
}
