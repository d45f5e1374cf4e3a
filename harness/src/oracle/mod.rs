//! The true answers and accumulator values of a job, by plain sequential evaluation.
//!
//! The oracle shares the input with the engine, and nothing of its scheduling, transport or
//! merging. It streams records, so its memory follows the shuffles and the values.

mod lineage;
mod lookup;
#[cfg(test)]
pub(crate) mod tests;
mod truth;

use std::{
    collections::{BTreeMap, HashMap},
    ops::Range,
    sync::{Arc, Mutex, PoisonError},
};

use castally_scenario::{
    Scenario, Segment,
    data::{Contents, Data, Digest, Table},
};
use lookup::Hits;
pub use truth::{Share, Stop, Truth};

use crate::Castally;

/// The version of each table in use. A table that is absent is at version 0.
pub type Versions = BTreeMap<String, u32>;

type ShardDigests = (Arc<Contents>, Arc<[Digest]>);

/// Evaluates one job on one set of data, each part at most once.
pub struct Oracle {
    castally: Castally,
    scenario: Scenario,
    data: Data,
    segments: Vec<Segment>,
    hits: Hits,
    /// The input joined with the versions of the tables that were last asked for.
    joined: Mutex<Option<(Versions, Arc<Table>)>>,
    digests: Mutex<Vec<ShardDigests>>,
    truths: Mutex<HashMap<(u32, Versions), Arc<Truth>>>,
}

impl Oracle {
    pub fn new(castally: &Castally, scenario: &Scenario, data: &Data) -> Self {
        Self {
            castally: castally.clone(),
            scenario: scenario.clone(),
            data: data.clone(),
            segments: scenario.segments(data.input.rows as u64),
            hits: Hits::new(scenario, data),
            joined: Mutex::default(),
            digests: Mutex::default(),
            truths: Mutex::default(),
        }
    }

    pub fn segments(&self) -> &[Segment] {
        &self.segments
    }

    /// The truth of the period that `segment` is in: the segments between two resets of the
    /// accumulators, which is one window of a stream, or else the whole run.
    pub fn truth(&self, segment: u32, versions: &Versions) -> Arc<Truth> {
        let period = self.period(segment);
        let mut truths = self.truths.lock().unwrap_or_else(PoisonError::into_inner);
        let truth = truths.entry((period.start, versions.clone()));
        truth.or_insert_with(|| Arc::new(Truth::evaluate(self, period, versions))).clone()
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

    fn joined(&self, versions: &Versions) -> Arc<Table> {
        let mut last = self.joined.lock().unwrap_or_else(PoisonError::into_inner);
        last.take_if(|(known, _)| known != versions);
        let join = || (versions.clone(), lookup::joined(&self.data, &self.scenario, versions));
        last.get_or_insert_with(join).1.clone()
    }

    fn period(&self, segment: u32) -> Range<u32> {
        match self.scenario.stream {
            Some(_) => segment..segment + 1,
            None => 0..self.segments.len() as u32,
        }
    }

    /// The steps that add to an accumulator, in order. Action `a`, if it is a `foreach`, is the
    /// step `a` places after the last.
    pub fn adding_steps(&self, accumulator: usize) -> impl Iterator<Item = u32> {
        let adds = self.scenario.job.adds().zip(0..);
        adds.filter_map(move |(adds, step)| adds.contains(&accumulator).then_some(step))
    }

    /// Whether this oracle's answers are also those of `scenario` on `data`.
    fn serves(&self, scenario: &Scenario, data: &Data, segments: &[Segment]) -> bool {
        let (ours, theirs) = (&self.scenario, scenario);
        let same_table = |name: &String| match (self.data.tables.get(name), data.tables.get(name)) {
            (Some(ours), Some(theirs)) => {
                ours.iter().map(Arc::as_ptr).eq(theirs.iter().map(Arc::as_ptr))
                    && data.input.key_column(&self.scenario, Some(name))
                        == data.input.key_column(scenario, Some(name))
            }
            _ => false,
        };
        Arc::ptr_eq(&self.data.input, &data.input)
            && self.segments == segments
            && ours.job.steps == theirs.job.steps
            && ours.job.actions == theirs.job.actions
            && ours.job.branches == theirs.job.branches
            && ours.job.lookup == theirs.job.lookup
            && ours.input.key == theirs.input.key
            && ours.stream == theirs.stream
            && ours.accumulators == theirs.accumulators
            && lookup::tables_read(theirs).all(same_table)
    }
}

/// Gives points that share their job and data the same oracle.
#[derive(Default)]
pub struct Oracles(Vec<Arc<Oracle>>);

impl Oracles {
    pub fn get(&mut self, castally: &Castally, scenario: &Scenario, data: &Data) -> Arc<Oracle> {
        let segments = scenario.segments(data.input.rows as u64);
        let known = self.0.iter().find(|oracle| oracle.serves(scenario, data, &segments)).cloned();
        known.unwrap_or_else(|| {
            let oracle = Arc::new(Oracle::new(castally, scenario, data));
            self.0.push(oracle.clone());
            oracle
        })
    }
}
