//! Cells as numbers.

use crate::data::{Column, DataError, error::quoted};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Number {
    Missing,
    Int(i64),
    Float(f64),
}

impl Number {
    /// Reads a cell of `column`. `12.0` and `1.2e1` are whole numbers.
    #[inline]
    pub fn parse(cell: &str, column: &str, whole: bool) -> Result<Self, DataError> {
        /// From here on, a float does not hold every whole number.
        const EXACT: f64 = (1u64 << 53) as f64;
        if let Ok(int) = cell.parse() {
            return Ok(Self::Int(int));
        }
        let refuse = |lacks: &str, fix: &str| {
            let (cell, column) = (quoted(cell), quoted(column));
            Err(DataError::new(format!("{cell} in column {column} is not {lacks}")).fix(fix))
        };
        match cell.trim().parse::<f64>() {
            Ok(float) if float.fract() == 0.0 && float.abs() < EXACT => Ok(Self::Int(float as i64)),
            Ok(float) if !float.is_finite() => refuse("a finite number", "leave the cell empty"),
            Ok(float) if !whole => Ok(Self::Float(float)),
            Ok(_) => {
                refuse("a whole number of 64 bits", "round it, or use a kind that adds floats")
            }
            Err(_) if cell.trim().is_empty() => Ok(Self::Missing),
            Err(_) if cell.contains(|character: char| character.is_numeric()) => {
                refuse("a number", "write it like 1234.5, without units, commas or spaces")
            }
            Err(_) => refuse("a number", "leave the cell empty if its value is missing"),
        }
    }

    /// Appends the number to a column, which turns to floats at its first fraction.
    #[inline]
    pub fn push_to(self, column: &mut Column) {
        let row = column.ints.len() + column.floats.len();
        push_flag(&mut column.missing, row, self == Self::Missing);
        let whole = match self {
            Self::Missing => 0,
            Self::Int(int) => int,
            Self::Float(float) => {
                std::mem::take(&mut column.ints)
                    .iter()
                    .for_each(|int| column.floats.push(int as f64));
                return column.floats.push(float);
            }
        };
        if column.floats.is_empty() {
            column.ints.push(whole)
        } else {
            column.floats.push(whole as f64)
        }
    }
}

/// Appends the flag of `row` to a list that stays empty until a flag is set.
#[inline]
pub(super) fn push_flag(flags: &mut Vec<bool>, row: usize, flag: bool) {
    if flag || !flags.is_empty() {
        flags.resize(row, false);
        flags.push(flag);
    }
}

/// Whether a number with a point may be a whole one with its thousands set off, as `1.200` may.
pub(super) fn may_group_thousands(cell: &str) -> bool {
    let digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    cell.trim_start_matches('-').split_once('.').is_some_and(|(before, after)| {
        let before_fits = (1..=3).contains(&before.len()) && !before.starts_with('0');
        before_fits && after.len() == 3 && digits(before) && digits(after)
    })
}
