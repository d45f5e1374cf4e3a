//! Axes: their range, their round figures, and the way from a value to a pixel.

use super::canvas::text_width;
use crate::{Unit, text::shortened};

/// Values that span more than this factor read better on a log axis.
pub const LOG_SPAN: f64 = 25.0;
/// No measurement lies beyond these, and arithmetic on ranges within them stays finite.
const LARGEST: f64 = 1e100;
const SMALLEST: f64 = 1e-100;
const LONGEST_LABEL: usize = 20;

#[derive(Clone, Debug)]
pub struct Axis {
    pub(super) title: String,
    unit: Unit,
    spacing: Spacing,
    from_zero: bool,
    labels: Vec<(f64, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Spacing {
    Linear,
    Log,
    Fitted,
    Categories,
}

impl Axis {
    /// Starts at zero, so that heights can be compared.
    pub fn linear(title: impl Into<String>, unit: Unit) -> Self {
        let spacing = Spacing::Linear;
        Self { title: title.into(), unit, spacing, from_zero: true, labels: Vec::new() }
    }

    pub fn log(title: impl Into<String>, unit: Unit) -> Self {
        Self { spacing: Spacing::Log, ..Self::linear(title, unit) }
    }

    /// Log if the values are positive and span a wide range, and otherwise linear.
    pub fn fitted(title: impl Into<String>, unit: Unit) -> Self {
        Self { spacing: Spacing::Fitted, ..Self::linear(title, unit) }
    }

    /// Named places at 0, 1, 2 and so on. Labels that would collide are left out.
    pub fn categories(
        title: impl Into<String>,
        names: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let places = names.into_iter().zip(0..).map(|(name, at)| (f64::from(at), name.into()));
        Self { spacing: Spacing::Categories, ..Self::linear(title, Unit::Count) }.labels(places)
    }

    /// Covers only the values, and not zero.
    pub fn zoomed(self) -> Self {
        Self { from_zero: false, ..self }
    }

    /// These labels in place of round figures.
    pub fn labels(self, labels: impl IntoIterator<Item = (f64, String)>) -> Self {
        Self { labels: labels.into_iter().collect(), ..self.zoomed() }
    }

    /// A place on the axis, in words.
    pub(super) fn show(&self, value: f64) -> String {
        let label = self.labels.iter().find(|(at, _)| *at == value);
        label.map_or_else(|| self.unit.show(value), |(_, label)| label.clone())
    }

    pub(super) fn has_categories(&self) -> bool {
        self.spacing == Spacing::Categories
    }

    /// The scale that holds `values` and the axis's own labels.
    pub(super) fn scale(&self, values: impl IntoIterator<Item = f64>) -> Scale {
        let mut values: Vec<f64> =
            values.into_iter().chain(self.labels.iter().map(|it| it.0)).collect();
        values.retain(|&value| drawable(value, self.spacing == Spacing::Log));
        values.sort_by(f64::total_cmp);
        let low = values.first().copied().unwrap_or(1.0);
        let high = values.last().copied().unwrap_or(1.0);
        let log = self.spacing == Spacing::Log
            || self.spacing == Spacing::Fitted && low > SMALLEST && high / low > LOG_SPAN;
        let mut scale = Scale { low, high, log, ticks: Vec::new() };
        if self.labels.is_empty() && !self.has_categories() {
            let ticks = match (log, self.from_zero) {
                (true, _) => log_ticks(low, high, self.unit),
                (false, true) => linear_ticks(low.min(0.0), high.max(0.0), self.unit),
                (false, false) => linear_ticks(low, high, self.unit),
            };
            (scale.low, scale.high) = (ticks[0], ticks[ticks.len() - 1]);
            scale.ticks = ticks.into_iter().map(|at| (at, self.unit.show(at))).collect();
            scale.ticks.dedup_by(|next, previous| next.1 == previous.1);
        } else {
            let labels = self.labels.iter().filter(|(at, _)| drawable(*at, log));
            scale.ticks = labels.map(|(at, text)| (*at, shortened(text, LONGEST_LABEL))).collect();
            scale.ticks.sort_by(|a, b| a.0.total_cmp(&b.0));
            if self.has_categories() {
                (scale.low, scale.high) = (low - 0.5, high + 0.5);
            }
        }
        scale
    }
}

pub(super) struct Scale {
    low: f64,
    high: f64,
    pub log: bool,
    pub ticks: Vec<(f64, String)>,
}

impl Scale {
    /// The pixel of a value, when the axis runs between these two.
    pub fn pixel(&self, value: f64, (from, to): (i32, i32)) -> Option<i32> {
        let spaced = |value: f64| if self.log { value.ln() } else { value };
        let share = (spaced(value) - spaced(self.low)) / (spaced(self.high) - spaced(self.low));
        let share = if share.is_finite() { share.clamp(0.0, 1.0) } else { 0.5 };
        drawable(value, self.log).then(|| from + (share * f64::from(to - from)).round() as i32)
    }

    /// The labels that fit side by side along a horizontal axis, with their pixels.
    pub fn labels_along(&self, span: (i32, i32)) -> Vec<(i32, &str)> {
        let mut free_from = i32::MIN;
        let placed = self.ticks.iter().filter_map(|(value, label)| {
            let (at, half) = (self.pixel(*value, span)?, text_width(label) / 2 + 4);
            (at - half >= free_from).then(|| {
                free_from = at + half;
                (at, label.as_str())
            })
        });
        placed.collect()
    }

    pub fn widest_label(&self) -> i32 {
        self.ticks.iter().map(|(_, label)| text_width(label)).max().unwrap_or(0)
    }
}

fn drawable(value: f64, log: bool) -> bool {
    value.abs() < LARGEST && (!log || value > SMALLEST)
}

/// Round figures, from at most `low` to at least `high`.
fn linear_ticks(low: f64, high: f64, unit: Unit) -> Vec<f64> {
    let size = low.abs().max(high.abs());
    let rough = if size < SMALLEST { 1.0 } else { (high - low).max(size / 50.0) / 5.0 };
    let base = match unit {
        Unit::Bytes => 1024_f64.powf(size.log(1024.0).floor().max(0.0)),
        Unit::Seconds if size >= 7200.0 => 3600.0,
        Unit::Seconds if size >= 180.0 => 60.0,
        _ => 1.0,
    };
    let decade = base * 10_f64.powf((rough / base).log10().floor());
    let step = [1.0, 2.0, 5.0].map(|it| it * decade).into_iter().find(|&step| step >= rough);
    let step = step.unwrap_or(decade * 10.0);
    let (first, last) = ((low / step).floor() as i64, (high / step).ceil() as i64);
    (first..=last.max(first + 1)).map(|index| index as f64 * step).collect()
}

fn log_ticks(low: f64, high: f64, unit: Unit) -> Vec<f64> {
    let (base, steps): (f64, &[f64]) = match (unit, high / low) {
        (Unit::Bytes, ..64.0) => (2.0, &[1.0]),
        (Unit::Bytes, _) => (4.0, &[1.0]),
        (_, ..100.0) => (10.0, &[1.0, 2.0, 5.0]),
        (_, ..1000.0) => (10.0, &[1.0, 3.0]),
        _ => (10.0, &[1.0]),
    };
    let (first, last) = (low.log(base).floor() as i32, high.log(base).ceil() as i32);
    let stride = (last - first) / 8 + 1;
    let powers = (first - stride..=last + stride).step_by(stride as usize);
    let ticks: Vec<f64> =
        powers.flat_map(|power| steps.iter().map(move |step| step * base.powi(power))).collect();
    let from = ticks.iter().rposition(|&tick| tick <= low * 1.000_001).unwrap_or(0);
    let to = ticks.iter().position(|&tick| tick >= high * 0.999_999).unwrap_or(ticks.len() - 1);
    ticks[from..=to.max(from)].to_vec()
}
