//! Finds miscounted accumulators, costly broadcasts and repeated work in Spark event logs.
//!
//! ```no_run
//! let audit = castally_audit::audit("spark-events/app-123".as_ref(), None)?;
//! for accumulator in &audit.accumulators {
//!     println!("{}: {}", accumulator.name, accumulator.verdict);
//! }
//! # Ok::<(), castally_audit::LogError>(())
//! ```
//!
//! `log` turns files into lines, and `event` lines into events. `auditor` makes a trace of them,
//! with `steps` for the RDDs and `sql` for the plans, and hands it to the judge in
//! [`castally_trace::judge::logged`], which gives the verdicts.

mod auditor;
mod broadcasts;
mod command;
mod event;
mod executors;
mod limits;
mod log;
mod operations;
mod recipe;
mod report;
mod scenario;
mod search;
mod sql;
mod steps;

use std::path::Path;

pub use broadcasts::{Broadcast, Broadcasts};
pub use castally_trace::{
    Cause,
    judge::logged::{
        Accumulator, Amount, Certainty, Doubt, Explanation, Finding, Reading, Recomputed, StageRef,
        Verdict,
    },
};
pub use log::{LogError, find_logs};
pub use report::{Audit, Settings, Work};
pub use sql::{BroadcastFailure, FailureKind, Limit, SqlBroadcast};

/// Audits one application's log, a file or a folder: every named accumulator, or `only` one.
pub fn audit(path: &Path, only: Option<&str>) -> Result<Audit, LogError> {
    let mut auditor = auditor::Auditor::new(only);
    let gaps = log::read(path, event::matters, |line| auditor.record(event::parse(line)?))?;
    Ok(auditor.finish(gaps))
}
