//! The engine functions that a scenario's steps become, within one partition.

use std::{cmp::Reverse, ops::Range, sync::Arc};

use castally_engine::{AnyAccumulator, MapBatch, MapPartition, Registry, Source, Task, TaskError};
use castally_scenario::{Condition, Segment, Step, data::Texts};
use serde::{Deserialize, Serialize};

use super::{
    Environment, Value,
    payload::{Handle, Searchable, shard_of},
};
use crate::observation::Record;

pub(super) fn register(registry: Registry) -> Registry {
    registry
        .source::<Rows>()
        .source::<Probe>()
        .map_batch::<LookUp>()
        .map_batch::<Apply>()
        .map_partition::<Top>()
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

#[derive(Serialize, Deserialize)]
pub(super) enum LookUp {
    /// In a broadcast, or in whichever of its shards a record needs.
    Broadcast(Vec<Handle>),
    /// In this version of this table, read anew.
    Reread(String, u32),
}

impl MapBatch for LookUp {
    type In = Record;
    type Out = Record;

    fn open<'t>(
        self,
        task: &'t Task,
    ) -> Result<impl FnMut(Vec<Record>) -> Records + 't, TaskError> {
        let environment = task.resident::<Environment>()?;
        let (input, keys) = (environment.input()?, environment.keys()?);
        let (handles, mut shards): (_, Vec<Option<Arc<dyn Searchable>>>) = match self {
            Self::Broadcast(handles) => (handles.clone(), vec![None; handles.len()]),
            Self::Reread(table, version) => {
                let contents = environment.table(&table, version).fresh()?;
                task.account_for_decoding(contents.bytes());
                let whole = Value::shards(&contents, 1).remove(0);
                (Vec::new(), vec![Some(Arc::new(whole))])
            }
        };
        Ok(move |mut records: Vec<Record>| {
            let count = shards.len() as u32;
            for record in &mut records {
                let row = record.row as usize;
                record.hit = !input.is_malformed(row) && {
                    let key = key_of(keys, record);
                    let shard = shard_of(key, count);
                    match &shards[shard] {
                        Some(table) => table.hits(key, row),
                        None => shards[shard].insert(handles[shard].read(task)?).hits(key, row),
                    }
                };
            }
            Ok(records)
        })
    }
}

pub(super) fn key_of<'a>(keys: &'a Texts, record: &Record) -> &'a str {
    if keys.is_empty() { "" } else { keys.get(record.row as usize) }
}

/// Adds every record to these accumulators, then filters or calls as the scenario's step says.
#[derive(Serialize, Deserialize)]
pub(super) struct Apply {
    /// Past the last step for a `foreach`.
    pub step: usize,
    /// Each with its index in the scenario.
    pub accumulators: Vec<(usize, AnyAccumulator)>,
}

impl MapBatch for Apply {
    type In = Record;
    type Out = Record;

    fn open<'t>(
        self,
        task: &'t Task,
    ) -> Result<impl FnMut(Vec<Record>) -> Records + 't, TaskError> {
        let environment = task.resident::<Environment>()?;
        let (input, steps) = (environment.input()?, &environment.scenario.job.steps);
        let shuffled = steps[..self.step].contains(&Step::Shuffle);
        let mut adders = Vec::new();
        for (index, accumulator) in &self.accumulators {
            adders.push(environment.tallies[*index].open(
                task,
                accumulator,
                environment.feed(*index, shuffled)?,
            )?);
        }
        let (keep, call) = match steps.get(self.step) {
            Some(Step::Filter { keep, .. }) if *keep != Condition::Always => {
                (Some(input.test(keep)), None)
            }
            Some(Step::Call { name }) => (None, environment.castally.steps.get(name)),
            _ => (None, None),
        };
        Ok(move |mut records: Vec<Record>| {
            adders.iter_mut().for_each(|add| add(&records));
            if let Some(keep) = &keep {
                records.retain(|record| keep.holds(record.row as usize, record.hit));
            }
            Ok(match call {
                Some(call) => {
                    records.into_iter().filter_map(|record| call(input, record)).collect()
                }
                None => records,
            })
        })
    }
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
        Ok(self.of(records.collect(), task.resident::<Environment>()?.keys()?))
    }
}
