//! Which rows of the input hit each version of each table.

use std::{collections::BTreeMap, sync::OnceLock};

use castally_scenario::{
    Scenario, Step,
    data::{Contents, Data, Table},
};
use foldhash::HashSet;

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

    pub fn of(&self, data: &Data, key: &str, table: &str, version: u32) -> &[bool] {
        let versions = &data.tables[table];
        let index = version as usize % versions.len();
        self.0[table][index].get_or_init(|| hits(&data.input, key, &versions[index]))
    }
}

fn hits(input: &Table, key: &str, contents: &Contents) -> Vec<bool> {
    let rows = 0..input.rows;
    let mut hits: Vec<bool> = match contents {
        Contents::Map { keys, .. } | Contents::Records { keys, .. } => {
            let known: HashSet<&str> = keys.iter().collect();
            input.columns[key].texts.iter().map(|key| known.contains(key)).collect()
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
