//! The events that the audit uses, from their lines.

use std::{borrow::Cow, collections::HashMap};

use memchr::memmem;
use serde::Deserialize;

use crate::search::{Json, key};

pub(crate) enum Event<'a> {
    LogStart {
        version: String,
    },
    Environment(HashMap<String, String>),
    ApplicationStart {
        name: String,
        user: Option<String>,
    },
    ApplicationEnd,
    ExecutorAdded {
        host: String,
        cores: u32,
    },
    ExecutorRemoved {
        reason: String,
    },
    JobEnd {
        succeeded: bool,
    },
    StageSubmitted {
        stage: StageInfo,
        query: Option<Query>,
    },
    TaskEnd(TaskEnd<'a>),
    /// The driver stored a piece of a broadcast, or with no `bytes` dropped it.
    BroadcastPiece {
        broadcast: u64,
        piece: u32,
        bytes: Option<u64>,
    },
    Other,
}

#[derive(Deserialize)]
pub(crate) struct StageInfo {
    #[serde(rename = "Stage ID")]
    pub id: u32,
    #[serde(rename = "Stage Attempt ID", default)]
    pub attempt: u32,
    #[serde(rename = "Stage Name", default)]
    pub name: String,
    #[serde(rename = "Number of Tasks")]
    pub tasks: u32,
    #[serde(rename = "RDD Info", default)]
    pub rdds: Vec<RddInfo>,
}

#[derive(Deserialize)]
pub(crate) struct RddInfo {
    #[serde(rename = "RDD ID")]
    pub id: u32,
    /// JSON inside a string, with the name of the operation.
    #[serde(rename = "Scope")]
    pub scope: Option<String>,
    #[serde(rename = "Callsite", default)]
    pub call_site: String,
    #[serde(rename = "Parent IDs", default)]
    pub parents: Vec<u32>,
    #[serde(rename = "Storage Level", default)]
    pub storage: StorageLevel,
    #[serde(rename = "Number of Partitions")]
    pub partitions: u32,
}

#[derive(Default, Deserialize)]
pub(crate) struct StorageLevel {
    #[serde(rename = "Use Disk")]
    disk: bool,
    #[serde(rename = "Use Memory")]
    memory: bool,
    #[serde(rename = "Replication")]
    replication: u32,
}

impl StorageLevel {
    pub fn stores(&self) -> bool {
        (self.disk || self.memory) && self.replication > 0
    }
}

/// The SQL execution that a stage belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Query {
    Batch(u64),
    Streaming,
}

pub(crate) struct TaskEnd<'a> {
    pub stage: u32,
    pub stage_attempt: u32,
    pub is_map: bool,
    pub outcome: Outcome,
    /// Its place among the tasks of its stage attempt.
    pub index: u32,
    /// Logs have this from Spark 3.3 on.
    pub partition: Option<u32>,
    pub is_retry: bool,
    pub is_speculative: bool,
    /// What the driver merged into users' accumulators.
    pub updates: Vec<Update<'a>>,
    line: Json<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    Success,
    Failed,
    FetchFailed,
    /// Spark stopped it, for one because another attempt won.
    Killed,
    /// No attempt: an earlier success is logged again because its output was lost.
    Resubmitted,
}

#[derive(Deserialize)]
pub(crate) struct Update<'a> {
    #[serde(rename = "ID")]
    pub id: u64,
    #[serde(rename = "Name", borrow, default)]
    pub name: Cow<'a, str>,
    #[serde(rename = "Update")]
    update: Option<serde_json::Value>,
    /// The running value, with this update.
    #[serde(rename = "Value")]
    value: Option<serde_json::Value>,
    #[serde(rename = "Metadata")]
    metadata: Option<String>,
}

impl Update<'_> {
    /// The texts of the update and of the running value.
    pub fn texts(&self) -> Option<[Cow<'_, str>; 2]> {
        let both = [self.update.as_ref()?, self.value.as_ref()?];
        Some(both.map(|json| json.as_str().map_or_else(|| json.to_string().into(), Cow::from)))
    }
}

/// How much a task read. Reading a cached block counts as input.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Reads {
    pub input_bytes: u64,
    shuffle_records: u64,
}

impl TaskEnd<'_> {
    pub fn reads(&self) -> Option<Reads> {
        let shuffle_records = self.line.get(key!("Total Records Read")).unwrap_or(0);
        Some(Reads { input_bytes: self.line.get(key!("Bytes Read")).ok()?, shuffle_records })
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum EventError {
    #[error("it is not one whole JSON object")]
    NotAnObject,
    #[error("it has no {0}")]
    Missing(String),
    #[error("its {0} is wrong: {1}")]
    Wrong(String, serde_json::Error),
}

/// Whether the event that starts so may be one that [`parse`] reads.
pub(crate) fn matters(start: &[u8]) -> bool {
    let large =
        ["SparkListenerTaskEnd", "SparkListenerStageSubmitted", "SparkListenerEnvironmentUpdate"];
    Json(start).get(key!("Event")).map_or(true, |name: &str| large.contains(&name))
}

pub(crate) fn parse(line: &[u8]) -> Result<Event<'_>, EventError> {
    if !(line.starts_with(b"{") && line.ends_with(b"}")) {
        return Err(EventError::NotAnObject);
    }
    let line = Json(line);
    let name: &str = line.get(key!("Event"))?;
    Ok(match name.strip_prefix("SparkListener").unwrap_or_default() {
        "TaskEnd" => Event::TaskEnd(task_end(line)?),
        "StageSubmitted" => {
            let execution = line.get::<&str>(key!("spark.sql.execution.id")).ok();
            let query = match line.after(key!("sql.streaming.queryId")).next() {
                Some(_) => Some(Query::Streaming),
                None => execution.and_then(|id| id.parse().ok()).map(Query::Batch),
            };
            Event::StageSubmitted { stage: line.get(key!("Stage Info"))?, query }
        }
        "BlockUpdated" => block_updated(line)?,
        "JobEnd" => {
            Event::JobEnd { succeeded: line.get::<&str>(key!("Result"))? == "JobSucceeded" }
        }
        "ExecutorAdded" => Event::ExecutorAdded {
            host: line.get(key!("Host"))?,
            cores: line.get(key!("Total Cores"))?,
        },
        "ExecutorRemoved" => {
            Event::ExecutorRemoved { reason: line.get(key!("Removed Reason")).unwrap_or_default() }
        }
        "LogStart" => Event::LogStart { version: line.get(key!("Spark Version"))? },
        "EnvironmentUpdate" => {
            Event::Environment(line.get(key!("Spark Properties")).unwrap_or_default())
        }
        "ApplicationStart" => Event::ApplicationStart {
            name: line.get(key!("App Name"))?,
            user: line.get(key!("User")).ok(),
        },
        "ApplicationEnd" => Event::ApplicationEnd,
        _ => Event::Other,
    })
}

fn task_end(line: Json<'_>) -> Result<TaskEnd<'_>, EventError> {
    let outcome = match line.get(key!("Reason"))? {
        "Success" => Outcome::Success,
        "FetchFailed" => Outcome::FetchFailed,
        "TaskKilled" | "TaskCommitDenied" => Outcome::Killed,
        "Resubmitted" => Outcome::Resubmitted,
        _ => Outcome::Failed,
    };
    Ok(TaskEnd {
        stage: line.get(key!("Stage ID"))?,
        stage_attempt: line.get(key!("Stage Attempt ID"))?,
        is_map: line.get::<&str>(key!("Task Type"))? == "ShuffleMapTask",
        outcome,
        index: line.get(key!("Index"))?,
        // It is -1 in a log that was written by an old Spark and rewritten by a new one.
        partition: line.get(key!("Partition ID")).ok(),
        is_retry: line.get::<u32>(key!("Attempt"))? > 0,
        is_speculative: line.get(key!("Speculative"))?,
        updates: if outcome == Outcome::Success { updates(line)? } else { Vec::new() },
        line,
    })
}

/// Spark marks its own metrics as internal, by a flag, their name or their metadata.
fn updates(line: Json<'_>) -> Result<Vec<Update<'_>>, EventError> {
    let mut updates = Vec::new();
    for rest in line.after(key!("Internal")).filter(|rest| rest.0.starts_with(b"false")) {
        let before = &line.0[..line.0.len() - rest.0.len()];
        let id = memmem::rfind_iter(before, b"\"ID\"")
            .find(|&at| Json(&before[at + 4..]).past_colon().is_some());
        let start = id.and_then(|id| memchr::memrchr(b'{', &before[..id]));
        let start = start.ok_or_else(|| EventError::Missing("\"ID\"".into()))?;
        let update: Update = Json(&line.0[start..]).value(key!("Accumulables"))?;
        let is_sparks = update.name.starts_with("internal.") || update.metadata.is_some();
        if !is_sparks && !update.name.is_empty() {
            updates.push(update);
        }
    }
    Ok(updates)
}

fn block_updated(line: Json<'_>) -> Result<Event<'_>, EventError> {
    let block: Cow<str> = line.get(key!("Block ID"))?;
    let numbers = block.strip_prefix("broadcast_").and_then(|rest| rest.split_once("_piece"));
    let Some((Ok(broadcast), Ok(piece))) = numbers.map(|(id, piece)| (id.parse(), piece.parse()))
    else {
        return Ok(Event::Other);
    };
    if line.get::<&str>(key!("Executor ID"))? != "driver" {
        return Ok(Event::Other);
    }
    let size = line.get::<u64>(key!("Memory Size"))?.max(line.get(key!("Disk Size"))?);
    let bytes = line.get::<StorageLevel>(key!("Storage Level"))?.stores().then_some(size);
    Ok(Event::BroadcastPiece { broadcast, piece, bytes })
}
