//! Looks records up in an executor's copy of a table.

use std::sync::Arc;

use castally_engine::{MapBatch, Task, TaskError};
use castally_scenario::data::{Table, Texts};
use serde::{Deserialize, Serialize};

use super::{
    Environment, Value,
    functions::{Records, key_of},
    payload::{Handle, Searchable, shard_of},
};
use crate::observation::Record;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct LookUp {
    pub table: String,
    pub access: Access,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Access {
    /// In a broadcast, or in whichever of its shards a record needs.
    Broadcast(Vec<Handle>),
    /// In this version of the table's file, read anew.
    Reread(u32),
    /// In this version of the table's file, read once by each executor.
    Resident(u32),
}

/// The shards of a table that a task has needed so far.
pub(super) struct Shards<'t> {
    task: &'t Task<'t>,
    input: &'t Table,
    keys: &'t Texts,
    handles: Vec<Handle>,
    held: Vec<Option<Arc<dyn Searchable>>>,
}

impl LookUp {
    pub fn shards<'t>(self, task: &'t Task) -> Result<Shards<'t>, TaskError> {
        let environment = task.resident::<Environment>()?;
        let (handles, held): (_, Vec<Option<Arc<dyn Searchable>>>) = match self.access {
            Access::Broadcast(handles) => (handles.clone(), vec![None; handles.len()]),
            Access::Reread(version) => {
                let contents = environment.table(&self.table, version).fresh()?;
                task.account_for_decoding(contents.bytes());
                (Vec::new(), vec![Some(Arc::new(Value::shards(&contents, 1).remove(0)))])
            }
            Access::Resident(version) => {
                (Vec::new(), vec![Some(environment.indexed(&self.table, version)?)])
            }
        };
        let (input, keys) = (environment.input()?, environment.keys(Some(&self.table))?);
        Ok(Shards { task, input, keys, handles, held })
    }
}

impl Shards<'_> {
    /// The shard that would hold a key, fetched if need be.
    #[inline]
    fn fetch(&mut self, key: &str) -> Result<&dyn Searchable, TaskError> {
        let shard = shard_of(key, self.held.len() as u32);
        Ok(&**match &mut self.held[shard] {
            Some(table) => table,
            empty => empty.insert(self.handles[shard].read(self.task)?),
        })
    }

    /// The value that each of these rows finds.
    pub fn values(
        &mut self,
        rows: &[usize],
    ) -> Result<impl Iterator<Item = Option<&str>>, TaskError> {
        let (input, keys) = (self.input, self.keys);
        let key = move |row: &usize| (!input.is_malformed(*row)).then(|| keys.get(*row));
        for key in rows.iter().filter_map(key) {
            self.fetch(key)?;
        }
        let held = &self.held;
        let value = move |key| held[shard_of(key, held.len() as u32)].as_ref()?.value(key);
        Ok(rows.iter().map(move |row| key(row).and_then(value)))
    }
}

impl MapBatch for LookUp {
    type In = Record;
    type Out = Record;

    fn open<'t>(
        self,
        task: &'t Task,
    ) -> Result<impl FnMut(Vec<Record>) -> Records + 't, TaskError> {
        let mut shards = self.shards(task)?;
        let (input, keys) = (shards.input, shards.keys);
        Ok(move |mut records: Vec<Record>| {
            for record in &mut records {
                let row = record.row as usize;
                record.hit = !input.is_malformed(row) && {
                    let key = key_of(keys, record);
                    shards.fetch(key)?.hits(key, row)
                };
            }
            Ok(records)
        })
    }
}
