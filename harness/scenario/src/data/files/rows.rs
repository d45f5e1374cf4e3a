//! What the readers of all formats share: which cells to pick, and where to hand them.

use std::fmt;

use super::parts::{Format, Part};
use crate::data::{
    DataError, Texts,
    error::{quoted, suggest_column},
};

/// The cells to pick from each row: those of `columns` in order, then perhaps all the others.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'a> {
    pub columns: &'a [&'a str],
    pub rest: bool,
    /// How many of the first `columns` no row can do without.
    pub required: usize,
}

/// Where a row is.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub part: &'a Part,
    /// Its first line, or in Parquet its number, from 1.
    pub line: u64,
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unit = if self.part.format == Format::Parquet { "row" } else { "line" };
        write!(formatter, "{}, {unit} {}", self.part.path.display(), self.line)
    }
}

/// The wanted cells of a row, or what is wrong with it.
pub(super) type Row<'a> = Result<&'a Texts, DataError>;

pub(super) trait Sink {
    fn row(&mut self, place: Place, row: Row) -> Result<(), DataError>;

    /// Says that rows will come from a file of the kind that may write 1200 as `1.200`.
    fn expect_grouping_points(&mut self) {}
}

enum Source {
    Column(usize),
    Folder(String),
    Absent,
}

/// Picks the wanted cells from rows that have the same columns.
pub(super) struct Picker {
    sources: Vec<Source>,
    cells: Texts,
}

impl Picker {
    pub fn new(names: &[String], part: &Part, wanted: Wanted) -> Result<Self, DataError> {
        let (own_names, width) = (names, names.len());
        let mut names: Vec<_> = names.iter().map(String::as_str).collect();
        let folders: Vec<_> =
            part.partition.iter().filter(|(name, _)| !names.contains(&name.as_str())).collect();
        names.extend(folders.iter().map(|(name, _)| name.as_str()));
        let found = wanted.columns.iter().map(|column| find(column, &names));
        let mut indices = found.collect::<Result<Vec<_>, _>>()?;
        if let Some(index) = indices[..wanted.required].iter().position(Option::is_none) {
            return Err(missing_column(wanted.columns[index], own_names));
        }
        if wanted.rest {
            let others = (0..names.len()).map(Some).filter(|index| !indices.contains(index));
            indices.extend(others.collect::<Vec<_>>());
        }
        let source = |index| match index {
            Some(index) if index < width => Source::Column(index),
            Some(index) => Source::Folder(folders[index - width].1.clone()),
            None => Source::Absent,
        };
        Ok(Self { sources: indices.into_iter().map(source).collect(), cells: Texts::default() })
    }

    /// A picker for a format whose columns are known before its rows.
    pub fn complete(names: &[String], part: &Part, wanted: Wanted) -> Result<Self, DataError> {
        Self::new(names, part, Wanted { required: wanted.columns.len(), ..wanted })
    }

    /// Whether the rows have the wanted column with this index.
    pub fn has(&self, wanted: usize) -> bool {
        !matches!(self.sources[wanted], Source::Absent)
    }

    /// Whether [`Self::pick`] will ask for the file's column with this index.
    pub fn reads(&self, column: usize) -> bool {
        self.sources.iter().any(|source| matches!(source, Source::Column(read) if *read == column))
    }

    /// The wanted cells of a row. `cell` gives the text in one of the file's columns.
    #[inline]
    pub fn pick<Text: AsRef<str>>(
        &mut self,
        cell: impl Fn(usize) -> Result<Text, DataError>,
    ) -> Row<'_> {
        self.cells.clear();
        for source in &self.sources {
            match source {
                Source::Column(index) => self.cells.push(cell(*index)?.as_ref()),
                Source::Folder(value) => self.cells.push(value),
                Source::Absent => self.cells.push(""),
            }
        }
        Ok(&self.cells)
    }
}

/// Whether two column names differ at most in letter case.
pub(in crate::data) fn same_name(one: &str, other: &str) -> bool {
    one.chars().flat_map(char::to_lowercase).eq(other.chars().flat_map(char::to_lowercase))
}

/// The column that is spelt exactly so, or else the one in another letter case.
fn find(column: &str, names: &[&str]) -> Result<Option<usize>, DataError> {
    let exact = names.contains(&column);
    let fits = |name| if exact { name == column } else { same_name(name, column) };
    let mut found = (0..names.len()).filter(|&index| fits(names[index]));
    match (found.next(), found.next()) {
        (Some(first), Some(second)) => {
            let (first, second, column) = (first + 1, second + 1, quoted(column));
            Err(DataError::new(format!("columns {first} and {second} are both named {column}"))
                .fix("rename one of them"))
        }
        (index, _) => Ok(index),
    }
}

pub(super) fn missing_column(column: &str, names: &[String]) -> DataError {
    DataError::new(format!("there is no column {}", quoted(column)))
        .fix(suggest_column(column, names))
}

#[inline]
pub(super) fn utf8(bytes: &[u8]) -> Result<&str, DataError> {
    str::from_utf8(bytes).map_err(|_| {
        DataError::new(format!("{} is not UTF-8 text", quoted(&String::from_utf8_lossy(bytes))))
            .fix("save the file as UTF-8")
    })
}
