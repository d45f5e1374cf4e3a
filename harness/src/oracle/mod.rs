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

use castally_scenario::{Action, Scenario, Segment, Step, data::Data};
use lookup::Hits;
pub use truth::{Share, Truth};

use crate::Castally;

/// The version of each table in use. A table that is absent is at version 0.
pub type Versions = BTreeMap<String, u32>;

/// Evaluates one job on one set of data, each part at most once.
pub struct Oracle {
    castally: Castally,
    scenario: Scenario,
    data: Data,
    segments: Vec<Segment>,
    hits: Hits,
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

    fn period(&self, segment: u32) -> Range<u32> {
        match self.scenario.stream {
            Some(_) => segment..segment + 1,
            None => 0..self.segments.len() as u32,
        }
    }

    /// The steps that add to an accumulator, in order. Action `a`, if it is a `foreach`, is the
    /// step `a` places after the last.
    pub fn adding_steps(&self, accumulator: usize) -> impl Iterator<Item = u32> {
        let job = &self.scenario.job;
        let steps = job.steps.iter().map(move |step| match step {
            Step::Add { accumulators } | Step::Filter { accumulators, .. } => {
                accumulators.contains(&accumulator)
            }
            _ => false,
        });
        let actions = job.actions.iter().map(move |action| {
            matches!(action, Action::Foreach { accumulators } if accumulators.contains(&accumulator))
        });
        steps.chain(actions).zip(0..).filter_map(|(adds, step)| adds.then_some(step))
    }

    /// The stage that evaluates a step.
    pub fn stage_of(&self, step: u32) -> u32 {
        self.scenario.job.stage_of(step)
    }

    /// Whether this oracle's answers are also those of `scenario` on `data`.
    fn serves(&self, scenario: &Scenario, data: &Data, segments: &[Segment]) -> bool {
        let (ours, theirs) = (&self.scenario, scenario);
        let same_table = |name: &String| match (self.data.tables.get(name), data.tables.get(name)) {
            (Some(ours), Some(theirs)) => {
                ours.iter().map(Arc::as_ptr).eq(theirs.iter().map(Arc::as_ptr))
            }
            _ => false,
        };
        Arc::ptr_eq(&self.data.input, &data.input)
            && self.segments == segments
            && ours.job.steps == theirs.job.steps
            && ours.job.actions == theirs.job.actions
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
