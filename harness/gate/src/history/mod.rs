//! Runs kept in one SQLite file, and the change points in them.

mod drift;
mod file;
mod review;
mod series;
mod standing;
mod steps;
mod write;

use std::path::{Path, PathBuf};

use castally_results::Results;
pub use drift::drifts;
pub use file::Problem;
pub(crate) use review::Trend;
pub use review::{Change, Review, SeriesName, Watch};
use rusqlite::{Connection, Transaction, TransactionBehavior, params};
pub(crate) use series::{MIN_RUNS, Noise};
pub use series::{Run, Series};
pub use standing::State;
pub use steps::{Step, find as find_steps};
pub use write::Added;

use crate::{Policy, default_label};

/// The name under which a point's verdict is kept, as an exact counter: 1 if it failed.
pub const FAILED: &str = "failed";

#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct HistoryError {
    pub path: PathBuf,
    pub problem: Problem,
}

pub struct History {
    path: PathBuf,
    connection: Connection,
}

impl History {
    pub fn open(path: &Path) -> Result<Self, HistoryError> {
        let connection = file::open(path).map_err(at(path))?;
        Ok(Self { path: path.into(), connection })
    }

    pub fn open_or_create(path: &Path) -> Result<Self, HistoryError> {
        if !path.exists() {
            file::create(path).map_err(at(path))?;
        }
        Self::open(path)
    }

    /// Adds runs, each with its commit, either all or none. Adding a run again changes nothing.
    /// Without a `machine`, each run gets the [`default_label`] of its own.
    pub fn add<'a>(
        &mut self,
        runs: impl IntoIterator<Item = (&'a Results, &'a str)>,
        machine: Option<&str>,
    ) -> Result<Vec<Added>, HistoryError> {
        self.transact(TransactionBehavior::Immediate, |history| {
            let add = |(results, commit): (&Results, &str)| {
                let label = machine.map_or_else(|| default_label(&results.machine), String::from);
                write::add(history, results, commit, &label)
            };
            runs.into_iter().map(add).collect()
        })
    }

    /// The commits of its runs, the latest run first.
    pub fn commits(&mut self) -> Result<Vec<String>, HistoryError> {
        self.transact(TransactionBehavior::Deferred, |history| {
            let mut runs = history.prepare("SELECT commit_id FROM runs ORDER BY started DESC")?;
            Ok(runs.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
        })
    }

    /// The series of a machine, for [`compare_stored`](crate::compare_stored).
    pub fn series(&mut self, machine: &str) -> Result<Vec<Series>, HistoryError> {
        self.transact(TransactionBehavior::Deferred, |history| {
            series::read(history, Some(machine), |_, is_counter| !is_counter)
        })
    }

    /// The change points of one machine's series, or of all.
    pub fn review(
        &mut self,
        machine: Option<&str>,
        policy: &Policy,
    ) -> Result<Review, HistoryError> {
        self.transact(TransactionBehavior::Deferred, |history| {
            let wanted = |metric: &str, is_counter| is_counter || policy.gates(metric);
            Ok(Review::of(&series::read(history, machine, wanted)?, policy))
        })
    }

    /// Records that these changes, from a review of this history, are the new normal.
    pub fn accept(&mut self, changes: &mut [Change], reason: &str) -> Result<(), HistoryError> {
        self.transact(TransactionBehavior::Immediate, |history| {
            for change in changes {
                let (metric, latest_run) = change.rows;
                history.execute(
                    "INSERT OR REPLACE INTO acceptances VALUES (?, ?, ?, ?)",
                    params![metric, change.first_after.row, latest_run, reason],
                )?;
                (change.state, change.reason) = (State::Accepted, Some(reason.into()));
            }
            Ok(())
        })
    }

    fn transact<T>(
        &mut self,
        behavior: TransactionBehavior,
        work: impl FnOnce(&Transaction) -> Result<T, Problem>,
    ) -> Result<T, HistoryError> {
        let attempt = || {
            let transaction = self.connection.transaction_with_behavior(behavior)?;
            let outcome = work(&transaction)?;
            transaction.commit()?;
            Ok(outcome)
        };
        attempt().map_err(at(&self.path))
    }
}

fn at(path: &Path) -> impl FnOnce(Problem) -> HistoryError {
    |problem| HistoryError { path: path.into(), problem }
}
