//! Figures as people read them.

use crate::Unit;

impl Unit {
    /// As `results.json` spells it.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Seconds => "s",
            Self::Bytes => "B",
            Self::PerSecond => "1/s",
            Self::Count => "1",
        }
    }

    /// Three significant digits and the fitting unit: `31.2 ms`, `1.5 MiB`, `48.7k/s`. Whole
    /// counts keep every digit: `12,000`.
    pub fn show(self, value: f64) -> String {
        if !value.is_finite() {
            return "n/a".into();
        }
        let steps: &[(f64, &str)] = match self {
            Self::Seconds if value == 0.0 => return "0 s".into(),
            Self::Seconds if value.abs() >= 7200.0 => &[(3600.0, " h")],
            Self::Seconds if value.abs() >= 180.0 => &[(60.0, " min")],
            Self::Seconds => &[(1e-9, " ns"), (1e-6, " µs"), (1e-3, " ms"), (1.0, " s")],
            Self::Bytes => &[
                (1.0, " B"),
                (1024.0, " KiB"),
                (1_048_576.0, " MiB"),
                (1_073_741_824.0, " GiB"),
                (1_099_511_627_776.0, " TiB"),
            ],
            Self::PerSecond => &[(1.0, "/s"), (1e3, "k/s"), (1e6, "M/s"), (1e9, "G/s")],
            Self::Count => &[(1.0, "")],
        };
        let fitting = steps.iter().find(|(size, _)| value.abs() / size < 999.5);
        let (size, suffix) = fitting.unwrap_or(&steps[steps.len() - 1]);
        format!("{}{suffix}", figure(value / size))
    }
}

/// A factor: `1.35x`, `240x`.
pub fn show_ratio(ratio: f64) -> String {
    Unit::Count.show(ratio) + if ratio.is_finite() { "x" } else { "" }
}

/// A fraction as a percentage: `4.2%`, `35%`.
pub fn show_percent(fraction: f64) -> String {
    let percent = fraction * 100.0;
    let rounded =
        if percent.abs() < 10.0 { (percent * 10.0).round() / 10.0 } else { percent.round() };
    Unit::Count.show(rounded) + if fraction.is_finite() { "%" } else { "" }
}

/// A count with its noun: `1 point`, `2,000 points`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", figure(count as f64), if count == 1 { "" } else { "s" })
}

fn figure(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        ..1e-4 | 1e15.. => format!("{value:.2e}"),
        size @ ..99.95 => {
            let decimals = (2.0 - size.log10().floor()) as usize;
            format!("{value:.decimals$}").trim_end_matches('0').trim_end_matches('.').into()
        }
        _ => with_commas(&format!("{value:.0}")),
    }
}

fn with_commas(integer: &str) -> String {
    let mut text = integer.to_owned();
    let first = usize::from(integer.starts_with('-'));
    for at in (first + 1..integer.len().saturating_sub(2)).rev().step_by(3) {
        text.insert(at, ',');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_take_the_unit_that_fits() {
        for (unit, value, shown) in [
            (Unit::Seconds, 0.031_24, "31.2 ms"),
            (Unit::Seconds, 0.999_9, "1 s"),
            (Unit::Seconds, -2.5e-6, "-2.5 µs"),
            (Unit::Seconds, 600.0, "10 min"),
            (Unit::Seconds, f64::NAN, "n/a"),
            (Unit::Bytes, 0.0, "0 B"),
            (Unit::Bytes, 1_572_864.0, "1.5 MiB"),
            (Unit::Bytes, 104_857_600.0, "100 MiB"),
            (Unit::PerSecond, 48_712.0, "48.7k/s"),
            (Unit::Count, 1_234_567.0, "1,234,567"),
            (Unit::Count, -123_456.0, "-123,456"),
            (Unit::Count, 10.0, "10"),
            (Unit::Count, 0.125, "0.125"),
        ] {
            assert_eq!(unit.show(value), shown);
        }
    }
}
