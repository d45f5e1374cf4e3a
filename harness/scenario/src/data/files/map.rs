//! Builds a table's map from the rows of a user's file.

use foldhash::{HashSet, HashSetExt};

use super::{
    Origin,
    rows::{Place, Row, Sink, Wanted},
};
use crate::data::{Contents, DataError, Texts, error::quoted, found, keys::KeyRecipe};

/// The map from each row's key to its value: the cells of the columns `found`, each with a
/// [`found::END`], and then the rest of the row, joined by commas.
pub(in crate::data) fn map(
    origin: &Origin,
    key: &KeyRecipe,
    found: &[String],
) -> Result<Contents, DataError> {
    let columns: Vec<&str> = key.columns().chain(found.iter().map(String::as_str)).collect();
    let wanted = Wanted { columns: &columns, rest: true, required: key.0.len() };
    let mut entries =
        Entries { key, columns: &columns, keys: Texts::default(), values: Texts::default() };
    super::read(origin, wanted, &mut entries)?;
    let Entries { keys, values, .. } = entries;
    let mut seen = HashSet::with_capacity(keys.len());
    if let Some(repeated) = keys.iter().find(|key| !seen.insert(*key)) {
        // Reading again costs less than remembering the place of every row of every table.
        let mut search = Repeat { recipe: key, key: repeated, first: None };
        super::read(origin, Wanted { rest: false, ..wanted }, &mut search)?;
        return Err(DataError::in_file(
            &origin.path,
            format!("the key {} repeats", quoted(repeated)),
        ));
    }
    drop(seen);
    Ok(Contents::Map { keys, values })
}

struct Entries<'a> {
    key: &'a KeyRecipe,
    /// Those of the key, then those that lookups find.
    columns: &'a [&'a str],
    keys: Texts,
    values: Texts,
}

impl Sink for Entries<'_> {
    fn row(&mut self, place: Place, row: Row) -> Result<(), DataError> {
        let cells = row.map_err(|error| error.at(place))?;
        let (found, rest) = (self.key.0.len()..self.columns.len(), self.columns.len());
        if let Some(index) = (0..found.start).find(|&index| cells.get(index).is_empty()) {
            let problem = format!("the key in column {} is empty", quoted(self.columns[index]));
            return Err(DataError::new(problem).fix("fill it in, or delete the row").at(place));
        }
        if let Some(index) = found.clone().find(|&index| cells.get(index).contains(found::END)) {
            let problem = format!(
                "column {} holds the control character U+001F",
                quoted(self.columns[index])
            );
            return Err(DataError::new(problem).fix("remove it").at(place));
        }
        self.keys.push_with(|key| self.key.append(cells.iter(), key));
        // Empty cells at the end are left off, so that a trailing separator changes nothing.
        let last = (rest..cells.len()).rfind(|&index| !cells.get(index).is_empty()).unwrap_or(0);
        self.values.push_with(|value| {
            for index in found {
                value.push_str(cells.get(index));
                value.push(found::END);
            }
            for index in rest..=last {
                value.extend([if index > rest { "," } else { "" }, cells.get(index)]);
            }
        });
        Ok(())
    }
}

/// Fails at the second row that has `key`.
struct Repeat<'a> {
    recipe: &'a KeyRecipe,
    key: &'a str,
    first: Option<String>,
}

impl Sink for Repeat<'_> {
    fn row(&mut self, place: Place, row: Row) -> Result<(), DataError> {
        let mut key = String::new();
        self.recipe.append(row?.iter(), &mut key);
        if key == self.key
            && let Some(first) = self.first.replace(place.to_string())
        {
            let problem = format!("the key {} is also at {first}", quoted(self.key));
            let fix = "keep one row for each key, or choose other `key` columns";
            return Err(DataError::new(problem).fix(fix).at(place));
        }
        Ok(())
    }
}
