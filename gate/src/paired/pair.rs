//! One pair: both sides on fresh processes, their samples alternating.

use std::collections::BTreeMap;

use castally_results::Better;
use serde::{Deserialize, Serialize};

use crate::{policy::worsening, robust::hodges_lehmann};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pair {
    /// How long the pair took, with the start and end of its processes.
    pub seconds: f64,
    pub metrics: BTreeMap<String, Turns>,
}

/// One metric's samples in a pair.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turns {
    pub better: Better,
    /// The base's and the new side's figure, taken one straight after the other.
    pub samples: Vec<(f64, f64)>,
}

impl Turns {
    /// The logarithm of the pair's ratio, positive if the new side was worse. Swapping the sides
    /// only changes its sign, which is all that the test needs of it.
    pub(super) fn difference(&self) -> Option<f64> {
        let ratio = |&(base, new): &(f64, f64)| if base == new { 0.0 } else { (new / base).ln() };
        let ratios: Vec<f64> = self.samples.iter().map(ratio).filter(|x| x.is_finite()).collect();
        (!ratios.is_empty()).then(|| worsening(self.better) * hodges_lehmann(&ratios))
    }
}
