//! Runs a user's own Spark application under the probe, as it is.
//!
//! [`Application::run`] runs its command once in a sandbox, under a list of faults, and reads what
//! the probe wrote into a trace. [`Review`] holds what the judge and the law checker make of that.
//! [`Search`] chooses faults from the first trace, runs them, and narrows each difference down to
//! the one fault that causes it.

mod application;
mod error;
mod events;
mod fault;
mod helper;
mod merge_laws;
mod outputs;
mod overview;
mod recording;
mod review;
mod sandbox;
mod search;

pub use application::{Application, Pace, Run};
pub use error::AppError;
pub use fault::{AppFault, FAULT_KINDS};
pub use helper::serve_if_helper;
pub use review::Review;
pub use search::{Progress, Search, can_draw, drawn_faults};
