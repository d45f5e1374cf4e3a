//! A user's own Spark application. Each sample is one run of its command, under the probe.

use std::{collections::BTreeMap, time::Duration};

use castally_app::{AppError, AppFault, Application, Pace, Review, can_draw, drawn_faults};
use castally_scenario::{App, Scenario};

use super::{BackendError, Subject, Support};
use crate::observation::{Leftover, Observation};

pub(super) fn support(scenario: &Scenario) -> Support {
    let faults = &scenario.faults;
    let by_chance = faults.chances.iter().filter(|(_, chance)| **chance > 0.0).map(|it| *it.0);
    let kinds = by_chance.chain(faults.script.iter().map(|fault| fault.kind));
    let sentence = |kind| format!("an application cannot have the fault {kind}.");
    let missing = scenario.missing_secrets().into_iter();
    let missing = missing.map(|it| format!("A secret was left out of this scenario: add {it}"));
    let unsupported = kinds.filter(|&kind| !can_draw(kind)).map(sentence).chain(missing).collect();
    Support { unsupported, spark_semantics: true, ..Support::default() }
}

pub(super) fn open(scenario: &Scenario, app: &App) -> Result<Box<dyn Subject>, BackendError> {
    let application = Application::new(scenario, app)?;
    let plan = &scenario.faults;
    let (mut faults, mut unplaced) = (Vec::new(), 0);
    // Faults fall on tasks, and only a run shows which tasks there are.
    if !plan.script.is_empty() || plan.chances.values().any(|&chance| chance > 0.0) {
        let clean = application.run_clean(Pace::QuickStart)?;
        (faults, unplaced) = drawn_faults(&clean.recording, plan);
    }
    Ok(Box::new(Opened { application, faults, unplaced, version: None }))
}

struct Opened {
    application: Application,
    faults: Vec<AppFault>,
    /// How many scripted faults name no task of the application.
    unplaced: usize,
    version: Option<String>,
}

impl Subject for Opened {
    fn cluster_start(&self) -> Option<Duration> {
        None
    }

    fn environment(&self) -> BTreeMap<String, String> {
        self.version.iter().map(|version| ("spark.version".into(), version.clone())).collect()
    }

    fn sample(&mut self) -> Result<Observation, BackendError> {
        let mut run = self.application.run(&self.faults, Pace::AsItIs)?;
        if let Some(failure) = run.failure {
            return Err(BackendError::Point(failure));
        }
        self.version = run.spark_version().map(String::from);
        let mut review = Review::of(&self.application, &mut run);
        review.note_faults(&run, &self.faults);
        if self.unplaced > 0 {
            review
                .unchecked
                .push("a scripted fault names no task that this application has".into());
        }
        let (trace, job_time) = (run.recording.trace, run.time);
        Ok(Observation { trace, job_time, application: Some(review.into()), ..Default::default() })
    }

    /// No process outlives a sample.
    fn close(self: Box<Self>) -> Result<Vec<Leftover>, BackendError> {
        Ok(Vec::new())
    }
}

impl From<AppError> for BackendError {
    fn from(error: AppError) -> Self {
        match error {
            AppError::CannotRun(cause) => Self::Unavailable(cause),
            AppError::Failed(cause) => Self::Point(cause),
            AppError::Interrupted => Self::Interrupted,
        }
    }
}
