//! Compares counts of instructions, which other load on the machine does not change.

use castally_results::{Metric, Point};

use crate::{Comparison, Estimate, Method, Policy, Status, matching::compare_points};

/// The instructions of encoding broadcasts, of decoding them, and of all else in a sample.
pub const INSTRUCTION_METRICS: [&str; 3] =
    ["instructions.encode", "instructions.decode", "instructions.job"];

/// Counts repeat to under 0.1%, as hash tables are seeded anew in each process. This leaves room
/// to see 1% more records, of which fixed costs hide a part.
const BAND: f64 = 0.0025;

/// What an allocator's housekeeping can add to a part, however small the part is.
const ALLOCATOR_SLACK: f64 = 20_000.0;

impl Policy {
    pub fn for_instructions() -> Self {
        Self { band: BAND, metrics: INSTRUCTION_METRICS.map(String::from).into() }
    }
}

/// Compares the points of two sides, each with its name. A count has changed if every sample of
/// one side is more than the band above every sample of the other.
pub fn compare_instructions(
    base: (&str, &[Point]),
    new: (&str, &[Point]),
    policy: &Policy,
) -> Comparison {
    let points =
        compare_points(base.1, new.1, policy, |_, _, base, new| estimate(base, new, policy));
    Comparison::new(Method::Instructions, base, new, points, policy)
}

fn estimate(base: &Metric, new: &Metric, policy: &Policy) -> Option<Estimate> {
    let range = |metric: &Metric| {
        // A part that did not run counts as one instruction, so that it has a logarithm.
        let logs = || metric.samples.iter().map(|count| count.max(1.0).ln());
        logs().reduce(f64::min).zip(logs().reduce(f64::max))
    };
    let ((base_low, base_high), (new_low, new_high)) = (range(base)?, range(new)?);
    let (low, high) = (new_low - base_high, new_high - base_low);
    let shift = (new.median.max(1.0) / base.median.max(1.0)).ln();
    let margin = policy.log_band().max((ALLOCATOR_SLACK / base.median.max(1.0)).ln_1p());
    let status = if low > margin || high < -margin {
        Status::of_change(shift)
    } else if -margin <= low && high <= margin {
        Status::Unchanged
    } else {
        Status::Inconclusive
    };
    let detectable = Some(margin + shift - low);
    Some(Estimate { status, shift, interval: Some((low, high)), detectable, pairs: None })
}
