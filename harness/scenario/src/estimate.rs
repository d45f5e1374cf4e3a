//! A rough time and memory for a run, known before anything starts.
//!
//! The figures are for the engine on real processes in a release build. The time tells a second
//! from an hour; `castally plan` is the tool for predictions.

mod memory;

use std::{path::Path, time::Duration};

use self::memory::Memory;
use crate::{Broadcast, LookupBy, Scenario, Shape, Size, Strategy, Sweep};

/// Bytes of keys and values in a generated entry.
const ENTRY_BYTES: u64 = 41;
const FILE_ROW_BYTES: f64 = 100.0;

const KEYED_BYTES_PER_SECOND: f64 = 2e8;
const FLAT_BYTES_PER_SECOND: f64 = 2e9;
const SECONDS_PER_STEP: f64 = 30e-9;
const SECONDS_PER_TASK: f64 = 50e-6;
const SECONDS_PER_PROCESS: f64 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Estimate {
    /// For every round and sample.
    pub time: Duration,
    /// What the data and the checks take, which any backend needs on this machine.
    pub data_memory: Size,
    /// What a driver and its executors take as processes on this machine, the data included.
    pub memory: Size,
    pub executors: u32,
}

/// The size of a file, or of the files in a folder.
fn bytes_at(path: &Path) -> u64 {
    match path.read_dir() {
        Ok(parts) => parts.filter_map(|part| Some(part.ok()?.metadata().ok()?.len())).sum(),
        Err(_) => path.metadata().map_or(0, |file| file.len()),
    }
}

impl Broadcast {
    pub(crate) fn entry_bytes(&self) -> u64 {
        match self.shape {
            Shape::Map | Shape::Records => ENTRY_BYTES,
            Shape::Floats => 8,
            Shape::Bytes => 1,
        }
    }

    /// How many versions of it a sample broadcasts.
    fn versions_in(&self, scenario: &Scenario) -> f64 {
        self.reload_every.map_or(1, |every| scenario.segment_count().div_ceil(every.into())) as f64
    }

    pub(crate) fn rough_bytes(&self) -> u64 {
        match (&self.file, self.entries) {
            (Some(file), _) => bytes_at(file),
            (None, Some(entries)) => entries * self.entry_bytes(),
            (None, None) => self.size.0,
        }
    }
}

impl Scenario {
    fn rough_rows(&self) -> f64 {
        match &self.input.file {
            Some(file) => bytes_at(file) as f64 / FILE_ROW_BYTES,
            None => self.input.records as f64,
        }
    }

    pub fn estimate(&self) -> Estimate {
        let (executors, rows) = (f64::from(self.cluster.executors), self.rough_rows());
        let work = (self.job.steps.len() + self.accumulators.len()) * self.job.actions.len();
        let mut sample = match self.job.add_rate {
            Some(_) => self.job.duration.0.as_secs_f64(),
            None => {
                rows * work as f64 * SECONDS_PER_STEP + self.task_count() as f64 * SECONDS_PER_TASK
            }
        };
        for table in self.broadcasts.values() {
            let bytes = table.rough_bytes() as f64;
            let speed = match table.shape {
                Shape::Map | Shape::Records => KEYED_BYTES_PER_SECOND,
                Shape::Floats | Shape::Bytes => FLAT_BYTES_PER_SECOND,
            };
            let versions = table.versions_in(self);
            let is_per_task =
                table.strategy == Strategy::PerTask || self.job.lookup == LookupBy::Reread;
            let copies = if is_per_task { self.task_count() as f64 } else { executors * versions };
            let in_turn = if table.strategy == Strategy::Pipeline { versions } else { copies };
            sample += bytes * copies / speed;
            sample += self.cluster.link.map_or(0.0, |link| bytes * 8.0 * in_turn / link.0 as f64);
        }
        let samples = f64::from(self.measure.warmup + self.measure.samples);
        let visit = (executors + 1.0) * SECONDS_PER_PROCESS + samples * sample;
        let memory = Memory::of(self);
        Estimate {
            time: Duration::try_from_secs_f64(visit * f64::from(self.measure.rounds))
                .unwrap_or(Duration::MAX),
            data_memory: Size(memory.harness as u64),
            memory: Size(memory.total as u64),
            executors: self.cluster.executors,
        }
    }
}

impl Sweep {
    /// The time of all points, and the memory and executors of the largest.
    pub fn estimate(&self) -> Estimate {
        let nothing =
            Estimate { time: Duration::ZERO, data_memory: Size(0), memory: Size(0), executors: 0 };
        self.points.iter().map(|point| point.scenario.estimate()).fold(nothing, |all, one| {
            Estimate {
                time: all.time.saturating_add(one.time),
                data_memory: all.data_memory.max(one.data_memory),
                memory: all.memory.max(one.memory),
                executors: all.executors.max(one.executors),
            }
        })
    }
}
