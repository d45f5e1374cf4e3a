//! The job and the data that an oracle evaluates.

use std::{
    ops::Range,
    sync::{Arc, Mutex, PoisonError},
};

use castally_scenario::{
    Scenario, Segment,
    data::{Data, Table},
};

use super::lookup::{self, Hits, Versions};
use crate::Castally;

pub struct Workload {
    pub(super) castally: Castally,
    pub(super) scenario: Scenario,
    pub(super) data: Data,
    pub(super) segments: Vec<Segment>,
    pub(super) hits: Hits,
    /// The input joined with the versions of the tables that were last asked for.
    joined: Mutex<Option<(Versions, Arc<Table>)>>,
}

impl Workload {
    pub(super) fn new(castally: &Castally, scenario: &Scenario, data: &Data) -> Self {
        Self {
            castally: castally.clone(),
            scenario: scenario.clone(),
            data: data.clone(),
            segments: scenario.segments(data.input.rows as u64),
            hits: Hits::new(scenario, data),
            joined: Mutex::default(),
        }
    }

    pub(super) fn joined(&self, versions: &Versions) -> Arc<Table> {
        let mut last = self.joined.lock().unwrap_or_else(PoisonError::into_inner);
        last.take_if(|(known, _)| known != versions);
        let join = || (versions.clone(), lookup::joined(&self.data, &self.scenario, versions));
        last.get_or_insert_with(join).1.clone()
    }

    pub(super) fn period(&self, segment: u32) -> Range<u32> {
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

    /// Whether its answers are also those of `scenario` on `data`.
    pub(super) fn serves(&self, scenario: &Scenario, data: &Data, segments: &[Segment]) -> bool {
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
