//! The events that the audit uses, from their lines.

mod stage;
mod task;

use std::{borrow::Cow, collections::HashMap, time::Duration};

pub(crate) use stage::{RddInfo, StageInfo};
pub(crate) use task::TaskEnd;

use crate::search::{EventError, Json, key};

pub(crate) enum Event<'a> {
    /// Databricks begins each of a log's files so, with the file's number.
    LogStart {
        version: String,
        part: Option<u64>,
    },
    Environment {
        properties: HashMap<String, String>,
        java_command: Option<String>,
    },
    ApplicationStart {
        name: String,
        user: Option<String>,
    },
    ApplicationEnd,
    ExecutorAdded {
        id: String,
        host: String,
        cores: u32,
    },
    ExecutorRemoved {
        id: String,
        reason: String,
        at: Duration,
    },
    JobStart {
        id: u32,
        stages: Vec<u32>,
    },
    JobEnd {
        id: Option<u32>,
        succeeded: bool,
    },
    StageSubmitted {
        stage: StageInfo<'a>,
        execution: Option<u64>,
        /// The ids of the streaming query and of its batch.
        batch: Option<(&'a str, &'a str)>,
    },
    StageCompleted {
        id: u32,
        failed: bool,
    },
    TaskEnd(TaskEnd<'a>),
    /// A SQL query began. Its line is read only as far as it is needed.
    QueryStart(u64, Json<'a>),
    QueryReplanned(u64, Json<'a>),
    /// Pairs of a metric's id and value.
    DriverMetrics(u64, Vec<(u64, i64)>),
    QueryEnd {
        execution: u64,
        error: Option<String>,
    },
    /// The driver stored a piece of a broadcast, or with no `bytes` dropped it.
    BroadcastPiece {
        broadcast: u64,
        piece: u32,
        bytes: Option<u64>,
    },
    Other,
}

/// The name without its package and the prefix that all have.
fn short(name: &str) -> &str {
    let name = name.strip_prefix("org.apache.spark.sql.execution.ui.").unwrap_or(name);
    name.strip_prefix("SparkListener").unwrap_or(name)
}

/// Whether the long event that starts so may be one that [`parse`] reads.
pub(crate) fn matters(start: &[u8]) -> bool {
    let read = ["Task", "Stage", "Job", "Environment", "SQL", "DriverAccum"];
    Json(start)
        .get(key!("Event"))
        .map_or(true, |name| read.iter().any(|it| short(name).starts_with(it)))
}

pub(crate) fn parse(line: &[u8]) -> Result<Event<'_>, EventError> {
    if !(line.starts_with(b"{") && line.ends_with(b"}")) {
        return Err(EventError::NotAnObject);
    }
    let line = Json(line);
    let execution = || line.get(key!("executionId"));
    Ok(match short(line.get(key!("Event"))?) {
        "TaskEnd" => task::parse(line)?.map_or(Event::Other, Event::TaskEnd),
        "StageSubmitted" => Event::StageSubmitted {
            stage: line.get(key!("Stage Info"))?,
            execution: line
                .find::<&str>(key!("spark.sql.execution.id"))
                .and_then(|id| id.parse().ok()),
            batch: line
                .find(key!("sql.streaming.queryId"))
                .and_then(|query| Some((query, line.find(key!("streaming.sql.batchId"))?))),
        },
        "StageCompleted" => Event::StageCompleted {
            id: line.get(key!("Stage ID"))?,
            failed: line.find::<Cow<str>>(key!("Failure Reason")).is_some(),
        },
        "BlockUpdated" => block_updated(line)?,
        "JobStart" => Event::JobStart {
            id: line.get(key!("Job ID"))?,
            stages: line.find(key!("Stage IDs")).unwrap_or_default(),
        },
        "JobEnd" => Event::JobEnd {
            id: line.find(key!("Job ID")),
            succeeded: line.get::<&str>(key!("Result"))? == "JobSucceeded",
        },
        "SQLExecutionStart" => Event::QueryStart(execution()?, line),
        "SQLAdaptiveExecutionUpdate" => Event::QueryReplanned(execution()?, line),
        "DriverAccumUpdates" => {
            Event::DriverMetrics(execution()?, line.find(key!("accumUpdates")).unwrap_or_default())
        }
        "SQLExecutionEnd" => {
            Event::QueryEnd { execution: execution()?, error: line.find(key!("errorMessage")) }
        }
        "ExecutorAdded" => Event::ExecutorAdded {
            id: line.find(key!("Executor ID")).unwrap_or_default(),
            host: line.get(key!("Host"))?,
            cores: line.get(key!("Total Cores"))?,
        },
        "ExecutorRemoved" => Event::ExecutorRemoved {
            id: line.find(key!("Executor ID")).unwrap_or_default(),
            reason: line.find(key!("Removed Reason")).unwrap_or_default(),
            at: Duration::from_millis(line.find(key!("Timestamp")).unwrap_or(0)),
        },
        "LogStart" | "DBCEventLoggingListenerMetadata" => Event::LogStart {
            version: line.get(key!("Spark Version"))?,
            part: line.find(key!("Rollover Number")),
        },
        "EnvironmentUpdate" => Event::Environment {
            properties: line.find(key!("Spark Properties")).unwrap_or_default(),
            java_command: line.find(key!("sun.java.command")),
        },
        "ApplicationStart" => Event::ApplicationStart {
            name: line.get(key!("App Name"))?,
            user: line.find(key!("User")),
        },
        "ApplicationEnd" => Event::ApplicationEnd,
        _ => Event::Other,
    })
}

/// The driver, and any executor whose id is no number, share one.
pub(crate) fn executor_number(id: &str) -> u32 {
    id.parse().unwrap_or(u32::MAX)
}

fn block_updated(line: Json<'_>) -> Result<Event<'_>, EventError> {
    let block: &str = line.get(key!("Block ID"))?;
    let numbers = block.strip_prefix("broadcast_").and_then(|rest| rest.split_once("_piece"));
    let Some((Ok(broadcast), Ok(piece))) = numbers.map(|(id, piece)| (id.parse(), piece.parse()))
    else {
        return Ok(Event::Other);
    };
    if line.get::<&str>(key!("Executor ID"))? != "driver" {
        return Ok(Event::Other);
    }
    let size = line.get::<u64>(key!("Memory Size"))?.max(line.get(key!("Disk Size"))?);
    let bytes = line.get::<stage::StorageLevel>(key!("Storage Level"))?.stores().then_some(size);
    Ok(Event::BroadcastPiece { broadcast, piece, bytes })
}
