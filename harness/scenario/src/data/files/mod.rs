//! Users' files, as the input and as tables.
//!
//! A path is a list of [`parts`]. The reader of each part's format picks the wanted cells of each
//! row as text and hands them to a [`rows::Sink`], which builds the input or the map.

pub(super) mod cast;
mod delimited;
mod header;
mod headings;
mod input;
mod json_lines;
mod map;
mod parquet;
mod parts;
mod quoting;
mod rows;

use std::path::PathBuf;

pub(super) use headings::Headers;
pub use headings::{Heading, Meaning, headings};
pub(super) use input::input;
pub(super) use map::map;
pub(super) use rows::same_name;

use super::DataError;
use crate::Escape;
use parts::Format;
use rows::{Sink, Wanted};

/// The longest row of a text file. Past it, the cause is a wrong format or an open quote.
const LONGEST_ROW: usize = 64 << 20;

/// A file or a folder, and how to read it if it is delimited text.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Origin {
    pub path: PathBuf,
    pub escape: Escape,
    /// Whether spaces around a value without quotes are part of it.
    pub keeps_spaces: bool,
}

fn read(origin: &Origin, wanted: Wanted, sink: &mut impl Sink) -> Result<(), DataError> {
    let (path, mut origin) = (&origin.path, origin.clone());
    let mut json = json_lines::Reader::new(wanted);
    let parts = parts::list(path)?;
    if origin.escape == Escape::Auto && parts[0].format == Format::Delimited {
        origin.escape = quoting::escape_of(&parts, wanted.columns)?;
    }
    for part in &parts {
        match part.format {
            // Spark writes a part for a partition without rows.
            _ if part.is_empty && parts.len() > 1 => {}
            _ if part.is_empty => return Err(DataError::in_file(&part.path, "the file is empty")),
            Format::Delimited => delimited::read(part, &origin, wanted, sink)?,
            Format::JsonLines => json.read(part, sink)?,
            Format::Parquet => parquet::read(part, wanted, sink)?,
        }
    }
    json.finish().map_err(|error| error.at(path.display()))
}
