//! The executor as a state machine: an input goes in and effects come out, with no I/O.

mod attempts;
mod download;
mod downloads;
mod queue;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub(crate) use queue::RunQueue;

use self::{attempts::Attempts, downloads::Downloads};
use crate::{
    Holdings,
    broadcast::{Shared, Slot},
    ids::{AttemptId, ExecutorId, Node},
    protocol::{Message, Order, Part, Reply, Report, Request},
    sync,
    task::{Replica, TaskWork, Worked},
};

const REPLY_BYTES: usize = 4 << 20;

pub(crate) enum Input {
    Message(Node, Message),
    /// The connection that carried requests to this peer broke.
    Unreachable(ExecutorId),
    Timer(Timer),
    Worked(AttemptId, Worked),
    /// With the time spent decoding.
    Decoded(Replica, Duration),
}

pub(crate) enum Effect {
    Send(Node, Message),
    /// Feed the timer back after this long.
    Timer(Duration, Timer),
    Run(TaskWork),
    Abort(AttemptId),
    /// Load the replica, which takes until its last block is in.
    Decode(Replica),
    /// Drop this value, which can take long.
    Free(Shared),
}

pub(crate) enum Timer {
    Heartbeat,
    /// A straggler carries on.
    Resume(AttemptId),
    /// A late result arrives.
    Deliver(Report),
}

#[derive(Default)]
pub(crate) struct Effects(pub Vec<Effect>);

impl Effects {
    fn push(&mut self, effect: Effect) {
        self.0.push(effect);
    }

    fn report(&mut self, report: Report) {
        self.push(Effect::Send(Node::Driver, Message::Report(report)));
    }

    fn request(&mut self, holder: Node, request: Request) {
        self.push(Effect::Send(holder, Message::Request(request)));
    }

    fn reply(&mut self, asker: ExecutorId, reply: Reply) {
        self.push(Effect::Send(Node::Executor(asker), Message::Reply(reply)));
    }
}

pub(crate) struct Executor {
    heartbeat: Duration,
    downloads: Downloads,
    attempts: Attempts,
    pub effects: Effects,
}

impl Executor {
    pub fn new(id: ExecutorId, heartbeat: Duration) -> Self {
        let effects = Effects(vec![Effect::Timer(heartbeat, Timer::Heartbeat)]);
        Self { heartbeat, downloads: Downloads::new(id), attempts: Attempts::new(id), effects }
    }

    pub fn handle(&mut self, input: Input) {
        if self.downloads.awaits_death() {
            return;
        }
        let effects = &mut self.effects;
        match input {
            Input::Message(Node::Driver, Message::Order(order)) => self.obey(order),
            Input::Message(Node::Executor(asker), Message::Request(request)) => {
                self.serve(asker, request)
            }
            Input::Message(sender, Message::Reply(reply)) => self.accept(sender, reply),
            Input::Message(..) => {}
            Input::Unreachable(peer) => self.obey(Order::PeerLost(peer)),
            Input::Timer(Timer::Heartbeat) => {
                effects.report(Report::Heartbeat(self.downloads.progress()));
                effects.push(Effect::Timer(self.heartbeat, Timer::Heartbeat));
            }
            Input::Timer(Timer::Resume(attempt)) => self.attempts.resume(attempt, effects),
            Input::Timer(Timer::Deliver(report)) => effects.report(report),
            Input::Worked(attempt, worked) => self.attempts.worked(attempt, worked, effects),
            Input::Decoded(replica, busy) => self.downloads.decoded(&replica, busy, effects),
        }
        self.attempts.start_ready(&mut self.downloads, &mut self.effects);
    }

    fn obey(&mut self, order: Order) {
        let Self { downloads, attempts, effects, .. } = self;
        match order {
            Order::Launch(launch) => attempts.launch(*launch, effects),
            Order::Cancel(attempt) => attempts.cancel(attempt, effects),
            Order::Announce(announce) => downloads.announce(*announce, effects),
            Order::Seal { broadcast, blocks } => {
                downloads.with(broadcast, |download| download.seal(blocks, effects));
            }
            Order::Route { broadcast, round, parents } => {
                downloads.with(broadcast, |download| download.reroute(round, parents, effects));
            }
            Order::Holder { broadcast, block, holder } => {
                downloads.with(broadcast, |download| download.ask(holder, vec![block], effects));
            }
            Order::Unpersist { broadcast, round } => downloads.unpersist(broadcast, round, effects),
            Order::Destroyed(broadcast) => {
                downloads.refused(broadcast);
                attempts.fail_readers_of(broadcast, effects);
            }
            Order::Discard { step, partition } => attempts.discard(step, partition),
            Order::PeerLost(peer) => {
                downloads.avoid(peer, effects);
                attempts.give_up_on(peer, effects);
            }
            Order::Census(request) => {
                let mut holdings = Holdings::default();
                downloads.count(&mut holdings);
                attempts.count(&mut holdings);
                effects.report(Report::Census { request, holdings });
            }
        }
    }

    fn serve(&mut self, asker: ExecutorId, request: Request) {
        let Self { downloads, attempts, effects, .. } = self;
        match request {
            Request::Want { broadcast, round, blocks } => {
                downloads.want(asker, broadcast, round, blocks, effects)
            }
            Request::Withdraw { broadcast, blocks } => {
                downloads.with(broadcast, |download| download.shelf.withdraw(asker, &blocks));
            }
            Request::Fetch { attempt, step, bucket, partitions } => {
                for parts in in_messages(attempts.read(step, bucket, partitions)) {
                    effects.reply(asker, Reply::Parts { attempt, parts });
                }
            }
        }
    }

    fn accept(&mut self, sender: Node, reply: Reply) {
        let Self { downloads, attempts, effects, .. } = self;
        match reply {
            Reply::Block { broadcast, index, block } => {
                downloads.receive(sender, broadcast, index, block, effects);
            }
            Reply::Missing(broadcast) => {
                downloads.with(broadcast, |download| download.avoid(sender, effects))
            }
            Reply::Parts { attempt, parts } => attempts.fetched(attempt, parts, effects),
        }
    }

    pub fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.downloads.slots()
    }

    /// Wakes every decoder that still waits for a block.
    pub fn shut_down(&mut self) {
        self.slots().for_each(|slot| drop(slot.close()));
    }
}

/// Groups parts into replies of a few megabytes, or of one larger part.
fn in_messages(parts: Vec<(u32, Option<Part>)>) -> Vec<Vec<(u32, Option<Part>)>> {
    let (mut messages, mut room) = (Vec::<Vec<_>>::new(), 0usize);
    for entry in parts {
        let size = entry.1.as_ref().map_or(0, |part| part.bytes.len());
        match messages.last_mut() {
            Some(message) if size <= room => message.push(entry),
            _ => {
                messages.push(vec![entry]);
                room = REPLY_BYTES;
            }
        }
        room = room.saturating_sub(size);
    }
    messages
}
