//! The forms that a key's value can take.

use std::time::Duration;

use crate::{LinkRate, Rate, Size, Span, file::Value};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Form {
    Whole,
    Number,
    Size,
    Span,
    Rate,
    LinkRate,
    Flag,
    Text,
    Path,
    Condition,
    /// Each word, with what it means if that needs saying.
    Choice(Vec<(String, String)>),
    List(Box<Form>),
    /// A table of the user's own keys, each with text.
    Settings,
    /// A list of tables, each with `steps` and `actions`.
    Branches,
    /// The form, or this word.
    Or(Box<Form>, &'static str),
}

impl Form {
    /// The value of this form that is `amount` base units, if the form is a quantity.
    pub fn value_of(&self, amount: f64) -> Option<Value> {
        let whole = amount.round() as u64;
        Some(match self {
            Self::Whole => Value::Whole(whole.into()),
            Self::Number => Value::Number(amount),
            Self::Size => Value::Text(Size(whole).to_string()),
            Self::Span => {
                Value::Text(Span(Duration::from_nanos((amount * 1e9).round() as u64)).to_string())
            }
            Self::Rate => Value::Text(Rate(amount).to_string()),
            Self::LinkRate => Value::Text(LinkRate(whole).to_string()),
            Self::Or(form, _) | Self::List(form) => return form.value_of(amount),
            _ => return None,
        })
    }

    /// `amount` base units, as people write them.
    pub fn show(&self, amount: f64) -> String {
        match self.value_of(amount) {
            Some(Value::Text(text)) => text,
            _ => amount.to_string(),
        }
    }
}
