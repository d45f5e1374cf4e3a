//! A simulated executor process: its machine, its cores, and its decoders.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use smallvec::SmallVec;

use super::{
    agenda::{Time, nanoseconds},
    world::{Event, World},
};
use crate::{
    executor::{Effect, Executor, Input, RunQueue},
    ids::{AttemptId, ExecutorId, Node},
    task::{Replica, TaskWork, Verdict, Worked},
};

pub(super) struct Process {
    pub id: ExecutorId,
    pub machine: Executor,
    queue: RunQueue<AttemptId, TaskWork>,
    busy_cores: u32,
    /// The decoders that wait for a block.
    starved: SmallVec<[Decoding; 1]>,
    pub resets: u32,
    /// Until when nothing reaches or leaves it, and until when it does nothing at all.
    pub cut_off_until: Time,
    pub frozen_until: Time,
    pub slow_until: Time,
    /// What happened to it meanwhile, in order.
    pub backlog: VecDeque<Event>,
}

pub(super) struct Decoding {
    replica: Replica,
    next_block: u32,
    seconds: f64,
}

/// What happens inside a process.
pub(super) enum Local {
    Input(Input),
    Worked(AttemptId, Worked),
    /// A decoder has caught up with the blocks that it began on.
    Decoded(Decoding),
}

impl Process {
    pub fn new(id: ExecutorId, heartbeat: Duration) -> Self {
        Self {
            id,
            machine: Executor::new(id, heartbeat),
            queue: RunQueue::new(),
            busy_cores: 0,
            starved: SmallVec::new(),
            resets: 0,
            cut_off_until: 0,
            frozen_until: 0,
            slow_until: 0,
            backlog: VecDeque::new(),
        }
    }
}

impl World {
    /// Feeds a process, if there is anything to feed it, and lets it do all that it then can.
    pub(super) fn step_executor(&mut self, id: ExecutorId, local: Option<Local>) {
        let Some(process) = self.processes.get_mut(id) else { return };
        // The process borrows the one buffer, behind any effects that it began with.
        self.effects.append(&mut process.machine.effects.0);
        process.machine.effects.0 = std::mem::take(&mut self.effects);
        match local {
            Some(Local::Input(input)) => process.machine.handle(input),
            Some(Local::Worked(attempt, worked)) => {
                process.busy_cores -= 1;
                if process.queue.finish(attempt) {
                    process.machine.handle(Input::Worked(attempt, worked));
                }
            }
            Some(Local::Decoded(decoding))
                if decoding.replica.slot.total() == Some(decoding.next_block) =>
            {
                drop(decoding.replica.load(&self.registry));
                process.machine.handle(Input::Decoded(
                    decoding.replica,
                    Duration::from_secs_f64(decoding.seconds),
                ));
            }
            Some(Local::Decoded(decoding)) => process.starved.push(decoding),
            None => {}
        }
        let mut messages = SmallVec::<[_; 4]>::new();
        self.effects = std::mem::take(&mut process.machine.effects.0);
        for effect in self.effects.drain(..) {
            match effect {
                Effect::Send(to, message) => messages.push((to, message)),
                Effect::Timer(after, timer) => {
                    self.agenda.after(
                        nanoseconds(after),
                        Event::Local(id, Local::Input(Input::Timer(timer))),
                    );
                }
                Effect::Run(work) => process.queue.push(work.launch.attempt, work),
                Effect::Abort(attempt) => process.queue.cancel(attempt),
                Effect::Decode(replica) => {
                    process.starved.push(Decoding { replica, next_block: 0, seconds: 0.0 })
                }
                Effect::Free(_) => {}
            }
        }
        messages.into_iter().for_each(|(to, message)| self.send(Node::Executor(id), to, message));
        self.feed_decoders(id);
        self.start_tasks(id);
    }

    fn feed_decoders(&mut self, id: ExecutorId) {
        let Some(process) = self.processes.get_mut(id) else { return };
        for mut decoding in std::mem::take(&mut process.starved) {
            let slot = &decoding.replica.slot;
            // The machine lets go of a slot when it is unpersisted.
            if Arc::strong_count(slot) == 1 {
                continue;
            }
            if slot.total() != Some(decoding.next_block)
                && slot.block(decoding.next_block).is_none()
            {
                process.starved.push(decoding);
                continue;
            }
            let mut seconds = 0.0;
            while let Some(block) = decoding.replica.slot.block(decoding.next_block) {
                seconds += f64::from(block.plain_length) * self.model.costs.decode_per_byte;
                decoding.next_block += 1;
            }
            decoding.seconds += seconds;
            let demand = (self.hardware.cores(Node::Executor(id)), seconds);
            self.hardware.occupy(
                &mut self.agenda,
                &[demand],
                Event::Local(id, Local::Decoded(decoding)),
            );
        }
    }

    fn start_tasks(&mut self, id: ExecutorId) {
        let Some(process) = self.processes.get_mut(id) else { return };
        while process.busy_cores < self.config.cores
            && let Some(claim) = process.queue.try_take()
        {
            process.busy_cores += 1;
            let costs = &self.model.costs;
            // A task runs at once, so one that cannot end by the deadline must not run to its end.
            let left = self.driver.deadline.map(|it| it.saturating_sub(self.agenda.now()));
            let most_records = left
                .filter(|_| costs.per_record > 0.0)
                .map_or(u64::MAX, |left| (left.as_secs_f64() / costs.per_record) as u64);
            let mut worked = claim.work.run_at_most(most_records, &self.registry, self.abandoned);
            let decoding = worked.decoded_bytes as f64 * costs.decode_per_byte;
            let seconds =
                (costs.per_task + costs.per_record * worked.records_read as f64 + decoding)
                    * (1.0 + self.model.jitter * self.random.fraction());
            if let Verdict::Done(done) = &mut worked.verdict {
                done.busy = Duration::from_secs_f64(seconds);
            }
            let demand = (self.hardware.cores(Node::Executor(id)), seconds);
            self.hardware.occupy(
                &mut self.agenda,
                &[demand],
                Event::Local(id, Local::Worked(claim.key, worked)),
            );
        }
    }
}
