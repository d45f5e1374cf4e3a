//! The durable store of a stream: what each window is to read, its totals, and the progress.

use std::{collections::BTreeMap, ops::Range, path::Path};

use rusqlite::{Connection, OptionalExtension, Result, Row, params, types::Type};
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::observation::{Reading, WindowSeen};

/// `totals` has no key on purpose: only the transaction keeps a window from being stored twice,
/// and the checks would see it if that failed.
const SCHEMA: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    BEGIN;
    PRAGMA user_version = 1;
    CREATE TABLE IF NOT EXISTS plans (
        window INTEGER PRIMARY KEY, first INTEGER NOT NULL, last INTEGER NOT NULL, versions TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS totals (window INTEGER NOT NULL, totals TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS progress (id INTEGER PRIMARY KEY, next_window INTEGER NOT NULL);
    INSERT OR IGNORE INTO progress VALUES (0, 0);
    COMMIT;";

type Versions = BTreeMap<String, u32>;

pub struct Store(Connection);

pub(super) struct Progress {
    pub next_window: u32,
    /// Those of the last window that was planned, which may be the next one.
    pub versions: Versions,
}

impl Store {
    pub fn open(file: &Path) -> Result<Self> {
        Self::on(Connection::open(file)?)
    }

    /// For a simulation, whose driver crashes without its process.
    pub fn in_memory() -> Result<Self> {
        Self::on(Connection::open_in_memory()?)
    }

    fn on(connection: Connection) -> Result<Self> {
        connection.execute_batch(SCHEMA).map(|()| Self(connection))
    }

    /// Forgets every window, for a new sample.
    pub fn clear(&mut self) -> Result<()> {
        self.0.execute_batch("BEGIN; DELETE FROM plans; DELETE FROM totals; UPDATE progress SET next_window = 0; COMMIT;")
    }

    pub(super) fn progress(&self) -> Result<Progress> {
        let last_plan = "SELECT versions FROM plans ORDER BY window DESC LIMIT 1";
        Ok(Progress {
            next_window: self
                .0
                .query_row("SELECT next_window FROM progress", [], |row| row.get(0))?,
            versions: self
                .0
                .query_row(last_plan, [], |row| from_json(row, 0))
                .optional()?
                .unwrap_or_default(),
        })
    }

    /// Stores a window's plan unless it has one, and returns the records of the plan that stands.
    pub(super) fn plan(
        &mut self,
        window: u32,
        records: &Range<u64>,
        versions: &Versions,
    ) -> Result<Range<u64>> {
        let plan =
            params![window, records.start as i64, records.end as i64, json!(versions).to_string()];
        self.0.execute("INSERT OR IGNORE INTO plans VALUES (?, ?, ?, ?)", plan)?;
        self.0.query_row("SELECT first, last FROM plans WHERE window = ?", [window], range)
    }

    pub(super) fn commit(&mut self, window: u32, totals: &[Reading]) -> Result<()> {
        let transaction = self.0.transaction()?;
        transaction.execute(
            "INSERT INTO totals VALUES (?, ?)",
            params![window, json!(totals).to_string()],
        )?;
        transaction.execute("UPDATE progress SET next_window = ?", [window + 1])?;
        transaction.commit()
    }

    pub(super) fn windows(&self) -> Result<Vec<WindowSeen>> {
        let query = "SELECT first, last, window, versions, totals FROM totals JOIN plans USING (window) ORDER BY window";
        let window = |row: &Row| {
            Ok(WindowSeen {
                records: range(row)?,
                window: row.get(2)?,
                versions: from_json(row, 3)?,
                totals: from_json(row, 4)?,
            })
        };
        self.0.prepare(query)?.query_map([], window)?.collect()
    }
}

fn range(row: &Row) -> Result<Range<u64>> {
    Ok(row.get::<_, i64>(0)? as u64..row.get::<_, i64>(1)? as u64)
}

fn from_json<T: DeserializeOwned>(row: &Row, column: usize) -> Result<T> {
    serde_json::from_str(&row.get::<_, String>(column)?).map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into())
    })
}
