//! A first scenario for a user's files, from their columns.

use std::path::Path;

use super::{DataError, DataStore, KindUse, error::quoted, files::same_name, headings};
use crate::{Broadcast, KeyColumns, Malformed, Scenario};

/// The most columns that a guessed key has.
const MOST_KEY_COLUMNS: usize = 4;

/// The text of a scenario that looks the rows of `input` up in each table, and counts hits and
/// misses. It has been read with its files, so it runs. `here` leads from its folder to the
/// current one.
pub fn scenario_for_files(
    input: &Path,
    tables: &[impl AsRef<Path>],
    here: &Path,
    kinds: &[KindUse],
) -> Result<String, DataError> {
    let columns = column_names(input)?;
    let mut scenario = Scenario::default();
    scenario.input.file = Some(input.into());
    scenario.input.key = KeyColumns(columns[..1].to_vec());
    let (mut sections, mut steps) = (String::new(), vec!["add:records".to_owned()]);
    let mut accumulators = String::from("\n[[accumulator]]\nname = \"records\"\n");
    for (index, path) in tables.iter().map(AsRef::as_ref).enumerate() {
        let (name, own) = (table_name(path, &scenario), column_names(path)?);
        let table = keyed_table(path, &own, &columns, kinds)?;
        let (key, lookup_by) =
            (table.file_key(&scenario.input).clone(), table.input_key(&scenario.input).clone());
        sections += &format!(
            "\n# Columns: {}\n[broadcasts.{name}]\nfile = {}\nkey = {} # the table's columns\nlookup_by = {} # the input's\n",
            listed(&own),
            path_value(here, path),
            key_value(&key),
            key_value(&lookup_by),
        );
        steps.extend([format!("lookup:{name}"), format!("add:in_{name},not_in_{name}")]);
        for (prefix, when) in [("in", "hit"), ("not_in", "miss")] {
            accumulators +=
                &format!("\n[[accumulator]]\nname = \"{prefix}_{name}\"\nwhen = \"{when}\"\n");
        }
        if index == 0 {
            scenario.input.key = lookup_by;
        }
        scenario.broadcasts.insert(name, table);
    }
    let keep = malformed_line(&scenario, kinds)?;
    Ok(format!(
        "# The keys were guessed from the columns' names: check them. `castally schema --markdown` lists every setting.\n\
         \n# Columns: {}\n[input]\nfile = {}\nkey = {}\n{keep}{sections}\
         \n[job]\n# A filter is a step too, as in \"filter:COLUMN > 0 and TABLE.COLUMN == 'text'\".\nsteps = {}\n{accumulators}\
         \n# To total a column, add this, and \"add:total\" to the steps:\n\
         # [[accumulator]]\n# name = \"total\"\n# kind = \"sum-by-key\"\n# of = \"COLUMN\"\n# by = \"TABLE.COLUMN\"\n\
         \n# To see what failing tasks do to the totals:\n# [faults]\n# task_failure = 0.2\n",
        listed(&columns),
        path_value(here, input),
        key_value(&scenario.input.key),
        toml::Value::from(steps),
    ))
}

fn column_names(path: &Path) -> Result<Vec<String>, DataError> {
    let names = Vec::from_iter(headings(path)?.into_iter().map(|heading| heading.name));
    if names.is_empty() {
        Err(DataError::in_file(path, "the file has no columns"))
    } else {
        Ok(names)
    }
}

/// The table, keyed by as few of the columns that it shares with the input as tell its rows apart.
fn keyed_table(
    path: &Path,
    own: &[String],
    of_input: &[String],
    kinds: &[KindUse],
) -> Result<Broadcast, DataError> {
    let stem = stem(path);
    let partner = |column: &String| {
        // `id` in customers.csv is the input's `customer_id`, even if the input has an `id` too.
        let names = [
            format!("{}_{column}", stem.trim_end_matches('s')),
            format!("{stem}_{column}"),
            column.clone(),
        ];
        let found = names.iter().find_map(|name| of_input.iter().find(|it| same_name(it, name)));
        Some((column.clone(), found?.clone()))
    };
    let (key, lookup_by): (Vec<_>, Vec<_>) =
        own.iter().filter_map(partner).take(MOST_KEY_COLUMNS).unzip();
    let mut failure = DataError::in_file(path, "it shares no column's name with the input")
        .fix(format!("its columns are {}, and the input's are {}", listed(own), listed(of_input)))
        .fix("run this without that --table, and add the table with its `key` and `lookup_by`");
    for width in 1..=key.len() {
        let table = Broadcast {
            file: Some(path.into()),
            key: Some(KeyColumns(key[..width].to_vec())),
            lookup_by: Some(KeyColumns(lookup_by[..width].to_vec())),
            ..Broadcast::default()
        };
        let mut trial = Scenario {
            broadcasts: [("table".into(), table.clone())].into(),
            ..Scenario::default()
        };
        trial.input.records = 0;
        match DataStore::default().data(&trial, kinds) {
            Ok(_) => return Ok(table),
            Err(error) => failure = error,
        }
    }
    Err(failure)
}

/// The line that an input with malformed rows needs.
fn malformed_line(scenario: &Scenario, kinds: &[KindUse]) -> Result<&'static str, DataError> {
    let mut trial = Scenario { broadcasts: Default::default(), ..scenario.clone() };
    trial.input.malformed = Malformed::Keep;
    trial.input.columns = scenario
        .broadcasts
        .values()
        .flat_map(|it| it.input_key(&scenario.input).0.clone())
        .collect();
    Ok(match DataStore::default().data(&trial, kinds)?.input.malformed.is_empty() {
        true => "",
        false => "malformed = \"keep\" # some rows are; when = \"malformed\" counts them\n",
    })
}

fn stem(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.split('.').next().unwrap_or_default().into()
}

/// A name for a table that no other has, from that of its file.
fn table_name(path: &Path, scenario: &Scenario) -> String {
    let mut name = stem(path).replace(|it: char| !it.is_ascii_alphanumeric(), "_");
    while name.is_empty() || name == crate::MAIN_TABLE || scenario.broadcasts.contains_key(&name) {
        name.push('_');
    }
    name
}

fn listed(columns: &[String]) -> String {
    columns.iter().map(|column| quoted(column)).collect::<Vec<_>>().join(", ")
}

fn path_value(here: &Path, path: &Path) -> toml::Value {
    here.join(path).display().to_string().into()
}

fn key_value(key: &KeyColumns) -> toml::Value {
    crate::keys::Setting::write(key)
}
