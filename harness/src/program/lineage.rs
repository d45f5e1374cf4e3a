//! Builds a segment's lineage from the scenario's steps, and runs actions on it.

use std::time::Duration;

use castally_engine::{self as engine, Dataset, Error, Job};
use castally_scenario::{Action, LookupBy, Segment, Step};

use super::{
    Halt,
    apply::Apply,
    functions::{Rows, Top},
    lookup::{Access, LookUp},
    sample::Sample,
    shuffles::{JoinSides, Joined, Keyed, Matched, Tallied, Unkeyed},
};
use crate::observation::{Answer, JobSeen, Record};

/// An action that has been submitted.
pub(super) struct Submitted {
    pub job: Job<Record>,
    segment: u32,
    action: u32,
    at: Duration,
}

impl Sample<'_> {
    /// The records that each action runs on.
    pub(super) fn lineage(&mut self, segment: &Segment) -> Result<Vec<Dataset<Record>>, Error> {
        let (job, partitions) = (&self.environment.scenario.job, segment.partitions);
        let source = self.cluster.source(Rows(segment.records.clone()), partitions);
        let mut outputs: Vec<Dataset<Record>> = Vec::new();
        let reaching = |step, outputs: &[Dataset<Record>]| {
            job.route_to(step).next_back().map_or(&source, |parent| &outputs[parent]).clone()
        };
        for (index, step) in job.steps.iter().enumerate() {
            let records = reaching(index, &outputs);
            outputs.push(match step {
                Step::Lookup { table } => {
                    let published = &self.tables[table];
                    match job.lookup {
                        LookupBy::Broadcast | LookupBy::Reread => {
                            records.map_batches(self.look_up(table, Access::Reread))
                        }
                        LookupBy::ShuffleJoin => records
                            .map_partitions(JoinSides(table.clone(), published.version))
                            .reduce_by_key(Joined, partitions)
                            .map_batches(Matched),
                    }
                }
                Step::Add { accumulators } | Step::Filter { accumulators, .. } => {
                    self.apply(&records, index, accumulators)?
                }
                Step::Cache => records.cache(),
                Step::Shuffle => records.map(Keyed).reduce_by_key(Tallied, partitions).map(Unkeyed),
                Step::Call { .. } => self.apply(&records, index, &[])?,
            });
        }
        Ok((0..job.actions.len())
            .map(|action| reaching(job.action_step(action), &outputs))
            .collect())
    }

    /// A lookup in the table's broadcast, or in its file if the job broadcasts nothing.
    fn look_up(&self, table: &str, in_file: fn(u32) -> Access) -> LookUp {
        let published = &self.tables[table];
        let access = match self.environment.scenario.job.lookup {
            LookupBy::Broadcast => Access::Broadcast(published.handles.clone()),
            _ => in_file(published.version),
        };
        LookUp { table: table.into(), access }
    }

    fn apply(
        &mut self,
        records: &Dataset<Record>,
        step: usize,
        accumulators: &[usize],
    ) -> Result<Dataset<Record>, Error> {
        let accumulators =
            accumulators.iter().map(|&index| (index, self.accumulators[index].clone())).collect();
        let tables = self.environment.joined_tables.iter();
        let tables = tables.map(|table| self.look_up(table, Access::Resident)).collect();
        let applied = records.map_batches(Apply { step, accumulators, tables });
        self.step_indices.insert(applied.step()?, step as u32);
        Ok(applied)
    }

    pub(super) fn submit(
        &mut self,
        lineage: &[Dataset<Record>],
        segment: u32,
        action: u32,
    ) -> Result<Submitted, Error> {
        let (scenario, at) = (&self.environment.scenario, self.cluster.now());
        let records = &lineage[action as usize];
        let job = match &scenario.job.actions[action as usize] {
            Action::Count => records.start(engine::Action::Count),
            Action::Collect => records.start(engine::Action::Collect),
            Action::Take(limit) => records.start(engine::Action::Take(*limit)),
            Action::Top(k) => records.map_partitions(Top(*k)).start(engine::Action::Collect),
            Action::Foreach { accumulators } => self
                .apply(records, scenario.job.action_step(action as usize), accumulators)?
                .start(engine::Action::Count),
        }?;
        Ok(Submitted { job, segment, action, at })
    }

    /// Waits for an action and records it, with its times counted from `origin`. Says whether
    /// it succeeded.
    pub(super) fn finish(&mut self, submitted: Submitted, origin: Duration) -> Result<bool, Halt> {
        let Submitted { job, segment, action, at } = submitted;
        let (finished, result) = match job.wait() {
            Ok(finished) => {
                let answer = match self.environment.scenario.job.actions[action as usize] {
                    Action::Count => Answer::Count(finished.count),
                    Action::Collect | Action::Take(_) => Answer::Records(finished.records),
                    Action::Top(k) => {
                        Answer::Records(Top(k).of(finished.records, self.environment.keys(None)?))
                    }
                    Action::Foreach { .. } => Answer::Done,
                };
                (finished.at, Ok(answer))
            }
            Err(error @ (Error::TimedOut | Error::Stopped | Error::Start(_))) => {
                return Err(error.into());
            }
            Err(error) => (self.cluster.now(), Err(error.to_string())),
        };
        let succeeded = result.is_ok();
        let (submitted, finished) = (at - origin, finished - origin);
        self.seen.jobs.push(JobSeen {
            segment,
            action,
            submitted,
            finished,
            result,
            readings: None,
        });
        Ok(succeeded)
    }
}
