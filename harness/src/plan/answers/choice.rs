//! Which settings are best: a formula makes the shortlist, and simulations decide.

use castally_scenario::Strategy;
use serde::Serialize;

use super::{accuracy::Basis, limits::Usage, planner::Planner};
use crate::{
    failure::Failure,
    plan::case::{Case, Encoding, Settings},
};

const CODECS: usize = 4;
/// A smaller gain than this is within the noise of costs.
const NOTICEABLE: f64 = 0.98;

#[derive(Clone, Serialize)]
pub struct Finalist {
    pub settings: Settings,
    /// Whether these are the scenario's own settings.
    pub as_written: bool,
    /// On each of the plan's clusters.
    pub ready: Vec<f64>,
    /// The rest is for the largest cluster.
    pub basis: Basis,
    pub wire_bytes: f64,
    pub executor_memory: f64,
    pub broken: Vec<Usage>,
}

impl Finalist {
    pub fn on_largest(&self) -> f64 {
        self.ready[self.ready.len() - 1]
    }
}

impl Planner<'_> {
    fn fits(&self, case: Case) -> bool {
        !self.limits.usage(self.model, case).iter().any(Usage::is_broken)
    }

    /// The best few codecs, the best codec with other block sizes and strategies, and `written`.
    fn shortlist(&self, written: Case) -> Vec<Case> {
        let model = self.model;
        let strategies: &[Strategy] = match written.settings.codec.serializer {
            Encoding::Engine(_) => &[Strategy::Pipeline, Strategy::Torrent, Strategy::Direct],
            _ => &[Strategy::Torrent],
        };
        let codecs = model.costs.codecs.iter().map(|costs| costs.codec);
        let all = codecs.flat_map(|codec| strategies.iter().map(move |&by| codec.by(by, None)));
        let mut ranked: Vec<Case> = all.map(|it| model.tuned(written.with(it))).collect();
        let seconds = |case: &Case| model.estimate(*case).seconds;
        ranked.sort_by(|left, right| seconds(left).total_cmp(&seconds(right)));
        ranked.sort_by_key(|&case| !self.fits(case));

        let best = ranked[0];
        let alike = ranked.iter().filter(|it| it.settings.strategy == best.settings.strategy);
        let mut cases: Vec<Case> = alike.take(CODECS).copied().collect();
        // The formula is roughest for `torrent`, so there the simulation gets more to choose from.
        let sizes = if best.settings.strategy == Strategy::Torrent { 4 } else { 2 };
        cases.extend(model.block_sizes(best).into_iter().take(sizes));
        cases.extend(ranked.iter().filter(|it| it.settings.codec == best.settings.codec));
        cases.extend(model.costs.of(written.settings.codec).map(|_| written));
        cases
    }

    /// The finalists, the best first. `written` is on the largest cluster.
    pub(super) fn finalists(&self, written: Case, only: bool) -> Result<Vec<Finalist>, Failure> {
        let same = |left: &Case, right: &Case| {
            let sent =
                |case: &Case| (case.settings.codec, case.settings.strategy, case.block_size());
            sent(left) == sent(right)
        };
        let mut cases = Vec::new();
        for case in if only { vec![written] } else { self.shortlist(written) } {
            if !cases.iter().any(|known| same(known, &case)) {
                cases.push(case);
            }
        }
        let everywhere =
            |case: Case| self.target.executors.iter().map(move |&count| case.on(count));
        self.model.prepare(&Vec::from_iter(cases.iter().copied().flat_map(everywhere)))?;

        let mut finalists = Vec::new();
        for case in cases {
            let ready: Vec<f64> =
                everywhere(case).map(|it| self.model.ready(it)).collect::<Result<_, _>>()?;
            let finalist = Finalist {
                settings: case.settings,
                as_written: same(&case, &written),
                basis: self.accuracy.basis(case),
                wire_bytes: self.model.wire(case),
                executor_memory: self.model.memory(case).total().executor,
                broken: self.limits.broken(self.model, case, self.model.ready(case)?),
                ready,
            };
            finalists.push((self.fits(case), finalist));
        }
        finalists.sort_by(|(_, left), (_, right)| left.on_largest().total_cmp(&right.on_largest()));
        let standing = |(fits, it): &(bool, Finalist)| (!it.broken.is_empty(), !fits);
        finalists.sort_by_key(standing);
        let peers = finalists.partition_point(|it| standing(it) == standing(&finalists[0]));
        let mut finalists = Vec::from_iter(finalists.into_iter().map(|(_, finalist)| finalist));
        let chosen = break_tie(&finalists[..peers]);
        finalists[..=chosen].rotate_right(1);
        Ok(finalists)
    }
}

/// Among those about as fast as the first: the scenario's own settings, or else the first that
/// sends about the fewest bytes.
fn break_tie(fastest_first: &[Finalist]) -> usize {
    let is_level = |it: &Finalist| it.on_largest() * NOTICEABLE <= fastest_first[0].on_largest();
    let level = || fastest_first.iter().take_while(|it| is_level(it));
    let fewest = level().map(|it| it.wire_bytes).fold(f64::INFINITY, f64::min);
    let leanest = || level().position(|it| it.wire_bytes * NOTICEABLE <= fewest);
    level().position(|it| it.as_written).or_else(leanest).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::case::Codec;

    fn chosen(finalists: [(f64, f64, bool); 3]) -> usize {
        let codec = Codec {
            serializer: Encoding::Engine(Default::default()),
            compression: Default::default(),
        };
        break_tie(&finalists.map(|(ready, wire_bytes, as_written)| Finalist {
            settings: codec.by(Strategy::Pipeline, None),
            as_written,
            ready: vec![ready],
            basis: Basis::Predicted,
            wire_bytes,
            executor_memory: 0.0,
            broken: Vec::new(),
        }))
    }

    #[test]
    fn a_near_tie_goes_to_the_scenario_and_then_to_fewer_bytes() {
        assert_eq!(chosen([(10.0, 140.0, false), (10.1, 100.0, false), (10.15, 300.0, true)]), 2);
        assert_eq!(chosen([(10.0, 140.0, false), (10.1, 100.0, false), (10.3, 50.0, true)]), 1);
        assert_eq!(chosen([(10.0, 101.0, false), (10.1, 100.0, false), (10.3, 50.0, true)]), 0);
    }
}
