//! Finds miscounted accumulators in Spark event logs.
//!
//! ```no_run
//! let audit = castally_audit::audit("spark-events/app-123".as_ref(), None)?;
//! for accumulator in &audit.accumulators {
//!     println!("{}: {}", accumulator.name, accumulator.verdict);
//! }
//! # Ok::<(), castally_audit::LogError>(())
//! ```
//!
//! `log` turns files into lines, and `event` lines into events. `auditor` hands each event to the
//! `history` of stages, the `ledger` of its accumulator, or the account of `broadcasts`. `repeats`
//! and `shortfall` then compare what each stage merged, and give the `findings`.

mod amount;
mod auditor;
mod broadcasts;
mod event;
mod findings;
mod history;
mod ledger;
mod log;
mod repeats;
mod report;
mod scenario;
mod search;
mod shortfall;
mod stage;

use std::path::Path;

pub use amount::Amount;
pub use broadcasts::{Broadcast, Broadcasts};
pub use findings::{Accumulator, Cause, Certainty, Finding, Reading, StageRef, Verdict};
pub use log::LogError;
pub use report::{Audit, Settings, Work};

/// Audits a log file or a rolling log's folder: every named accumulator, or `only` one.
pub fn audit(path: &Path, only: Option<&str>) -> Result<Audit, LogError> {
    let mut auditor = auditor::Auditor::new(only);
    let gaps = log::read(path, event::matters, |line| {
        event::parse(line).map(|event| auditor.record(event))
    })?;
    Ok(auditor.finish(&gaps))
}
