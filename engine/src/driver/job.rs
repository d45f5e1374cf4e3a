//! One action's stages and tasks, and which of them still have to run.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use super::{dispatch::Running, locations::Locations};
use crate::{
    Action, Counting, Error,
    ids::{AccumulatorId, ExecutorId, JobId},
    protocol::{Done, Part, Sink, Step, StepKind},
};

/// `take` tries this many times more partitions each time it comes up short, as Spark does.
const TAKE_GROWTH: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TaskKey {
    pub job: JobId,
    pub stage: u32,
    pub partition: u32,
}

pub(super) struct Job {
    /// Its number in the fault plan and the trace. A job with one task on each executor has none.
    pub number: Option<u32>,
    pub stages: Vec<Stage>,
    action: Action,
    counting: Counting,
    /// The last stage runs the partitions below this.
    frontier: u32,
    /// How many records `take` still lacked when the frontier last moved.
    lacking: u64,
    results: BTreeMap<u32, Part>,
    found: u64,
    /// Results of `take` that count only if the partitions before them fall short.
    pub held: BTreeMap<u32, (Running, Done)>,
    pub ended: Option<Result<Duration, Error>>,
}

/// Steps that are fused into one task for each partition.
pub(super) struct Stage {
    /// The first is a source, or a shuffle to read.
    pub steps: Vec<Arc<Step>>,
    /// The shuffle to write, in all but the last stage.
    pub output: Option<Arc<Step>>,
    pub tasks: Vec<TaskState>,
    /// A moving average of the time that its tasks kept a core busy.
    pub task_time: Option<Duration>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct TaskState {
    pub attempts: u32,
    pub failures: u32,
    pub running: u32,
    pub last_executor: Option<ExecutorId>,
}

impl Stage {
    /// The step at which a task can begin and, if that is a cache, who holds the partition.
    /// `None` while the shuffle that it needs is incomplete.
    pub fn start(
        &self,
        partition: u32,
        locations: &Locations,
    ) -> Option<(usize, Option<ExecutorId>)> {
        let mut caches =
            self.steps.iter().enumerate().rev().filter(|(_, step)| step.kind == StepKind::Cache);
        let cached = caches
            .find_map(|(index, step)| Some((index, Some(locations.holder(step.id, partition)?))));
        let first = &self.steps[0];
        cached.or((first.kind == StepKind::Source || locations.is_complete(first.id))
            .then_some((0, None)))
    }
}

impl Job {
    pub fn new(
        lineage: Vec<Arc<Step>>,
        action: Action,
        counting: Counting,
        number: Option<u32>,
    ) -> Self {
        let mut stages: Vec<Stage> = Vec::new();
        for step in lineage {
            match stages.last_mut() {
                Some(stage) if step.kind != StepKind::Shuffle => stage.steps.push(step),
                before => {
                    if let Some(stage) = before {
                        stage.output = Some(Arc::clone(&step));
                    }
                    let tasks = vec![TaskState::default(); step.partitions as usize];
                    stages.push(Stage { steps: vec![step], output: None, tasks, task_time: None });
                }
            }
        }
        let (frontier, lacking) = match action {
            Action::Take(limit) => (1, limit),
            _ => (stages[stages.len() - 1].tasks.len() as u32, u64::MAX),
        };
        let (results, held) = (BTreeMap::new(), BTreeMap::new());
        Self {
            number,
            stages,
            action,
            counting,
            frontier,
            lacking,
            results,
            found: 0,
            held,
            ended: None,
        }
    }

    pub fn steps(&self) -> impl DoubleEndedIterator<Item = &Arc<Step>> {
        self.stages.iter().flat_map(|stage| &stage.steps)
    }

    pub fn adds_to(&self, accumulator: AccumulatorId) -> bool {
        self.steps().any(|step| step.accumulators.contains(&accumulator))
    }

    pub fn task(&mut self, key: TaskKey) -> &mut TaskState {
        &mut self.stages[key.stage as usize].tasks[key.partition as usize]
    }

    pub fn sink(&self, stage: u32) -> Sink {
        match (&self.stages[stage as usize].output, self.action) {
            (Some(shuffle), _) => Sink::Shuffle(Arc::clone(shuffle)),
            (None, Action::Count) => Sink::Count,
            (None, Action::Collect) => Sink::Collect { limit: u64::MAX, stop_early: false },
            (None, Action::Take(_)) => {
                Sink::Collect { limit: self.lacking, stop_early: self.counting == Counting::Spark }
            }
        }
    }

    /// Whether results commit in partition order, and only as far as they are needed.
    pub fn commits_prefix(&self) -> bool {
        matches!(self.action, Action::Take(_)) && self.counting == Counting::ExactlyOnce
    }

    /// The held result that is next in order, if it is still needed.
    pub fn next_held(&mut self) -> Option<(Running, Done)> {
        if self.is_done() { None } else { self.held.remove(&(self.results.len() as u32)) }
    }

    pub fn accept(&mut self, partition: u32, part: Part) {
        self.found += part.records;
        self.results.insert(partition, part);
    }

    fn partitions(&self) -> u32 {
        self.stages[self.stages.len() - 1].tasks.len() as u32
    }

    fn has_reached_frontier(&self) -> bool {
        self.results.len() == self.frontier as usize
    }

    pub fn is_done(&self) -> bool {
        let has_enough = matches!(self.action, Action::Take(limit) if self.found >= limit);
        let may_stop = self.commits_prefix() || self.has_reached_frontier() || self.lacking == 0;
        (has_enough && may_stop) || self.results.len() == self.partitions() as usize
    }

    /// Lets a `take` that has come up short try more partitions, and says whether it did.
    pub fn widen(&mut self) -> bool {
        let Action::Take(limit) = self.action else { return false };
        if !self.has_reached_frontier() {
            return false;
        }
        self.lacking = limit - self.found;
        let scanned = self.frontier;
        // With nothing found the estimate is infinite, and the cast saturates.
        let estimate =
            (1.5 * self.lacking as f64 * f64::from(scanned) / self.found as f64).ceil() as u32;
        let more = estimate.min(scanned.saturating_mul(TAKE_GROWTH));
        self.frontier = scanned.saturating_add(more).min(self.partitions());
        true
    }

    pub fn take_results(&mut self) -> Vec<Part> {
        std::mem::take(&mut self.results).into_values().collect()
    }

    /// The tasks that are needed, not running, and have their input, each with the executor that
    /// holds that input in a cache. A stage is needed only if the next one lacks its shuffle.
    pub fn runnable(&self, id: JobId, locations: &Locations) -> Vec<(TaskKey, Option<ExecutorId>)> {
        let mut runnable = Vec::new();
        for (number, stage) in self.stages.iter().enumerate().rev() {
            let is_needed = |partition: &u32| match &stage.output {
                Some(shuffle) => locations.holder(shuffle.id, *partition).is_none(),
                None => {
                    *partition < self.frontier
                        && !self.results.contains_key(partition)
                        && !self.held.contains_key(partition)
                }
            };
            let idle = (0..).zip(&stage.tasks).filter(|(_, task)| task.running == 0);
            let mut lacks_shuffle = false;
            for partition in idle.map(|(partition, _)| partition).filter(is_needed) {
                match stage.start(partition, locations) {
                    Some((_, holder)) => runnable
                        .push((TaskKey { job: id, stage: number as u32, partition }, holder)),
                    None => lacks_shuffle = true,
                }
            }
            if !lacks_shuffle {
                break;
            }
        }
        runnable
    }
}
