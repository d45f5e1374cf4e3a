//! Measures points: takes samples, has each one checked, and turns them into results.
//!
//! [`Measurement`] is one point. [`schedule`] turns sweeps into the points that each backend
//! runs, and [`Runner`] visits those in interleaved rounds.

mod application;
mod latency;
mod machine;
mod measurement;
mod on_spark;
mod pace;
mod preflight;
mod record;
mod reference_loop;
mod resume;
mod runner;
mod sample;
mod saved_run;
mod schedule;

pub use castally_results::{METRICS, MetricInfo};
pub use machine::machine;
pub use measurement::Measurement;
pub(crate) use on_spark::Miscounts;
pub use preflight::{check_data, check_writable, file_name, output_folder};
pub use resume::resume;
pub use runner::{Runner, Stop, progress_bar};
pub use sample::Sample;
pub use saved_run::SavedRun;
pub use schedule::{Invocation, Scheduled, schedule, shell_path};
