//! One pair: both sides on fresh processes, their samples alternating.

use std::collections::BTreeMap;

use castally_results::Better;
use serde::{Deserialize, Serialize};

use crate::{
    policy::worsening,
    robust::{hodges_lehmann, lower_half},
};

/// How much the turns count, beside the best samples.
const TURNS_WEIGHT: f64 = 0.25;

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
    ///
    /// Each side's best samples vary least, but miss a slowdown that strikes only now and then.
    /// The turns' typical ratio sees that.
    pub(super) fn difference(&self) -> Option<f64> {
        let cost = |figure: f64| worsening(self.better) * figure.ln();
        let costs = |&(base, new): &(f64, f64)| {
            if base == new && base <= 0.0 { (0.0, 0.0) } else { (cost(base), cost(new)) }
        };
        let costs = self.samples.iter().map(costs).filter(|(base, new)| (new - base).is_finite());
        let (base, new): (Vec<f64>, Vec<f64>) = costs.unzip();
        let turns: Vec<f64> = base.iter().zip(&new).map(|(base, new)| new - base).collect();
        (!turns.is_empty()).then(|| {
            let undisturbed = lower_half(new) - lower_half(base);
            undisturbed + TURNS_WEIGHT * (hodges_lehmann(&turns) - undisturbed)
        })
    }
}
