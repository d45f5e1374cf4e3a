//! Writes runs into a history.

use std::collections::HashSet;

use castally_results::{Better, Point, Results, Unit, Verdict};
use rusqlite::{OptionalExtension, Params, Transaction, params};
use serde::Serialize;
use serde_json::json;

use super::{FAILED, Problem};
use crate::{context::context, matching::PointKey, robust::undisturbed};

/// What adding a run did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Added {
    pub id: String,
    pub commit: String,
    pub machine: String,
    /// Points that the history did not have: none if the run was added before, unless it has
    /// been resumed since.
    pub points_added: usize,
    pub points_known: usize,
    /// Points that the run did not measure, which are not kept.
    pub points_skipped: usize,
}

pub(super) fn add(
    history: &Transaction,
    results: &Results,
    commit: &str,
    machine: &str,
) -> Result<Added, Problem> {
    let run = add_run(history, results, commit, machine)?;
    let mut added = Added {
        id: results.id.clone(),
        commit: commit.into(),
        machine: machine.into(),
        points_added: 0,
        points_known: 0,
        points_skipped: 0,
    };
    let mut seen = HashSet::new();
    for point in &results.points {
        let key = PointKey::of(point);
        if point.verdict == Verdict::Skipped {
            added.points_skipped += 1;
            continue;
        }
        let name = point.name();
        if !seen.insert(key.clone()) {
            return Err(Problem::Conflict(format!("run {} has {name} twice", results.id)));
        }
        let series = row_id(
            history,
            "INSERT INTO series (machine, scenario, backend, params, name) VALUES (?, ?, ?, ?, ?)
             ON CONFLICT DO UPDATE SET name = excluded.name RETURNING series",
            params![machine, key.scenario, key.backend, key.params, name],
        )?;
        let mut known =
            history.prepare_cached("SELECT 1 FROM points WHERE series = ? AND run = ?")?;
        if known.exists([series, run])? {
            added.points_known += 1;
            continue;
        }
        let context = row_id(
            history,
            "INSERT INTO contexts (json) VALUES (?)
             ON CONFLICT DO UPDATE SET json = json RETURNING context",
            [json!(context(results, point)).to_string()],
        )?;
        history
            .prepare_cached("INSERT INTO points VALUES (?, ?, ?)")?
            .execute([series, run, context])?;
        add_figures(history, series, run, point)?;
        added.points_added += 1;
    }
    Ok(added)
}

fn add_run(
    history: &Transaction,
    results: &Results,
    commit: &str,
    machine: &str,
) -> Result<i64, Problem> {
    let id = &results.id;
    let known: Option<(i64, String, String)> = history
        .query_row("SELECT run, commit_id, machine FROM runs WHERE id = ?", [id], |row| {
            row.try_into()
        })
        .optional()?;
    match known {
        Some((run, its_commit, its_machine)) if its_commit == commit && its_machine == machine => {
            Ok(run)
        }
        Some((_, commit, machine)) => Err(Problem::Conflict(format!(
            "run {id} is already there, for commit {commit} on machine \"{machine}\""
        ))),
        None => row_id(
            history,
            "INSERT INTO runs (id, started, commit_id, machine) VALUES (?, ?, ?, ?) RETURNING run",
            params![id, results.started.as_microsecond(), commit, machine],
        ),
    }
}

/// The figures of a point that failed are not to be trusted, so only its verdict is kept.
fn add_figures(history: &Transaction, series: i64, run: i64, point: &Point) -> Result<(), Problem> {
    let failed = point.verdict == Verdict::Fail;
    let verdict = (FAILED, true, Unit::Count, Better::Lower, f64::from(failed));
    let metrics = (point.metrics.iter())
        .filter(|(_, metric)| !failed && metric.better != Better::Neither)
        .map(|(name, metric)| {
            (&name[..], metric.exact, metric.unit, metric.better, undisturbed(metric))
        });
    for (name, exact, unit, better, figure) in metrics.chain([verdict]) {
        // A metric that has once varied within a run is never again held to be exact.
        let metric = row_id(
            history,
            "INSERT INTO metrics (series, name, exact, unit, better) VALUES (?, ?, ?, ?, ?)
             ON CONFLICT DO UPDATE SET exact = exact AND excluded.exact RETURNING metric",
            params![series, name, exact, json!(unit).to_string(), json!(better).to_string()],
        )?;
        let mut insert = history.prepare_cached("INSERT INTO figures VALUES (?, ?, ?)")?;
        insert.execute(params![metric, run, figure])?;
    }
    Ok(())
}

fn row_id(history: &Transaction, upsert: &str, values: impl Params) -> Result<i64, Problem> {
    Ok(history.prepare_cached(upsert)?.query_row(values, |row| row.get(0))?)
}
