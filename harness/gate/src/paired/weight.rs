//! How much of the false alarms and of the search a metric gets, beside the others.

use super::Pair;
use crate::Policy;

/// The weight of memory, and of a phase that is a small part of its sample. A point's main timing
/// has 1: it regresses most often, and needs the most pairs.
const MINOR: f64 = 0.2;
/// The phases of a sample, which follow each other.
const PHASES: [&str; 2] = ["broadcast.ready", "job.time"];
const SMALL_PART: f64 = 0.25;

/// It is fixed by the point's first pair, with no regard to which side was which, so the bets
/// stay fair.
pub(super) fn weight(metric: &str, first: &Pair, policy: &Policy) -> f64 {
    let level = |metric: &str| first.metrics.get(metric).map_or(0.0, |turns| turns.level());
    let dwarfs = |phase: &&str| policy.gates(phase) && level(metric) < SMALL_PART * level(phase);
    let is_small_phase = PHASES.contains(&metric) && PHASES.iter().any(dwarfs);
    if is_small_phase || metric.ends_with("memory") { MINOR } else { 1.0 }
}

#[cfg(test)]
mod tests {
    use castally_results::Better;

    use super::*;
    use crate::paired::Turns;

    #[test]
    fn a_phase_is_minor_only_beside_a_much_longer_one_that_is_gated() {
        let levels =
            [("broadcast.ready", 30.0), ("job.time", 2.0), ("accumulator.latency_p50", 1.0)];
        let turns = |level| Turns { better: Better::Lower, samples: vec![(level, level)] };
        let metrics = levels.map(|(name, level)| (name.into(), turns(level))).into();
        let pair = Pair { seconds: 1.0, metrics };
        let weights = |policy| levels.map(|(name, _)| weight(name, &pair, &policy));
        assert_eq!(weights(Policy::default()), [1.0, MINOR, 1.0]);
        assert_eq!(weights(Policy { metrics: vec!["job.time".into()], band: 0.05 }), [1.0; 3]);
    }
}
