//! Runs trials on every core, and keeps the simplest failure of each kind.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use castally_engine::fault::{Fault, FaultKind};
use castally_results::counted;
use castally_scenario::{Scenario, data::DataStore};
use indicatif::ProgressBar;

use super::{
    Summary, Variation,
    runner::{TrialResult, TrialRunner},
    summary::FaultCount,
    trial::{TRIALS_PER_DATA, lacks},
};
use crate::{
    Castally,
    backend::{BackendError, BackendName},
    check::Symptom,
    failure::Failure,
    interrupt,
};

/// The search ends after this many hangs or crashes, since each can cost a whole timeout.
const MOST_HANGS: u64 = 20;

#[derive(Clone, Copy, Debug)]
pub enum Limit {
    Trials(u64),
    Time(Duration),
}

pub struct Search<'a> {
    pub castally: &'a Castally,
    pub backend: BackendName,
    /// Whether the backend says that its time is virtual, and so that a trial repeats exactly.
    pub is_simulated: bool,
    /// Already scaled down. Trials take them in turn, the first time each as it is written.
    pub points: Vec<Scenario>,
    pub store: Mutex<DataStore>,
    pub variation: Variation,
    pub limit: Limit,
    pub threads: usize,
}

/// The simplest trial that showed a symptom.
pub(super) struct FailedTrial {
    pub number: u64,
    pub point: usize,
    pub scenario: Scenario,
    pub fired: Option<Vec<Fault>>,
    pub subject: String,
    pub message: String,
    /// How many trials showed the symptom.
    pub trials: u64,
}

impl FailedTrial {
    fn rank(&self) -> (usize, u64) {
        (self.fired.as_ref().map_or(usize::MAX, Vec::len), self.number)
    }
}

#[derive(Default)]
struct Totals {
    trials: u64,
    failed: u64,
    hangs: u64,
    attempts: u64,
    faults: BTreeMap<FaultKind, FaultCount>,
    /// By the scenario's name and the symptom.
    simplest: BTreeMap<(String, Symptom), FailedTrial>,
}

impl Totals {
    fn count(&mut self, number: u64, point: usize, trial: &Scenario, outcome: &TrialResult) {
        self.trials += 1;
        self.failed += u64::from(!outcome.problems.is_empty());
        self.hangs += u64::from(outcome.fired.is_none());
        self.attempts += outcome.attempts;
        let mut seen = BTreeSet::new();
        for fault in outcome.fired.iter().flatten() {
            let count = self.faults.entry(fault.kind).or_default();
            count.fired += 1;
            count.trials += u64::from(seen.insert(fault.kind));
        }
        let mut seen = BTreeSet::new();
        for problem in outcome.problems.iter().filter(|problem| seen.insert(problem.symptom)) {
            let (scenario, fired) = (trial.clone(), outcome.fired.clone());
            let (subject, message) = (problem.subject.clone(), problem.message.clone());
            let mut kept =
                FailedTrial { number, point, scenario, fired, subject, message, trials: 1 };
            let key = (trial.name.clone(), problem.symptom);
            if let Some(earlier) = self.simplest.remove(&key) {
                let trials = earlier.trials + 1;
                kept = FailedTrial {
                    trials,
                    ..std::cmp::min_by_key(earlier, kept, FailedTrial::rank)
                };
            }
            self.simplest.insert(key, kept);
        }
    }
}

/// What the threads of a search share.
struct Shared {
    started: Instant,
    next: AtomicU64,
    stop: AtomicBool,
    totals: Mutex<Totals>,
    bar: ProgressBar,
}

impl Search<'_> {
    /// A summary with no findings yet, and the simplest trial of each symptom in each scenario.
    pub(super) fn run(
        &self,
        bar: &ProgressBar,
    ) -> Result<(Summary, Vec<(Symptom, FailedTrial)>), Failure> {
        let shared = Shared {
            started: Instant::now(),
            next: AtomicU64::new(0),
            stop: AtomicBool::new(false),
            totals: Mutex::default(),
            bar: bar.clone(),
        };
        let ended: Result<(), BackendError> = thread::scope(|scope| {
            let work =
                || self.work(&shared).inspect_err(|_| shared.stop.store(true, Ordering::Relaxed));
            let workers: Vec<_> = (0..self.threads).map(|_| scope.spawn(work)).collect();
            workers.into_iter().try_for_each(|worker| {
                worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        });
        let seconds = shared.started.elapsed().as_secs_f64();
        if let Err(BackendError::Unavailable(cause)) = ended {
            return Err(Failure::could_not_run(cause));
        }
        let totals = shared.totals.into_inner().unwrap_or_else(PoisonError::into_inner);
        let summary = self.summary(&totals, seconds);
        Ok((summary, totals.simplest.into_iter().map(|((_, symptom), it)| (symptom, it)).collect()))
    }

    pub(super) fn runner(&self) -> Result<TrialRunner<'_>, BackendError> {
        TrialRunner::new(self.castally, self.backend, &self.store)
    }

    fn work(&self, shared: &Shared) -> Result<(), BackendError> {
        let (mut runner, mut data_set) = (self.runner()?, 0);
        loop {
            let number = shared.next.fetch_add(1, Ordering::Relaxed);
            let progress = match self.limit {
                Limit::Trials(trials) => number as f64 / trials as f64,
                Limit::Time(_) if number == 0 => 0.0,
                Limit::Time(time) => shared.started.elapsed().div_duration_f64(time),
            };
            if progress >= 1.0 || shared.stop.load(Ordering::Relaxed) || interrupt::requested() {
                return Ok(());
            }
            if data_set != number / TRIALS_PER_DATA {
                data_set = number / TRIALS_PER_DATA;
                runner.forget_data();
            }
            let index = (number % self.points.len() as u64) as usize;
            let trial = match &self.points[index] {
                point if number == index as u64 => point.clone(),
                point => self.variation.trial(point, number),
            };
            let outcome = runner.run(index, &trial)?;
            let mut totals = shared.totals.lock().unwrap_or_else(PoisonError::into_inner);
            totals.count(number, index, &trial, &outcome);
            shared.stop.fetch_or(totals.hangs >= MOST_HANGS, Ordering::Relaxed);
            let position = (progress * 1000.0) as u64;
            if position > shared.bar.position() {
                let trials = counted(totals.trials as usize, "trial");
                shared.bar.set_position(position);
                shared.bar.set_message(format!("{trials}, {} failed", totals.failed));
            }
        }
    }

    fn summary(&self, totals: &Totals, seconds: f64) -> Summary {
        let count = |&kind: &FaultKind| {
            let mut count = totals.faults.get(&kind).cloned().unwrap_or_default();
            let lacking: Option<Vec<_>> = self.points.iter().map(|it| lacks(it, kind)).collect();
            count.needs = lacking.and_then(|needs| needs.first().copied());
            (kind, count)
        };
        let cut_short = match totals.hangs {
            _ if interrupt::requested() => Some("the search was interrupted".into()),
            MOST_HANGS.. => Some(format!("the search ended after {MOST_HANGS} hangs or crashes")),
            _ => None,
        };
        let mut scenarios: Vec<String> = self.points.iter().map(|it| it.name.clone()).collect();
        scenarios.dedup();
        Summary {
            format: super::summary::FORMAT,
            scenarios,
            backend: self.backend.to_string(),
            seed: self.points[0].seed,
            threads: self.threads,
            trials: totals.trials,
            failed_trials: totals.failed,
            attempts: totals.attempts,
            seconds,
            trials_per_second: totals.trials as f64 / seconds,
            cut_short,
            faults: self.variation.kinds.iter().chain(totals.faults.keys()).map(count).collect(),
            findings: Vec::new(),
        }
    }
}
