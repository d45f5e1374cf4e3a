//! Makes the data of each point, and keeps it for the points that share it.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use super::{
    Contents, Data, DataError, KindUse, Table, Texts,
    files::{self, Headers, Origin},
    generate::{self, Amount},
    keys::KeyRecipe,
    needs::Needs,
};
use crate::{Broadcast, Malformed, Scenario, Shape};

/// How much of the inputs, and of the tables, is kept when no point holds it any more.
const IDLE_BYTES: u64 = 1 << 30;

/// Generates or reads each input and table once for all the points that use it.
#[derive(Debug, Default)]
pub struct DataStore {
    headers: Headers,
    inputs: Cache<(InputSource, Needs, Malformed), Table>,
    tables: Cache<TableSource, Contents>,
}

#[derive(Clone, Debug, PartialEq)]
enum InputSource {
    Log { seed: u64, rows: u64 },
    File(Origin),
}

#[derive(Clone, Debug, PartialEq)]
enum TableSource {
    Generated { seed: u64, shape: Shape, amount: Amount, version: u32 },
    File { origin: Origin, key: KeyRecipe, found: Vec<String> },
}

impl DataStore {
    /// The input and tables of `scenario`. `kinds` says what its accumulators read.
    pub fn data(&mut self, scenario: &Scenario, kinds: &[KindUse]) -> Result<Data, DataError> {
        let needs = Needs::of(scenario, kinds, &self.headers)?;
        let mut data = self.load(scenario, needs.clone(), false)?;
        // Spaces around a value without quotes are usually layout. Where one file shows that keys
        // have spaces of their own, they are data in all of them, or a key would miss itself.
        if has_spaced_keys(scenario, &needs, &data) {
            data = self.load(scenario, needs, true)?;
        }
        self.inputs.trim(IDLE_BYTES, Table::footprint);
        self.tables.trim(IDLE_BYTES, Contents::bytes);
        Ok(data)
    }

    fn load(
        &mut self,
        scenario: &Scenario,
        mut needs: Needs,
        keeps_spaces: bool,
    ) -> Result<Data, DataError> {
        let mut tables = BTreeMap::new();
        for (name, table) in &scenario.broadcasts {
            let mut versions = Vec::new();
            for source in sources(scenario, name, table, &needs, keeps_spaces) {
                let contents = self.table(source.clone())?;
                if let TableSource::File { origin, .. } = source {
                    for (column, found) in
                        needs.found.iter_mut().filter(|(_, it)| it.table == *name)
                    {
                        found
                            .survey(column, &contents)
                            .map_err(|error| error.at(origin.path.display()))?;
                    }
                }
                versions.push(contents);
            }
            tables.insert(name.clone(), versions);
        }
        Ok(Data { input: self.input(scenario, needs, keeps_spaces)?, tables })
    }

    fn input(
        &mut self,
        scenario: &Scenario,
        needs: Needs,
        keeps_spaces: bool,
    ) -> Result<Arc<Table>, DataError> {
        let source = match scenario.input.file.clone() {
            Some(path) => {
                InputSource::File(Origin { path, escape: scenario.input.escape, keeps_spaces })
            }
            None => InputSource::Log { seed: scenario.seed, rows: scenario.input.records },
        };
        // Points that differ only in their tables' files share an input.
        let key =
            (source, Needs { table_keys: BTreeMap::new(), ..needs }, scenario.input.malformed);
        self.inputs.get_or_make(key, |(source, needs, malformed)| {
            let mut input = match source {
                InputSource::Log { seed, rows } => generate::log(*seed, *rows, needs, *malformed),
                InputSource::File(origin) => files::input(origin, needs, *malformed),
            }?;
            for (name, recipe) in &needs.keys {
                input.columns.insert(name.clone(), recipe.column(&input));
            }
            input.found = needs.found.clone();
            Ok(input)
        })
    }

    fn table(&mut self, source: TableSource) -> Result<Arc<Contents>, DataError> {
        self.tables.get_or_make(source, |source| match source {
            TableSource::Generated { seed, shape, amount, version } => {
                generate::contents(*seed, *shape, *amount, *version)
            }
            TableSource::File { origin, key, found } => files::map(origin, key, found),
        })
    }
}

/// Where each version of a table comes from.
fn sources(
    scenario: &Scenario,
    name: &str,
    table: &Broadcast,
    needs: &Needs,
    keeps_spaces: bool,
) -> Vec<TableSource> {
    if let Some(file) = &table.file {
        let source = |path: &PathBuf| TableSource::File {
            origin: Origin { path: path.clone(), escape: table.escape, keeps_spaces },
            key: needs.table_keys[name].clone(),
            found: needs.found_in(name),
        };
        return std::iter::once(file).chain(&table.reload_files).map(source).collect();
    }
    let amount = table.entries.map_or(Amount::Bytes(table.size.0), Amount::Entries);
    let versions = if table.reload_every.is_some() { generate::VERSIONS } else { 1 };
    let (seed, shape) = (scenario.seed, table.shape);
    (0..versions).map(|version| TableSource::Generated { seed, shape, amount, version }).collect()
}

/// Whether a key on either side of a lookup between files begins or ends with a space.
fn has_spaced_keys(scenario: &Scenario, needs: &Needs, data: &Data) -> bool {
    let is_spaced = |cell: &str| cell.trim().len() < cell.len();
    needs.table_keys.iter().filter(|_| scenario.input.file.is_some()).any(|(name, recipe)| {
        let any_spaced = |keys: &Texts| match recipe.0.len() {
            1 => keys.iter().any(is_spaced),
            _ => keys.iter().flat_map(|key| key.split('|')).any(is_spaced),
        };
        let of_table =
            |it: &Arc<Contents>| matches!(&**it, Contents::Map { keys, .. } if any_spaced(keys));
        any_spaced(data.input.keys(scenario, Some(name))) || data.tables[name].iter().any(of_table)
    })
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
