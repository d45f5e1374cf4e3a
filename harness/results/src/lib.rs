//! The results format of castally, with its reports and exports.
//!
//! Everything here reads [`Results`] and nothing else, so a stored `results.json` gives the same
//! [`table`], [`report`] and [`export`]s as the run that wrote it. [`page`], [`chart`] and [`grid`]
//! are the parts that these are made of, for other pages in the same style.
//!
//! ```
//! use castally_results::{Better, Machine, Metric, Point, Results, Unit, Verdict, table};
//!
//! let samples = vec![0.031, 0.030, 0.033, 0.031, 0.032, 0.030];
//! let ready = Metric::from_samples(Unit::Seconds, Better::Lower, false, samples, None);
//! assert_eq!(ready.interval, Some((0.030, 0.033)));
//!
//! let mut results = Results::new("0.1.0", Machine::default());
//! results.points.push(Point {
//!     verdict: Verdict::Pass,
//!     metrics: [("broadcast.ready".into(), ready)].into(),
//!     ..Point::default()
//! });
//! assert!(table(&results).contains("passed"));
//! ```

mod analysis;
mod application;
mod catalogue;
pub mod chart;
pub mod export;
mod file;
mod format;
pub mod grid;
mod moments;
pub mod page;
pub mod report;
mod run;
pub mod statistics;
mod tables;
mod terminal;
mod text;
mod units;

pub use application::*;
pub use catalogue::{METRICS, MetricInfo};
pub use file::{FileError, RESULTS_FILE, write_atomically};
pub use format::*;
pub use terminal::{styled_application, styled_findings, styled_table, table};
pub use text::printable;
pub use units::{counted, show_percent, show_ratio};
