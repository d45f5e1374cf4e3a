//! The engine functions that a scenario's steps become.

use std::{cmp::Reverse, ops::Range, sync::Arc};

use castally_engine::{
    AnyAccumulator, Map, MapBatch, MapPartition, Reduce, Registry, Source, Task, TaskError,
};
use castally_scenario::{
    Condition, Segment, Step,
    data::{Contents, Texts},
};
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
        .map::<Keyed>()
        .reduce::<Tallied>()
        .map::<Unkeyed>()
        .map_partition::<JoinSides>()
        .reduce::<Joined>()
        .map_batch::<Matched>()
        .map_partition::<Top>()
}

type Records = Result<Vec<Record>, TaskError>;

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

fn key_of<'a>(keys: &'a Texts, record: &Record) -> &'a str {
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

#[derive(Serialize, Deserialize)]
pub(super) struct Keyed;

impl Map for Keyed {
    type In = Record;
    type Out = (String, Record);

    fn open<'t>(
        self,
        task: &'t Task,
    ) -> Result<impl FnMut(Record) -> (String, Record) + 't, TaskError> {
        let keys = task.resident::<Environment>()?.keys()?;
        Ok(|record| (key_of(keys, &record).to_owned(), record))
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Tallied;

impl Reduce for Tallied {
    type Key = String;
    type Value = Record;

    fn reduce(&self, folded: &mut Record, next: Record) {
        *folded = Record {
            row: folded.row.min(next.row),
            count: folded.count.saturating_add(next.count),
            hit: folded.hit || next.hit,
        };
    }

    fn partition(key: &String, partitions: u32) -> u32 {
        Segment::shuffle_partition(key, partitions)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Unkeyed;

impl Map for Unkeyed {
    type In = (String, Record);
    type Out = Record;

    fn open<'t>(
        self,
        _: &'t Task,
    ) -> Result<impl FnMut((String, Record)) -> Record + 't, TaskError> {
        Ok(|(_, record)| record)
    }
}

/// What a join has for one key: the table's value and the input's records.
#[derive(Serialize, Deserialize)]
pub(super) struct Sides(Option<String>, Vec<Record>);

/// Keys a partition's records, and adds the partition's share of this version of this table.
#[derive(Serialize, Deserialize)]
pub(super) struct JoinSides(pub String, pub u32);

impl MapPartition for JoinSides {
    type In = Record;
    type Out = (String, Sides);

    fn run(
        self,
        task: &Task,
        records: impl Iterator<Item = Record>,
    ) -> Result<Vec<Self::Out>, TaskError> {
        let environment = task.resident::<Environment>()?;
        let Contents::Map { keys, values } = &**environment.table(&self.0, self.1).kept()? else {
            return Err(TaskError::new("only a map can be joined"));
        };
        let table =
            Segment { records: 0..keys.len() as u64, partitions: task.partitions(), due: None };
        let entry = |index: u64| {
            (
                keys.get(index as usize).into(),
                Sides(Some(values.get(index as usize).into()), Vec::new()),
            )
        };
        let input_keys = environment.keys()?;
        let keyed =
            records.map(|record| (key_of(input_keys, &record).into(), Sides(None, vec![record])));
        Ok(keyed.chain(table.partition(task.partition()).map(entry)).collect())
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Joined;

impl Reduce for Joined {
    type Key = String;
    type Value = Sides;

    fn reduce(&self, folded: &mut Sides, Sides(value, records): Sides) {
        folded.0 = folded.0.take().or(value);
        folded.1.extend(records);
    }

    fn partition(key: &String, partitions: u32) -> u32 {
        Segment::shuffle_partition(key, partitions)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Matched;

impl MapBatch for Matched {
    type In = (String, Sides);
    type Out = Record;

    fn open<'t>(
        self,
        task: &'t Task,
    ) -> Result<impl FnMut(Vec<(String, Sides)>) -> Records + 't, TaskError> {
        let input = task.resident::<Environment>()?.input()?;
        let matched = move |(_, Sides(value, records))| {
            let hit = move |record: Record| Record {
                hit: value.is_some() && !input.is_malformed(record.row as usize),
                ..record
            };
            records.into_iter().map(hit)
        };
        Ok(move |keys: Vec<(String, Sides)>| Ok(keys.into_iter().flat_map(matched).collect()))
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
