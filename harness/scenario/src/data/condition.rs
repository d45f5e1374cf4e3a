//! Conditions, resolved against the columns of a table.

use std::{cmp::Ordering, sync::Arc};

use regex::Regex;

use super::{Column, Table};
use crate::{Comparison, Condition, Number, Operand};

/// A condition without `not` and `in`, whose columns are `C`s: names, or the columns themselves.
#[derive(Clone, Debug)]
pub enum Question<C> {
    /// Whether the record's `hit` is this.
    Hit(bool),
    /// Whether the row's being malformed is this.
    Malformed(bool),
    Number(C, Accepts, Number),
    Text(C, Accepts, String),
    /// Whether the pattern's being found is this.
    Pattern(C, bool, Arc<Regex>),
    Columns(C, Accepts, C),
    /// Always true, if it is empty.
    All(Vec<Self>),
    Any(Vec<Self>),
}

/// Whether a comparison holds for a cell that is less than, equal to and greater than its operand.
pub type Accepts = [bool; 3];

/// A condition that is ready to be asked of each row.
#[derive(Clone, Debug)]
pub struct Test<'a> {
    table: &'a Table,
    question: Question<&'a Column>,
}

impl Table {
    /// Resolves a condition of the scenario that this table was made for.
    ///
    /// # Panics
    /// If the condition is another scenario's, and its pattern was never checked.
    pub fn question(&self, condition: &Condition) -> Question<String> {
        self.asking(condition, true)
    }

    /// [`Self::question`], bound to this table's columns.
    pub fn test(&self, condition: &Condition) -> Test<'_> {
        self.question(condition).on(self)
    }

    /// The question whether `condition` is `wanted`. `not` moves inwards by De Morgan's laws, so a
    /// comparison that lacks a value is false either way.
    fn asking(&self, condition: &Condition, wanted: bool) -> Question<String> {
        let each = |parts: &[Condition]| parts.iter().map(|it| self.asking(it, wanted)).collect();
        let join = |needs_all: bool, parts| match needs_all == wanted {
            true => Question::All(parts),
            false => Question::Any(parts),
        };
        match condition {
            Condition::Always => join(true, Vec::new()),
            Condition::Hit => Question::Hit(wanted),
            Condition::Miss => Question::Hit(!wanted),
            Condition::Malformed => Question::Malformed(wanted),
            Condition::Compare { column, comparison, operand } => {
                self.comparing(column, *comparison, operand, wanted)
            }
            Condition::In { column, operands } => {
                let equals = |operand| self.comparing(column, Comparison::Equal, operand, wanted);
                join(false, operands.iter().map(equals).collect())
            }
            Condition::Not(inner) => self.asking(inner, !wanted),
            Condition::And(parts) => join(true, each(parts)),
            Condition::Or(parts) => join(false, each(parts)),
        }
    }

    fn comparing(
        &self,
        column: &str,
        by: Comparison,
        operand: &Operand,
        wanted: bool,
    ) -> Question<String> {
        let orders = [Ordering::Less, Ordering::Equal, Ordering::Greater];
        // A blank cell is SQL's null under `not`.
        let is_filled = Question::Text(column.into(), [true, false, true], String::new());
        let (column, accepts) = (column.into(), orders.map(|order| by.accepts(order) == wanted));
        let is_column = |name| self.columns.contains_key(name) || self.found.contains_key(name);
        let question = match operand {
            Operand::Text(pattern) if by == Comparison::Matches => {
                let pattern = Regex::new(pattern).expect("checked when the scenario was read");
                Question::Pattern(column, wanted, pattern.into())
            }
            Operand::Number(number) => Question::Number(column, accepts, *number),
            Operand::Word(text) if !is_column(text) => {
                Question::Text(column, accepts, text.clone())
            }
            Operand::Text(text) => Question::Text(column, accepts, text.clone()),
            Operand::Column(other) | Operand::Word(other) => {
                Question::Columns(column, accepts, other.clone())
            }
        };
        match &question {
            Question::Text(_, _, text) if text.is_empty() => question,
            Question::Text(..) | Question::Pattern(..) if !wanted => {
                Question::All(vec![is_filled, question])
            }
            _ => question,
        }
    }
}

impl Question<String> {
    /// # Panics
    /// If the table lacks one of its columns.
    pub fn on<'a>(&self, table: &'a Table) -> Test<'a> {
        Test { table, question: self.bound(table) }
    }

    /// The names of the columns that it reads.
    pub fn columns(&self) -> Vec<&String> {
        match self {
            Self::Hit(_) | Self::Malformed(_) => Vec::new(),
            Self::Number(name, ..) | Self::Text(name, ..) | Self::Pattern(name, ..) => vec![name],
            Self::Columns(left, _, right) => vec![left, right],
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::columns).collect(),
        }
    }

    fn bound<'a>(&self, table: &'a Table) -> Question<&'a Column> {
        let column = |name: &String| &table.columns[name];
        let each = |parts: &[Self]| parts.iter().map(|part| part.bound(table)).collect();
        match self {
            Self::Hit(wanted) => Question::Hit(*wanted),
            Self::Malformed(wanted) => Question::Malformed(*wanted),
            Self::Number(name, by, number) => Question::Number(column(name), *by, *number),
            Self::Text(name, by, text) => Question::Text(column(name), *by, text.clone()),
            Self::Pattern(name, wanted, it) => Question::Pattern(column(name), *wanted, it.clone()),
            Self::Columns(left, by, right) => Question::Columns(column(left), *by, column(right)),
            Self::All(parts) => Question::All(each(parts)),
            Self::Any(parts) => Question::Any(each(parts)),
        }
    }
}

impl Test<'_> {
    /// Whether it holds for every record, whatever the row.
    pub fn is_always(&self) -> bool {
        matches!(&self.question, Question::All(parts) if parts.is_empty())
    }

    /// Whether the condition holds for a record of this row.
    ///
    /// No comparison holds, not even `!=`, for a malformed row, for a column of a table that the
    /// record missed, or between a blank cell and a number or another column.
    #[inline]
    pub fn holds(&self, row: usize, hit: bool) -> bool {
        self.ask(&self.question, row, hit)
    }

    #[inline(always)]
    fn ask(&self, question: &Question<&Column>, row: usize, hit: bool) -> bool {
        let accepts = |by: &Accepts, order: Ordering| by[(order as i8 + 1) as usize];
        match question {
            Question::Hit(wanted) => hit == *wanted,
            Question::Malformed(wanted) => self.table.is_malformed(row) == *wanted,
            Question::All(parts) => !self.finds(parts, false, row, hit),
            Question::Any(parts) => self.finds(parts, true, row, hit),
            _ if self.table.is_malformed(row) => false,
            Question::Number(column, by, operand) => {
                column.exact(row).is_some_and(|number| accepts(by, number.compare(*operand)))
            }
            Question::Text(column, by, operand) => {
                !column.is_unmatched(row) && accepts(by, column.texts.get(row).cmp(operand))
            }
            Question::Pattern(column, wanted, pattern) => {
                !column.is_unmatched(row) && pattern.is_match(column.texts.get(row)) == *wanted
            }
            Question::Columns(left, by, right) => {
                let Some((left, right)) = left.text(row).zip(right.text(row)) else { return false };
                match (left.parse::<Number>(), right.parse()) {
                    (Ok(left), Ok(right)) => accepts(by, left.compare(right)),
                    (Err(_), Err(_)) => accepts(by, left.cmp(right)),
                    // A number and a text differ, and neither is the greater.
                    _ => *by == [true, false, true],
                }
            }
        }
    }

    /// Whether some part has this answer. Apart from `ask`, so that a single comparison inlines.
    #[inline(never)]
    fn finds(&self, parts: &[Question<&Column>], answer: bool, row: usize, hit: bool) -> bool {
        parts.iter().any(|part| self.ask(part, row, hit) == answer)
    }
}
