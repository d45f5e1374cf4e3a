//! Rows of input, held by column.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Numbers, Texts};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    /// At most `u32::MAX`.
    pub rows: usize,
    /// By the name that the scenario uses.
    pub columns: BTreeMap<String, Column>,
    /// One flag a row, or empty if no row is malformed. A malformed row's cells are missing.
    pub malformed: Vec<bool>,
}

/// One column, in the forms that the scenario needs: each form has one item a row, or none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Column {
    /// For keys, text comparisons, and kinds that add text. A missing cell is empty.
    pub texts: Texts,
    /// For numeric uses of a column of whole numbers. A missing cell is 0.
    pub ints: Numbers<i64>,
    /// For numeric uses of any other column of numbers. A missing cell is 0.
    pub floats: Numbers<f64>,
    /// The rows that have no number: blank or malformed. Empty if there is none.
    pub missing: Vec<bool>,
}

impl Table {
    #[inline]
    pub fn is_malformed(&self, row: usize) -> bool {
        self.malformed.get(row) == Some(&true)
    }

    /// The type of the cells that a kind gets from the column `of`.
    ///
    /// Numbers are whole unless the column holds a fraction, so `count` after a shuffle, which is
    /// no column, is whole too.
    pub fn cell_type(&self, of: Option<&str>, reads: Reads) -> CellType {
        let Some(name) = of else { return CellType::Unit };
        let has_fractions = self.columns.get(name).is_some_and(|column| !column.floats.is_empty());
        match reads {
            Reads::Nothing => CellType::Unit,
            Reads::Text => CellType::Text,
            Reads::Numbers if has_fractions => CellType::Float,
            Reads::Numbers | Reads::WholeNumbers => CellType::Int,
        }
    }

    /// About how many bytes the table takes in memory.
    pub(super) fn footprint(&self) -> u64 {
        let size = |Column { texts, ints, floats, missing }: &Column| {
            texts.bytes() + 8 * (texts.len() + ints.len() + floats.len()) + missing.len()
        };
        (self.malformed.len() + self.columns.values().map(size).sum::<usize>()) as u64
    }
}

impl Column {
    /// The cell of a row, or `None` if it is blank or its row is malformed.
    #[inline]
    pub fn cell(&self, row: usize, cell_type: CellType) -> Option<Cell<'_>> {
        match cell_type {
            CellType::Unit => Some(Cell::Unit),
            CellType::Text => self.text(row).map(Cell::Text),
            CellType::Int => self.int(row).map(Cell::Int),
            CellType::Float => self.number(row).map(Cell::Float),
        }
    }

    #[inline]
    pub fn text(&self, row: usize) -> Option<&str> {
        Some(self.texts.get(row)).filter(|text| !text.is_empty())
    }

    #[inline]
    pub fn int(&self, row: usize) -> Option<i64> {
        self.has_number(row).then(|| self.ints.get(row))
    }

    #[inline]
    pub fn number(&self, row: usize) -> Option<f64> {
        let number = || match self.floats.is_empty() {
            true => self.ints.get(row) as f64,
            false => self.floats.get(row),
        };
        self.has_number(row).then(number)
    }

    #[inline]
    fn has_number(&self, row: usize) -> bool {
        self.missing.get(row) != Some(&true)
    }
}

/// What one record adds to an accumulator.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<'a> {
    /// The accumulator has no `of`.
    Unit,
    Int(i64),
    Float(f64),
    Text(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CellType {
    Unit,
    Int,
    Float,
    Text,
}

/// What a kind reads from the column in `of`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reads {
    Nothing,
    WholeNumbers,
    Numbers,
    Text,
}

/// What a scenario must know of an accumulator kind to check its use and load its column.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KindUse {
    pub name: String,
    pub reads: Reads,
    pub takes_k: bool,
    pub takes_bounds: bool,
}
