//! Quantities with units, read and written as people write them.
//!
//! Writing is exact: what `Display` gives, `FromStr` reads back to the same value.

use std::{fmt, str::FromStr, time::Duration};

use serde::{Deserialize, Serialize};

/// Bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Size(pub u64);

/// Records a second.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct Rate(pub f64);

/// Bits a second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LinkRate(pub u64);

/// A length of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span(pub Duration);

impl Span {
    pub const fn seconds(seconds: u64) -> Self {
        Self(Duration::from_secs(seconds))
    }

    pub const fn millis(millis: u64) -> Self {
        Self(Duration::from_millis(millis))
    }
}

/// Text that is not the quantity that was wanted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{text}` is not {wanted}; {advice}")]
pub struct UnitError {
    pub(crate) text: String,
    pub(crate) wanted: &'static str,
    pub(crate) advice: String,
}

/// One kind of quantity: its units, smallest first, and how else they may be spelt.
struct Scale {
    wanted: &'static str,
    units: &'static [(&'static str, u64)],
    /// Maps a spelling in lower case to that of a unit.
    respell: fn(&str) -> String,
    example: &'static str,
}

const SIZES: Scale = Scale {
    wanted: "a size",
    units: &[
        ("B", 1),
        ("KiB", 1 << 10),
        ("MiB", 1 << 20),
        ("GiB", 1 << 30),
        ("TiB", 1 << 40),
        ("PiB", 1 << 50),
    ],
    respell: |unit| match unit.strip_suffix('b').unwrap_or(unit) {
        "" => "b".into(),
        prefix @ ("k" | "m" | "g" | "t" | "p") => format!("{prefix}ib"),
        _ => unit.into(),
    },
    example: "12MiB",
};

const SPANS: Scale = Scale {
    wanted: "a duration",
    units: &[
        ("ns", 1),
        ("us", 1_000),
        ("ms", 1_000_000),
        ("s", 1_000_000_000),
        ("min", 60_000_000_000),
        ("h", 3_600_000_000_000),
    ],
    respell: |unit| match unit {
        "µs" | "μs" => "us".into(),
        "sec" => "s".into(),
        "m" => "min".into(),
        _ => unit.into(),
    },
    example: "500ms",
};

const LINK_RATES: Scale = Scale {
    wanted: "a link rate",
    units: &[
        ("bit", 1),
        ("kbit", 1_000),
        ("Mbit", 1_000_000),
        ("Gbit", 1_000_000_000),
        ("Tbit", 1_000_000_000_000),
    ],
    respell: |unit| unit.strip_suffix("/s").unwrap_or(unit).replace("bps", "bit"),
    example: "200Mbit",
};

const RATES: Scale = Scale {
    wanted: "a rate",
    units: &[("/s", 1), ("k/s", 1_000), ("M/s", 1_000_000), ("G/s", 1_000_000_000)],
    respell: |unit| format!("{}/s", unit.strip_suffix("/s").unwrap_or(unit)),
    example: "50k/s",
};

const COUNTS: Scale = Scale {
    wanted: "a whole number",
    units: &[("", 1), ("k", 1_000), ("M", 1_000_000), ("G", 1_000_000_000)],
    respell: str::to_owned,
    example: "100k",
};

impl Scale {
    fn error(&self, text: &str, advice: String) -> UnitError {
        UnitError { text: text.into(), wanted: self.wanted, advice }
    }

    /// The digits of `text`, and how many base units its unit holds.
    fn split(&self, text: &str) -> Result<(String, u64), UnitError> {
        let trimmed = text.trim();
        let is_digit = |c: char| c.is_ascii_digit() || matches!(c, '.' | '_');
        let (digits, unit) =
            trimmed.split_at(trimmed.find(|c| !is_digit(c)).unwrap_or(trimmed.len()));
        let (digits, unit) = (digits.replace('_', ""), unit.trim().to_lowercase());
        let names = || self.units.iter().map(|&(name, _)| name).filter(|name| !name.is_empty());
        let units = names().collect::<Vec<_>>().join(", ");
        if digits.parse::<f64>().is_err() || unit.starts_with(',') {
            let advice = format!(
                "write a number from 0 up and a unit ({units}), such as \"{}\"",
                self.example
            );
            return Err(self.error(text, advice));
        }
        if let Some(factor) = self.factor(&unit).or((digits == "0" && unit.is_empty()).then_some(1))
        {
            return Ok((digits, factor));
        }
        let is_of_another =
            [SIZES, SPANS, LINK_RATES].iter().any(|scale| scale.factor(&unit).is_some());
        let advice = match crate::suggest::nearest(&unit, names())
            .filter(|_| !is_of_another && !unit.contains('/'))
        {
            Some(name) => format!("did you mean \"{digits}{name}\"? The units are {units}"),
            None => format!("use one of the units {units}, as in \"{}\"", self.example),
        };
        Err(self.error(text, advice))
    }

    fn factor(&self, unit: &str) -> Option<u64> {
        let respelt = (self.respell)(unit);
        self.units.iter().find(|(name, _)| name.eq_ignore_ascii_case(&respelt)).map(|unit| unit.1)
    }

    fn read(&self, text: &str) -> Result<f64, UnitError> {
        let (digits, factor) = self.split(text)?;
        // Scaling the digits as a whole number keeps 1.1k at exactly 1100.
        let decimals = digits.split_once('.').map_or(0, |(_, decimals)| decimals.len());
        let number = |digits: &str| digits.parse::<f64>().unwrap_or_default();
        Ok(match factor {
            1 => number(&digits),
            _ => number(&digits.replace('.', "")) * factor as f64 / 10f64.powi(decimals as i32),
        })
    }

    /// Exact for whole numbers, however large; a fraction of the base unit is rounded.
    fn read_whole(&self, text: &str) -> Result<u64, UnitError> {
        let (digits, factor) = self.split(text)?;
        let whole = match digits.parse::<u64>() {
            Ok(number) => number.checked_mul(factor),
            Err(_) => {
                Some(self.read(text)?.round()).filter(|&n| n < u64::MAX as f64).map(|n| n as u64)
            }
        };
        whole.ok_or_else(|| self.error(text, "it is too large to hold in 64 bits".into()))
    }

    /// In the largest unit that needs at most two decimals.
    fn write(&self, value: u64, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hundredths = u128::from(value) * 100;
        let fits = |&&(_, factor): &&(&str, u64)| {
            value >= factor && hundredths.is_multiple_of(factor.into())
        };
        let (unit, factor) = self.units.iter().rfind(fits).unwrap_or(&self.units[0]);
        match value % factor {
            0 => formatter.pad(&format!("{}{unit}", value / factor)),
            _ => formatter.pad(&format!("{}{unit}", value as f64 / *factor as f64)),
        }
    }
}

/// Reads `100k` or `1.5M`.
pub(crate) fn read_count(text: &str) -> Result<u64, UnitError> {
    match COUNTS.split(text)? {
        (digits, 1) if digits.contains('.') => {
            Err(COUNTS.error(text, "leave out the fraction".into()))
        }
        _ => COUNTS.read_whole(text),
    }
}

impl FromStr for Size {
    type Err = UnitError;

    fn from_str(text: &str) -> Result<Self, UnitError> {
        SIZES.read_whole(text).map(Self)
    }
}

impl FromStr for Span {
    type Err = UnitError;

    fn from_str(text: &str) -> Result<Self, UnitError> {
        SPANS.read_whole(text).map(|nanos| Self(Duration::from_nanos(nanos)))
    }
}

impl FromStr for LinkRate {
    type Err = UnitError;

    fn from_str(text: &str) -> Result<Self, UnitError> {
        if text.contains("Bps") || text.contains("B/s") {
            let advice = "link rates are in bits, not bytes: 25MB/s is \"200Mbit\"";
            return Err(LINK_RATES.error(text, advice.into()));
        }
        LINK_RATES.read_whole(text).map(Self)
    }
}

impl FromStr for Rate {
    type Err = UnitError;

    fn from_str(text: &str) -> Result<Self, UnitError> {
        RATES.read(text).map(Self)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        SIZES.write(self.0, formatter)
    }
}

impl fmt::Display for Span {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match u64::try_from(self.0.as_nanos()).unwrap_or(u64::MAX) {
            0 => formatter.pad("0s"),
            nanos => SPANS.write(nanos, formatter),
        }
    }
}

impl fmt::Display for LinkRate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        LINK_RATES.write(self.0, formatter)
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.fract() == 0.0 {
            RATES.write(self.0 as u64, formatter)
        } else {
            formatter.pad(&format!("{}/s", self.0))
        }
    }
}
