//! A regression gate for castally's results, with a stated rate of false alarms.
//!
//! Verdicts and exact counters are always compared exactly. Timings and memory are judged in
//! one of three ways:
//!
//! - [`paired::Experiment`], on pairs of samples taken side by side: the sharpest.
//! - [`compare_stored`], on two results files, with the noise between runs from a history.
//! - [`history::History`], by change points over many runs.
//!
//! [`compare_instructions`] judges counts of instructions, which need no statistics.
//!
//! The crate reads results and figures. It starts no process and knows no backend.

mod accepted;
mod application;
mod busy;
mod comparison;
mod context;
mod decision;
pub mod history;
mod identity;
mod instructions;
mod matching;
pub mod paired;
mod policy;
mod robust;
mod show;
mod stored;

pub use accepted::{Accepted, AcceptedFinding, AcceptedMissing};
pub use comparison::{Comparison, Estimate, Method, MetricComparison, PointComparison, Status};
pub use context::{Difference, default_label};
pub use decision::Decision;
pub use instructions::{INSTRUCTION_METRICS, compare_instructions};
pub use matching::{Match, match_points};
pub use policy::{FALSE_ALARMS, HEADLINE, Policy};
pub use robust::undisturbed;
pub use show::Summary;
pub use stored::compare_stored;
