//! Builds a column from the texts of its cells.

use std::sync::LazyLock;

use regex::Regex;

use super::{Column, DataError, error::quoted, needs::Forms};
use crate::{Decimal, NotANumber, Number};

/// With more, an ordinary sum would not fit 64 bits.
const MOST_DECIMAL_PLACES: u32 = 9;

/// Why a cell is not the number that its column needs.
pub(super) enum BadCell {
    /// It holds no number, so its row is malformed.
    Malformed(DataError),
    /// It holds a number that cannot be read. To drop its row would falsify every total.
    Unreadable(DataError),
}

impl From<BadCell> for DataError {
    fn from((BadCell::Malformed(error) | BadCell::Unreadable(error)): BadCell) -> Self {
        error
    }
}

pub(super) struct ColumnBuilder<'a> {
    pub name: &'a str,
    pub forms: Forms,
    pub has_fractions: bool,
    pub column: Column,
    rows: usize,
}

impl<'a> ColumnBuilder<'a> {
    pub fn new(name: &'a str, forms: Forms) -> Self {
        Self { name, forms, has_fractions: false, column: Column::default(), rows: 0 }
    }

    /// The number in a cell, unless it is blank or the column needs none.
    #[inline]
    pub fn parse(&self, cell: &str) -> Result<Option<Number>, BadCell> {
        if !self.forms.numbers {
            return Ok(None);
        }
        let cell = cell.trim();
        let is_not = |what: &str, fix: &str| self.problem(cell, &format!("is not {what}")).fix(fix);
        Err(match cell.parse() {
            Ok(Number::Float(_)) if self.forms.whole => BadCell::Unreadable(is_not(
                "a whole number of 64 bits",
                "round it, or use a kind that adds fractions, such as `sum` or `float-sum`",
            )),
            Ok(number) => return Ok(Some(number)),
            Err(_) if cell.is_empty() => return Ok(None),
            Err(NotANumber::TooLarge) => BadCell::Unreadable(is_not(
                "a signed whole number of 64 bits",
                "use the column as text, as in id == '18446744073709551615'",
            )),
            Err(NotANumber::NotFinite) => {
                BadCell::Malformed(is_not("a finite number", "leave the cell empty"))
            }
            Err(NotANumber::Other) if is_formatted_number(cell) => BadCell::Unreadable(is_not(
                "a plain number",
                "write it like 1234.5, without units, commas or spaces",
            )),
            Err(NotANumber::Other) => BadCell::Malformed(is_not(
                "a number",
                "write it like 1234.5, or leave the cell empty if its value is missing",
            )),
        })
    }

    /// Appends a cell, with what [`Self::parse`] made of it.
    #[inline]
    pub fn push(&mut self, cell: &str, number: Option<Number>) -> Result<(), DataError> {
        if self.forms.text {
            self.column.texts.push(cell);
        }
        if self.forms.numbers {
            push_flag(&mut self.column.missing, self.rows, number.is_none());
            match number.unwrap_or(Number::Whole(0)) {
                Number::Whole(whole) if !self.has_fractions => self.column.ints.push(whole),
                number => self.push_among_fractions(cell.trim(), number)?,
            }
        }
        self.rows += 1;
        Ok(())
    }

    fn push_among_fractions(&mut self, cell: &str, number: Number) -> Result<(), DataError> {
        if !std::mem::replace(&mut self.has_fractions, true) {
            let floats = self.column.ints.iter().map(|whole| self.float(Number::Whole(whole)));
            self.column.floats = floats.collect::<Result<_, _>>()?;
            if !self.forms.decimals {
                self.column.ints = Default::default();
            }
        }
        self.column.floats.push(self.float(number)?);
        if self.forms.decimals && self.push_units(cell, number).is_none() {
            return Err(self.problem(cell, "has too many digits to add exactly").fix(format!(
                "round it to at most {MOST_DECIMAL_PLACES} decimal places, or use kind = \"float-sum\""
            )));
        }
        Ok(())
    }

    /// A column with a fraction is compared as floats, so each whole number in it must be one.
    fn float(&self, number: Number) -> Result<f64, DataError> {
        let float = number.as_float();
        if number.compare(Number::Float(float)).is_eq() {
            return Ok(float);
        }
        let problem = "would be rounded, because the column also holds fractions";
        Err(self.problem(&number.to_string(), problem).fix("make every cell of the column whole"))
    }

    /// Appends to `ints`, all of which move to a finer scale if this cell needs one.
    fn push_units(&mut self, cell: &str, number: Number) -> Option<()> {
        let Decimal { units, scale } = match number {
            Number::Whole(whole) => Decimal { units: whole.into(), scale: 0 },
            Number::Float(_) => {
                Decimal::parse(cell).filter(|it| it.scale <= MOST_DECIMAL_PLACES)?
            }
        };
        let column = &mut self.column;
        if scale > column.scale {
            let finer = 10i64.pow(scale - column.scale);
            column.ints =
                column.ints.iter().map(|it| it.checked_mul(finer)).collect::<Option<_>>()?;
            column.scale = scale;
        }
        column.ints.push(i64::try_from(units).ok()?.checked_mul(10i64.pow(column.scale - scale))?);
        Some(())
    }

    fn problem(&self, cell: &str, problem: &str) -> DataError {
        DataError::new(format!("{} in column {} {problem}", quoted(cell), quoted(self.name)))
    }
}

/// Whether a cell is a number as people format them: `1,200.50`, `19,99`, `$5`, `(30)` or `7%`.
fn is_formatted_number(cell: &str) -> bool {
    static FORMATTED: LazyLock<Regex> = LazyLock::new(|| {
        let digits = r"(\d{1,3}([,.'’_\s]\d{2,3})*[,.'’_\s]\d{3}|\d+)([.,]\d+)?";
        let unit = r"\s?(\p{Sc}|%|[A-Z]{3})?\s?";
        Regex::new(&format!(r"^['(]?[-+−]?{unit}[-−]?{digits}{unit}[-)]?$"))
            .expect("a fixed pattern")
    });
    FORMATTED.is_match(cell)
}

/// Appends the flag of `row` to a list that stays empty until a flag is set.
#[inline]
pub(super) fn push_flag(flags: &mut Vec<bool>, row: usize, flag: bool) {
    if flag || !flags.is_empty() {
        flags.resize(row, false);
        flags.push(flag);
    }
}
