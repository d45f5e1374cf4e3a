//! Why a check could not begin.

/// A check that could not begin. A broken law is no error: it is in the [`Report`](crate::Report).
#[derive(Debug, thiserror::Error)]
pub enum LawsError {
    /// The class, its options or the elements are wrong.
    #[error("{0}")]
    BadInput(String),
    /// Python or the JVM is missing or did not start.
    #[error("{0}")]
    Unavailable(String),
}

impl From<castally_spark::Unavailable> for LawsError {
    fn from(error: castally_spark::Unavailable) -> Self {
        Self::Unavailable(error.0)
    }
}
