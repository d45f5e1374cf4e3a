//! The end of an attempt.

use std::{borrow::Cow, sync::LazyLock, time::Duration};

use castally_trace::{
    Attempt, Outcome,
    judge::logged::{LoggedAttempt, LoggedUpdate},
};
use memchr::memmem::{self, Finder};
use serde::Deserialize;
use serde_json::Value;

use super::executor_number;
use crate::search::{EventError, Json, key};

static FALSE: LazyLock<Finder> = LazyLock::new(|| Finder::new("false"));

pub(crate) struct TaskEnd<'a> {
    pub logged: LoggedAttempt,
    /// What the driver merged into users' accumulators.
    pub updates: Vec<LoggedUpdate<'a>>,
    line: Json<'a>,
}

impl TaskEnd<'_> {
    /// Whether it lists accumulators as the first versions of Spark did, with no mark on its own.
    pub fn is_from_spark_1(&self) -> bool {
        let has = |key| self.line.after(key).next().is_some();
        has(key!("Update")) && !has(key!("Internal"))
    }
}

#[derive(Deserialize)]
struct Accumulable<'a> {
    #[serde(rename = "ID")]
    id: u64,
    #[serde(rename = "Name", borrow, default)]
    name: Cow<'a, str>,
    #[serde(rename = "Update")]
    update: Option<Value>,
    #[serde(rename = "Value")]
    value: Option<Value>,
    #[serde(rename = "Metadata")]
    metadata: Option<String>,
}

/// It is none if an earlier success is only logged again, because its output was lost.
pub(super) fn parse(line: Json<'_>) -> Result<Option<TaskEnd<'_>>, EventError> {
    let outcome = match line.get(key!("Reason"))? {
        "Success" => Outcome::Succeeded,
        "FetchFailed" | "ExecutorLostFailure" | "TaskResultLost" => Outcome::Lost,
        "TaskKilled" | "TaskCommitDenied" => Outcome::Discarded,
        "Resubmitted" => return Ok(None),
        _ => Outcome::Failed,
    };
    let info = line.after(key!("Task Info")).next().unwrap_or(line);
    let time = |key| Duration::from_millis(info.find(key).unwrap_or(0));
    let attempt = Attempt {
        job: 0,
        stage: line.get(key!("Stage ID"))?,
        partition: info.get(key!("Index"))?,
        attempt: info.get(key!("Attempt"))?,
        executor: executor_number(info.find(key!("Executor ID")).unwrap_or_default()),
        start: time(key!("Launch Time")),
        end: time(key!("Finish Time")),
        outcome,
        evaluated: Vec::new(),
    };
    let logged = LoggedAttempt {
        attempt,
        // It is -1 in a log that was written by an old Spark and rewritten by a new one.
        partition: info.find(key!("Partition ID")),
        stage_attempt: line.get(key!("Stage Attempt ID"))?,
        writes_shuffle: line.get::<&str>(key!("Task Type"))? == "ShuffleMapTask",
        is_speculative: info.get(key!("Speculative"))?,
        is_late: false,
        input_bytes: line.find(key!("Bytes Read")),
    };
    let updates = if outcome == Outcome::Succeeded { updates(info)? } else { Vec::new() };
    Ok(Some(TaskEnd { logged, updates, line }))
}

/// Spark marks its own metrics as internal, by a flag, their name or their metadata.
fn updates(line: Json<'_>) -> Result<Vec<LoggedUpdate<'_>>, EventError> {
    let mut updates = Vec::new();
    // There are far fewer of these than of the flag's key.
    for at in FALSE.find_iter(line.0) {
        let before = line.0[..at].trim_ascii_end().strip_suffix(b":").unwrap_or_default();
        if !before.trim_ascii_end().ends_with(b"\"Internal\"") {
            continue;
        }
        let id = memmem::rfind_iter(before, b"\"ID\"")
            .find(|&at| Json(&before[at + 4..]).past_colon().is_some());
        let start = id.and_then(|id| memchr::memrchr(b'{', &before[..id]));
        let start = start.ok_or_else(|| EventError::Missing("\"ID\"".into()))?;
        let Accumulable { id, name, update, value, metadata } =
            Json(&line.0[start..]).value(key!("Accumulables"))?;
        let is_users = !name.is_empty() && !name.starts_with("internal.") && metadata.is_none();
        if let (true, Some(update), Some(value)) = (is_users, update, value) {
            updates.push(LoggedUpdate { id, name, update: text(update), value: text(value) });
        }
    }
    Ok(updates)
}

fn text(json: Value) -> Cow<'static, str> {
    match json {
        Value::String(text) => text.into(),
        other => other.to_string().into(),
    }
}
