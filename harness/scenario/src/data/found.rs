//! The columns of the row that a lookup found, which scenarios call `TABLE.COLUMN`.
//!
//! Their cells travel in the table's values: a value begins with each such cell and an [`END`].

use serde::{Deserialize, Serialize};

use super::{
    Column, Contents, DataError,
    builder::{ColumnBuilder, push_flag},
    error::quoted,
    needs::Forms,
};

/// ASCII's unit separator.
pub(super) const END: char = '\u{1f}';

/// Where a found column is in its table's values, and what its cells are like.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Found {
    pub table: String,
    pub position: usize,
    pub has_fractions: bool,
    /// As in [`Column::scale`].
    pub scale: u32,
    pub(super) forms: Forms,
}

impl Found {
    /// Checks every cell of the column in one version of its table, and notes its fractions.
    pub(super) fn survey(&mut self, name: &str, contents: &Contents) -> Result<(), DataError> {
        let Contents::Map { keys, values } = contents else { return Ok(()) };
        let mut builder = self.builder(name);
        for (key, value) in keys.iter().zip(values.iter()) {
            self.push(&mut builder, value)
                .map_err(|error| error.at(format!("key {}", quoted(key))))?;
        }
        (self.has_fractions, self.scale) = (builder.has_fractions, builder.column.scale);
        Ok(())
    }

    /// The column for rows whose lookups found these values, or nothing.
    pub fn column<'a>(
        &self,
        name: &str,
        values: impl Iterator<Item = Option<&'a str>>,
    ) -> Result<Column, DataError> {
        let mut builder = self.builder(name);
        for (row, value) in values.enumerate() {
            self.push(&mut builder, value.unwrap_or_default())?;
            push_flag(&mut builder.column.unmatched, row, value.is_none());
        }
        Ok(builder.column)
    }

    /// Whether its cells are used as numbers.
    pub fn is_numeric(&self) -> bool {
        self.forms.numbers
    }

    fn builder<'a>(&self, name: &'a str) -> ColumnBuilder<'a> {
        let mut builder = ColumnBuilder::new(name, self.forms);
        (builder.has_fractions, builder.column.scale) = (self.has_fractions, self.scale);
        builder
    }

    fn push(&self, builder: &mut ColumnBuilder, value: &str) -> Result<(), DataError> {
        let cell = value.split(END).nth(self.position).unwrap_or_default();
        builder.push(cell, builder.parse(cell)?)
    }
}
