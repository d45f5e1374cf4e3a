//! An application's output files as sets of rows, whatever their part files and order.

mod compare;
mod files;
mod formats;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

pub use compare::Baseline;

/// All rows are held in memory, for two runs at once.
const MOST_CELLS: usize = 20_000_000;

#[derive(Default)]
pub struct Outputs {
    /// By the output's name and the folder within it.
    tables: BTreeMap<String, Table>,
    /// Why a table could not be read, by its name.
    pub unreadable: BTreeMap<String, String>,
}

#[derive(Default)]
struct Table {
    rows: Vec<Row>,
    /// Each column's name, and its number in the rows.
    columns: BTreeMap<String, u32>,
}

/// Cells with the numbers of their columns.
type Row = Vec<(u32, Cell)>;

#[derive(Clone, Debug)]
enum Cell {
    Text(Box<str>),
    /// Compared loosely, since a sum depends on the order of its terms.
    Float(f64),
}

impl Outputs {
    /// Reads each named file or folder. One that does not exist has no tables.
    pub fn read(paths: &[(String, PathBuf)]) -> Self {
        let (mut outputs, mut cells_left) = (Self::default(), MOST_CELLS);
        for (name, path) in paths {
            match files::find(name, path) {
                Ok(found) => outputs.read_tables(found, &mut cells_left),
                Err(error) => drop(outputs.unreadable.insert(name.clone(), error.to_string())),
            }
        }
        outputs
    }

    fn read_tables(&mut self, found: BTreeMap<String, Vec<files::Part>>, cells_left: &mut usize) {
        for (name, parts) in found {
            match formats::read(&parts, cells_left) {
                Ok(table) => drop(self.tables.insert(name, table)),
                Err(why) => drop(self.unreadable.insert(name, why)),
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.tables.is_empty() && self.unreadable.is_empty()
    }
}

/// The path of a local file in a URL that Spark wrote to.
pub fn local_path(written: &str, folder: &Path) -> Option<PathBuf> {
    let path = written.strip_prefix("file://").or(written.strip_prefix("file:")).unwrap_or(written);
    (!path.contains("://")).then(|| folder.join(path))
}

#[cfg(test)]
mod tests;
