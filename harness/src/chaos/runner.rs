//! Runs and judges single trials.

use std::{
    collections::{HashMap, hash_map::Entry},
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Mutex, PoisonError},
};

use castally_engine::fault::{Fault, FaultKind};
use castally_results::Finding;
use castally_scenario::{
    Scenario,
    data::{Data, DataStore},
};

use crate::{
    Castally,
    backend::{Backend, BackendError, BackendName},
    check::{self, Checker, Findings, Symptom},
    interrupt,
    observation::{Leftover, Observation},
    oracle::Oracles,
};

/// What came of a trial.
pub(super) struct TrialResult {
    pub problems: Vec<Finding>,
    /// `None` if it hung or crashed, and left no trace.
    pub fired: Option<Vec<Fault>>,
    pub attempts: u64,
}

impl TrialResult {
    pub fn problem(&self, symptom: Symptom) -> Option<&Finding> {
        self.problems.iter().find(|problem| problem.symptom == symptom)
    }
}

/// One thread's backend, with the data and oracles of the trials that it has run.
pub(super) struct TrialRunner<'a> {
    castally: &'a Castally,
    backend: Box<dyn Backend>,
    store: &'a Mutex<DataStore>,
    /// By point and seed.
    data: HashMap<(usize, u64), Data>,
    oracles: Oracles,
}

impl<'a> TrialRunner<'a> {
    pub fn new(
        castally: &'a Castally,
        backend: BackendName,
        store: &'a Mutex<DataStore>,
    ) -> Result<Self, BackendError> {
        let backend = castally.backend(backend)?;
        Ok(Self { castally, backend, store, data: HashMap::new(), oracles: Oracles::default() })
    }

    pub fn forget_data(&mut self) {
        (self.data, self.oracles) = Default::default();
    }

    /// Runs a variation of point number `point`. Fails only if the search cannot go on.
    pub fn run(&mut self, point: usize, trial: &Scenario) -> Result<TrialResult, BackendError> {
        let kinds = &self.castally.kinds;
        let data = match self.data.entry((point, trial.seed)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let mut store = self.store.lock().unwrap_or_else(PoisonError::into_inner);
                let data = store.data(trial, &kinds.usages());
                let data = data.map_err(|error| BackendError::Unavailable(error.to_string()))?;
                place.insert(data)
            }
        };
        let (observation, leftovers) = match observe(self.backend.as_mut(), trial, data) {
            Ok(seen) => seen,
            Err(_) if interrupt::requested() => return Err(BackendError::Interrupted),
            Err(BackendError::Point(message)) => {
                let problems = vec![Finding::new(Symptom::HangOrCrash, "the job", message)];
                return Ok(TrialResult { problems, fired: None, attempts: 0 });
            }
            Err(error) => return Err(error),
        };
        let oracle = &self.oracles.get(self.castally, trial, data);
        let spark_semantics = self.backend.support(trial).spark_semantics;
        let checker = Checker { kinds, scenario: trial, data, oracle, spark_semantics };
        let mut findings = checker.sample(&observation);
        findings.problems.extend(check::closed(&leftovers).problems);
        // Whether a given fault or failure comes about is up to the draw.
        let by_design = [Symptom::FaultNeverFired, Symptom::ExpectationUnmet];
        findings.problems.retain(|problem| !by_design.contains(&problem.symptom));
        require_named_merge_failure(trial, &observation, &mut findings);
        Ok(TrialResult {
            problems: findings.problems,
            fired: Some(observation.trace.faults.iter().map(|seen| seen.fault).collect()),
            attempts: observation.trace.attempts.len() as u64,
        })
    }
}

fn observe(
    backend: &mut dyn Backend,
    trial: &Scenario,
    data: &Data,
) -> Result<(Observation, Vec<Leftover>), BackendError> {
    // A simulation runs in this process, and an invariant that it breaks is a finding.
    let observed = catch_unwind(AssertUnwindSafe(|| {
        let mut visit = backend.open(trial, data)?;
        Ok((visit.sample()?, visit.close()?))
    }));
    observed.unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(BackendError::Point(format!("the engine panicked: {text}")))
    })
}

/// After a merge panics, the right result is a job that fails and names the accumulator.
fn require_named_merge_failure(
    trial: &Scenario,
    observation: &Observation,
    findings: &mut Findings,
) {
    if !observation.trace.faults.iter().any(|seen| seen.fault.kind == FaultKind::MergePanic) {
        return;
    }
    let named = |reason: &String| {
        reason.contains("merge") && trial.accumulators.iter().any(|it| reason.contains(&it.name))
    };
    match observation.jobs.iter().find_map(|job| job.result.as_ref().err()) {
        Some(reason) if named(reason) => {
            findings.problems.retain(|problem| problem.symptom != Symptom::JobFailed);
        }
        Some(_) => {}
        None => findings.fail(Symptom::WrongAnswer, "a merge panicked, and yet no job failed"),
    }
}
