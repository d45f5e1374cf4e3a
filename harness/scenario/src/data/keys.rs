//! Makes one text of the cells of a key, the same on both sides of a lookup.

use std::borrow::Cow;

use super::{Column, Meaning, Table, Texts, files::cast};
use crate::Decimal;

/// The columns of a key, each with what its cells stand for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct KeyRecipe(pub Vec<(String, Meaning)>);

/// The input's column of keys for lookups in `table`, where no column of the file will do.
pub(super) fn lookup_column(table: &str) -> String {
    format!("lookup:{table}")
}

impl KeyRecipe {
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(column, _)| column.as_str())
    }

    /// Whether the key is one column's cell as it stands.
    pub fn is_plain(&self) -> bool {
        matches!(self.0[..], [(_, Meaning::Text)])
    }

    /// Appends the key of these cells. Several are joined as in `DE|sku-1`, with a backslash
    /// before each `|` or backslash of their own.
    pub fn append<'a>(&self, cells: impl Iterator<Item = &'a str>, key: &mut String) {
        for (index, ((_, meaning), cell)) in self.0.iter().zip(cells).enumerate() {
            let cell = canonical(cell, *meaning);
            key.extend((index > 0).then_some('|'));
            match self.0.len() > 1 && cell.contains(['|', '\\']) {
                true => key.push_str(&cell.replace('\\', "\\\\").replace('|', "\\|")),
                false => key.push_str(&cell),
            }
        }
    }

    /// The key of each row of a table that holds the key's columns. A malformed row's is blank.
    pub fn column(&self, table: &Table) -> Column {
        let columns: Vec<_> = self.columns().map(|name| &table.columns[name].texts).collect();
        let mut texts = Texts::default();
        for row in 0..table.rows {
            let cells = columns.iter().filter(|_| !table.is_malformed(row));
            texts.push_with(|key| self.append(cells.map(|cells| cells.get(row)), key));
        }
        Column { texts, ..Column::default() }
    }
}

/// The one spelling of the value in a cell. A cell that holds no such value stays as it is.
fn canonical(cell: &str, meaning: Meaning) -> Cow<'_, str> {
    let spelt = match meaning {
        Meaning::Text => None,
        Meaning::Number => Decimal::parse(cell).map(|decimal| decimal.to_string()),
        Meaning::Time => cast::respelt_time(cell),
    };
    spelt.map_or(cell.into(), Cow::Owned)
}
