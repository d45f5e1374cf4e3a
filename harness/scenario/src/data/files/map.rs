//! Builds a table's map from the rows of a user's file.

use std::path::Path;

use foldhash::{HashSet, HashSetExt};

use super::rows::{Place, Row, Sink, Wanted};
use crate::data::{Contents, DataError, Texts, error::quoted};

/// The map from each cell of the column `key` to the rest of its row, joined by commas.
pub(in crate::data) fn map(path: &Path, key: &str) -> Result<Contents, DataError> {
    let mut entries = Entries { column: key, keys: Texts::default(), values: Texts::default() };
    super::read(path, Wanted { columns: &[key], rest: true }, &mut entries)?;
    let Entries { keys, values, .. } = entries;
    let mut seen = HashSet::with_capacity(keys.len());
    if let Some(repeated) = keys.iter().find(|key| !seen.insert(*key)) {
        // Reading again costs less than remembering the place of every row of every table.
        let mut search = Repeat { key: repeated, first: None };
        super::read(path, Wanted { columns: &[key], rest: false }, &mut search)?;
        return Err(DataError::in_file(path, format!("the key {} repeats", quoted(repeated))));
    }
    drop(seen);
    Ok(Contents::Map { keys, values })
}

struct Entries<'a> {
    column: &'a str,
    keys: Texts,
    values: Texts,
}

impl Sink for Entries<'_> {
    fn row(&mut self, place: Place, row: Row) -> Result<(), DataError> {
        let cells = row.map_err(|error| error.at(place))?;
        if cells.get(0).is_empty() {
            let problem = format!("the key in column {} is empty", quoted(self.column));
            return Err(DataError::new(problem).fix("fill it in, or delete the row").at(place));
        }
        self.keys.push(cells.get(0));
        // Empty cells at the end are left off, so that a trailing separator changes nothing.
        let last = (1..cells.len()).rfind(|&index| !cells.get(index).is_empty()).unwrap_or(0);
        self.values.push_with(|value| {
            for index in 1..=last {
                value.extend([if index > 1 { "," } else { "" }, cells.get(index)]);
            }
        });
        Ok(())
    }
}

/// Fails at the second row that has `key`.
struct Repeat<'a> {
    key: &'a str,
    first: Option<String>,
}

impl Sink for Repeat<'_> {
    fn row(&mut self, place: Place, row: Row) -> Result<(), DataError> {
        if row?.get(0) == self.key
            && let Some(first) = self.first.replace(place.to_string())
        {
            let problem = format!("the key {} is also at {first}", quoted(self.key));
            let fix = "keep one row for each key, or choose another `key` column";
            return Err(DataError::new(problem).fix(fix).at(place));
        }
        Ok(())
    }
}
