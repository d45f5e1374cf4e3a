//! The engine functions on both sides of a shuffle: for the step of that name, and for a join.

use castally_engine::{Map, MapBatch, MapPartition, Reduce, Registry, Task, TaskError};
use castally_scenario::{Segment, data::Contents};
use serde::{Deserialize, Serialize};

use super::{
    Environment,
    functions::{Records, key_of},
};
use crate::observation::Record;

pub(super) fn register(registry: Registry) -> Registry {
    registry
        .map::<Keyed>()
        .reduce::<Tallied>()
        .map::<Unkeyed>()
        .map_partition::<JoinSides>()
        .reduce::<Joined>()
        .map_batch::<Matched>()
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
        let keys = task.resident::<Environment>()?.keys(None)?;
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
        let input_keys = environment.keys(Some(&self.0))?;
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
