//! The outcome of a comparison, which is also its JSON form.

use std::collections::BTreeMap;

use castally_results::{Unit, Verdict};
use serde::Serialize;
use serde_json::Value;

/// The version of the JSON that `compare` and `history` print.
pub(crate) const OUTPUT_FORMAT: u32 = 1;

/// From the most to the least pressing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Regressed,
    /// Only the base has the point.
    Missing,
    /// Only the new side has the point.
    New,
    Improved,
    Inconclusive,
    Unchanged,
}

impl Status {
    /// The status of a real change, given as a number that is positive if it is for the worse.
    pub(crate) fn of_change(worse_by: f64) -> Self {
        if worse_by > 0.0 { Self::Regressed } else { Self::Improved }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    Paired,
    Stored,
    Instructions,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Comparison {
    pub format: u32,
    pub method: Method,
    /// What each side is, in words.
    pub base: String,
    pub new: String,
    pub band: f64,
    /// What a reader should know about the whole, such as that the machines differ.
    pub notes: Vec<String>,
    /// Why even a large change might not have shown, and what it would need: a sentence each.
    pub cannot_tell: Vec<String>,
    pub points: Vec<PointComparison>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PointComparison {
    /// The scenario, backend and swept values, in words.
    pub name: String,
    pub scenario: String,
    pub backend: String,
    pub params: BTreeMap<String, Value>,
    /// The most pressing status among the verdict and the gated metrics.
    pub status: Status,
    /// Whether it is missing on purpose.
    pub accepted: bool,
    pub base_verdict: Option<Verdict>,
    pub new_verdict: Option<Verdict>,
    pub notes: Vec<String>,
    pub metrics: BTreeMap<String, MetricComparison>,
}

/// Changes are fractions of the base: 0.1 is a rise of 10%, whether a rise is good or bad.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct MetricComparison {
    pub status: Status,
    /// Whether a regression here fails the gate.
    pub gated: bool,
    pub exact: bool,
    pub unit: Unit,
    pub base: f64,
    pub new: f64,
    /// Absent for a change from zero.
    pub effect: Option<f64>,
    /// Absent if the samples put no bound on the effect.
    pub interval: Option<(f64, f64)>,
    /// The smallest change for the worse that the comparison could have seen, if there is one.
    pub detectable: Option<f64>,
    /// How many pairs of fresh processes were measured.
    pub pairs: Option<usize>,
}

/// What a statistical test makes of one metric, in logarithms of new over base.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub status: Status,
    pub shift: f64,
    pub interval: Option<(f64, f64)>,
    pub detectable: Option<f64>,
    pub pairs: Option<usize>,
}
