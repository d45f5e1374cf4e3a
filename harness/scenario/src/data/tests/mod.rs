//! Tests of the data, through [`DataStore`].

mod delimited;
mod formats;
mod generated;

use std::{fs, path::Path};

use miette::Diagnostic;

use super::*;
use crate::{Accumulator, Broadcast, Malformed, Scenario};

/// A scenario with one accumulator for each column, of a kind that reads it so.
fn reading(columns: &[(&str, Reads)]) -> Scenario {
    let accumulator = |&(column, reads): &(&str, Reads)| Accumulator {
        kind: format!("{reads:?}"),
        of: Some(column.into()),
        ..Accumulator::default()
    };
    let mut scenario = Scenario::default();
    scenario.input.records = 1000;
    scenario.accumulators = columns.iter().map(accumulator).collect();
    scenario
}

fn kinds() -> Vec<KindUse> {
    let kind =
        |reads| KindUse { name: format!("{reads:?}"), reads, takes_k: false, takes_bounds: false };
    [Reads::Text, Reads::Numbers, Reads::WholeNumbers, Reads::Decimals].map(kind).into()
}

/// The data, or the error with its advice.
fn make(scenario: &Scenario) -> Result<Data, String> {
    DataStore::default().data(scenario, &kinds()).map_err(|error| {
        format!("{error}\n{}", error.help().map(|help| help.to_string()).unwrap_or_default())
    })
}

/// A scratch folder of these files.
fn folder(files: &[(&str, &[u8])]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
    folder
}

fn input_at(path: &Path, columns: &[(&str, Reads)], malformed: Malformed) -> Result<Table, String> {
    let mut scenario = reading(columns);
    scenario.input.file = Some(path.into());
    scenario.input.malformed = malformed;
    make(&scenario).map(|data| Table::clone(&data.input))
}

/// The columns `ip` and `ms` of a file.
fn input(name: &str, contents: impl AsRef<[u8]>, malformed: Malformed) -> Result<Table, String> {
    let folder = folder(&[(name, contents.as_ref())]);
    input_at(&folder.path().join(name), &[("ip", Reads::Text), ("ms", Reads::Numbers)], malformed)
}

fn entries_at(path: &Path) -> Result<Vec<String>, String> {
    let mut scenario = reading(&[]);
    let table = Broadcast { file: Some(path.into()), ..Broadcast::default() };
    scenario.broadcasts.insert("table".into(), table);
    let data = make(&scenario)?;
    let Contents::Map { keys, values } = &*data.tables["table"][0] else { panic!("not a map") };
    Ok(keys.iter().zip(values.iter()).map(|(key, value)| format!("{key}={value}")).collect())
}

/// The map from the column `ip` of a file.
fn entries(name: &str, contents: &str) -> Result<Vec<String>, String> {
    entries_at(&folder(&[(name, contents.as_bytes())]).path().join(name))
}

fn texts<'a>(table: &'a Table, column: &str) -> Vec<&'a str> {
    table.columns[column].texts.iter().collect()
}

#[track_caller]
fn refused<T: std::fmt::Debug>(result: Result<T, String>, phrases: &[&str]) {
    let message = result.expect_err(&format!("no error with {phrases:?}"));
    assert!(phrases.iter().all(|phrase| message.contains(phrase)), "no {phrases:?} in: {message}");
}
