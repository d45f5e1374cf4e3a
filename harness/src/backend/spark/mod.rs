//! Apache Spark, through `spark-submit`.

use super::{Backend, BackendError};

pub fn backend() -> Result<Box<dyn Backend>, BackendError> {
    Err(BackendError::Unavailable("this release has no Spark backend".into()))
}
