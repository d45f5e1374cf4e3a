//! Arithmetic on values of which only snapshots are known.

use std::fmt;

use serde_json::{Number, Value};

use crate::Snapshot;

/// Sums of floats differ by this share of their size when they are added in another order.
const ROUNDING: f64 = 1e-9;
const LONGEST: usize = 160;

/// A figure of a value that grows by that of each delta.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Measure {
    Items,
    Total,
}

impl Measure {
    pub fn of(self, value: &Snapshot) -> Option<f64> {
        match self {
            Self::Items => value.items.map(|items| items as f64),
            Self::Total => value.total.or(value.items.filter(|&items| items == 0).map(|_| 0.0)),
        }
    }

    /// `value` with each of `changes` taken away (-1) or added (1), in words.
    pub fn adjusted(self, value: &Snapshot, changes: &[(i8, &Snapshot)]) -> Option<String> {
        if self == Self::Total
            && let Some(exact) = (changes.iter())
                .try_fold(value.shown.clone(), |sum, (sign, it)| combined(sum, *sign, &it.shown))
        {
            return Some(brief(&exact));
        }
        let change = changes.iter().map(|(sign, it)| Some(f64::from(*sign) * self.of(it)?));
        Some(self.in_words(self.of(value)? + change.sum::<Option<f64>>()?))
    }

    pub fn in_words(self, figure: f64) -> String {
        match self {
            Self::Items => castally_results::counted(figure as usize, "item"),
            Self::Total => format!("a total of {figure}"),
        }
    }
}

pub(super) fn is_about(one: f64, other: f64) -> bool {
    let are_whole = one.fract() == 0.0 && other.fract() == 0.0 && one.abs() < 2f64.powi(53);
    one == other || (!are_whole && (one - other).abs() <= ROUNDING * one.abs().max(other.abs()))
}

/// Numbers, and maps and vectors of them, place by place.
fn combined(value: Value, sign: i8, change: &Value) -> Option<Value> {
    Some(match (value, change) {
        (Value::Number(value), Value::Number(change)) => {
            Value::Number(match value.as_i128().zip(change.as_i128()) {
                Some((value, change)) => Number::from_i128(value + i128::from(sign) * change)?,
                None => Number::from_f64(value.as_f64()? + f64::from(sign) * change.as_f64()?)?,
            })
        }
        (Value::Object(mut value), Value::Object(change)) => {
            for (key, change) in change {
                let old = value.remove(key).unwrap_or(0.into());
                value.insert(key.clone(), combined(old, sign, change)?);
            }
            Value::Object(value)
        }
        (Value::Array(value), Value::Array(change)) if value.len() == change.len() => {
            let sums = value.into_iter().zip(change).map(|(old, it)| combined(old, sign, it));
            Value::Array(sums.collect::<Option<_>>()?)
        }
        _ => return None,
    })
}

fn brief(value: &Value) -> String {
    let text = value.as_str().map_or_else(|| value.to_string(), String::from);
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}

impl Snapshot {
    /// Whether both are the same value, but for the order of items and the rounding of floats.
    pub fn is_like(&self, other: &Self) -> bool {
        let has_floats = |it: &Self| it.total.is_some_and(|total| total.fract() != 0.0);
        let totals_agree = self.total.zip(other.total).is_some_and(|(a, b)| is_about(a, b));
        self.digest == other.digest
            || (self.items == other.items
                && totals_agree
                && (has_floats(self) || has_floats(other)))
    }
}

impl fmt::Display for Snapshot {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.shown.is_null() {
            return formatter.write_str(&brief(&self.shown));
        }
        let figures = [Measure::Items, Measure::Total].map(|it| Some(it.in_words(it.of(self)?)));
        match Vec::from_iter(figures.into_iter().flatten()).join(" with ") {
            words if words.is_empty() => formatter.write_str("no value"),
            words => formatter.write_str(&words),
        }
    }
}
