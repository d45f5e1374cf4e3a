//! The broadcast on each of the plan's clusters, and around them in size and executors.

use serde::Serialize;

use super::{
    accuracy::Basis,
    alternatives::Alternative,
    choice::Finalist,
    largest::{Largest, Reached},
    limits::{Limit, Limits, Usage},
    planner::Planner,
};
use crate::{
    failure::Failure,
    plan::{
        case::{Case, Settings},
        model::{Bottleneck, Footprint, Needs},
    },
};

const MAP_ROWS: u32 = 6;

#[derive(Serialize)]
pub struct BroadcastPlan {
    /// Of keys and values.
    pub bytes: u64,
    pub rows: f64,
    /// The recommendation first. All that follows has its settings.
    pub finalists: Vec<Finalist>,
    pub clusters: Vec<ClusterPlan>,
    pub own_settings: Settings,
    /// The same clusters with those. Empty if the calibration did not measure them.
    pub written: Vec<ClusterPlan>,
    pub alternatives: Vec<Alternative>,
    /// On the largest cluster.
    pub memory: Footprint,
    pub limits: Limits,
    /// The first limit that a growing table hits comes first.
    pub reached: Vec<Reached>,
    /// For one new executor to fetch and decode the value.
    pub refetch: f64,
    pub curves: Vec<Curve>,
    /// A row for each size, with a cell for each cluster.
    pub map: Vec<Vec<Cell>>,
}

#[derive(Serialize)]
pub struct ClusterPlan {
    pub executors: u32,
    pub block_size: u64,
    pub ready: f64,
    pub basis: Basis,
    pub bound: f64,
    pub bottleneck: Bottleneck,
    pub broken: Vec<Usage>,
    pub largest: Largest,
    pub needs: Needs,
    /// The first limit that a growing table hits comes first.
    pub reached: Vec<Reached>,
}

#[derive(Serialize)]
pub struct Curve {
    pub settings: Settings,
    pub cells: Vec<Cell>,
}

#[derive(Serialize)]
pub struct Cell {
    pub bytes: u64,
    pub executors: u32,
    pub ready: f64,
    pub basis: Basis,
    /// The limit that it breaks by the most.
    pub broken: Option<Limit>,
}

impl BroadcastPlan {
    pub fn best(&self) -> &Finalist {
        &self.finalists[0]
    }

    /// With the recommended settings, on the largest cluster.
    pub fn usage(&self, limit: Limit) -> Option<Usage> {
        self.reached.iter().map(|it| it.usage).find(|usage| usage.limit == limit)
    }

    pub fn largest_cluster(&self) -> &ClusterPlan {
        &self.clusters[self.clusters.len() - 1]
    }
}

impl Planner<'_> {
    pub fn plan(self, written: Case, as_written: bool) -> Result<BroadcastPlan, Failure> {
        let finalists = self.finalists(written, as_written)?;
        let (best, retune) = (written.with(finalists[0].settings), !as_written);
        let everywhere = |case: Case, retune| -> Result<Vec<ClusterPlan>, Failure> {
            self.target
                .executors
                .iter()
                .map(|&count| self.cluster(case.on(count), retune))
                .collect()
        };
        let clusters = everywhere(best, retune)?;
        let is_measured = self.model.costs.of(written.settings.codec).is_some();
        let own_clusters = if is_measured { everywhere(written, false)? } else { Vec::new() };

        let other =
            |it: &&Finalist| it.as_written || it.settings.strategy != best.settings.strategy;
        let drawn = finalists[..1].iter().chain(finalists[1..].iter().filter(other));
        let curve = |it: &Finalist| {
            let cases = self.executor_steps().map(|count| written.with(it.settings).on(count));
            Ok(Curve { settings: it.settings, cells: self.cells(cases)? })
        };
        let curves = drawn.map(curve).collect::<Result<_, Failure>>()?;

        let largest = clusters.iter().map(|it| it.largest.bytes).max().unwrap_or(0);
        let at = |bytes| self.map_columns().map(move |count| (bytes, count));
        let cases = map_sizes(best.bytes, largest).into_iter().flat_map(at);
        let mut cells =
            self.cells(cases.map(|(bytes, count)| self.resized(best.on(count), bytes, retune)))?;
        let mut map = Vec::new();
        while !cells.is_empty() {
            map.push(cells.drain(..self.map_columns().count()).collect());
        }

        Ok(BroadcastPlan {
            bytes: best.bytes,
            rows: self.model.rows(best.bytes),
            memory: self.model.memory(best),
            reached: self.reached(best),
            refetch: self.model.refetch(best),
            own_settings: written.settings,
            written: own_clusters,
            alternatives: self.alternatives(best),
            limits: self.limits,
            finalists,
            clusters,
            curves,
            map,
        })
    }

    fn cluster(&self, case: Case, retune: bool) -> Result<ClusterPlan, Failure> {
        let ready = self.model.ready(case)?;
        Ok(ClusterPlan {
            executors: case.site.executors,
            block_size: case.block_size(),
            ready,
            basis: self.accuracy.basis(case),
            bound: self.model.bound(case),
            bottleneck: self.model.estimate(case).bottleneck,
            broken: self.limits.broken(self.model, case, ready),
            largest: self.largest(case, retune)?,
            needs: self.model.needs(case),
            reached: self.reached(case),
        })
    }

    fn cells(&self, cases: impl Iterator<Item = Case>) -> Result<Vec<Cell>, Failure> {
        let cases: Vec<Case> = cases.collect();
        self.model.prepare(&cases)?;
        let cell = |case: Case| {
            let ready = self.model.ready(case)?;
            Ok(Cell {
                bytes: case.bytes,
                executors: case.site.executors,
                ready,
                basis: self.accuracy.basis(case),
                broken: self.limits.broken(self.model, case, ready).first().map(|it| it.limit),
            })
        };
        cases.into_iter().map(cell).collect()
    }

    /// The plan's clusters, and 1, 3, 10, 30 and so on where none of them is near.
    fn executor_steps(&self) -> impl Iterator<Item = u32> + use<> {
        let asked = &self.target.executors;
        let most = asked.last().copied().unwrap_or(1);
        let is_far = |step: &u32| asked.iter().all(|&it| it >= 2 * step || 2 * it <= *step);
        let round = (0..6).flat_map(|power| [1, 3].map(|digit| digit * 10u32.pow(power)));
        let mut steps: Vec<u32> = round.filter(|&step| step < most).filter(is_far).collect();
        steps.extend(asked);
        steps.sort_unstable();
        steps.into_iter()
    }

    /// The plan's clusters, if they are enough to show a trend.
    fn map_columns(&self) -> impl Iterator<Item = u32> + use<> {
        match &self.target.executors[..] {
            [_] | [_, _] => Vec::from_iter(self.executor_steps()).into_iter(),
            asked => Vec::from(asked).into_iter(),
        }
    }
}

/// Powers of two from below to above both sizes, with `planned` among them. The largest first.
fn map_sizes(planned: u64, largest: u64) -> Vec<u64> {
    let top = planned.max(largest).ilog2() + 1;
    let bottom = planned.min(largest).max(1 << 10).ilog2();
    let step = top.saturating_sub(bottom).div_ceil(MAP_ROWS - 2).max(1);
    let powers = (0..MAP_ROWS - 1).filter_map(|row| top.checked_sub(row * step));
    let mut sizes: Vec<u64> = powers.map(|power| 1 << power).chain([planned]).collect();
    sizes.sort_unstable_by(|left, right| right.cmp(left));
    sizes.dedup();
    sizes
}
