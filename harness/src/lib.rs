//! Benchmarks and chaos-tests Spark-style broadcast variables and accumulators.

pub mod backend;
pub mod chaos;
pub mod check;
mod cli;
mod commands;
pub mod failure;
pub mod interrupt;
pub mod kinds;
pub mod links;
pub mod measure;
pub mod observation;
pub mod oracle;
pub mod paired;
pub mod plan;
pub mod tally;

use std::process::ExitCode;

use backend::{Backend, BackendError, BackendName};
use kinds::Kinds;

/// The whole command line, with the kinds that it knows.
#[derive(Clone)]
pub struct Castally {
    pub kinds: Kinds,
}

impl Default for Castally {
    fn default() -> Self {
        Self { kinds: Kinds::built_in() }
    }
}

impl Castally {
    /// Runs the command that the process's arguments name.
    pub fn main(&self) -> ExitCode {
        cli::main(self)
    }

    pub fn backend(&self, name: BackendName) -> Result<Box<dyn Backend>, BackendError> {
        match name {
            BackendName::Spark => backend::spark::backend(),
            _ => Err(BackendError::Unavailable(format!("this release has no {name:?} backend"))),
        }
    }
}
