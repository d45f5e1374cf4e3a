//! What one side's results say about a claim, and the rule for claims of a ratio.

use std::fmt;

use castally_results::{Metric, show_ratio};

/// A claimed ratio holds if the measured one is at least this share of it.
pub const NEAR: f64 = 0.75;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    True,
    PartlyTrue,
    False,
    /// The samples allow both.
    Unclear,
    /// The claim is about something that this side does not have.
    NoCounterpart,
}

#[derive(Debug)]
pub struct Finding {
    pub verdict: Verdict,
    /// The figure that decides.
    pub headline: String,
    /// Each with what it measures.
    pub figures: Vec<(String, String)>,
}

impl Verdict {
    pub fn true_if(holds: bool) -> Self {
        if holds { Self::True } else { Self::False }
    }

    /// Whether `more` is `claimed` times `less`.
    pub fn of_ratio(more: &Metric, less: &Metric, claimed: f64) -> Self {
        let near = NEAR * claimed;
        match (exceeds(more, less), more.median / less.median >= near) {
            (true, true) => Self::True,
            (true, false) => Self::PartlyTrue,
            (false, _) if range(more).1 / range(less).0 >= near => Self::Unclear,
            (false, _) => Self::False,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::True => "True",
            Self::PartlyTrue => "Partly true",
            Self::False => "False",
            Self::Unclear => "Unclear",
            Self::NoCounterpart => "No counterpart",
        })
    }
}

impl Finding {
    pub fn new(verdict: Verdict, headline: impl Into<String>) -> Self {
        Self { verdict, headline: headline.into(), figures: Vec::new() }
    }

    /// For the claim that `more` is `claimed` times `less`.
    pub fn of_ratio(more: (&str, &Metric), less: (&str, &Metric), claimed: f64) -> Self {
        let ratio = show_ratio(more.1.median / less.1.median);
        Self::new(Verdict::of_ratio(more.1, less.1, claimed), &ratio)
            .metric(more.0, more.1)
            .metric(less.0, less.1)
            .figure("Ratio", ratio)
    }

    pub fn figure(mut self, what: impl Into<String>, value: impl Into<String>) -> Self {
        self.figures.push((what.into(), value.into()));
        self
    }

    /// The median, and the range if the samples differ.
    pub fn metric(self, what: impl Into<String>, metric: &Metric) -> Self {
        let (least, most) = range(metric);
        let [median, least, most] = [metric.median, least, most].map(|it| metric.unit.show(it));
        let shown = if least == most { median } else { format!("{median} ({least} to {most})") };
        self.figure(what, shown)
    }
}

/// Whether every sample of `more` is above every sample of `less`, and the medians are a tenth
/// apart. Three samples a side fall in that order by chance once in twenty times.
pub fn exceeds(more: &Metric, less: &Metric) -> bool {
    range(more).0 > range(less).1 && more.median > 1.1 * less.median
}

fn range(metric: &Metric) -> (f64, f64) {
    let widen = |(least, most): (f64, f64), &sample: &f64| (least.min(sample), most.max(sample));
    metric.samples.iter().fold((metric.median, metric.median), widen)
}
