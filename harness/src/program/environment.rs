//! What every process of a point has at hand: the scenario, its input and its tables.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::File,
    io::{self, BufReader},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use castally_engine::{Task, TaskError};
use castally_scenario::{
    Accumulator, LookupBy, Scenario,
    data::{CellType, Contents, Table, Texts},
};
use memmap2::MmapOptions;
use serde::{Deserialize, Serialize};

use super::payload::{Handle, Searchable, Value};
use crate::{Castally, kinds::Kind, tally::Tally};

pub struct Environment {
    pub scenario: Scenario,
    /// The versions of each table.
    pub tables: BTreeMap<String, Vec<TableSource>>,
    /// The driver's values, where simulated executors read those in place of copies of their own.
    pub shared_values: Option<Vec<Arc<Value>>>,
    pub castally: Castally,
    pub rows: u64,
    /// The zero of each accumulator, in the scenario's order.
    pub tallies: Vec<Box<dyn Tally>>,
    pub cell_types: Vec<CellType>,
    /// The tables whose columns the scenario uses.
    pub joined_tables: BTreeSet<String>,
    input: Stored<Table>,
    indexes: Mutex<BTreeMap<(String, usize), Arc<Value>>>,
}

/// As much of the input as a driver needs, which spares it reading the rows.
#[derive(Clone, Serialize, Deserialize)]
pub struct Outline {
    rows: u64,
    /// For each accumulator.
    cell_types: Vec<CellType>,
    joined_tables: BTreeSet<String>,
}

impl Outline {
    pub fn of(castally: &Castally, scenario: &Scenario, input: &Table) -> Self {
        let cell_type = |accumulator: &Accumulator| {
            input.cell_type(accumulator, kind(castally, accumulator).usage().reads)
        };
        let cell_types = scenario.accumulators.iter().map(cell_type).collect();
        let joined_tables = input.found.values().map(|found| found.table.clone()).collect();
        Self { rows: input.rows as u64, cell_types, joined_tables }
    }
}

fn kind<'a>(castally: &'a Castally, accumulator: &Accumulator) -> &'a dyn Kind {
    &**castally.kinds.get(&accumulator.kind).expect("scenarios name only known kinds")
}

type TableSource = Stored<Contents>;

/// Data that is in memory, or that is read from a file when it is first needed.
pub struct Stored<T> {
    file: Option<PathBuf>,
    read: fn(&Path) -> io::Result<T>,
    loaded: OnceLock<Result<Arc<T>, String>>,
}

impl<T> Stored<T> {
    pub fn in_memory(data: Arc<T>) -> Self {
        Self {
            file: None,
            read: |_| Err(io::ErrorKind::NotFound.into()),
            loaded: OnceLock::from(Ok(data)),
        }
    }

    /// Reads the file without keeping what it holds.
    pub fn fresh(&self) -> io::Result<Arc<T>> {
        match &self.file {
            Some(file) => (self.read)(file).map(Arc::new),
            None => self.kept().cloned(),
        }
    }

    pub fn kept(&self) -> io::Result<&Arc<T>> {
        let loaded = self.loaded.get_or_init(|| self.fresh().map_err(|error| error.to_string()));
        loaded
            .as_ref()
            .map_err(|reason| io::Error::other(format!("could not read the data: {reason}")))
    }
}

impl Stored<Table> {
    pub fn input_file(file: PathBuf) -> Self {
        Self { file: Some(file), read: map_for_good, loaded: OnceLock::new() }
    }
}

/// All executors share one copy of the input this way. Its pages are mapped now, and not in the
/// first sample.
fn map_for_good(file: &Path) -> io::Result<Table> {
    let file = File::open(file)?;
    // SAFETY: the file lies in the run's private folder, and is never written again.
    #[allow(unsafe_code)]
    let mapped = unsafe { MmapOptions::new().populate().map(&file)? };
    Table::view(Box::leak(Box::new(mapped)))
}

impl Stored<Contents> {
    pub fn table_file(file: PathBuf) -> Self {
        Self {
            file: Some(file),
            read: |file| Contents::read_from(BufReader::new(File::open(file)?)),
            loaded: OnceLock::new(),
        }
    }
}

impl Environment {
    pub fn new(
        castally: &Castally,
        scenario: Scenario,
        Outline { rows, cell_types, joined_tables }: Outline,
        input: Stored<Table>,
        tables: BTreeMap<String, Vec<TableSource>>,
    ) -> Self {
        let zero =
            |(accumulator, cell_type)| kind(castally, accumulator).zero(accumulator, cell_type);
        let tallies =
            scenario.accumulators.iter().zip(cell_types.iter().copied()).map(zero).collect();
        let castally = castally.clone();
        Self {
            scenario,
            tables,
            shared_values: None,
            castally,
            rows,
            tallies,
            cell_types,
            joined_tables,
            input,
            indexes: Mutex::default(),
        }
    }

    pub fn input(&self) -> io::Result<&Table> {
        self.input.kept().map(|input| &**input)
    }

    /// Each row's key for lookups in `table`, or else for shuffles.
    pub fn keys(&self, table: Option<&str>) -> io::Result<&Texts> {
        Ok(self.input()?.keys(&self.scenario, table))
    }

    pub fn table(&self, name: &str, version: u32) -> &TableSource {
        let versions = &self.tables[name];
        &versions[version as usize % versions.len()]
    }

    /// A version of a table that is not broadcast, as a map that this process keeps.
    pub(super) fn indexed(&self, name: &str, version: u32) -> io::Result<Arc<Value>> {
        let place = (name.to_owned(), version as usize % self.tables[name].len());
        let mut indexes = self.indexes.lock().unwrap_or_else(PoisonError::into_inner);
        let contents = self.table(name, version).kept()?;
        Ok(indexes
            .entry(place)
            .or_insert_with(|| Value::shards(contents, 1).remove(0).into())
            .clone())
    }

    /// Loads what tasks would otherwise load in the first sample, and keep.
    pub fn index_found_tables(&self) -> io::Result<()> {
        let is_broadcast = self.scenario.job.lookup == LookupBy::Broadcast;
        for table in self.joined_tables.iter().filter(|_| !is_broadcast) {
            (0..self.tables[table].len() as u32)
                .try_for_each(|it| self.indexed(table, it).map(drop))?;
        }
        Ok(())
    }
}

impl Handle {
    pub fn read(&self, task: &Task) -> Result<Arc<dyn Searchable>, TaskError> {
        self.read_or(task, |number| {
            let values = task.resident::<Environment>().ok()?.shared_values.as_ref()?;
            values.get(number as usize).cloned()
        })
    }
}
