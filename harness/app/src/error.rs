use std::io;

/// Why an application could not be run and watched.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AppError {
    /// castally cannot get inside it, or cannot run it safely on this machine.
    #[error("{0}")]
    CannotRun(String),
    /// It fails by itself, with no fault.
    #[error("{0}")]
    Failed(String),
    #[error("interrupted")]
    Interrupted,
}

impl From<io::Error> for AppError {
    fn from(error: io::Error) -> Self {
        Self::CannotRun(format!("cannot prepare a run of the application: {error}"))
    }
}

impl From<castally_spark::Unavailable> for AppError {
    fn from(unavailable: castally_spark::Unavailable) -> Self {
        Self::CannotRun(unavailable.0)
    }
}
