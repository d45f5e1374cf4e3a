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
        Self::BadInput(report(message))
    }

    pub fn could_not_run(message: impl Display) -> Self {
        Self::CouldNotRun(report(message))
    }
}

/// Without secrets, which could no longer be found once the lines are wrapped.
fn report(message: impl Display) -> miette::Report {
    miette::miette!("{}", castally_redact::redact(&message.to_string()))
}

pub type CommandResult = Result<Conclusion, Failure>;
