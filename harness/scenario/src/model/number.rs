//! Numbers as scenarios and files write them. Whole ones keep all their 64 bits.

use std::{cmp::Ordering, fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// From here on, a float does not hold every whole number.
const FLOATS_SKIP: f64 = (1u64 << 53) as f64;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Number {
    Whole(i64),
    /// Always finite.
    Float(f64),
}

/// Why a text is no [`Number`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NotANumber {
    Other,
    NotFinite,
    /// A whole number that neither 64 bits nor a float holds.
    TooLarge,
}

impl Number {
    #[inline]
    pub fn as_float(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Float(float) => float,
        }
    }

    /// The order of the true values. A whole number is never rounded to a float.
    #[inline]
    pub fn compare(self, other: Self) -> Ordering {
        let whole = |number| match number {
            Self::Whole(whole) => i128::from(whole),
            Self::Float(float) => float as i128,
        };
        match (self, other) {
            (Self::Whole(left), Self::Whole(right)) => left.cmp(&right),
            _ => match self.as_float().partial_cmp(&other.as_float()) {
                Some(Ordering::Equal) | None => whole(self).cmp(&whole(other)),
                Some(order) => order,
            },
        }
    }
}

impl FromStr for Number {
    type Err = NotANumber;

    /// `12`, `12.0` and `1.2e1` are all whole.
    #[inline]
    fn from_str(text: &str) -> Result<Self, NotANumber> {
        if let Ok(whole) = text.parse() {
            return Ok(Self::Whole(whole));
        }
        let float: f64 = text.parse().map_err(|_| NotANumber::Other)?;
        if !float.is_finite() {
            return Err(NotANumber::NotFinite);
        }
        if float.abs() < FLOATS_SKIP {
            return Ok(if float.fract() == 0.0 {
                Self::Whole(float as i64)
            } else {
                Self::Float(float)
            });
        }
        // A large number with an exponent was a float when it was written.
        match Decimal::parse(text).filter(|it| it.scale == 0 && !text.contains(['e', 'E'])) {
            Some(Decimal { units, .. }) => match i64::try_from(units) {
                Ok(whole) => Ok(Self::Whole(whole)),
                Err(_) if float as i128 == units => Ok(Self::Float(float)),
                Err(_) => Err(NotANumber::TooLarge),
            },
            None => Ok(Self::Float(float)),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole(whole) => write!(formatter, "{whole}"),
            Self::Float(float) if float.abs() >= FLOATS_SKIP => write!(formatter, "{float:e}"),
            Self::Float(float) => write!(formatter, "{float}"),
        }
    }
}

/// `units` divided by 10 to the power of `scale`: 19.99 is 1999 units at scale 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decimal {
    pub units: i128,
    pub scale: u32,
}

impl Decimal {
    /// Reads a number at the least scale that holds it, if 128 bits do.
    pub fn parse(text: &str) -> Option<Self> {
        let (digits, exponent) = match text.split_once(['e', 'E']) {
            Some((digits, exponent)) => (digits, exponent.parse::<i8>().ok()?),
            None => (text, 0),
        };
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let unsigned = whole.strip_prefix(['+', '-']).unwrap_or(whole);
        if unsigned.is_empty() && fraction.is_empty() {
            return None;
        }
        let fraction = fraction.trim_end_matches('0');
        let mut units =
            unsigned.chars().chain(fraction.chars()).try_fold(0i128, |units, digit| {
                units.checked_mul(10)?.checked_add(digit.to_digit(10)?.into())
            })?;
        let mut scale = i32::from(u8::try_from(fraction.len()).ok()?) - i32::from(exponent);
        while scale > 0 && units % 10 == 0 {
            (units, scale) = (units / 10, scale - 1);
        }
        let units = units.checked_mul(10i128.checked_pow(scale.min(0).unsigned_abs())?)?;
        let sign = if whole.starts_with('-') { -1 } else { 1 };
        Some(Self { units: sign * units, scale: scale.max(0).unsigned_abs() })
    }
}

impl fmt::Display for Decimal {
    /// With every decimal of its scale, as in `1.50`.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scale = self.scale as usize;
        let digits = format!("{:0>1$}", self.units.unsigned_abs(), scale + 1);
        let (whole, fraction) = digits.split_at(digits.len() - scale);
        let sign = if self.units < 0 { "-" } else { "" };
        write!(formatter, "{sign}{whole}{}{fraction}", if scale > 0 { "." } else { "" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_numbers_keep_every_bit_however_they_are_written() {
        let id = Number::Whole(1_234_567_890_123_456_789);
        assert_eq!("1234567890123456789.00".parse(), Ok(id));
        assert_eq!("1.2e1".parse(), Ok(Number::Whole(12)));
        assert_eq!("18446744073709551615".parse::<Number>(), Err(NotANumber::TooLarge));
        assert_eq!(id.compare(Number::Float(id.as_float())), Ordering::Greater);
        assert_eq!(Number::Whole(i64::MAX).compare(Number::Float(2f64.powi(63))), Ordering::Less);
        assert_eq!(Number::Whole(2).compare(Number::Float(2.5)), Ordering::Less);
    }

    #[test]
    fn a_decimal_has_one_spelling() {
        let spelt = |text| Decimal::parse(text).map(|decimal| decimal.to_string());
        for (text, plain) in
            [("-0.050", "-0.05"), ("1.5E3", "1500"), ("120e-2", "1.2"), (".0", "0")]
        {
            assert_eq!(spelt(text).as_deref(), Some(plain));
        }
        assert_eq!(["", ".", "-", "1.2.3", "e5", "1e99"].map(spelt), [const { None }; 6]);
    }
}
