//! An executor's attempts from launch to result, and the partitions that they store.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use super::{Effect, Effects, Timer, downloads::Downloads};
use crate::{
    BroadcastId, Holdings, StepId,
    broadcast::Slot,
    fault::FaultKind,
    ids::{AttemptId, ExecutorId, Node},
    protocol::{Buckets, Launch, Part, Report, Request, Sink, StepKind, TaskEnding},
    task::{Replica, TaskWork, Verdict, Worked},
};

pub(super) struct Attempts {
    executor: ExecutorId,
    attempts: BTreeMap<AttemptId, Attempt>,
    /// Those that wait for input or for a broadcast.
    waiting: BTreeSet<AttemptId>,
    stored: BTreeMap<(StepId, u32), Buckets>,
}

struct Attempt {
    launch: Arc<Launch>,
    input: BTreeMap<u32, Part>,
    /// The broadcasts that it has tried to read before they were here.
    needs: BTreeSet<BroadcastId>,
    /// The outcome of a straggler.
    stalled: Option<TaskEnding>,
}

impl Attempts {
    pub fn new(executor: ExecutorId) -> Self {
        Self {
            executor,
            attempts: BTreeMap::new(),
            waiting: BTreeSet::new(),
            stored: BTreeMap::new(),
        }
    }

    pub fn launch(&mut self, launch: Launch, effects: &mut Effects) {
        let (attempt, step) = (launch.attempt, launch.steps[0].id);
        let bucket = if launch.steps[0].kind == StepKind::Shuffle { launch.partition } else { 0 };
        let mut by_holder = BTreeMap::<ExecutorId, Vec<u32>>::new();
        launch
            .inputs
            .iter()
            .for_each(|&(partition, holder)| by_holder.entry(holder).or_default().push(partition));

        let launch = Arc::new(launch);
        self.attempts.insert(
            attempt,
            Attempt { launch, input: BTreeMap::new(), needs: BTreeSet::new(), stalled: None },
        );
        self.waiting.insert(attempt);
        for (holder, partitions) in by_holder {
            if holder == self.executor {
                self.fetched(attempt, self.read(step, bucket, partitions), effects);
            } else {
                effects.request(
                    Node::Executor(holder),
                    Request::Fetch { attempt, step, bucket, partitions },
                );
            }
        }
    }

    pub fn read(
        &self,
        step: StepId,
        bucket: u32,
        partitions: Vec<u32>,
    ) -> Vec<(u32, Option<Part>)> {
        let part = |partition| {
            let buckets = self.stored.get(&(step, partition))?;
            let found = buckets.binary_search_by_key(&bucket, |&(number, _)| number);
            Some(found.map_or_else(|_| Part::default(), |index| buckets[index].1.clone()))
        };
        partitions.into_iter().map(|partition| (partition, part(partition))).collect()
    }

    pub fn fetched(
        &mut self,
        id: AttemptId,
        parts: Vec<(u32, Option<Part>)>,
        effects: &mut Effects,
    ) {
        let Some(attempt) = self.attempts.get_mut(&id) else { return };
        let mut lost = Vec::new();
        for (partition, part) in parts {
            match part {
                Some(part) => _ = attempt.input.insert(partition, part),
                None => lost.push(partition),
            }
        }
        if !lost.is_empty() {
            self.finish(id, TaskEnding::InputLost(lost), effects);
        }
    }

    /// Ends the attempts that still wait for input from `peer`.
    pub fn give_up_on(&mut self, peer: ExecutorId, effects: &mut Effects) {
        for id in self.waiting.clone() {
            let Attempt { launch, input, .. } = &self.attempts[&id];
            let awaited = launch
                .inputs
                .iter()
                .filter(|(partition, holder)| *holder == peer && !input.contains_key(partition));
            self.fetched(id, awaited.map(|&(partition, _)| (partition, None)).collect(), effects);
        }
    }

    pub fn fail_readers_of(&mut self, broadcast: BroadcastId, effects: &mut Effects) {
        for id in self.waiting.clone() {
            if self.attempts[&id].needs.contains(&broadcast) {
                self.finish(id, TaskEnding::BroadcastDestroyed(broadcast), effects);
            }
        }
    }

    /// Hands over each attempt that no longer has to wait, so that no core waits for the network.
    pub fn start_ready(&mut self, downloads: &mut Downloads, effects: &mut Effects) {
        self.waiting.retain(|id| {
            let work = self.attempts[id].work(self.executor, downloads, effects);
            work.map(|work| effects.push(Effect::Run(work))).is_none()
        });
    }

    pub fn worked(&mut self, id: AttemptId, worked: Worked, effects: &mut Effects) {
        let Some(attempt) = self.attempts.get_mut(&id) else { return };
        let outcome = match worked.verdict {
            Verdict::Done(done) => TaskEnding::Done(done),
            Verdict::Failed(reason) => TaskEnding::Failed(reason),
            Verdict::Needs(broadcast) => {
                attempt.needs.insert(broadcast);
                self.waiting.insert(id);
                return;
            }
        };
        let Launch { partition, cache_early, ref sink, .. } = *attempt.launch;
        for (step, buckets) in worked.stored {
            let visible =
                cache_early && !matches!(sink, Sink::Shuffle(shuffle) if shuffle.id == step);
            if visible || matches!(outcome, TaskEnding::Done(_)) {
                self.stored.insert((step, partition), buckets);
            }
            if visible {
                effects.report(Report::Cached { step, partition });
            }
        }
        match attempt.launch.fault(FaultKind::Straggler) {
            Some(stall) => {
                attempt.stalled = Some(outcome);
                effects.push(Effect::Timer(stall, Timer::Resume(id)));
            }
            None => self.finish(id, outcome, effects),
        }
    }

    pub fn resume(&mut self, id: AttemptId, effects: &mut Effects) {
        if let Some(outcome) = self.attempts.get_mut(&id).and_then(|attempt| attempt.stalled.take())
        {
            self.finish(id, outcome, effects);
        }
    }

    fn finish(&mut self, id: AttemptId, outcome: TaskEnding, effects: &mut Effects) {
        let Some(Attempt { launch, .. }) = self.attempts.remove(&id) else { return };
        self.waiting.remove(&id);
        let report = Report::Finished { attempt: id, outcome };
        let duplicate = launch.fault(FaultKind::DuplicateResult).map(|_| report.clone());
        for report in [report].into_iter().chain(duplicate) {
            match launch.fault(FaultKind::LateResult) {
                Some(delay) => effects.push(Effect::Timer(delay, Timer::Deliver(report))),
                None => effects.report(report),
            }
        }
    }

    pub fn cancel(&mut self, id: AttemptId, effects: &mut Effects) {
        self.attempts.remove(&id);
        self.waiting.remove(&id);
        effects.push(Effect::Abort(id));
    }

    pub fn discard(&mut self, step: StepId, partition: Option<u32>) {
        let (first, last) = partition.map_or((0, u32::MAX), |partition| (partition, partition));
        self.stored.extract_if((step, first)..=(step, last), |_, _| true).for_each(drop);
    }

    pub fn count(&self, holdings: &mut Holdings) {
        holdings.partitions += self.stored.len() as u64;
        holdings.work += self.attempts.len() as u64;
    }
}

impl Attempt {
    /// The work, if its input is here and every broadcast that it waits for is decoded.
    fn work(
        &self,
        executor: ExecutorId,
        downloads: &mut Downloads,
        effects: &mut Effects,
    ) -> Option<TaskWork> {
        let mut ready = self.input.len() == self.launch.inputs.len();
        let mut broadcasts = Vec::new();
        for &id in self.launch.steps.iter().flat_map(|step| &step.broadcasts) {
            match downloads.get(id) {
                Some(download) if download.decoded => broadcasts.push(download.replica.clone()),
                Some(_) => ready = false,
                None if self.needs.contains(&id) => {
                    downloads.need(id, effects);
                    ready = false;
                }
                None => {}
            }
        }
        if !ready {
            return None;
        }
        for (id, format, blocks) in &self.launch.inline {
            let slot = Slot::new();
            (0..).zip(blocks).for_each(|(index, block)| slot.insert(index, block.clone()));
            slot.seal(blocks.len() as u32);
            broadcasts.push(Replica {
                id: *id,
                format: Arc::new(format.clone()),
                slot: Arc::new(slot),
            });
        }
        let (launch, input) = (Arc::clone(&self.launch), self.input.values().cloned().collect());
        Some(TaskWork { launch, executor: executor.slot, input, broadcasts })
    }
}
