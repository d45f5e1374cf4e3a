//! The names and types of a file's columns, from its beginning alone.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use super::{
    delimited, json_lines, parquet,
    parts::{self, Format},
    rows::same_name,
};
use crate::data::DataError;

/// One column of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Heading {
    pub name: String,
    pub meaning: Meaning,
}

/// What a column's type says about the spellings of a key. Only Parquet has types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Meaning {
    /// Each spelling is another key.
    Text,
    /// Decimals and floats: `7`, `7.0` and `7.00` are one key.
    Number,
    /// Timestamps: `2024-01-02 03:00:00` and `2024-01-02T04:00:00+01:00` are one key.
    Time,
}

/// The columns of a file, or of a folder of parts.
pub fn headings(path: &Path) -> Result<Vec<Heading>, DataError> {
    let parts = parts::list(path)?;
    let part = parts.iter().find(|part| !part.is_empty);
    let part = part.ok_or_else(|| DataError::in_file(path, "the file is empty"))?;
    let untyped = |name| Heading { name, meaning: Meaning::Text };
    let mut headings = match part.format {
        Format::Delimited => delimited::column_names(part)?.into_iter().map(untyped).collect(),
        Format::JsonLines => json_lines::column_names(&parts)?.into_iter().map(untyped).collect(),
        Format::Parquet => parquet::headings(part)?,
    };
    headings.extend(part.partition.iter().map(|(name, _)| untyped(name.clone())));
    headings.retain(|heading| !heading.name.is_empty());
    Ok(headings)
}

/// The columns of each file that has been asked about.
#[derive(Debug, Default)]
pub(in crate::data) struct Headers(Mutex<BTreeMap<PathBuf, Vec<Heading>>>);

impl Headers {
    /// `None` if there is no such column. What is wrong with the file shows when it is read.
    pub fn meaning(&self, path: &Path, column: &str) -> Option<Meaning> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let headings =
            known.entry(path.into()).or_insert_with(|| headings(path).unwrap_or_default());
        headings.iter().find(|it| same_name(&it.name, column)).map(|it| it.meaning)
    }
}
