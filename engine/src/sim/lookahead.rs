//! Fetches what the coming events will touch. It changes no result.
//!
//! The state of thousands of executors does not fit the processor's cache, and events visit it in
//! no order. Each step below follows a pointer that the step before it has fetched, three
//! events earlier.

use super::{
    network::Packet,
    world::{Event, World},
};
use crate::{ids::Node, prefetch::prefetch};

impl World {
    pub(super) fn foresee(&self) {
        let alarm = |others| match self.agenda.upcoming(others) {
            Some(Event::Alarm(share)) => Some(*share),
            _ => None,
        };
        self.agenda.upcoming(12).inspect(|event| self.fetch_for(event));
        alarm(9).and_then(|share| self.hardware.share(share).next_user()).map(prefetch);
        alarm(6).and_then(|share| self.hardware.next_on(share)).map(prefetch);
        if let Some(Event::Arrive(Packet { to: Node::Executor(executor), .. })) =
            self.agenda.upcoming(6)
            && let Some(Some(process)) = self.processes.place(*executor)
        {
            process.machine.slots().take(1).for_each(prefetch);
        }
        if let Some(Some((_, then))) = alarm(3).and_then(|share| self.hardware.next_on(share)) {
            self.fetch_for(then);
        }
    }

    fn fetch_for(&self, event: &Event) {
        match *event {
            Event::Alarm(share) => prefetch(self.hardware.share(share)),
            Event::Transmitted(Packet { from: Node::Executor(executor), .. }) => {
                prefetch(self.network.lanes_from(executor))
            }
            Event::Local(executor, _)
            | Event::Arrive(Packet { to: Node::Executor(executor), .. }) => {
                self.processes.place(executor).map(prefetch);
                prefetch(self.network.lanes_from(executor));
                prefetch(self.hardware.share(self.hardware.cores(Node::Executor(executor))));
                prefetch(self.hardware.share(self.hardware.uplink(Node::Executor(executor))));
            }
            _ => {}
        }
    }
}
