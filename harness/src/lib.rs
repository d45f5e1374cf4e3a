//! Benchmarks and chaos-tests Spark-style broadcast variables and accumulators.
//!
//! This library is the whole command line. A program of your own gets all of it, with its own
//! accumulator kinds and steps:
//!
//! ```no_run
//! use castally::{Allocator, Castally};
//!
//! #[global_allocator]
//! static ALLOCATOR: Allocator = Allocator;
//!
//! fn main() -> std::process::ExitCode {
//!     let mut castally = Castally::default();
//!     // Scenarios can now have the step "call:sample".
//!     castally.steps.register("sample", |_input, record| (record.row % 100 == 0).then_some(record));
//!     castally.main()
//! }
//! ```

// First, so that every module has its macro.
#[macro_use]
mod console;

mod allocator;
#[doc(hidden)] // Public for the end-to-end tests.
pub mod backend;
mod chaos;
mod check;
mod cli;
mod commands;
mod failure;
mod json;
pub mod kinds;
#[doc(hidden)] // Public for the end-to-end tests.
pub mod links;
#[doc(hidden)] // Public for the end-to-end tests.
pub mod measure;
pub mod observation;
mod oracle;
mod outline;
mod paired;
mod plan;
mod program;
mod registry;
mod selection;
pub mod steps;
pub mod tally;

use std::process::ExitCode;

pub use allocator::Allocator;
use castally_process::interrupt;
pub use json::Json;
pub use registry::Castally;

impl Castally {
    /// Runs the command that the process's arguments name, or serves as the driver or an
    /// executor of the `local` backend if the process was started as one.
    pub fn main(&self) -> ExitCode {
        castally_app::serve_if_helper();
        backend::local::serve_if_child(self);
        cli::main(self)
    }
}
