//! `float-sum`: a fixed-point number wide enough for any sum of doubles, after Kulisch.

use serde::{Deserialize, Serialize};

use crate::{Accumulate, MergeOrder, Unreadable};

const DIGIT_BITS: usize = 32;
/// A double spans 2098 bits from the least subnormal up. The rest is room for 2^64 adds.
const DIGITS: usize = 68;
const FRACTION_BITS: usize = 52;

/// The exact sum of floats, rounded once when it is read.
///
/// The value is the same to the last bit for every order and partitioning. It is an error on
/// read if the sum overflows, or if a NaN or an infinity was added.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "Magnitude", try_from = "Magnitude")]
pub struct FloatSum {
    /// Digit `i` counts units of 2^(32 i - 1074). Each is far wider than its place, so an add
    /// touches one digit and carries wait.
    digits: [i128; DIGITS],
    not_finite: bool,
}

/// The one form that each sum has once every carry is made.
#[derive(Serialize, Deserialize)]
struct Magnitude {
    negative: bool,
    /// The digits that are not zero, each after its place, from the least.
    digits: Vec<(u8, u32)>,
    not_finite: bool,
}

impl Default for FloatSum {
    fn default() -> Self {
        Self { digits: [0; DIGITS], not_finite: false }
    }
}

impl FloatSum {
    #[inline]
    fn add_at(&mut self, place: usize, amount: i128) {
        match self.digits[place].checked_add(amount) {
            Some(sum) if sum.unsigned_abs() < 1 << 126 => self.digits[place] = sum,
            _ => {
                self.carry();
                self.digits[place] += amount;
            }
        }
    }

    /// Leaves every digit but the last in `0..2^32`. The last holds the sign.
    #[cold]
    fn carry(&mut self) {
        for place in 0..DIGITS - 1 {
            self.digits[place + 1] += self.digits[place] >> DIGIT_BITS;
            self.digits[place] &= i128::from(u32::MAX);
        }
    }
}

impl From<FloatSum> for Magnitude {
    fn from(mut sum: FloatSum) -> Self {
        sum.carry();
        let negative = sum.digits[DIGITS - 1] < 0;
        if negative {
            sum.digits = sum.digits.map(|digit| -digit);
            sum.carry();
        }
        let places = (0..).zip(sum.digits).filter(|&(_, digit)| digit != 0);
        let digits = places.map(|(place, digit)| (place, digit as u32)).collect();
        Self { negative, digits, not_finite: sum.not_finite }
    }
}

impl TryFrom<Magnitude> for FloatSum {
    type Error = &'static str;

    fn try_from(magnitude: Magnitude) -> Result<Self, Self::Error> {
        let mut sum = Self { not_finite: magnitude.not_finite, ..Self::default() };
        let sign = if magnitude.negative { -1 } else { 1 };
        for (place, digit) in magnitude.digits {
            let slot = sum.digits.get_mut(usize::from(place)).ok_or("a digit is out of range")?;
            *slot = sign * i128::from(digit);
        }
        Ok(sum)
    }
}

impl Magnitude {
    /// The nearest double, ties to even, unless that is infinite.
    fn rounded(&self) -> Option<f64> {
        let Some(&(highest, _)) = self.digits.last() else { return Some(0.0) };
        let lowest = highest.saturating_sub(2);
        // The top three digits hold the 53 bits and more. Lower ones can only break a tie.
        let top = self.digits.iter().fold(0u128, |top, &(place, digit)| {
            top | match place.checked_sub(lowest) {
                Some(above) => u128::from(digit) << (usize::from(above) * DIGIT_BITS),
                None => 1,
            }
        });
        let dropped = (top.ilog2() as usize).saturating_sub(FRACTION_BITS);
        let (kept, rest) = (top >> dropped, top & ((1 << dropped) - 1));
        let rounds_up = 2 * rest + (kept & 1) > 1 << dropped;
        // The leading one, and any carry from rounding, add to the exponent field.
        let exponent = (usize::from(lowest) * DIGIT_BITS + dropped) as u128;
        let bits = (exponent << FRACTION_BITS) + kept + u128::from(rounds_up);
        let sign = u64::from(self.negative) << 63;
        (bits < f64::INFINITY.to_bits().into()).then(|| f64::from_bits(sign | bits as u64))
    }
}

impl Accumulate for FloatSum {
    type Item = f64;
    type Value = f64;

    const MERGE_ORDER: MergeOrder = MergeOrder::Any;

    fn zero(&self) -> Self {
        Self::default()
    }

    #[inline]
    fn add(&mut self, item: &f64) {
        if !item.is_finite() {
            self.not_finite = true;
            return;
        }
        let bits = item.abs().to_bits();
        // Subnormals share the scale of the least normal numbers, without the leading one.
        let scale = (bits >> FRACTION_BITS).saturating_sub(1);
        let mantissa = (bits - (scale << FRACTION_BITS)) as i64;
        let signed = if item.is_sign_negative() { -mantissa } else { mantissa };
        let (place, shift) = (scale as usize / DIGIT_BITS, scale as usize % DIGIT_BITS);
        self.add_at(place, i128::from(signed) * i128::from(1i64 << shift));
    }

    fn merge(&mut self, other: &Self) {
        let mut other = other.clone();
        other.carry();
        other.digits.iter().enumerate().for_each(|(place, &digit)| self.add_at(place, digit));
        self.not_finite |= other.not_finite;
    }

    fn value(&self) -> Result<f64, Unreadable> {
        if self.not_finite {
            return Err(Unreadable("a NaN or an infinity was added to the sum".into()));
        }
        let sum = Magnitude::from(self.clone()).rounded();
        sum.ok_or_else(|| Unreadable("the sum overflows a 64-bit float".into()))
    }
}
