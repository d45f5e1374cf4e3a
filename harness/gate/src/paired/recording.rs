//! Pairs kept in a file, so that the gate's error rates can be measured on real noise.

use serde::{Deserialize, Serialize};

use super::Pair;
use crate::Policy;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    pub format: u32,
    /// Each pair with the position of its point, in the order in which they were taken.
    pub pairs: Vec<(usize, Pair)>,
}

impl Recording {
    /// The version of the format that this release writes.
    pub const FORMAT: u32 = 1;

    /// Keeps the gated metrics, to four significant digits.
    pub fn new(mut pairs: Vec<(usize, Pair)>, policy: &Policy) -> Self {
        let round = |value: &mut f64| *value = format!("{value:.3e}").parse().unwrap_or(*value);
        for (_, pair) in &mut pairs {
            round(&mut pair.seconds);
            pair.metrics.retain(|name, _| policy.gates(name));
            for (base, new) in pair.metrics.values_mut().flat_map(|turns| &mut turns.samples) {
                round(base);
                round(new);
            }
        }
        Self { format: Self::FORMAT, pairs }
    }
}
