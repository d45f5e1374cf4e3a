//! The result of an audit.

use std::collections::{BTreeSet, HashMap};

use castally_redact::redact;
use serde::Serialize;

use crate::{
    Accumulator, BroadcastFailure, Broadcasts, Reading, Recomputed, SqlBroadcast, Verdict,
};

const SHOWN_CHARACTERS: usize = 24;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Audit {
    /// The version of this layout.
    pub format: u32,
    pub spark_version: Option<String>,
    pub application: Option<String>,
    /// How the application was submitted, as far as the log shows, without its settings.
    pub command: Option<String>,
    /// Whether the log reaches the end of the application.
    pub finished: bool,
    /// How many named accumulators some task added to.
    pub accumulators_seen: u64,
    /// The gravest first. Of many thousands, only the gravest and the latest are here.
    pub accumulators: Vec<Accumulator>,
    /// Absent unless the log has block updates.
    pub broadcasts: Option<Broadcasts>,
    /// The tables that SQL queries broadcast, the largest first.
    pub sql_broadcasts: Vec<SqlBroadcast>,
    /// The first few.
    pub broadcast_failures: Vec<BroadcastFailure>,
    /// The costliest first.
    pub recomputed: Vec<Recomputed>,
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
    /// The time of all attempts together, and of those whose result was not used.
    pub task_seconds: f64,
    pub wasted_seconds: f64,
    /// That of an attempt that succeeded.
    pub mean_task_seconds: Option<f64>,
    /// The most that ran at once.
    pub executors: u32,
    pub executor_cores: u32,
    /// Those that went without being asked to.
    pub executors_lost: u64,
    /// Those that the driver gave back.
    pub executors_released: u64,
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

    /// Whether every accumulator is proven right, and no broadcast failed.
    pub fn passes(&self) -> bool {
        self.verdict() == Verdict::Ok && self.broadcast_failures.is_empty()
    }

    /// The time of the tasks that did work again.
    pub fn recomputed_seconds(&self) -> f64 {
        self.recomputed.iter().fold(0.0, |sum, work| sum + work.seconds)
    }

    /// Hides the secrets in every text that came from the log.
    pub(crate) fn redacted(mut self) -> Self {
        let hide = |text: &mut String| *text = redact(text);
        self.application.iter_mut().chain(&mut self.spark_version).for_each(hide);
        self.other_names = self.other_names.iter().map(|name| redact(name)).collect();
        for accumulator in &mut self.accumulators {
            hide(&mut accumulator.name);
            if let Reading::Text(text) = &mut accumulator.spark_value {
                let whole = redact(text);
                let mut characters = whole.chars();
                *text = characters.by_ref().take(SHOWN_CHARACTERS).collect();
                text.extend(characters.next().map(|_| '…'));
            }
            for finding in &mut accumulator.findings {
                let earlier = finding.earlier_stage.as_mut().map(|stage| &mut stage.name);
                let texts = [&mut finding.message, &mut finding.stage.name].into_iter();
                texts.chain(earlier).chain(&mut finding.parent).for_each(hide);
            }
        }
        let work = self.recomputed.iter_mut().flat_map(|it| [&mut it.message, &mut it.stage.name]);
        let tables = self.sql_broadcasts.iter_mut().flat_map(|it| [&mut it.table, &mut it.query]);
        let failures =
            self.broadcast_failures.iter_mut().flat_map(|it| [&mut it.message, &mut it.query]);
        work.chain(tables).chain(failures).for_each(hide);
        self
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
pub(crate) fn size(text: &str, bare_unit: char) -> Option<u64> {
    let text = text.trim().to_ascii_lowercase();
    let digits = text.trim_end_matches(char::is_alphabetic);
    let unit = text[digits.len()..].chars().next().unwrap_or(bare_unit);
    let size = digits.parse::<u64>().ok()?.checked_mul(1 << (10 * "bkmgt".find(unit)?))?;
    (size > 0).then_some(size)
}
