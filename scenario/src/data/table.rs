//! Rows of input, held by column.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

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
    pub ints: Vec<i64>,
    /// For numeric uses of any other column of numbers. A missing cell is 0.
    pub floats: Vec<f64>,
    /// The rows that have no number: blank or malformed. Empty if there is none.
    pub missing: Vec<bool>,
}

/// Many strings in one buffer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Texts {
    text: String,
    ends: Vec<u64>,
}

impl Texts {
    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.ends.push(self.text.len() as u64);
    }

    #[inline]
    pub fn get(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start as usize..self.ends[index] as usize]
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|index| self.get(index))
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
