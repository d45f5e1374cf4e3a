//! The settings of a cluster.

use std::time::Duration;

use crate::{Counting, Error};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Config {
    pub executors: u32,
    /// How many tasks each executor runs at once.
    pub cores: u32,
    pub counting: Counting,
    /// How often a task may fail before its job does.
    pub max_attempts: u32,
    /// Launch a second attempt, on another executor, of a task that has run this long.
    pub speculate_after: Option<Duration>,
    /// How often executors report. Slow relays are noticed within a few of these.
    pub heartbeat: Duration,
    /// How long an executor may be silent before it is declared dead and replaced.
    pub executor_timeout: Duration,
    /// The most bytes that one accumulator may hold on the driver.
    pub accumulator_limit: u64,
    /// Record attempts and faults for [`Cluster::take_trace`](crate::Cluster::take_trace).
    pub trace: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            executors: 2,
            cores: 1,
            counting: Counting::default(),
            max_attempts: 4,
            speculate_after: None,
            heartbeat: Duration::from_millis(100),
            executor_timeout: Duration::from_secs(10),
            accumulator_limit: 1 << 30,
            trace: false,
        }
    }
}

impl Config {
    pub(crate) fn validate(&self) -> Result<(), Error> {
        let problem = if self.executors == 0 || self.cores == 0 || self.max_attempts == 0 {
            "executors, cores and max_attempts must be at least 1"
        } else if self.heartbeat.is_zero() || self.speculate_after == Some(Duration::ZERO) {
            "heartbeat and speculate_after must be longer than zero"
        } else if self.executor_timeout < 2 * self.heartbeat {
            "executor_timeout must be at least two heartbeats"
        } else {
            return Ok(());
        };
        Err(Error::Setting(problem.into()))
    }
}
