//! The hardware and the costs that a simulation assumes.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Error;

#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub seed: u64,
    /// Bytes a second into, and out of, each host. Its connections share them equally.
    pub link: f64,
    /// One way, between any two processes.
    pub latency: Duration,
    /// How far latencies and task times stray upwards, as a fraction, drawn from the seed.
    pub jitter: f64,
    /// The driver has a host to itself.
    pub executors_per_host: u32,
    /// The cores that all hosts share, if they are only namespaces of one machine. Otherwise each
    /// host has the cores of its executors.
    pub shared_cores: Option<u32>,
    /// The bytes of each transfer that a short message waits behind as it leaves its host. It is 0
    /// where a host queues each connection apart, as Linux does by default.
    pub queued_per_transfer: u32,
    pub costs: Costs,
}

/// Seconds of one core's time. The defaults are round figures for a map of strings.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Costs {
    /// For each byte before compression, compression included.
    pub encode_per_byte: f64,
    pub decode_per_byte: f64,
    /// For each byte on the wire, checksum included.
    pub send_per_byte: f64,
    pub receive_per_byte: f64,
    /// On each side, for each block or other long message.
    pub per_block: f64,
    /// On the executor.
    pub per_task: f64,
    pub per_record: f64,
    /// On the driver, which takes in one result at a time.
    pub merge_per_task: f64,
    pub merge_per_byte: f64,
    /// Until a new executor joins. It keeps no core busy.
    pub executor_start: f64,
}

impl Default for Model {
    fn default() -> Self {
        Self {
            seed: 0,
            link: 1.25e9,
            latency: Duration::from_micros(100),
            jitter: 0.0,
            executors_per_host: 1,
            shared_cores: None,
            queued_per_transfer: 0,
            costs: Costs::default(),
        }
    }
}

impl Default for Costs {
    fn default() -> Self {
        Self {
            encode_per_byte: 2e-9,
            decode_per_byte: 4e-9,
            send_per_byte: 0.0,
            receive_per_byte: 0.0,
            per_block: 0.0,
            per_task: 200e-6,
            per_record: 30e-9,
            merge_per_task: 5e-6,
            merge_per_byte: 2e-9,
            executor_start: 10e-3,
        }
    }
}

impl Model {
    pub(crate) fn validate(&self) -> Result<(), Error> {
        let Costs {
            encode_per_byte,
            decode_per_byte,
            send_per_byte,
            receive_per_byte,
            per_block,
            per_task,
            per_record,
            merge_per_task,
            merge_per_byte,
            executor_start,
        } = self.costs;
        let per_byte =
            [encode_per_byte, decode_per_byte, send_per_byte, receive_per_byte, merge_per_byte];
        let others = [per_block, per_task, per_record, merge_per_task, executor_start, self.jitter];
        let sane =
            per_byte.iter().chain(&others).all(|figure| figure.is_finite() && *figure >= 0.0)
                && self.link.is_finite()
                && self.link >= 1.0
                && self.executors_per_host > 0
                && self.shared_cores != Some(0);
        sane.then_some(()).ok_or(Error::Setting(
            "a model's figures must be finite and not negative, and its counts at least 1".into(),
        ))
    }
}
