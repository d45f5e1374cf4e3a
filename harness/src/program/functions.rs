//! The engine functions that a scenario's steps become, within one partition.

use std::{cmp::Reverse, ops::Range};

use castally_engine::{MapPartition, Registry, Source, Task, TaskError};
use castally_scenario::{Segment, data::Texts};
use serde::{Deserialize, Serialize};

use super::{Environment, payload::Handle};
use crate::observation::Record;

pub(super) fn register(registry: Registry) -> Registry {
    registry.source::<Rows>().source::<Probe>().map_partition::<Top>()
}

pub(super) type Records = Result<Vec<Record>, TaskError>;

#[derive(Serialize, Deserialize)]
pub(super) struct Rows(pub Range<u64>);

impl Source for Rows {
    type Out = Record;

    fn open<'t>(self, task: &'t Task) -> Result<impl Iterator<Item = Record> + 't, TaskError> {
        let rows = task.resident::<Environment>()?.rows.max(1);
        let records = Segment { records: self.0, partitions: task.partitions(), due: None }
            .partition(task.partition());
        let record = move |number: u64| Record {
            row: if number < rows { number } else { number % rows } as u32,
            count: 1,
            hit: false,
        };
        Ok(records.map(record))
    }
}

/// Answers one lookup, and says how many entries the executor's copy has.
#[derive(Serialize, Deserialize)]
pub(super) struct Probe(pub Handle);

impl Source for Probe {
    type Out = u64;

    fn open<'t>(self, task: &'t Task) -> Result<impl Iterator<Item = u64> + 't, TaskError> {
        let table = self.0.read(task)?;
        std::hint::black_box(table.hits("10.0.0.1", 0));
        Ok(std::iter::once(table.entries() as u64))
    }
}

pub(super) fn key_of<'a>(keys: &'a Texts, record: &Record) -> &'a str {
    if keys.is_empty() { "" } else { keys.get(record.row as usize) }
}

/// Keeps this many records of each partition, from which the driver picks as many again.
#[derive(Serialize, Deserialize)]
pub(super) struct Top(pub u32);

impl Top {
    pub fn of(&self, mut records: Vec<Record>, keys: &Texts) -> Vec<Record> {
        let rank = |record: &Record| (Reverse(record.count), key_of(keys, record), record.row);
        if records.len() > self.0 as usize {
            records.select_nth_unstable_by_key(self.0 as usize, rank);
            records.truncate(self.0 as usize);
        }
        records.sort_by_key(rank);
        records
    }
}

impl MapPartition for Top {
    type In = Record;
    type Out = Record;

    fn run(self, task: &Task, records: impl Iterator<Item = Record>) -> Records {
        Ok(self.of(records.collect(), task.resident::<Environment>()?.keys(None)?))
    }
}
