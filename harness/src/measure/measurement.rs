//! One point being measured.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use castally_app::Review;
use castally_results::{Metric, Point, Severity, Verdict};
use castally_scenario::{Counting, Scenario, data::Data};

use super::{
    METRICS, application,
    latency::Latencies,
    on_spark::{self, Miscount},
    record,
    sample::{Figures, Sample},
};
use crate::{
    Castally,
    backend::{Backend, BackendError, Subject, Support},
    check::{self, Checker, Findings, Symptom},
    interrupt,
    kinds::Kinds,
    observation::Observation,
    oracle::{Oracle, Versions},
};

/// One point being measured.
///
/// Call [`visit`](Self::visit) once a round, or for finer control [`open`](Self::open),
/// [`warm_up`](Self::warm_up), [`sample`](Self::sample) and [`close`](Self::close). A
/// [`BackendError::Point`] is both returned and recorded as the point's failure.
pub struct Measurement {
    kinds: Kinds,
    scenario: Scenario,
    data: Data,
    support: Support,
    oracle: Arc<Oracle>,
    samples: BTreeMap<&'static str, Vec<f64>>,
    cold: Option<Sample>,
    latencies: BTreeMap<&'static str, Latencies>,
    any_checked: bool,
    any_fault_fired: bool,
    symptoms: BTreeSet<Symptom>,
    miscounts: Vec<Miscount>,
    point: Point,
}

impl Measurement {
    pub fn new(castally: &Castally, scenario: &Scenario, data: &Data, support: &Support) -> Self {
        let oracle = Arc::new(Oracle::new(castally, scenario, data));
        Self::with_oracle(castally, scenario, data, support, oracle)
    }

    /// For points that share an oracle, from [`Oracles`](crate::oracle::Oracles).
    pub fn with_oracle(
        castally: &Castally,
        scenario: &Scenario,
        data: &Data,
        support: &Support,
        oracle: Arc<Oracle>,
    ) -> Self {
        Self {
            kinds: castally.kinds.clone(),
            scenario: scenario.clone(),
            data: data.clone(),
            support: support.clone(),
            oracle,
            samples: BTreeMap::new(),
            cold: None,
            latencies: BTreeMap::new(),
            any_checked: false,
            any_fault_fired: false,
            symptoms: BTreeSet::new(),
            miscounts: Vec::new(),
            point: Point {
                scenario: scenario.name.clone(),
                simulated: support.simulated,
                environment: record::fingerprints(scenario, data),
                ..Point::default()
            },
        }
    }

    /// Has the point say what Spark would get wrong in its job.
    pub(super) fn with_miscounts(self, miscounts: Vec<Miscount>) -> Self {
        Self { miscounts, ..self }
    }

    /// Opens the point, warms it up, takes `measure.samples` samples and closes it.
    pub fn visit(&mut self, backend: &mut dyn Backend) -> Result<(), BackendError> {
        let mut visit = self.open(backend)?;
        self.warm_up(visit.as_mut())?;
        for _ in 0..if self.support.simulated { 1 } else { self.scenario.measure.samples } {
            self.sample(visit.as_mut())?;
        }
        self.close(visit)
    }

    /// Starts a visit, and records its environment and `cluster.start`.
    pub fn open(&mut self, backend: &mut dyn Backend) -> Result<Box<dyn Subject>, BackendError> {
        // Now, so that the cluster does not idle between its warm-up and its first sample. A paced
        // job may ask for more records than its timeout allows, so its sample goes first.
        if self.scenario.job.add_rate.is_none() {
            self.evaluate_oracle()?;
        }
        let visit = backend.open(&self.scenario, &self.data).map_err(|error| self.blame(error))?;
        self.point.environment.extend(visit.environment());
        if let Some(time) = visit.cluster_start() {
            self.samples.entry("cluster.start").or_default().push(time.as_secs_f64());
        }
        Ok(visit)
    }

    /// Takes the untimed samples that a visit starts with. They are checked too.
    pub fn warm_up(&mut self, visit: &mut dyn Subject) -> Result<(), BackendError> {
        let asked = self.scenario.measure.warmup;
        if asked == 0 || self.support.simulated {
            return Ok(());
        }
        for _ in 0..asked.max(self.support.min_warmup) {
            let figures = self.observe(visit)?;
            self.cold.get_or_insert(figures.metrics);
        }
        Ok(())
    }

    /// Takes one timed sample, and checks it against the oracle.
    pub fn sample(&mut self, visit: &mut dyn Subject) -> Result<Sample, BackendError> {
        let figures = self.observe(visit)?;
        for (&name, &value) in &figures.metrics {
            self.samples.entry(name).or_default().push(value);
        }
        for (&name, latencies) in &figures.latencies {
            self.latencies.entry(name).or_default().include(latencies);
        }
        Ok(figures.metrics)
    }

    /// Ends a visit, and checks that it left nothing behind.
    pub fn close(&mut self, visit: Box<dyn Subject>) -> Result<(), BackendError> {
        let leftovers = visit.close().map_err(|error| self.blame(error))?;
        self.note_problems(check::closed(&leftovers));
        Ok(())
    }

    /// Whether a check has failed so far.
    pub fn has_failed(&self) -> bool {
        !self.symptoms.is_empty()
    }

    /// The point, with its thresholds checked. The caller knows, and fills in, `backend`,
    /// `params`, `labels` and `rerun`.
    pub fn finish(mut self) -> Point {
        self.point.metrics = self.metrics();
        let curves = self.latencies.iter().map(|(name, it)| (name.to_string(), it.curve()));
        self.point.latencies = curves.filter(|(_, curve)| !curve.is_empty()).collect();
        if self.any_checked && !self.symptoms.contains(&Symptom::HangOrCrash) {
            let broken = check::thresholds(&self.scenario.expect, &self.point.metrics);
            self.point.problems.extend(broken);
        }
        let as_spark =
            self.support.spark_semantics || self.scenario.job.counting == Counting::Spark;
        on_spark::record(&self.miscounts, as_spark, &mut self.point);
        let remarks = self.remarks();
        self.point.notes.extend(remarks);
        self.point.verdict = match (self.point.problems.is_empty(), self.any_checked) {
            (false, _) => Verdict::Fail,
            (true, true) => Verdict::Pass,
            (true, false) => Verdict::Skipped,
        };
        self.point.note_unchecked();
        self.point
    }

    fn observe(&mut self, visit: &mut dyn Subject) -> Result<Figures, BackendError> {
        if interrupt::requested() {
            return Err(BackendError::Interrupted);
        }
        let mut observation = visit.sample().map_err(|error| self.blame(error))?;
        if let Some(review) = observation.application.take() {
            return Ok(self.observe_application(*review, &observation));
        }
        self.evaluate_oracle()?;
        let checker = Checker {
            kinds: &self.kinds,
            scenario: &self.scenario,
            data: &self.data,
            oracle: &self.oracle,
            spark_semantics: self.support.spark_semantics,
        };
        let (findings, figures) =
            (checker.sample(&observation), Figures::of(&checker, &observation));
        if !self.has_failed() {
            self.point.accumulators = checker.accumulators(&observation, &findings);
            self.point.notes.clone_from(&findings.notes);
            record::trace(&self.scenario, &observation, &mut self.point);
        }
        self.any_checked = true;
        self.any_fault_fired |= !observation.trace.faults.is_empty();
        self.note_problems(findings);
        Ok(figures)
    }

    /// The point keeps the first sample that failed, or else that had a gap, or else the last.
    fn observe_application(&mut self, review: Review, observation: &Observation) -> Figures {
        let faults = review.findings.iter().filter(|it| it.severity == Severity::Fault);
        let symptoms = BTreeSet::from_iter(faults.map(|it| it.symptom));
        if !self.has_failed() && (self.point.unchecked.is_empty() || !symptoms.is_empty()) {
            review.record(&mut self.point);
            record::trace(&self.scenario, observation, &mut self.point);
        }
        self.symptoms.extend(symptoms);
        self.any_checked = true;
        self.any_fault_fired |= !observation.trace.faults.is_empty();
        Figures { metrics: application::metrics(observation), ..Figures::default() }
    }

    /// Works out the expected values, which can take long. A stream's follow window by window.
    fn evaluate_oracle(&self) -> Result<(), BackendError> {
        if self.scenario.stream.is_some() || self.scenario.app.is_some() || self.any_checked {
            return Ok(());
        }
        let oracle = Arc::clone(&self.oracle);
        let evaluate = move || drop(oracle.truth(0, &Versions::new()));
        interrupt::unless_interrupted(evaluate).ok_or(BackendError::Interrupted)
    }

    /// Keeps the problems whose symptom is new, so that each sample does not repeat the first.
    fn note_problems(&mut self, findings: Findings) {
        let new = findings.problems.into_iter().filter(|it| !self.symptoms.contains(&it.symptom));
        for problem in Vec::from_iter(new) {
            self.symptoms.insert(problem.symptom);
            self.point.problems.push(problem.message.clone());
            self.point.findings.push(problem);
        }
    }

    fn blame(&mut self, error: BackendError) -> BackendError {
        let BackendError::Point(cause) = &error else { return error };
        // Whoever signalled this process may have signalled its children too.
        if interrupt::requested() {
            return BackendError::Interrupted;
        }
        let mut findings = Findings::default();
        findings.fail(Symptom::HangOrCrash, cause);
        self.note_problems(findings);
        error
    }

    fn metrics(&self) -> BTreeMap<String, Metric> {
        let metrics = METRICS.iter().filter_map(|info| {
            let samples = self.samples.get(info.name)?;
            let exact = self.cannot_vary(info.name) && samples.iter().all(|it| *it == samples[0]);
            let cold = self.cold.as_ref().and_then(|cold| cold.get(info.name)).copied();
            let cold = cold.filter(|_| !exact);
            let metric = Metric::from_samples(info.unit, info.better, exact, samples.clone(), cold);
            Some((info.name.to_owned(), metric))
        });
        metrics.collect()
    }

    fn cannot_vary(&self, metric: &str) -> bool {
        let calm = !self.any_fault_fired && self.scenario.job.speculate_after.is_none();
        match metric {
            "broadcast.encoded_bytes" | "broadcast.block_size" | "job.asked_rate" => true,
            "app.jobs" | "app.stages" | "app.recomputed_partitions" => calm,
            "app.broadcasts" | "app.broadcast_bytes" => true,
            "job.attempts" | "job.retries" => calm || self.support.simulated,
            _ => self.support.simulated,
        }
    }

    /// What would make a reader trust a pass more than it deserves.
    fn remarks(&self) -> Vec<String> {
        let mut remarks = Vec::new();
        let by_chance = self.scenario.faults.chances.values().any(|&chance| chance > 0.0);
        if by_chance && self.any_checked && !self.any_fault_fired {
            remarks.push("no fault fired: raise the chances, or try another seed".into());
        }
        if let Some(symptom) = &self.scenario.replays {
            let seen = self.symptoms.iter().any(|seen| seen.to_string() == *symptom);
            let word = if seen { "reproduced" } else { "did not reproduce" };
            remarks.push(format!("the {symptom} that this scenario replays {word}"));
        }
        remarks
    }
}
