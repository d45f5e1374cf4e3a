//! Chooses faults from the trace of a run without any: where a lost attempt or a recomputation
//! could change a value, an output or the job's fate.

use std::collections::{BTreeMap, BTreeSet};

use castally_engine::fault::FaultKind;
use castally_trace::{
    Attempt, Purpose, StepId,
    judge::{counts, is_cached_after},
};

use crate::{AppFault, events::Records, recording::Recording};

/// A loop's stages are alike, and only so many of its rounds get faults.
const ROUNDS: usize = 2;

/// A fault, and what is known of it in the run that it was chosen from.
#[derive(Clone, Debug)]
pub(crate) struct Choice {
    pub fault: AppFault,
    /// The accumulators whose adds it puts at risk.
    pub exposes: BTreeSet<u32>,
    /// Whether it strikes the last stage of a job.
    pub is_in_action: bool,
}

/// Faults within a list cannot mask each other, so each list is one run.
#[derive(Default)]
pub(crate) struct Choices {
    pub lost_attempts: Vec<Choice>,
    pub lost_storage: Vec<Choice>,
    pub kill: Option<Choice>,
    pub not_tried: BTreeSet<String>,
}

/// An attempt that counted, with its records.
pub(super) type Task<'a> = (&'a Attempt, Records);

struct Chooser<'a> {
    recording: &'a Recording,
    has_outputs: bool,
    /// By stage, in the order of partitions.
    tasks: BTreeMap<u32, Vec<Task<'a>>>,
    choices: Choices,
}

pub(crate) fn choose(recording: &Recording, has_outputs: bool) -> Choices {
    let mut chooser =
        Chooser { recording, has_outputs, tasks: tasks(recording), choices: Choices::default() };
    let (mut rounds, mut dropped) = (BTreeMap::new(), BTreeSet::new());
    for &stage in &Vec::from_iter(chooser.tasks.keys().copied()) {
        let round: &mut usize = rounds.entry(chooser.signature(stage)).or_default();
        *round += 1;
        if *round > ROUNDS {
            let sentence = format!(
                "faults in a loop's rounds after the first {ROUNDS}, which run the same lines"
            );
            chooser.choices.not_tried.insert(sentence);
        } else if recording.stages[&stage].is_barrier {
            chooser
                .choices
                .not_tried
                .insert("faults in barrier stages, which Spark reruns whole".into());
        } else {
            chooser.lose_attempts(stage);
            chooser.evict(stage, &mut dropped);
            chooser.lose_map_outputs(stage);
        }
    }
    chooser.kill();
    chooser.choices
}

pub(super) fn tasks(recording: &Recording) -> BTreeMap<u32, Vec<Task<'_>>> {
    let mut tasks: BTreeMap<u32, Vec<Task>> = BTreeMap::new();
    for (attempt, records) in recording.trace.attempts.iter().zip(&recording.records) {
        if counts(attempt.outcome) && recording.stages.contains_key(&attempt.stage) {
            tasks.entry(attempt.stage).or_default().push((attempt, *records));
        }
    }
    tasks.values_mut().for_each(|tasks| tasks.sort_by_key(|(attempt, _)| attempt.partition));
    tasks
}

/// The accumulators that an attempt added to in the steps that pass the test.
fn added(attempt: &Attempt, is_chosen: impl Fn(StepId) -> bool) -> BTreeSet<u32> {
    let chosen = attempt.evaluated.iter().filter(|it| !it.deltas.is_empty() && is_chosen(it.step));
    chosen.flat_map(|it| &it.deltas).map(|delta| delta.accumulator).collect()
}

/// The fewest of the candidates, from the front, that together expose all that any of them does.
fn covering<T>(candidates: impl Iterator<Item = (T, BTreeSet<u32>)>) -> Vec<(T, BTreeSet<u32>)> {
    let mut covered = BTreeSet::new();
    let is_new = |(_, exposes): &(T, BTreeSet<u32>)| {
        let before = covered.len();
        covered.extend(exposes.iter().copied());
        covered.len() > before
    };
    candidates.filter(is_new).collect()
}

impl<'a> Chooser<'a> {
    fn signature(&self, stage: u32) -> BTreeSet<(&'a str, Option<&'a str>, bool)> {
        let trace = &self.recording.trace;
        let steps = trace.lineage.stage_ending_with(trace.stages[&stage].last_step).into_iter();
        let steps = steps.filter_map(|id| trace.lineage.steps.get(&id));
        let job = self.recording.job_locations.get(&self.recording.stages[&stage].job);
        let own = steps.map(|it| (&*it.operation, it.location.as_deref(), it.is_cached));
        own.chain([("", job.map(String::as_str), false)]).collect()
    }

    fn choice(
        &self,
        kind: FaultKind,
        task: &Attempt,
        lost: Option<(u32, u32)>,
        exposes: BTreeSet<u32>,
    ) -> Choice {
        let stage = self.recording.stages[&task.stage].key.clone();
        let is_in_action = self.recording.trace.stages[&task.stage].shuffle.is_none();
        Choice {
            fault: AppFault { kind, stage, partition: task.partition, lost },
            exposes,
            is_in_action,
        }
    }

    /// The tasks that had records, or all if Spark counted none.
    fn busy(&self, stage: u32) -> Vec<&'a Attempt> {
        let all = self.tasks.get(&stage).map_or(&[][..], Vec::as_slice);
        let is_busy = |(_, records): &&Task| *records != Records::default();
        match all.iter().any(|task| is_busy(&task)) {
            true => all.iter().filter(is_busy).map(|task| task.0).collect(),
            false => all.iter().map(|task| task.0).collect(),
        }
    }

    /// An attempt that is lost after its work leaves its cached blocks and its side effects.
    fn lose_attempts(&mut self, stage: u32) {
        let trace = &self.recording.trace;
        let cached = |task| (task, added(task, |step| is_cached_after(trace, stage, step)));
        let mut failing = covering(self.tasks[&stage].iter().map(|task| cached(task.0)));
        let busy = self.busy(stage);
        if failing.is_empty() {
            let adding = busy.iter().find(|task| !added(task, |_| true).is_empty());
            failing.extend(adding.or(busy.first()).map(|&task| (task, BTreeSet::new())));
        }
        let others =
            busy.iter().filter(|task| failing.iter().all(|it| it.0.partition != task.partition));
        let slow = others.map(|&task| cached(task)).max_by_key(|(_, exposes)| exposes.len());
        if let Some((task, exposes)) = slow.filter(|it| self.has_outputs || !it.1.is_empty()) {
            if self.recording.contexts[&self.recording.stages[&stage].context].threads > 1 {
                self.choices.lost_attempts.push(self.choice(
                    FaultKind::Straggler,
                    task,
                    None,
                    exposes,
                ));
            } else {
                let sentence = "a speculative copy, which needs a local master with two threads";
                self.choices.not_tried.insert(sentence.into());
            }
        }
        for (task, exposes) in failing {
            self.choices.lost_attempts.push(self.choice(
                FaultKind::TaskFailureAfter,
                task,
                None,
                exposes,
            ));
        }
    }

    /// Whether a stage read a cache, and did not compute it or find a later one.
    fn reads_cache(&self, stage: u32, cache: StepId) -> bool {
        let trace = &self.recording.trace;
        let evaluated = self.tasks[&stage].iter().flat_map(|task| &task.0.evaluated);
        let steps = BTreeSet::from_iter(evaluated.map(|it| it.step));
        // The walk stops where the stage did: at each cache that it did not compute.
        let (mut reached, mut waiting) = (BTreeSet::new(), vec![trace.stages[&stage].last_step]);
        while let Some(id) = waiting.pop() {
            let was_read = trace.stages[&stage].caches.contains(&id) && !steps.contains(&id);
            if reached.insert(id) && !was_read {
                waiting.extend(trace.lineage.steps.get(&id).into_iter().flat_map(|it| &it.parents));
            }
        }
        !steps.contains(&cache) && reached.contains(&cache)
    }

    /// Drops blocks of each cache before the first stage that reads all of it back.
    fn evict(&mut self, stage: u32, dropped: &mut BTreeSet<StepId>) {
        let trace = &self.recording.trace;
        if trace.jobs[&self.recording.stages[&stage].job].purpose == Purpose::Partial {
            return;
        }
        for (store, &cache) in (0..).zip(&trace.stages[&stage].caches) {
            if dropped.contains(&cache) || !self.reads_cache(stage, cache) {
                continue;
            }
            dropped.insert(cache);
            if self.recording.local_checkpoints.contains(&cache) {
                let sentence = "losing a local checkpoint, which fails the job by design";
                self.choices.not_tried.insert(sentence.into());
                continue;
            }
            let before = trace.lineage.stage_ending_with(cache);
            let earlier = self.tasks.range(..stage).flat_map(|(_, tasks)| tasks);
            let blocks = Vec::from_iter(earlier.filter_map(|(task, _)| {
                let block = task.evaluated.iter().find(|it| it.step == cache)?;
                Some((block.partition, added(task, |step| before.contains(&step))))
            }));
            let any = blocks.first().filter(|_| self.has_outputs).cloned();
            let mut blocks = covering(blocks.into_iter());
            blocks.extend(any.filter(|_| blocks.is_empty()));
            for (partition, exposes) in blocks {
                let (task, lost) = (self.tasks[&stage][0].0, Some((store, partition)));
                self.choices.lost_storage.push(self.choice(
                    FaultKind::CacheEviction,
                    task,
                    lost,
                    exposes,
                ));
            }
        }
    }

    /// Loses a map output before the last reducer, so that reducers see two versions of it. Always
    /// the last partition: a later loss then recomputes that very reducer, and repairs nothing.
    fn lose_map_outputs(&mut self, stage: u32) {
        let is_reducer = |task: &&Task| task.1.shuffle_records_read > 0;
        let reducers = Vec::from_iter(self.tasks[&stage].iter().filter(is_reducer).map(|it| it.0));
        let Some(&last) = reducers.last() else { return };
        for (store, &shuffle) in (0..).zip(&self.recording.stages[&stage].reads) {
            let Some(maps) = self.recording.writer_of(shuffle).and_then(|it| self.tasks.get(&it))
            else {
                continue;
            };
            let is_taken = |it: &Choice| {
                it.fault.kind == FaultKind::ShuffleLoss
                    && self.recording.lost_shuffle(&it.fault) == Some(shuffle)
            };
            if self.choices.lost_storage.iter().any(is_taken) {
                continue;
            }
            let exposed = |task: &Attempt| {
                added(task, |step| !is_cached_after(&self.recording.trace, task.stage, step))
            };
            let mut lost =
                covering(maps.iter().rev().map(|(task, _)| (task.partition, exposed(task))));
            let writer = maps.iter().rfind(|(_, records)| records.shuffle_records_written > 0);
            let writer = writer.filter(|_| reducers.len() > 1 && lost.is_empty());
            lost.extend(writer.map(|(task, _)| (task.partition, BTreeSet::new())));
            for (partition, exposes) in lost {
                let choice =
                    self.choice(FaultKind::ShuffleLoss, last, Some((store, partition)), exposes);
                self.choices.lost_storage.push(choice);
            }
        }
    }

    /// A kill loses all stored data at once, which reaches adds behind two layers of it.
    fn kill(&mut self) {
        let trace = &self.recording.trace;
        let reads_stored = |&stage: &u32| {
            self.tasks[&stage].iter().any(|task| task.1.shuffle_records_read > 0)
                || trace.stages[&stage].caches.iter().any(|&cache| self.reads_cache(stage, cache))
        };
        let exposed = |stage: u32| {
            let own = trace.lineage.ancestry(trace.stages[&stage].last_step);
            let earlier = self.tasks.range(..stage).flat_map(|(_, tasks)| tasks);
            BTreeSet::from_iter(
                earlier.flat_map(|(task, _)| added(task, |step| own.contains(&step))),
            )
        };
        // Stages late in a long job are as telling as any, and each costs a walk of the lineage.
        let readers = self.tasks.keys().rev().copied().filter(reads_stored).take(20);
        let best = readers
            .map(|stage| (exposed(stage), stage))
            .max_by_key(|(it, stage)| (it.len(), *stage));
        let Some((exposes, stage)) = best.filter(|it| self.has_outputs || !it.0.is_empty()) else {
            return;
        };
        let context = &self.recording.contexts[&self.recording.stages[&stage].context];
        let obstacle = match self.busy(stage).last() {
            _ if !context.has_home => "which needs SPARK_HOME to start an executor process",
            _ if !self.recording.local_checkpoints.is_empty() => {
                "which would lose a local checkpoint"
            }
            Some(task) => {
                self.choices.kill = Some(self.choice(FaultKind::ExecutorKill, task, None, exposes));
                return;
            }
            None => return,
        };
        self.choices.not_tried.insert(format!("a killed executor, {obstacle}"));
    }
}
