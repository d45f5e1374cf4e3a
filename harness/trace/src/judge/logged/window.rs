//! The recent part of a log's trace.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
    time::Duration,
};

use castally_engine::fault::{Fault, FaultKind, Moment, Target};
use foldhash::{HashMap, HashSet};

use super::{
    LoggedAttempt, LoggedStage, Query, Reach, StageRef,
    caches::{Blocks, Orphan},
    walk::{Piece, Shape},
};
use crate::{Attempt, FiredFault, Outcome, Stage, StepId, Trace, judge::counts};

/// How many tasks of one stage move the clock. A huge stage must not push out the one before it.
const TIMED_TASKS: usize = 10_000;
const REMEMBERED_LOSSES: usize = 1000;
/// About how many bytes each takes, with what is derived from it.
const STAGE_BYTES: usize = 1500;
const STEP_BYTES: usize = 500;
const UPDATE_BYTES: usize = 32;

#[derive(Default)]
pub(super) struct Window {
    /// Its attempts are kept by stage, so that a stage can be forgotten with them.
    pub trace: Trace,
    pub stages: HashMap<u32, StageRun>,
    pub steps: HashMap<StepId, StepRecord>,
    pub blocks: Blocks,
    /// About how many bytes were ever stored here and in the ledgers. It serves as a clock.
    pub clock: u64,
    ended: u64,
}

pub(super) struct StepRecord {
    pub has_code: bool,
    /// That of the stage in which it first appeared.
    pub query: Option<Rc<Query>>,
    /// The stages that may have evaluated it.
    pub users: Vec<u32>,
}

pub(super) struct StageRun {
    pub label: StageRef,
    pub job: u32,
    pub shape: Shape,
    /// Whether its action, or the function that combines for its shuffle, can add.
    pub ends_in_code: bool,
    pub writes_shuffle: bool,
    /// Every attempt, in the order in which they ended.
    pub tasks: Vec<Task>,
    pub orphans: Vec<Orphan>,
    /// The partitions of which an attempt counted.
    pub finished: HashSet<u32>,
    /// Two of its attempts may have counted for one partition.
    pub has_reruns: bool,
    pub failed: bool,
    /// When it was last heard of, by [`Window::clock`].
    pub touched: u64,
    action: (bool, Reach),
    /// The number of tasks in each attempt at it.
    submitted: BTreeMap<u32, u32>,
    was_due: bool,
}

pub(super) struct Task {
    pub attempt: Attempt,
    /// Its place among all attempts of the application.
    pub order: u64,
    /// Whether the log gives its partition.
    pub is_placed: bool,
    pub pieces: Rc<[Piece]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct TaskId {
    pub stage: u32,
    pub index: u32,
}

impl StageRun {
    pub fn counted(&self) -> impl Iterator<Item = (TaskId, &Task)> {
        let all = self.tasks.iter().zip(0..).filter(|(task, _)| counts(task.attempt.outcome));
        all.map(|(task, index)| (TaskId { stage: self.label.id, index }, task))
    }

    pub fn is_complete(&self) -> bool {
        self.finished.len() >= self.label.partitions as usize
    }
}

/// Spark SQL combines inside its operators, and each of its exchanges writes just one shuffle.
fn is_operator(steps: &HashMap<StepId, StepRecord>, step: StepId) -> bool {
    steps.get(&step).is_some_and(|step| step.query.is_some())
}

impl Window {
    pub fn task(&self, id: TaskId) -> &Task {
        &self.stages[&id.stage].tasks[id.index as usize]
    }

    pub fn submit(&mut self, logged: LoggedStage) {
        let (id, attempt, tasks) = (logged.id, logged.attempt, logged.tasks);
        if !self.stages.contains_key(&id) {
            self.begin(logged);
        }
        if let Some(stage) = self.stages.get_mut(&id) {
            (stage.touched, stage.failed) = (self.clock, false);
            stage.submitted.insert(attempt, tasks);
        }
    }

    fn begin(&mut self, logged: LoggedStage) {
        let LoggedStage { id, name, job_id, last_step, mut steps, .. } = logged;
        self.clock += (STAGE_BYTES + STEP_BYTES * steps.len() + 2 * name.len()) as u64;
        for step in &mut steps {
            let new =
                || StepRecord { has_code: step.has_code, query: step.query.take(), users: vec![] };
            step.has_code &= self.steps.entry(step.id).or_insert_with(new).has_code;
            self.trace.lineage.steps.insert(step.id, std::mem::take(&mut step.step));
        }
        let shape = Shape::new(&self.trace.lineage, last_step, &steps);
        self.name_shuffles(&logged.parents, &shape);
        let partitions = shape.partitions().unwrap_or(logged.tasks);
        let caches = shape.caches().collect();
        self.trace.stages.insert(id, Stage { last_step, shuffle: None, caches });
        self.trace.jobs.insert(job_id, logged.job);
        let stage = StageRun {
            label: StageRef { id, name, partitions },
            job: job_id,
            shape,
            ends_in_code: !is_operator(&self.steps, last_step),
            writes_shuffle: false,
            tasks: Vec::new(),
            orphans: Vec::new(),
            finished: HashSet::default(),
            has_reruns: false,
            failed: false,
            touched: 0,
            action: (logged.action_has_code, logged.action_reach),
            submitted: BTreeMap::new(),
            was_due: false,
        };
        self.stages.insert(id, stage);
    }

    /// A log does not say which shuffle a stage writes, until a later stage reads it. The shuffle
    /// is then named after the steps at its two ends.
    fn name_shuffles(&mut self, writers: &[u32], reader: &Shape) {
        let mut readers = HashMap::<StepId, Vec<StepId>>::default();
        for step in reader.steps().filter(|_| !writers.is_empty()) {
            for &parent in &self.trace.lineage.steps[&step].shuffled_parents {
                readers.entry(parent).or_default().push(step);
            }
        }
        let mut ranks = HashMap::<StepId, usize>::default();
        for id in BTreeSet::from_iter(writers) {
            let Some(writer) = self.trace.stages.get_mut(id) else { continue };
            let Some(readers) = readers.get(&writer.last_step) else { continue };
            if is_operator(&self.steps, writer.last_step) {
                continue;
            }
            let rank = ranks.entry(writer.last_step).or_default();
            *rank += 1;
            let name = super::walk::name_of((writer.last_step, readers, *rank));
            writer.shuffle = Some(name as u32 | 1 << 31);
            if let Some(stage) = self.stages.get_mut(id) {
                stage.ends_in_code = readers.iter().any(|step| self.steps[step].has_code);
            }
        }
    }

    /// Says how many of its tasks the log lacks.
    pub fn complete(&mut self, id: u32, failed: bool) -> u64 {
        let Some(stage) = self.stages.get_mut(&id) else { return 0 };
        stage.failed = failed;
        let successes = stage.tasks.iter().filter(|task| task.attempt.outcome != Outcome::Failed);
        match stage.submitted.get(&0) {
            Some(&tasks) if !failed && stage.submitted.len() == 1 => {
                u64::from(tasks).saturating_sub(successes.count() as u64)
            }
            _ => 0,
        }
    }

    pub fn remove_executor(&mut self, executor: u32, at: Duration) {
        let fault = Fault {
            kind: FaultKind::ExecutorKill,
            moment: Moment::AfterJob { job: self.trace.jobs.keys().last().copied().unwrap_or(0) },
            target: Target::Executor(executor),
            duration: Duration::ZERO,
        };
        if self.trace.faults.len() == REMEMBERED_LOSSES {
            self.trace.faults.remove(0);
        }
        self.trace.faults.push(FiredFault { fault, executor: Some(executor), at });
    }

    /// Records the end of an attempt, and gives its id if it counted.
    pub fn end(&mut self, logged: LoggedAttempt, updates: usize) -> Option<TaskId> {
        let LoggedAttempt { mut attempt, stage_attempt, writes_shuffle, .. } = logged;
        let stage = self.stages.get_mut(&attempt.stage)?;
        let id = TaskId { stage: attempt.stage, index: stage.tasks.len() as u32 };
        if id.index == 0 {
            stage.writes_shuffle = writes_shuffle;
            stage.ends_in_code &= writes_shuffle || stage.action.0;
            if writes_shuffle && let Some(stage) = self.trace.stages.get_mut(&id.stage) {
                let is_exchange = is_operator(&self.steps, stage.last_step);
                let name = if is_exchange { stage.last_step | 1 << 30 } else { id.stage };
                stage.shuffle.get_or_insert(name);
            }
        }
        let ran_all = stage.submitted.get(&stage_attempt) >= Some(&stage.label.partitions);
        let partition = logged.partition.or(ran_all.then_some(attempt.partition));
        (attempt.job, attempt.partition) = (stage.job, partition.unwrap_or(attempt.partition));
        // The log calls these a success too, though the driver had no use for their result.
        let is_finished = partition.is_some_and(|partition| stage.finished.contains(&partition));
        let is_unwanted = (is_finished && !writes_shuffle) || logged.is_late;
        if attempt.outcome == Outcome::Succeeded && is_unwanted {
            attempt.outcome = Outcome::Discarded;
        }
        let did_count = counts(attempt.outcome);
        if did_count {
            stage.has_reruns |= is_finished || partition.is_none();
            stage.finished.extend(partition);
        }

        let reach = if writes_shuffle { Reach::Whole } else { stage.action.1 };
        let unplaced = partition.is_none().then_some((id.stage, stage_attempt));
        let is_retry = attempt.attempt > 0 || logged.is_speculative;
        let (pieces, is_new) = stage.shape.pieces(attempt.partition, unplaced, reach, |visits| {
            if did_count {
                stage.orphans.extend(self.blocks.read(visits, id, logged.input_bytes, is_retry));
            } else {
                self.blocks.abandon(visits, id);
            }
        });
        let mut bytes = 2 * size_of::<Task>() + UPDATE_BYTES * updates.min(8);
        if is_new {
            bytes += size_of_val(&*pieces);
            for piece in pieces.iter() {
                let Some(step) = self.steps.get_mut(&piece.step) else { continue };
                if !step.users.iter().rev().any(|&user| user == id.stage) {
                    step.users.push(id.stage);
                }
            }
        }
        self.clock += if stage.tasks.len() < TIMED_TASKS { bytes as u64 } else { 0 };
        stage.touched = self.clock;
        self.ended += 1;
        stage.tasks.push(Task {
            attempt,
            order: self.ended,
            is_placed: partition.is_some(),
            pieces,
        });
        did_count.then_some(id)
    }

    /// The stages that were last heard of before `time`, each only once.
    pub fn take_due(&mut self, time: u64) -> BTreeSet<u32> {
        let quiet = self.stages.values_mut().filter(|stage| stage.touched < time);
        let due = quiet.filter_map(|it| (!std::mem::replace(&mut it.was_due, true)).then_some(it));
        due.map(|stage| stage.label.id).collect()
    }

    /// The stages to forget. One that filled a cache stays while that is in use, since its blocks
    /// may yet be lost.
    pub fn older_than(&self, time: u64) -> HashSet<u32> {
        let (old, recent): (Vec<_>, Vec<_>) =
            self.stages.values().partition(|it| it.touched < time);
        let caches = recent.iter().flat_map(|stage| stage.shape.caches());
        let fillers = HashSet::from_iter(caches.filter_map(|cache| self.blocks.first_stage(cache)));
        old.iter().map(|stage| stage.label.id).filter(|id| !fillers.contains(id)).collect()
    }

    pub fn forget(&mut self, stages: &HashSet<u32>) {
        self.stages.retain(|id, _| !stages.contains(id));
        self.trace.stages.retain(|id, _| !stages.contains(id));
        let jobs = HashSet::from_iter(self.stages.values().map(|stage| stage.job));
        self.trace.jobs.retain(|id, _| jobs.contains(id));
        let live = HashSet::from_iter(self.stages.values().flat_map(|stage| stage.shape.steps()));
        self.trace.lineage.steps.retain(|id, _| live.contains(id));
        self.steps.retain(|id, step| {
            step.users.retain(|user| !stages.contains(user));
            live.contains(id)
        });
        self.blocks.forget(|cache| !live.contains(&cache));
    }
}
