//! Conditions on a record, as `when` and `filter` write them.

use std::{cmp::Ordering, fmt};

use serde::{Deserialize, Serialize};

use super::Number;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Condition {
    Always,
    Hit,
    Miss,
    Malformed,
    /// False for a malformed row.
    Compare {
        column: String,
        comparison: Comparison,
        operand: Operand,
    },
    /// `in`: the column equals one of these numbers or texts.
    In {
        column: String,
        operands: Vec<Operand>,
    },
    /// As in SQL, a comparison that lacks a value holds neither with `not` nor without.
    Not(Box<Condition>),
    And(Vec<Condition>),
    Or(Vec<Condition>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Comparison {
    Less,
    AtMost,
    Equal,
    NotEqual,
    AtLeast,
    Greater,
    /// `~`: a regular expression is found in the text.
    Matches,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Operand {
    Number(Number),
    Text(String),
    Column(String),
    /// Without quotes, after `==` or `!=`: the column of this name if there is one, or else text.
    Word(String),
}

impl Condition {
    /// The conditions that `and`, `or` and `not` combine.
    pub(crate) fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::Not(inner) => inner.leaves(),
            Self::And(parts) | Self::Or(parts) => parts.iter().flat_map(Self::leaves).collect(),
            leaf => vec![leaf],
        }
    }
}

impl Comparison {
    /// Longer symbols come before those that they start with.
    pub(crate) const ALL: [Self; 7] = [
        Self::AtMost,
        Self::AtLeast,
        Self::Equal,
        Self::NotEqual,
        Self::Less,
        Self::Greater,
        Self::Matches,
    ];

    /// Whether it holds for a left side in this order to the right side.
    pub fn accepts(self, order: Ordering) -> bool {
        match self {
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Equal | Self::Matches => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::AtLeast => order.is_ge(),
            Self::Greater => order.is_gt(),
        }
    }

    pub fn symbol(self) -> &'static str {
        match self {
            Self::Less => "<",
            Self::AtMost => "<=",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::AtLeast => ">=",
            Self::Greater => ">",
            Self::Matches => "~",
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Always => formatter.write_str("always"),
            Self::Hit => formatter.write_str("hit"),
            Self::Miss => formatter.write_str("miss"),
            Self::Malformed => formatter.write_str("malformed"),
            Self::Compare { column, comparison, operand } => {
                write!(formatter, "{} {} {operand}", written(column), comparison.symbol())
            }
            Self::In { column, operands } => {
                let operands: Vec<_> = operands.iter().map(ToString::to_string).collect();
                write!(formatter, "{} in ({})", written(column), operands.join(", "))
            }
            Self::Not(inner) => write!(formatter, "not ({inner})"),
            Self::And(parts) => formatter.write_str(&joined(parts, " and ")),
            Self::Or(parts) => formatter.write_str(&joined(parts, " or ")),
        }
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(formatter, "{number}"),
            Self::Text(text) => write!(formatter, "'{}'", text.replace('\'', "''")),
            Self::Column(column) => write!(formatter, "`{column}`"),
            Self::Word(word) => formatter.write_str(word),
        }
    }
}

fn joined(parts: &[Condition], word: &str) -> String {
    let part = |part: &Condition| match part {
        Condition::And(_) | Condition::Or(_) => format!("({part})"),
        _ => part.to_string(),
    };
    parts.iter().map(part).collect::<Vec<_>>().join(word)
}

/// A column's name, in backticks if it could be taken for something else.
fn written(column: &str) -> String {
    let is_plain = column.chars().all(|it| it.is_alphanumeric() || "_.-".contains(it));
    match is_plain && !column.eq_ignore_ascii_case("not") {
        true => column.into(),
        false => format!("`{column}`"),
    }
}
