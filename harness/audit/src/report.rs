//! The result of an audit.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;

use crate::{Accumulator, Broadcasts, Verdict};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Audit {
    /// The version of this layout.
    pub format: u32,
    pub spark_version: Option<String>,
    pub application: Option<String>,
    /// Whether the log reaches the end of the application.
    pub finished: bool,
    /// How many named accumulators some task added to.
    pub accumulators_seen: u64,
    /// The gravest first. Of many thousands, only the gravest and the latest are here.
    pub accumulators: Vec<Accumulator>,
    /// Absent unless the log has block updates.
    pub broadcasts: Option<Broadcasts>,
    pub work: Work,
    pub settings: Settings,
    /// What this log cannot show, each with what would show it.
    pub cannot_show: Vec<String>,
    /// The first few names of accumulators that were not asked for.
    #[serde(skip)]
    pub other_names: BTreeSet<String>,
    /// Names of users and hosts, which no scenario may copy.
    #[serde(skip)]
    pub(crate) private: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Work {
    pub jobs: u64,
    pub failed_jobs: u64,
    pub stages: u64,
    pub stage_retries: u64,
    /// The partitions of the widest stage.
    pub most_partitions: u32,
    pub attempts: u64,
    pub failed_attempts: u64,
    pub speculative_attempts: u64,
    /// The most that ran at once.
    pub executors: u32,
    pub executor_cores: u32,
    /// Those that went without being asked to.
    pub executors_lost: u64,
    /// The share of attempts that failed.
    pub failure_rate: f64,
    /// Executors lost for each attempt.
    pub executor_loss_rate: f64,
}

/// Sizes that the job set, in bytes.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Settings {
    pub block_size: Option<u64>,
    pub driver_memory: Option<u64>,
    pub executor_memory: Option<u64>,
}

impl Audit {
    /// The gravest verdict of any accumulator.
    pub fn verdict(&self) -> Verdict {
        self.accumulators.iter().map(|one| one.verdict).max().unwrap_or(Verdict::Ok)
    }
}

impl Settings {
    pub(crate) fn new(properties: &HashMap<String, String>) -> Self {
        let size = |key: &str, unit| size(properties.get(key)?, unit);
        Self {
            block_size: size("spark.broadcast.blockSize", 'k'),
            driver_memory: size("spark.driver.memory", 'm'),
            executor_memory: size("spark.executor.memory", 'm'),
        }
    }
}

/// A size such as `4m` or `512kb`. Each of Spark's settings has its own unit for a bare number.
fn size(text: &str, bare_unit: char) -> Option<u64> {
    let text = text.trim().to_ascii_lowercase();
    let digits = text.trim_end_matches(char::is_alphabetic);
    let unit = text[digits.len()..].chars().next().unwrap_or(bare_unit);
    let size = digits.parse::<u64>().ok()?.checked_mul(1 << (10 * "bkmgt".find(unit)?))?;
    (size > 0).then_some(size)
}
