//! The true answers and accumulator values of a job, by plain sequential evaluation.
//!
//! The oracle shares the input with the engine, and nothing of its scheduling, transport or
//! merging. It streams records, so its memory follows the shuffles and the values.

mod lineage;
mod lookup;
#[cfg(test)]
pub(crate) mod tests;
mod truth;
mod workload;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
};

use castally_scenario::{
    Scenario, Segment,
    data::{Contents, Data, Digest},
};
pub use lineage::Stop;
pub use lookup::Versions;
pub use truth::{Share, Truth};
use workload::Workload;

use crate::Castally;

type ShardDigests = (Arc<Contents>, Arc<[Digest]>);

/// Evaluates one job on one set of data, each part at most once.
pub struct Oracle {
    pub workload: Workload,
    digests: Mutex<Vec<ShardDigests>>,
    truths: Mutex<HashMap<(u32, Versions), Arc<Truth>>>,
}

impl Oracle {
    pub fn new(castally: &Castally, scenario: &Scenario, data: &Data) -> Self {
        Self {
            workload: Workload::new(castally, scenario, data),
            digests: Mutex::default(),
            truths: Mutex::default(),
        }
    }

    pub fn segments(&self) -> &[Segment] {
        &self.workload.segments
    }

    /// The truth of the period that `segment` is in: the segments between two resets of the
    /// accumulators, which is one window of a stream, or else the whole run.
    pub fn truth(&self, segment: u32, versions: &Versions) -> Arc<Truth> {
        let period = self.workload.period(segment);
        let mut truths = self.truths.lock().unwrap_or_else(PoisonError::into_inner);
        let truth = truths.entry((period.start, versions.clone()));
        truth.or_insert_with(|| Arc::new(Truth::evaluate(&self.workload, period, versions))).clone()
    }

    /// What each shard of a table must hold.
    pub fn digests(&self, contents: &Arc<Contents>, shards: u32) -> Arc<[Digest]> {
        let mut known = self.digests.lock().unwrap_or_else(PoisonError::into_inner);
        let is_it = |(of, digests): &ShardDigests| {
            Arc::ptr_eq(of, contents) && digests.len() == shards as usize
        };
        let index = known.iter().position(is_it).unwrap_or_else(|| {
            known.push((contents.clone(), contents.shard_digests(shards).into()));
            known.len() - 1
        });
        known[index].1.clone()
    }
}

/// Gives points that share their job and data the same oracle.
#[derive(Default)]
pub struct Oracles(Vec<Arc<Oracle>>);

impl Oracles {
    pub fn get(&mut self, castally: &Castally, scenario: &Scenario, data: &Data) -> Arc<Oracle> {
        let segments = scenario.segments(data.input.rows as u64);
        let known =
            self.0.iter().find(|oracle| oracle.workload.serves(scenario, data, &segments)).cloned();
        known.unwrap_or_else(|| {
            let oracle = Arc::new(Oracle::new(castally, scenario, data));
            self.0.push(oracle.clone());
            oracle
        })
    }
}
