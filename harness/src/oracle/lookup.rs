//! What the rows of the input find in each version of each table.

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use castally_scenario::{
    Scenario, Step,
    data::{Contents, Data, Table, Texts},
};
use foldhash::{HashMap, HashSet};

/// The version of each table in use. A table that is absent is at version 0.
pub type Versions = BTreeMap<String, u32>;

/// By table and version, one flag a row, worked out on first use.
pub(super) struct Hits(BTreeMap<String, Vec<OnceLock<Vec<bool>>>>);

pub(super) fn tables_read(scenario: &Scenario) -> impl Iterator<Item = &String> {
    scenario.job.steps.iter().filter_map(|step| match step {
        Step::Lookup { table } => Some(table),
        _ => None,
    })
}

impl Hits {
    pub fn new(scenario: &Scenario, data: &Data) -> Self {
        let unknown = |name: &String| vec![OnceLock::new(); data.tables[name].len()];
        Self(tables_read(scenario).map(|name| (name.clone(), unknown(name))).collect())
    }

    pub fn of(&self, data: &Data, scenario: &Scenario, table: &str, version: u32) -> &[bool] {
        let versions = &data.tables[table];
        let index = version as usize % versions.len();
        self.0[table][index].get_or_init(|| {
            hits(&data.input, data.input.keys(scenario, Some(table)), &versions[index])
        })
    }
}

/// The input with the columns that lookups find as columns of its own: a left join with each table.
pub(super) fn joined(data: &Data, scenario: &Scenario, versions: &Versions) -> Arc<Table> {
    let mut joined = Arc::clone(&data.input);
    for (name, found) in &data.input.found {
        let all = &data.tables[&found.table];
        let version = versions.get(&found.table).map_or(0, |&it| it as usize % all.len());
        let Contents::Map { keys, values } = &*all[version] else { continue };
        let known: HashMap<&str, &str> = keys.iter().zip(values.iter()).collect();
        let wanted = data.input.keys(scenario, Some(&found.table)).iter().enumerate();
        let values = wanted
            .map(|(row, key)| known.get(key).copied().filter(|_| !data.input.is_malformed(row)));
        let column = found.column(name, values).expect("every value was checked when it was read");
        Arc::make_mut(&mut joined).columns.insert(name.clone(), column);
    }
    joined
}

fn hits(input: &Table, wanted: &Texts, contents: &Contents) -> Vec<bool> {
    let rows = 0..input.rows;
    let mut hits: Vec<bool> = match contents {
        Contents::Map { keys, .. } | Contents::Records { keys, .. } => {
            let known: HashSet<&str> = keys.iter().collect();
            wanted.iter().map(|key| known.contains(key)).collect()
        }
        Contents::Floats(items) => rows.map(|row| item(items, row) >= Some(0.5)).collect(),
        Contents::Bytes(items) => rows.map(|row| item(items, row) >= Some(128)).collect(),
    };
    for (hit, malformed) in hits.iter_mut().zip(&input.malformed) {
        *hit &= !malformed;
    }
    hits
}

fn item<T: Copy>(items: &[T], row: usize) -> Option<T> {
    row.checked_rem(items.len()).map(|index| items[index])
}
