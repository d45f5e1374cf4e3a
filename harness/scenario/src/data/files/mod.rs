//! Users' files, as the input and as tables.
//!
//! A path is a list of [`parts`]. The reader of each part's format picks the wanted cells of each
//! row as text and hands them to a [`rows::Sink`], which builds the input or the map.

mod delimited;
mod header;
mod input;
mod json_lines;
mod map;
mod numbers;
mod parquet;
mod parts;
mod rows;

use std::path::Path;

pub(super) use input::input;
pub(super) use map::map;

use super::DataError;
use parts::Format;
use rows::{Sink, Wanted};

/// The longest row of a text file. Past it, the cause is a wrong format or an open quote.
const LONGEST_ROW: usize = 64 << 20;

fn read(path: &Path, wanted: Wanted, sink: &mut impl Sink) -> Result<(), DataError> {
    let mut json = json_lines::Reader::new(wanted);
    let parts = parts::list(path)?;
    for part in &parts {
        match part.format {
            // Spark writes a part for a partition without rows.
            _ if part.is_empty && parts.len() > 1 => {}
            _ if part.is_empty => return Err(DataError::in_file(&part.path, "the file is empty")),
            Format::Delimited => delimited::read(part, wanted, sink)?,
            Format::JsonLines => json.read(part, sink)?,
            Format::Parquet => parquet::read(part, wanted, sink)?,
        }
    }
    json.finish().map_err(|error| error.at(path.display()))
}
