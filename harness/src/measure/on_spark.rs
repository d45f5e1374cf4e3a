//! What Spark would report for a job's accumulators if nothing failed, where that is not the truth.
//!
//! The job runs once in simulation under Spark's counting rules, and the usual checks explain it.

use std::sync::Arc;

use castally_results::Point;
use castally_scenario::{
    Action, Broadcast, Cluster, Counting, Expect, FaultPlan, Job, Measure, Scenario, data::Data,
};

use crate::{
    Castally,
    backend::{Backend, sim::Sim},
    check::{Checker, cut_off},
    oracle::Oracle,
};

/// An accumulator that Spark would get wrong.
#[derive(Clone, Debug)]
pub struct Miscount {
    accumulator: String,
    on_spark: serde_json::Value,
    /// The two values and the cause.
    pub sentence: String,
}

/// The miscounts of each job so far, which all the points that share its oracle share.
#[derive(Default)]
pub struct Miscounts(Vec<(Arc<Oracle>, Vec<Miscount>)>);

impl Miscounts {
    /// Without faults, only an action that repeats work or stops early can miscount.
    pub fn are_possible(scenario: &Scenario) -> bool {
        let is_simple =
            matches!(scenario.job.actions[..], [ref only] if !matches!(only, Action::Take(_)));
        !is_simple && !scenario.accumulators.is_empty()
    }

    pub fn of(
        &mut self,
        castally: &Castally,
        scenario: &Scenario,
        data: &Data,
        oracle: &Arc<Oracle>,
    ) -> Vec<Miscount> {
        if !Self::are_possible(scenario) {
            return Vec::new();
        }
        let index =
            self.0.iter().position(|(known, _)| Arc::ptr_eq(known, oracle)).unwrap_or_else(|| {
                self.0.push((oracle.clone(), simulate(castally, &calm(scenario), data, oracle)));
                self.0.len() - 1
            });
        self.0[index].1.clone()
    }
}

/// Records the miscounts in a point. One that counted by Spark's rules shows them by itself.
pub(super) fn record(miscounts: &[Miscount], counted_as_spark: bool, point: &mut Point) {
    for miscount in miscounts {
        if let Some(result) = point.accumulators.get_mut(&miscount.accumulator) {
            result.on_spark = Some(miscount.on_spark.clone());
            point.notes.extend((!counted_as_spark).then(|| miscount.sentence.clone()));
        }
    }
}

/// The same job under Spark's rules, without faults and as cheaply as it can run.
fn calm(scenario: &Scenario) -> Scenario {
    let Scenario { job, broadcasts, .. } = scenario.clone();
    let plain = |(name, Broadcast { shape, lookup_by, reload_every, .. })| {
        (name, Broadcast { shape, lookup_by, reload_every, ..Broadcast::default() })
    };
    Scenario {
        cluster: Cluster { executors: 1, ..Cluster::default() },
        broadcasts: broadcasts.into_iter().map(plain).collect(),
        job: Job { counting: Counting::Spark, speculate_after: None, ..job },
        faults: FaultPlan::default(),
        measure: Measure::default(),
        expect: Expect::default(),
        ..scenario.clone()
    }
}

/// A job that cannot run has no miscounts. Its own points say why.
fn simulate(
    castally: &Castally,
    scenario: &Scenario,
    data: &Data,
    oracle: &Oracle,
) -> Vec<Miscount> {
    let Ok(observation) = Sim::new(castally).open(scenario, data).and_then(|mut run| run.sample())
    else {
        return Vec::new();
    };
    let checker = Checker { kinds: &castally.kinds, scenario, data, oracle, spark_semantics: true };
    let results = checker.accumulators(&observation, &checker.sample(&observation));
    let wrong = results.into_iter().filter(|(_, it)| it.observed != it.expected);
    let miscounts = wrong.filter_map(|(accumulator, it)| {
        let (wrong, right) = (cut_off(&it.observed.to_string()), cut_off(&it.expected.to_string()));
        let window = if scenario.stream.is_some() { " in the last window" } else { "" };
        let sentence = format!(
            "Spark would report {wrong} for `{accumulator}`{window}, not {right}, even if nothing fails: {}",
            it.cause?
        );
        Some(Miscount { accumulator, on_spark: it.observed, sentence })
    });
    miscounts.collect()
}
