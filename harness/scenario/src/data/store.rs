//! Makes the data of each point, and keeps it for the points that share it.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use super::{
    Contents, Data, DataError, KindUse, Table, files,
    generate::{self, Amount},
    needs::Needs,
};
use crate::{Broadcast, Malformed, Scenario, Shape};

/// How much of the inputs, and of the tables, is kept when no point holds it any more.
const IDLE_BYTES: u64 = 1 << 30;

/// Generates or reads each input and table once for all the points that use it.
#[derive(Debug, Default)]
pub struct DataStore {
    inputs: Cache<(InputSource, Needs, Malformed), Table>,
    tables: Cache<TableSource, Contents>,
}

#[derive(Clone, Debug, PartialEq)]
enum InputSource {
    Log { seed: u64, rows: u64 },
    File(PathBuf),
}

#[derive(Clone, Debug, PartialEq)]
enum TableSource {
    Generated { seed: u64, shape: Shape, amount: Amount, version: u32 },
    File { path: PathBuf, key: String },
}

impl DataStore {
    /// The input and tables of `scenario`. `kinds` says what its accumulators read.
    pub fn data(&mut self, scenario: &Scenario, kinds: &[KindUse]) -> Result<Data, DataError> {
        let input = self.input(scenario, kinds)?;
        let mut tables = BTreeMap::new();
        for (name, table) in &scenario.broadcasts {
            let versions = versions(scenario, table).into_iter().map(|source| self.table(source));
            tables.insert(name.clone(), versions.collect::<Result<_, _>>()?);
        }
        self.inputs.trim(IDLE_BYTES, Table::footprint);
        self.tables.trim(IDLE_BYTES, Contents::bytes);
        Ok(Data { input, tables })
    }

    fn input(&mut self, scenario: &Scenario, kinds: &[KindUse]) -> Result<Arc<Table>, DataError> {
        let source = match &scenario.input.file {
            Some(path) => InputSource::File(path.clone()),
            None => InputSource::Log { seed: scenario.seed, rows: scenario.input.records },
        };
        let key = (source, Needs::of(scenario, kinds)?, scenario.input.malformed);
        self.inputs.get_or_make(key, |(source, needs, malformed)| match source {
            InputSource::Log { seed, rows } => generate::log(*seed, *rows, needs, *malformed),
            InputSource::File(path) => files::input(path, needs, *malformed),
        })
    }

    fn table(&mut self, source: TableSource) -> Result<Arc<Contents>, DataError> {
        self.tables.get_or_make(source, |source| match source {
            TableSource::Generated { seed, shape, amount, version } => {
                generate::contents(*seed, *shape, *amount, *version)
            }
            TableSource::File { path, key } => files::map(path, key),
        })
    }
}

fn versions(scenario: &Scenario, table: &Broadcast) -> Vec<TableSource> {
    if let Some(file) = &table.file {
        let key = table.key.as_ref().unwrap_or(&scenario.input.key);
        let paths = std::iter::once(file).chain(&table.reload_files);
        return paths
            .map(|path| TableSource::File { path: path.clone(), key: key.clone() })
            .collect();
    }
    let amount = table.entries.map_or(Amount::Bytes(table.size.0), Amount::Entries);
    let versions = if table.reload_every.is_some() { generate::VERSIONS } else { 1 };
    let (seed, shape) = (scenario.seed, table.shape);
    (0..versions).map(|version| TableSource::Generated { seed, shape, amount, version }).collect()
}

/// Shared values, the least recently used first.
#[derive(Debug)]
struct Cache<Key, Value>(Vec<(Key, Arc<Value>)>);

impl<Key, Value> Default for Cache<Key, Value> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<Key: PartialEq, Value> Cache<Key, Value> {
    fn get_or_make(
        &mut self,
        key: Key,
        make: impl FnOnce(&Key) -> Result<Value, DataError>,
    ) -> Result<Arc<Value>, DataError> {
        let value = match self.0.iter().position(|(known, _)| *known == key) {
            Some(index) => self.0.remove(index).1,
            None => Arc::new(make(&key)?),
        };
        self.0.push((key, value.clone()));
        Ok(value)
    }

    /// Forgets the oldest values that nobody else holds, until at most `limit` bytes of such are
    /// left. Forgetting a value that is in use would free nothing.
    fn trim(&mut self, limit: u64, size: impl Fn(&Value) -> u64) {
        let idle_size = |value: &Arc<Value>| match Arc::strong_count(value) {
            1 => size(value),
            _ => 0,
        };
        let mut idle: u64 = self.0.iter().map(|(_, value)| idle_size(value)).sum();
        self.0.retain(|(_, value)| {
            let freed = if idle > limit { idle_size(value) } else { 0 };
            idle = idle.saturating_sub(freed);
            freed == 0
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_idle_values_go_first_and_held_ones_stay() {
        let mut cache = Cache::<char, u64>::default();
        let mut get = |key| cache.get_or_make(key, |_| Ok(10)).unwrap();
        let held = get('a');
        for key in ['b', 'c', 'd', 'b'] {
            get(key);
        }
        assert!(Arc::ptr_eq(&held, &cache.0[0].1));
        cache.trim(20, |size| *size);
        assert_eq!(cache.0.iter().map(|(key, _)| key).collect::<String>(), "adb");
    }
}
