//! The tables that SQL queries broadcast, and the broadcasts that failed.

use std::collections::HashMap;

use serde::Serialize;

use super::plan::{Metric, Operator, Plan, hash};
use crate::report;

/// A table that was broadcast, once or more. Figures are those of its largest or slowest time.
#[derive(Clone, Debug, Serialize)]
pub struct SqlBroadcast {
    /// What its plan reads.
    pub table: String,
    /// The first query that broadcast it.
    pub query: String,
    pub times: u64,
    /// In the driver's memory, once built.
    pub bytes: u64,
    pub rows: Option<u64>,
    pub collect_seconds: Option<f64>,
    pub build_seconds: Option<f64>,
    pub broadcast_seconds: Option<f64>,
    /// Of all its times together.
    pub total_seconds: f64,
    pub nearest_limit: Limit,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Limit {
    pub setting: &'static str,
    /// In seconds for the timeout, and in bytes for the others.
    pub value: f64,
    /// How much of it the broadcast used.
    pub share: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct BroadcastFailure {
    pub kind: FailureKind,
    pub query: String,
    /// The first sentence of Spark's error.
    pub message: String,
    /// For a timeout: how long Spark waited.
    pub seconds: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailureKind {
    Timeout,
    TooLarge,
    OutOfMemory,
}

impl Limit {
    pub const TIMEOUT: &str = "spark.sql.broadcastTimeout";
    const SIZE: &str = "spark.sql.maxBroadcastTableSize";
    const MEMORY: &str = "spark.driver.memory";
}

impl BroadcastFailure {
    pub(super) fn from_error(error: &str, query: &str) -> Option<Self> {
        let phrases = [
            ("Could not execute broadcast in ", FailureKind::Timeout),
            ("Cannot broadcast the table", FailureKind::TooLarge),
            ("Not enough memory to build and broadcast", FailureKind::OutOfMemory),
        ];
        let (start, phrase, kind) = phrases
            .into_iter()
            .find_map(|(phrase, kind)| Some((error.find(phrase)?, phrase, kind)))?;
        let sentence = error[start..].lines().next()?.split(". ").next()?.trim_end_matches('.');
        let seconds =
            sentence.get(phrase.len()..).and_then(|rest| rest.split(' ').next()?.parse().ok());
        Some(Self {
            kind,
            query: query.into(),
            message: sentence.chars().take(200).collect(),
            seconds,
        })
    }
}

/// What bounds a broadcast.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    bytes: u64,
    pub driver_memory: Option<u64>,
    /// Absent if there is none, or if adaptive execution ignores it.
    pub timeout: Option<f64>,
}

impl Default for Bounds {
    fn default() -> Self {
        Self { bytes: 8 << 30, driver_memory: None, timeout: Some(300.0) }
    }
}

impl Bounds {
    pub fn with(self, settings: &HashMap<String, String>) -> Self {
        let bytes = settings.get(Limit::SIZE).and_then(|text| report::size(text, 'b'));
        let timeout = settings.get(Limit::TIMEOUT).and_then(|text| {
            let digits = text.trim().trim_end_matches(char::is_alphabetic);
            let unit = match &text.trim()[digits.len()..] {
                "ms" => 0.001,
                "m" | "min" => 60.0,
                "h" => 3600.0,
                _ => 1.0,
            };
            Some(digits.parse::<i64>().ok()? as f64 * unit)
        });
        let timeout = timeout.or(self.timeout).filter(|seconds| *seconds > 0.0);
        Self { bytes: bytes.unwrap_or(self.bytes), timeout, ..self }
    }

    fn nearest(self, bytes: u64, seconds: f64) -> Limit {
        let limit = |setting, used: f64, value: f64| Limit { setting, value, share: used / value };
        let memory = self.driver_memory.map(|it| limit(Limit::MEMORY, bytes as f64, it as f64));
        let time = self.timeout.map(|timeout| limit(Limit::TIMEOUT, seconds, timeout));
        memory
            .into_iter()
            .chain(time)
            .fold(limit(Limit::SIZE, bytes as f64, self.bytes as f64), nearer)
    }
}

fn nearer(one: Limit, other: Limit) -> Limit {
    if other.share > one.share { other } else { one }
}

/// A broadcast in a plan, which has yet to report its metrics.
pub(super) struct Exchange {
    /// Equal for the same rows of the same table, in any query.
    pub key: u64,
    table: String,
    metrics: Vec<Metric>,
}

impl Exchange {
    /// Those of a plan, each with the id of the metric of its size.
    pub fn all(plan: &mut Plan) -> Vec<(u64, Self)> {
        let count = plan.operators.len();
        let exchange = |index: usize| {
            let operator = Some(&mut plan.operators[index]).filter(|it| it.is_broadcast())?;
            let metrics = std::mem::take(&mut operator.metrics);
            let size = metrics.iter().find(|it| it.name.starts_with("data size"))?.id;
            let below = &plan.subtree(index)[1..];
            let is_source = |it: &&Operator| it.kind().contains("Scan") || it.kind() == "Range";
            let mut sources = Vec::from_iter(below.iter().filter(is_source).map(source_name));
            sources.dedup();
            let table = match &sources[..] {
                [] => "a table".into(),
                [first] => first.clone(),
                [first, rest @ ..] => format!("{first} and {} more", rest.len()),
            };
            let operators = below.iter().filter(|it| !it.is_wrapper());
            let key = operators.fold(0, |key, it| hash((key, rows_of(it), &it.location)));
            // Without a plan below it, nothing shows that it is the same table as another.
            Some((
                size,
                Self { key: if below.is_empty() { hash(size) } else { key }, table, metrics },
            ))
        };
        (0..count).filter_map(exchange).collect()
    }

    pub fn measured(self, values: &[(u64, i64)], query: &str, bounds: Bounds) -> SqlBroadcast {
        let value = |name: &str| {
            let id = self.metrics.iter().find(|metric| metric.name.starts_with(name))?.id;
            u64::try_from(values.iter().find(|(metric, _)| *metric == id)?.1).ok()
        };
        let times = ["time to collect", "time to build", "time to broadcast"];
        let times = times.map(|name| value(name).map(|millis| millis as f64 / 1000.0));
        let total_seconds = times.iter().flatten().fold(0.0, |sum, time| sum + time);
        let bytes = value("data size").unwrap_or(0);
        SqlBroadcast {
            query: query.into(),
            times: 1,
            bytes,
            rows: value("number of output rows"),
            collect_seconds: times[0],
            build_seconds: times[1],
            broadcast_seconds: times[2],
            total_seconds,
            nearest_limit: bounds.nearest(bytes, total_seconds),
            table: self.table,
        }
    }
}

impl SqlBroadcast {
    pub(super) fn absorb(&mut self, again: &Self) {
        let slower = |own: &mut Option<f64>, other: Option<f64>| {
            *own = if other > *own { other } else { *own }
        };
        slower(&mut self.collect_seconds, again.collect_seconds);
        slower(&mut self.build_seconds, again.build_seconds);
        slower(&mut self.broadcast_seconds, again.broadcast_seconds);
        (self.bytes, self.rows) = (self.bytes.max(again.bytes), self.rows.max(again.rows));
        self.times += 1;
        self.total_seconds += again.total_seconds;
        self.nearest_limit = nearer(self.nearest_limit, again.nearest_limit);
    }
}

/// A table's name, or else its first path.
fn source_name(scan: &Operator) -> String {
    let path =
        scan.location.as_deref().and_then(|it| it.split_once('[')?.1.split([',', ']']).next());
    let table = scan.name.split_whitespace().nth(2);
    table.or(path).unwrap_or(scan.name.trim()).into()
}

/// An operator's text without the ids of its columns, which are new each time a table is opened.
/// Rows that come from memory have nothing else to tell them apart.
fn rows_of(operator: &Operator) -> String {
    if operator.kind().contains("Scan")
        && operator.location.is_none()
        && !operator.name.contains('.')
    {
        return operator.stable_text().into();
    }
    let pieces = operator.stable_text().split('#');
    pieces.map(|piece| piece.trim_start_matches(|it: char| it.is_ascii_digit())).collect()
}
