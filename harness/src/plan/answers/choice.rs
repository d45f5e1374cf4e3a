//! Which settings are best: a formula makes the shortlist, and simulations decide.

use castally_scenario::Strategy;
use serde::Serialize;

use super::{Basis, Usage, broadcast::Planner};
use crate::{
    failure::Failure,
    plan::case::{Case, Encoding, Settings},
};

const CODECS: usize = 4;
/// Other settings must gain this much over the scenario's own. Less is within the noise of costs.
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
        let merit = |it: &Finalist| it.on_largest() * if it.as_written { NOTICEABLE } else { 1.0 };
        finalists.sort_by(|(_, left), (_, right)| merit(left).total_cmp(&merit(right)));
        finalists.sort_by_key(|(fits, it)| (!it.broken.is_empty(), !fits));
        Ok(finalists.into_iter().map(|(_, finalist)| finalist).collect())
    }
}
