//! What the gate watches, and how sure it must be.

use castally_results::{Better, Unit};

/// The chance that a whole comparison reports a regression in a timing or in memory when there
/// is none. It is shared among the gated metrics of all points (Bonferroni).
pub const FALSE_ALARMS: f64 = 0.002;

/// The chance that one metric's interval misses its true change.
pub(crate) const MISSED_BY_INTERVAL: f64 = 0.05;

/// The timings and memory figures that are gated unless others are named. The rest are parts or
/// functions of these, and would only thin out the share of [`FALSE_ALARMS`] that each one gets.
pub const HEADLINE: [&str; 6] = [
    "app.time",
    "broadcast.ready",
    "job.time",
    "accumulator.latency_p50",
    "driver.peak_memory",
    "executor.peak_memory",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Policy {
    /// A metric whose interval lies within this fraction of its base is unchanged.
    pub band: f64,
    /// The timings and memory figures that can fail the gate. Exact counters always can.
    pub metrics: Vec<String>,
}

impl Default for Policy {
    fn default() -> Self {
        Self { band: 0.05, metrics: HEADLINE.map(String::from).into() }
    }
}

impl Policy {
    pub fn gates(&self, metric: &str) -> bool {
        self.metrics.iter().any(|gated| gated == metric)
    }

    /// How far an exact metric may move from `base` and be unchanged.
    pub(crate) fn tolerance(&self, unit: Unit, base: f64) -> f64 {
        if is_counter(true, unit) { 0.0 } else { self.band * base.abs() }
    }

    /// The band as the logarithm of a ratio, the scale of all statistics here.
    pub(crate) fn log_band(&self) -> f64 {
        self.band.ln_1p()
    }

    /// The least change that is called one, however sure it is. Two builds of the same source
    /// can differ by about a percent through the layout of their code alone.
    pub(crate) fn log_floor(&self) -> f64 {
        self.log_band() / 3.0
    }
}

/// Whether a metric is an exact count of bytes or things, in which any change is gated. A
/// simulated time is exact too, but shifts a little with every change to a message, so it is held
/// to the band like any other time.
pub(crate) fn is_counter(exact: bool, unit: Unit) -> bool {
    exact && matches!(unit, Unit::Bytes | Unit::Count)
}

/// What to multiply a rise by so that positive means worse.
pub(crate) fn worsening(better: Better) -> f64 {
    if better == Better::Higher { -1.0 } else { 1.0 }
}
