//! Distributions of latencies.

use std::time::Duration;

use hdrhistogram::Histogram;

/// The fractions at which results record a latency curve.
const CURVE: [f64; 13] =
    [0.0, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.975, 0.99, 0.995, 0.999, 0.9999, 1.0];

/// Latencies to three significant digits. The range grows as needed, so no outlier is clipped.
#[derive(Clone)]
pub(super) struct Latencies(Histogram<u64>);

impl Default for Latencies {
    fn default() -> Self {
        Self(Histogram::new(3).expect("three digits is a valid precision"))
    }
}

impl Latencies {
    pub fn record(&mut self, latency: Duration, times: u64) {
        let nanoseconds = latency.as_nanos().min(1 << 60) as u64;
        self.0.record_n(nanoseconds, times).expect("the histogram grows to fit");
    }

    pub fn include(&mut self, other: &Self) {
        self.0.add(&other.0).expect("the histogram grows to fit");
    }

    /// In seconds, unless nothing was recorded.
    pub fn at(&self, fraction: f64) -> Option<f64> {
        (!self.0.is_empty()).then(|| self.0.value_at_quantile(fraction) as f64 / 1e9)
    }

    /// Leaves out the percentiles that too few events lie beyond.
    pub fn curve(&self) -> Vec<(f64, f64)> {
        let events = self.0.len() as f64;
        let supported = |fraction: &f64| *fraction == 1.0 || (1.0 - fraction) * events >= 1.0;
        let point = |fraction| Some((fraction, self.at(fraction)?));
        CURVE.into_iter().filter(supported).filter_map(point).collect()
    }
}
