//! How a command ends, and the exit code for each way.

use std::fmt::Display;

/// A command that ran to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conclusion {
    /// Exit 0.
    Held,
    /// Exit 1: a check failed or something regressed.
    Failed,
}

/// A command that did not.
#[derive(Debug)]
pub enum Failure {
    /// Exit 2.
    BadInput(miette::Report),
    /// Exit 3.
    CouldNotRun(miette::Report),
}

impl Failure {
    pub fn bad_input(message: impl Display) -> Self {
        Self::BadInput(miette::miette!("{message}"))
    }

    pub fn could_not_run(message: impl Display) -> Self {
        Self::CouldNotRun(miette::miette!("{message}"))
    }
}

pub type CommandResult = Result<Conclusion, Failure>;
