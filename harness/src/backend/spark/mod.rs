//! Apache Spark, through `spark-submit`.

mod installation;

pub use installation::Installation;

use super::{Backend, BackendError};

pub fn backend() -> Result<Box<dyn Backend>, BackendError> {
    Err(BackendError::Unavailable("this release has no Spark backend".into()))
}
