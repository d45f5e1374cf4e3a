//! The medians are within the bounds that `[expect]` sets.

use std::collections::BTreeMap;

use castally_results::Metric;
use castally_scenario::{Comparison, Expect};

/// A sentence for each bound that does not hold. One on a metric that the point lacks does not.
pub fn thresholds(expect: &Expect, metrics: &BTreeMap<String, Metric>) -> Vec<String> {
    let mut broken = Vec::new();
    for threshold in &expect.thresholds {
        let (name, limit) = (&threshold.metric, threshold.limit);
        let Some(&Metric { median, unit, .. }) = metrics.get(name) else {
            broken
                .push(format!("{name}: [expect] sets a bound, but this point has no such metric"));
            continue;
        };
        let (holds, wanted) = match threshold.comparison {
            Comparison::Less => (median < limit, "less than"),
            Comparison::AtMost => (median <= limit, "at most"),
            Comparison::AtLeast => (median >= limit, "at least"),
            Comparison::Greater => (median > limit, "more than"),
            Comparison::NotEqual => (median != limit, "other than"),
            Comparison::Equal | Comparison::Matches => (median == limit, "exactly"),
        };
        if !holds {
            let (limit, median) = (unit.show(limit), unit.show(median));
            broken.push(format!("{name}: expected {wanted} {limit}, observed {median}"));
        }
    }
    broken
}
