//! Numbers, and other values, as accumulators log them.

use std::{
    fmt,
    hash::{DefaultHasher, Hash, Hasher},
    ops::{Add, Neg, Sub},
};

use serde::Serialize;

/// A sum. Whole ones are wider than Spark's, so that they hold what has wrapped there.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Amount {
    Int(i128),
    Float(f64),
}

impl Amount {
    pub(super) const ZERO: Self = Self::Int(0);

    pub(super) fn float(self) -> f64 {
        match self {
            Self::Int(int) => int as f64,
            Self::Float(float) => float,
        }
    }

    pub(super) fn size(self) -> f64 {
        self.float().abs()
    }

    pub(super) fn smaller(self, other: Self) -> Self {
        if other.size() < self.size() { other } else { self }
    }

    /// Equal, but for the rounding of floats.
    pub(super) fn is_about(self, other: Self) -> bool {
        match (self, other) {
            (Self::Int(one), Self::Int(other)) => one == other,
            _ => (self - other).size() <= 1e-9 * self.size().max(other.size()),
        }
    }

    pub(super) fn scaled(self, times: usize, per: usize) -> Self {
        match self {
            Self::Int(int) => Self::Int(int * times as i128 / per as i128),
            Self::Float(float) => Self::Float(float * times as f64 / per as f64),
        }
    }
}

impl Add for Amount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        match (self, other) {
            (Self::Int(one), Self::Int(other)) => Self::Int(one + other),
            _ => Self::Float(self.float() + other.float()),
        }
    }
}

impl Neg for Amount {
    type Output = Self;

    fn neg(self) -> Self {
        match self {
            Self::Int(int) => Self::Int(-int),
            Self::Float(float) => Self::Float(-float),
        }
    }
}

impl Sub for Amount {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl std::iter::Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, Add::add)
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Int(int) => int.fmt(formatter),
            // Twelve digits hide the noise of summing in another order.
            Self::Float(float) => {
                write!(formatter, "{:?}", format!("{float:.11e}").parse().unwrap_or(float))
            }
        }
    }
}

/// An update or a running value. The log holds only its `toString`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Logged {
    Int(i64),
    Float(f64),
    Text { hash: u32, length: u32 },
}

impl Logged {
    pub fn new(text: &str) -> Self {
        let float = || text.parse().ok().filter(|float: &f64| float.is_finite()).map(Self::Float);
        text.parse().ok().map(Self::Int).or_else(float).unwrap_or_else(|| {
            let mut hasher = DefaultHasher::new();
            text.hash(&mut hasher);
            Self::Text { hash: hasher.finish() as u32, length: text.len() as u32 }
        })
    }

    pub fn amount(self) -> Option<Amount> {
        match self {
            Self::Int(int) => Some(Amount::Int(int.into())),
            Self::Float(float) => Some(Amount::Float(float)),
            Self::Text { .. } => None,
        }
    }

    /// The number, or the length of any other text.
    pub fn measure(self) -> Amount {
        match self {
            Self::Int(int) => Amount::Int(int.into()),
            Self::Float(float) => Amount::Float(float),
            Self::Text { length, .. } => Amount::Int(length.into()),
        }
    }

    pub fn is_about(self, other: Self) -> bool {
        self.amount().zip(other.amount()).map_or(self == other, |(one, other)| one.is_about(other))
    }
}
