//! Rows of input, held by column.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Found, Numbers, Texts, keys};
use crate::{Accumulator, Number, Scenario};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    /// At most `u32::MAX`.
    pub rows: usize,
    /// By the name that the scenario uses.
    pub columns: BTreeMap<String, Column>,
    /// One flag a row, or empty if no row is malformed. A malformed row's cells are missing.
    pub malformed: Vec<bool>,
    /// The columns that lookups find in the tables, by the name that the scenario uses.
    pub found: BTreeMap<String, Found>,
}

/// One column, in the forms that the scenario needs: each form has one item a row, or none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Column {
    /// For keys, text comparisons, and kinds that add text. A missing cell is empty.
    pub texts: Texts,
    /// For numeric uses of a column of whole numbers, and for exact sums of any column, in units
    /// of `scale`. A missing cell is 0.
    pub ints: Numbers<i64>,
    /// The decimal places that `ints` stand for: at 2, the cell 19.99 is 1999.
    pub scale: u32,
    /// For numeric uses of any other column of numbers. A missing cell is 0.
    pub floats: Numbers<f64>,
    /// The rows that have no number: blank or malformed. Empty if there is none.
    pub missing: Vec<bool>,
    /// In a column that lookups find, the rows that found nothing. Empty if there is none.
    pub unmatched: Vec<bool>,
}

impl Table {
    #[inline]
    pub fn is_malformed(&self, row: usize) -> bool {
        self.malformed.get(row) == Some(&true)
    }

    /// The type of the cells that an accumulator gets, if its kind `reads` so.
    ///
    /// Numbers are whole unless the column holds a fraction, so `count` after a shuffle, which is
    /// no column, is whole too.
    pub fn cell_type(&self, accumulator: &Accumulator, reads: Reads) -> CellType {
        let Some(name) = &accumulator.of else { return CellType::Unit };
        let of_input = self.columns.get(name).map(|it| (!it.floats.is_empty(), it.scale));
        let of_table = self.found.get(name).map(|it| (it.has_fractions, it.scale));
        let (has_fractions, scale) = of_table.or(of_input).unwrap_or_default();
        match reads {
            Reads::Nothing => CellType::Unit,
            Reads::Text => CellType::Text,
            Reads::Numbers if has_fractions => CellType::Float,
            Reads::Decimals if scale == 0 => CellType::Int,
            Reads::Decimals | Reads::DecimalsByKey => CellType::Decimal(scale),
            Reads::Numbers | Reads::WholeNumbers => CellType::Int,
        }
    }

    /// The column that holds each row's key: for lookups in `table`, or else for shuffles.
    pub fn key_column(&self, scenario: &Scenario, table: Option<&str>) -> String {
        let Some(table) = table else { return scenario.input.key.name() };
        let own = Some(keys::lookup_column(table)).filter(|own| self.columns.contains_key(own));
        own.unwrap_or_else(|| scenario.broadcasts[table].input_key(&scenario.input).name())
    }

    /// The cells of [`Self::key_column`], or no cells at all if nothing uses them.
    pub fn keys(&self, scenario: &Scenario, table: Option<&str>) -> &Texts {
        static NONE: std::sync::LazyLock<Texts> = std::sync::LazyLock::new(Texts::default);
        self.columns.get(&self.key_column(scenario, table)).map_or(&NONE, |column| &column.texts)
    }

    /// A table of just these rows, with those of `columns` that this one holds.
    pub fn select<'a>(&self, rows: &[usize], columns: impl Iterator<Item = &'a String>) -> Self {
        let column = |name: &String| Some((name.clone(), self.columns.get(name)?.select(rows)));
        Self {
            rows: rows.len(),
            columns: columns.filter_map(column).collect(),
            malformed: select_flags(&self.malformed, rows),
            found: BTreeMap::new(),
        }
    }

    /// About how many bytes the table takes in memory.
    pub(super) fn footprint(&self) -> u64 {
        let size = |Column { texts, ints, floats, missing, .. }: &Column| {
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
            CellType::Decimal(scale) => self.int(row).map(|units| Cell::Decimal { units, scale }),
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
        self.exact(row).map(Number::as_float)
    }

    #[inline]
    pub fn exact(&self, row: usize) -> Option<Number> {
        let number = || match self.floats.is_empty() {
            true => Number::Whole(self.ints.get(row)),
            false => Number::Float(self.floats.get(row)),
        };
        self.has_number(row).then(number)
    }

    #[inline]
    pub fn is_unmatched(&self, row: usize) -> bool {
        self.unmatched.get(row) == Some(&true)
    }

    /// A column of just these rows.
    fn select(&self, rows: &[usize]) -> Self {
        let if_held = |length: usize| if length == 0 { &[] } else { rows }.iter().copied();
        Self {
            texts: if_held(self.texts.len()).map(|row| self.texts.get(row)).collect(),
            ints: if_held(self.ints.len()).map(|row| self.ints.get(row)).collect(),
            floats: if_held(self.floats.len()).map(|row| self.floats.get(row)).collect(),
            scale: self.scale,
            missing: select_flags(&self.missing, rows),
            unmatched: select_flags(&self.unmatched, rows),
        }
    }

    #[inline]
    fn has_number(&self, row: usize) -> bool {
        self.missing.get(row) != Some(&true)
    }
}

fn select_flags(flags: &[bool], rows: &[usize]) -> Vec<bool> {
    rows.iter().filter_map(|&row| flags.get(row).copied()).collect()
}

/// What one record adds to an accumulator.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<'a> {
    /// The accumulator has no `of`.
    Unit,
    Int(i64),
    Float(f64),
    Text(&'a str),
    /// `units` divided by 10 to the power of `scale`.
    Decimal {
        units: i64,
        scale: u32,
    },
    /// A decimal, with the cell of the column `by`.
    Keyed {
        key: &'a str,
        units: i64,
        scale: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CellType {
    Unit,
    Int,
    Float,
    Text,
    /// Whole numbers that stand for this many decimal places.
    Decimal(u32),
}

impl CellType {
    /// The decimal places that its whole numbers stand for.
    pub fn scale(self) -> u32 {
        if let Self::Decimal(scale) = self { scale } else { 0 }
    }
}

/// What a kind reads from the column in `of`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reads {
    Nothing,
    WholeNumbers,
    Numbers,
    /// Whole numbers and numbers of a few decimal places, such as prices, exactly.
    Decimals,
    /// Decimals, and the text of the column in `by`.
    DecimalsByKey,
    Text,
}

impl Reads {
    pub(crate) fn is_numeric(self) -> bool {
        !matches!(self, Self::Nothing | Self::Text)
    }
}

/// What a scenario must know of an accumulator kind to check its use and load its column.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KindUse {
    pub name: String,
    pub reads: Reads,
    pub takes_k: bool,
    pub takes_bounds: bool,
}
