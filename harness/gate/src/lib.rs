//! A regression gate for castally's results that does not cry wolf.
//!
//! Verdicts and exact counters are always compared exactly. Timings and memory are judged in
//! one of three ways:
//!
//! - [`paired::Experiment`], on pairs of samples taken side by side: the sharpest.
//! - [`compare_stored`], on two results files, with the noise between runs from a history.
//! - [`history::History`], by change points over many runs.
//!
//! The crate reads results and figures. It starts no process and knows no backend.

mod comparison;
mod context;
pub mod history;
mod matching;
pub mod paired;
mod policy;
mod robust;
mod show;
mod stored;

pub use comparison::{Comparison, Estimate, Method, MetricComparison, PointComparison, Status};
pub use context::{Difference, default_label};
pub use matching::{Match, match_points};
pub use policy::{FALSE_ALARMS, HEADLINE, Policy};
pub use robust::undisturbed;
pub use show::Summary;
pub use stored::compare_stored;
