//! Conditions on a record, as `when` and `filter` write them.

use std::fmt;

use serde::{Deserialize, Serialize};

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
    Number(f64),
    Text(String),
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
                write!(formatter, "{column} {} ", comparison.symbol())?;
                match operand {
                    Operand::Number(number) => write!(formatter, "{number}"),
                    Operand::Text(text) => write!(formatter, "'{text}'"),
                }
            }
        }
    }
}
