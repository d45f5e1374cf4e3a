//! A history in memory: each series with the course of its metrics.

use std::{collections::HashMap, rc::Rc};

use castally_results::{Better, Unit};
use jiff::Timestamp;
use rusqlite::Transaction;
use serde::Serialize;

use super::{Problem, steps};
use crate::{context::Context, matching::PointKey, policy::is_counter, robust::median};

/// The fewest runs that say anything about the noise between runs.
pub(crate) const MIN_RUNS: usize = 5;
/// The noise of a machine changes, so only this many of the latest runs are asked about it.
const RECENT_RUNS: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Run {
    pub id: String,
    pub commit: String,
    pub started: Timestamp,
    #[serde(skip)]
    pub(super) row: i64,
}

impl Run {
    /// The commit, shortened if it is a full hash.
    pub fn short_commit(&self) -> &str {
        let is_hash = self.commit.len() >= 40 && self.commit.bytes().all(|c| c.is_ascii_hexdigit());
        if is_hash { &self.commit[..10] } else { &self.commit }
    }

    /// Whether this is its commit, or the start of its commit's hash.
    pub fn is_at(&self, commit: &str) -> bool {
        self.commit == commit
            || self.short_commit() != self.commit && self.commit.starts_with(commit)
    }

    /// Runs are in the order in which they started, and then in which they were added.
    pub(super) fn order(&self) -> (Timestamp, i64) {
        (self.started, self.row)
    }
}

/// One point on one machine, over time.
pub struct Series {
    pub(crate) key: PointKey,
    pub(super) name: String,
    pub(super) machine: String,
    /// By the row of the run.
    pub(super) contexts: HashMap<i64, Rc<Context>>,
    pub(super) courses: Vec<Course>,
}

/// One metric of a series: its figure in each run, oldest first.
pub(super) struct Course {
    pub row: i64,
    pub metric: String,
    pub exact: bool,
    pub unit: Unit,
    pub better: Better,
    pub runs: Vec<Rc<Run>>,
    pub values: Vec<f64>,
    pub acceptances: Vec<Acceptance>,
}

pub(super) struct Acceptance {
    pub first_run: Rc<Run>,
    pub latest_run: Rc<Run>,
    pub reason: String,
}

/// How much the logarithm of a run's median varies when nothing changes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Noise {
    pub deviation: f64,
    pub freedom: usize,
}

impl Series {
    /// The noise around the levels between change points, leaving out the runs under judgement.
    pub(crate) fn noise(&self, metric: &str, without: [&str; 2]) -> Option<Noise> {
        let course = self.courses.iter().find(|course| course.metric == metric)?;
        let others = (course.runs.iter().zip(&course.values))
            .filter(|(run, value)| !without.contains(&&run.id[..]) && **value > 0.0);
        let logs: Vec<f64> = others.map(|(_, value)| value.ln()).collect();
        let logs = &logs[logs.len().saturating_sub(RECENT_RUNS)..];
        if logs.len() < MIN_RUNS {
            return None;
        }
        let found = steps::find(logs, &[], 1, 0.0);
        let levels = steps::levels(found.iter().map(|step| step.at), logs.len());
        let squares = levels.iter().flat_map(|level| {
            let centre = median(&logs[level.clone()]);
            logs[level.clone()].iter().map(move |log| (log - centre).powi(2))
        });
        let freedom = logs.len() - levels.len();
        Some(Noise { deviation: (squares.sum::<f64>() / freedom as f64).sqrt(), freedom })
    }
}

/// Reads the series of one machine or of all, with the metrics that `wanted` picks by their name
/// and whether they are exact counters.
pub(super) fn read(
    history: &Transaction,
    machine: Option<&str>,
    wanted: impl Fn(&str, bool) -> bool,
) -> Result<Vec<Series>, Problem> {
    let mut runs = HashMap::new();
    for (row, id, commit, started) in
        rows(history, "SELECT run, id, commit_id, started FROM runs", [])?
    {
        let started = Timestamp::from_microsecond(started)
            .map_err(|error| Problem::Damaged(error.to_string()))?;
        runs.insert(row, Rc::new(Run { id, commit, started, row }));
    }
    let mut contexts = HashMap::new();
    for (row, json) in rows::<(i64, String)>(history, "SELECT context, json FROM contexts", [])? {
        contexts.insert(row, Rc::new(serde_json::from_str::<Context>(&json)?));
    }

    let mut all = Vec::new();
    let sql = "SELECT series, machine, scenario, backend, params, name FROM series
               WHERE machine = coalesce(?, machine) ORDER BY scenario, machine, series";
    for (row, machine, scenario, backend, params, name) in rows(history, sql, [machine])? {
        let key = PointKey { scenario, backend, params };
        let mut series =
            Series { key, name, machine, contexts: HashMap::new(), courses: Vec::new() };
        let series_row: [i64; 1] = [row];
        let sql = "SELECT run, context FROM points WHERE series = ?";
        for (run, context) in rows(history, sql, series_row)? {
            series.contexts.insert(run, referred(&contexts, context)?);
        }
        let sql =
            "SELECT metric, name, exact, unit, better FROM metrics WHERE series = ? ORDER BY name";
        for metric in rows::<MetricRow>(history, sql, series_row)? {
            if wanted(&metric.1, is_counter(metric.2, serde_json::from_str(&metric.3)?)) {
                series.courses.push(read_course(history, metric, &runs)?);
            }
        }
        all.push(series);
    }
    Ok(all)
}

type MetricRow = (i64, String, bool, String, String);

fn read_course(
    history: &Transaction,
    (row, metric, exact, unit, better): MetricRow,
    runs: &HashMap<i64, Rc<Run>>,
) -> Result<Course, Problem> {
    let mut figures = Vec::new();
    let sql = "SELECT run, figure FROM figures WHERE metric = ?";
    for (run, value) in rows::<(i64, f64)>(history, sql, [row])? {
        // Noisy figures are compared as ratios, which zero has none of.
        if value.is_finite() && (exact || value > 0.0) {
            figures.push((referred(runs, run)?, value));
        }
    }
    figures.sort_by_key(|(run, _)| run.order());

    let mut acceptances = Vec::new();
    let sql = "SELECT first_run, latest_run, reason FROM acceptances WHERE metric = ?";
    for (first, latest, reason) in rows(history, sql, [row])? {
        let (first_run, latest_run) = (referred(runs, first)?, referred(runs, latest)?);
        acceptances.push(Acceptance { first_run, latest_run, reason });
    }
    let (unit, better) = (serde_json::from_str(&unit)?, serde_json::from_str(&better)?);
    let (runs, values) = figures.into_iter().unzip();
    Ok(Course { row, metric, exact, unit, better, runs, values, acceptances })
}

fn rows<T>(
    history: &Transaction,
    sql: &str,
    values: impl rusqlite::Params,
) -> Result<Vec<T>, Problem>
where
    T: for<'a> TryFrom<&'a rusqlite::Row<'a>, Error = rusqlite::Error>,
{
    let mut statement = history.prepare(sql)?;
    Ok(statement.query_map(values, |row| row.try_into())?.collect::<Result<_, _>>()?)
}

fn referred<T>(table: &HashMap<i64, Rc<T>>, row: i64) -> Result<Rc<T>, Problem> {
    let found = table.get(&row).cloned();
    found.ok_or_else(|| Problem::Damaged(format!("it refers to a row {row} that it does not have")))
}
