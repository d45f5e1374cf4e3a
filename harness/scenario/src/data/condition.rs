//! Conditions, bound to the columns of a table.

use regex::Regex;

use super::{Column, Table, Texts};
use crate::{Comparison, Condition, Operand};

/// A condition that is ready to be asked of each row.
#[derive(Clone, Debug)]
pub struct Test<'a> {
    table: &'a Table,
    question: Question<'a>,
}

#[derive(Clone, Debug)]
enum Question<'a> {
    Always,
    Hit,
    Miss,
    Malformed,
    Number(&'a Column, Comparison, f64),
    Text(&'a Texts, Comparison, String),
    Pattern(&'a Texts, Regex),
}

impl Table {
    /// Binds a condition of the scenario that this table was made for.
    ///
    /// # Panics
    /// If the condition is another scenario's, and its column or pattern was never checked.
    pub fn test(&self, condition: &Condition) -> Test<'_> {
        let question = match condition {
            Condition::Always => Question::Always,
            Condition::Hit => Question::Hit,
            Condition::Miss => Question::Miss,
            Condition::Malformed => Question::Malformed,
            Condition::Compare { column, comparison, operand } => {
                let column = &self.columns[column];
                match (*comparison, operand) {
                    (Comparison::Matches, operand) => {
                        let pattern = pattern(operand).expect("checked when the data was made");
                        Question::Pattern(&column.texts, pattern)
                    }
                    (by, Operand::Number(number)) => Question::Number(column, by, *number),
                    (by, Operand::Text(text)) => Question::Text(&column.texts, by, text.clone()),
                }
            }
        };
        Test { table: self, question }
    }
}

pub(super) fn pattern(operand: &Operand) -> Result<Regex, regex::Error> {
    match operand {
        Operand::Text(text) => Regex::new(text),
        Operand::Number(number) => Regex::new(&number.to_string()),
    }
}

impl Test<'_> {
    /// Whether the condition holds for a record of this row.
    ///
    /// No comparison holds for a malformed row, nor one with a number for a blank cell, not even
    /// `!=`. Numbers compare as `f64`, and texts by their bytes.
    #[inline]
    pub fn holds(&self, row: usize, hit: bool) -> bool {
        match &self.question {
            Question::Always => true,
            Question::Hit => hit,
            Question::Miss => !hit,
            Question::Malformed => self.table.is_malformed(row),
            _ if self.table.is_malformed(row) => false,
            Question::Number(column, by, operand) => {
                column.number(row).is_some_and(|number| compare(&number, *by, operand))
            }
            Question::Text(texts, by, operand) => compare(texts.get(row), *by, operand),
            Question::Pattern(texts, pattern) => pattern.is_match(texts.get(row)),
        }
    }
}

#[inline]
fn compare<T: PartialOrd + ?Sized>(cell: &T, by: Comparison, operand: &T) -> bool {
    match by {
        Comparison::Less => cell < operand,
        Comparison::AtMost => cell <= operand,
        Comparison::Equal => cell == operand,
        Comparison::NotEqual => cell != operand,
        Comparison::AtLeast => cell >= operand,
        Comparison::Greater => cell > operand,
        Comparison::Matches => unreachable!("a pattern is a question of its own"),
    }
}
