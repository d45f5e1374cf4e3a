//! How a run is cut into segments and partitions: the same on every backend and in the oracle.

use std::{ops::Range, time::Duration};

use crate::{Scenario, Step};

/// A stretch of records on which one lineage is built and every action runs.
///
/// A plain job has one segment, a stream has one for each window, and a paced job has one for
/// each batch. Record `i` is row `i % rows` of the input, so a paced job wraps around.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segment {
    pub records: Range<u64>,
    pub partitions: u32,
    /// For a paced job, when its last record falls due.
    pub due: Option<Duration>,
}

impl Segment {
    /// The records of one partition.
    pub fn partition(&self, partition: u32) -> Range<u64> {
        share(&self.records, partition, self.partitions)
    }

    /// The partition that a shuffle sends `key` to.
    pub fn shuffle_partition(key: &str, partitions: u32) -> u32 {
        crc32fast::hash(key.as_bytes()) % partitions
    }
}

fn share(range: &Range<u64>, index: u32, shares: u32) -> Range<u64> {
    let length = u128::from(range.end - range.start);
    let cut = |index: u32| range.start + (length * u128::from(index) / u128::from(shares)) as u64;
    cut(index)..cut(index + 1)
}

impl Scenario {
    pub(crate) fn segment_count(&self) -> u64 {
        let (duration, interval) = (self.job.duration.0, self.job.batch_interval.0);
        match self.job.add_rate {
            Some(_) => duration.as_nanos().div_ceil(interval.as_nanos()) as u64,
            None => self.stream.as_ref().map_or(1, |stream| stream.windows.into()),
        }
    }

    fn segment_partitions(&self) -> u32 {
        match self.job.add_rate {
            Some(_) => self.input.partitions.min(self.cluster.executors * self.cluster.cores),
            None => self.input.partitions,
        }
    }

    pub(crate) fn stage_count(&self) -> u64 {
        self.job.stages().into()
    }

    /// The most tasks that a sample has without faults.
    pub(crate) fn task_count(&self) -> u64 {
        let factors =
            [self.segment_partitions().into(), self.stage_count(), self.job.actions.len() as u64];
        factors.into_iter().fold(self.segment_count(), u64::saturating_mul)
    }

    /// The segments of a run over an input of `rows` rows, in order.
    pub fn segments(&self, rows: u64) -> Vec<Segment> {
        let (count, partitions) = (self.segment_count() as u32, self.segment_partitions());
        let Some(rate) = self.job.add_rate else {
            let window =
                |index| Segment { records: share(&(0..rows), index, count), partitions, due: None };
            return (0..count).map(window).collect();
        };
        let (duration, interval) = (self.job.duration.0, self.job.batch_interval.0);
        let end_of = |batch: u32| duration.min(interval * batch);
        let due_by = |time: Duration| match rows {
            0 => 0,
            _ => (rate.0 * time.as_secs_f64()).round() as u64,
        };
        let batch = |index: u32| Segment {
            records: due_by(end_of(index))..due_by(end_of(index + 1)),
            partitions,
            due: Some(end_of(index + 1)),
        };
        (0..count).map(batch).collect()
    }
}

impl Step {
    /// The word that a scenario's step begins with.
    pub fn operation(&self) -> &'static str {
        match self {
            Self::Lookup { .. } => "lookup",
            Self::Add { .. } => "add",
            Self::Filter { .. } => "filter",
            Self::Call { .. } => "call",
            Self::Cache => "cache",
            Self::Shuffle => "shuffle",
        }
    }
}
