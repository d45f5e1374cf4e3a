//! What a run did, and the one judge of how it counted.
//!
//! Three things write a [`Trace`]: castally's engine, the probe inside Spark, and the reader of
//! event logs. It describes itself, so its reader needs no scenario. What a source cannot know is
//! absent, never zero. [`judge`] holds the only copy of Spark's counting rules, and [`Cause`] the
//! only list of the ways in which they miscount.

mod cause;
pub mod judge;
mod lineage;
mod shared_state;
mod trace;
mod words;

pub use castally_results::Outcome;
pub use cause::{Cause, Language, Loss, Reason};
pub use lineage::{Lineage, Step, StepId};
pub use shared_state::*;
pub use trace::*;
pub use words::numbered;
