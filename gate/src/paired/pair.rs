//! One pair: both sides on fresh processes, their samples alternating.

use std::collections::BTreeMap;

use castally_results::Better;
use serde::{Deserialize, Serialize};

use crate::{
    policy::worsening,
    robust::{hodges_lehmann, mean},
};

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
    /// A disturbance only makes a sample worse, so each side's best samples vary least. But they
    /// miss a slowdown that strikes only now and then, which the turns' typical ratio sees.
    pub(super) fn difference(&self) -> Option<f64> {
        let cost = |figure: f64| worsening(self.better) * figure.ln();
        let costs = |&(base, new): &(f64, f64)| {
            if base == new && base <= 0.0 { (0.0, 0.0) } else { (cost(base), cost(new)) }
        };
        let costs = self.samples.iter().map(costs).filter(|(base, new)| (new - base).is_finite());
        let (base, new): (Vec<f64>, Vec<f64>) = costs.unzip();
        let turns: Vec<f64> = base.iter().zip(&new).map(|(base, new)| new - base).collect();
        (!turns.is_empty())
            .then(|| hodges_lehmann(&turns).midpoint(better_half(new) - better_half(base)))
    }
}

fn better_half(mut costs: Vec<f64>) -> f64 {
    costs.sort_by(f64::total_cmp);
    costs.truncate((costs.len() / 2).max(1));
    mean(costs.into_iter())
}
