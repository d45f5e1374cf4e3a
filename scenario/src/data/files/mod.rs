//! Users' files.

use std::path::Path;

use super::{Contents, DataError, Table, needs::Needs};
use crate::Malformed;

pub(super) fn input(path: &Path, _: &Needs, _: Malformed) -> Result<Table, DataError> {
    Err(DataError::in_file(path, "this release reads no files"))
}

pub(super) fn map(path: &Path, _: &str) -> Result<Contents, DataError> {
    Err(DataError::in_file(path, "this release reads no files"))
}
