//! One sample from beginning to end, and its observation.

use std::{collections::BTreeMap, time::Duration};

use castally_engine::{AnyAccumulator, AttemptOutcome, Cluster, Error, StepId};
use castally_trace::{Attempt, Evaluation, Extent, FiredFault, Outcome};
use serde::{Deserialize, Serialize};

use super::{Environment, Store, Values, tables::Published};
use crate::{
    observation::{Observation, Reading},
    outline,
};

/// Why a sample has no observation.
#[derive(Debug, thiserror::Error)]
pub enum Halt {
    #[error("the driver crashed")]
    Crashed(Resume),
    #[error("the sample did not end within measure.timeout")]
    TimedOut,
    #[error(transparent)]
    Engine(Error),
    #[error(transparent)]
    Data(#[from] std::io::Error),
    #[error("the store of window totals failed: {0}")]
    Store(#[from] rusqlite::Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        if error == Error::TimedOut { Self::TimedOut } else { Self::Engine(error) }
    }
}

/// What the harness, and not the store, carries from a driver that crashed to the next.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Resume {
    /// What the drivers before it saw.
    pub seen: Box<Observation>,
    /// How long the sample has run, the restart of the driver included.
    pub elapsed: Duration,
    /// When its first action began, if that is known.
    pub first_action: Option<Duration>,
    /// Whether something outside the fault plan killed the driver.
    pub killed_from_outside: bool,
}

/// Called at the moment of an injected driver crash. A real driver does not return from it.
pub type Crash<'a> = &'a dyn Fn(&Resume);

pub(super) struct Sample<'a> {
    pub cluster: &'a Cluster,
    pub environment: &'a Environment,
    pub values: &'a Values,
    pub accumulators: Vec<AnyAccumulator>,
    /// The version of each table that is in use.
    pub tables: BTreeMap<String, Published>,
    /// Old versions that the scenario asks never to release.
    pub kept: Vec<Published>,
    /// Which of the scenario's steps each step that adds is.
    pub step_indices: BTreeMap<StepId, u32>,
    pub seen: Observation,
    /// As in [`Resume`].
    pub first_action: Option<Duration>,
    /// The time between windows that went into digests of the tables, and not into the job.
    pub checking: Duration,
    pub began: Duration,
    before_crash: Duration,
}

/// Takes a sample. A stream needs a `store`, and goes on from the windows that it holds.
pub fn sample(
    cluster: &Cluster,
    environment: &Environment,
    values: &Values,
    store: Option<&mut Store>,
    resume: Resume,
    crash: Crash,
) -> Result<Observation, Halt> {
    let (scenario, began) = (&environment.scenario, cluster.now());
    cluster.set_deadline(Some(began + scenario.measure.timeout.0.saturating_sub(resume.elapsed)));
    cluster.arm(scenario.faults.clone());
    let tallies = environment.tallies.iter().zip(&scenario.accumulators);
    let mut sample = Sample {
        cluster,
        environment,
        values,
        accumulators: tallies
            .map(|(tally, accumulator)| tally.declare(cluster, &accumulator.name))
            .collect::<Result<_, _>>()?,
        tables: BTreeMap::new(),
        kept: Vec::new(),
        step_indices: BTreeMap::new(),
        seen: *resume.seen,
        first_action: resume.first_action,
        checking: Duration::ZERO,
        began,
        before_crash: resume.elapsed,
    };
    let segments = scenario.segments(environment.rows);
    match (store, scenario.job.add_rate) {
        (Some(store), _) => {
            sample.run_stream(&segments, store, resume.killed_from_outside, crash)?
        }
        (None, Some(_)) => sample.run_paced(&segments)?,
        (None, None) => sample.run_plain(&segments[0])?,
    }
    sample.conclude()
}

impl Sample<'_> {
    /// Broadcasts each table in turn, at its version in `versions` or else its first.
    pub fn publish(&mut self, versions: &BTreeMap<String, u32>) -> Result<(), Error> {
        for table in self.environment.scenario.broadcasts.keys() {
            let version = versions.get(table).copied().unwrap_or(0);
            let published =
                Published::begin(self.cluster, self.environment, self.values, table, version)?;
            self.tables.insert(table.clone(), published.probe(self.cluster, self.environment)?);
        }
        Ok(())
    }

    pub fn readings(&self) -> Result<Vec<Reading>, Halt> {
        let tallies = self.environment.tallies.iter().zip(&self.accumulators);
        Ok(tallies.map(|(tally, accumulator)| tally.read(self.cluster, accumulator)).collect())
    }

    /// The time since the sample began, crashes or not.
    pub fn since_start(&self, time: Duration) -> Duration {
        self.before_crash + time.saturating_sub(self.began)
    }

    /// Moves the engine's trace into the observation.
    pub fn take_trace(&mut self) {
        let trace = self.cluster.take_trace();
        // A window that runs again after a crash meets the same faults again.
        let before_crash = self.seen.trace.faults.len();
        for fired in trace.faults {
            if !self.seen.trace.faults[..before_crash].iter().any(|seen| seen.fault == fired.fault)
            {
                self.seen.trace.faults.push(FiredFault {
                    fault: fired.fault,
                    executor: fired.executor,
                    at: self.since_start(fired.at),
                });
            }
        }
        for attempt in trace.attempts {
            let evaluation = |step| Evaluation {
                extent: attempt.stopped_after.map_or(Extent::Whole, |it| Extent::Stopped(Some(it))),
                ..Evaluation::whole(self.step_indices[step], attempt.partition)
            };
            self.seen.trace.attempts.push(Attempt {
                job: attempt.job,
                stage: attempt.stage,
                partition: attempt.partition,
                attempt: attempt.attempt,
                executor: attempt.executor,
                start: self.since_start(attempt.start),
                end: self.since_start(attempt.end),
                outcome: match attempt.outcome {
                    AttemptOutcome::Succeeded => Outcome::Succeeded,
                    AttemptOutcome::Failed => Outcome::Failed,
                    AttemptOutcome::Lost => Outcome::Lost,
                    AttemptOutcome::Discarded => Outcome::Discarded,
                },
                evaluated: attempt.evaluated.iter().map(evaluation).collect(),
            });
        }
    }

    fn conclude(mut self) -> Result<Observation, Halt> {
        for published in std::mem::take(&mut self.tables).into_values() {
            self.seen.broadcasts.extend(published.seen_with_copies(self.cluster)?);
        }
        self.seen
            .broadcasts
            .sort_by(|left, right| (left.version, &left.table).cmp(&(right.version, &right.table)));
        self.accumulators.clear();
        self.seen.leftovers = self.leftovers()?;
        self.take_trace();
        outline::describe(&mut self.seen.trace, &self.environment.scenario);
        self.cluster.set_deadline(None);
        Ok(self.seen)
    }
}
