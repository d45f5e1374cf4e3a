//! One pair: both sides on fresh processes, their samples alternating.

use std::collections::BTreeMap;

use castally_results::Better;
use serde::{Deserialize, Serialize};

use crate::{
    policy::worsening,
    robust::{hodges_lehmann, lower_half, median, quantile},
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

/// What a pair says of one metric.
#[derive(Clone, Copy)]
pub(super) struct Contrast {
    /// The logarithm of the pair's ratio, positive if the new side was worse. Swapping the sides
    /// only changes its sign, which is all that the test needs of it.
    pub difference: f64,
    /// How far off the scatter within each side suggests that it is. Swapping leaves this alone.
    pub noise: f64,
}

impl Turns {
    /// Each side's best samples vary least, but miss a slowdown that strikes only now and then.
    /// The turns' typical ratio sees that.
    pub(super) fn contrast(&self) -> Option<Contrast> {
        let cost = |figure: f64| worsening(self.better) * figure.ln();
        let costs = |&(base, new): &(f64, f64)| {
            if base == new && base <= 0.0 { (0.0, 0.0) } else { (cost(base), cost(new)) }
        };
        let costs = self.samples.iter().map(costs).filter(|(base, new)| (new - base).is_finite());
        let (base, new): (Vec<f64>, Vec<f64>) = costs.unzip();
        let turns: Vec<f64> = base.iter().zip(&new).map(|(base, new)| new - base).collect();
        (!turns.is_empty()).then(|| {
            let scatter = |costs: &[f64]| quantile(costs, 0.7) - quantile(costs, 0.0);
            let noise = scatter(&base).midpoint(scatter(&new)) / (turns.len() as f64).sqrt();
            let undisturbed = lower_half(new) - lower_half(base);
            let difference = undisturbed + TURNS_WEIGHT * (hodges_lehmann(&turns) - undisturbed);
            Contrast { difference, noise }
        })
    }

    /// The typical figure, over both sides.
    pub(super) fn level(&self) -> f64 {
        median(&self.samples.iter().flat_map(|&(base, new)| [base, new]).collect::<Vec<_>>())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn swapping_the_sides_changes_nothing_but_the_sign() {
        let samples = vec![(10.0, 12.0), (17.0, 11.0), (10.5, 30.0), (11.0, 11.5), (14.0, 12.5)];
        let swapped = samples.iter().map(|&(base, new)| (new, base)).collect();
        let [one, other] =
            [samples, swapped].map(|samples| Turns { better: Better::Lower, samples });
        let (seen, mirrored) = (one.contrast().unwrap(), other.contrast().unwrap());
        assert!(seen.difference > 0.0 && seen.noise > 0.0);
        assert!((seen.difference + mirrored.difference).abs() < 1e-12);
        assert_eq!((seen.noise, one.level()), (mirrored.noise, other.level()));
    }
}
