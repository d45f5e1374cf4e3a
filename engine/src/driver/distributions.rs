//! Hands each call and message about a broadcast to that broadcast's [`Distribution`].

use super::{Driver, distribution::Distribution};
use crate::{
    BroadcastId, BroadcastOptions, Error, Spread,
    broadcast::{Block, Format},
    ids::ExecutorId,
    protocol::{Order, Report, Request},
};

impl Driver {
    pub fn open_broadcast(&mut self, format: Format, options: &BroadcastOptions) -> BroadcastId {
        let id = BroadcastId(self.fresh_id());
        let mut broadcast = Distribution::new(
            id,
            format,
            options.strategy,
            self.injector.number_broadcast(),
            self.now,
        );
        if !options.lazy {
            broadcast.push(self.members.alive().collect(), &mut self.effects);
        }
        self.broadcasts.insert(id, broadcast);
        id
    }

    pub fn add_block(&mut self, id: BroadcastId, block: Block) {
        if let Some(broadcast) = self.broadcasts.get_mut(&id) {
            broadcast.add_block(block, self.now, &mut self.effects);
        }
    }

    pub fn seal(&mut self, id: BroadcastId) {
        if let Some(broadcast) = self.broadcasts.get_mut(&id) {
            broadcast.seal(self.now, &mut self.effects);
        }
    }

    pub fn unpersist(&mut self, id: BroadcastId) {
        let round = self.fresh_id();
        if let Some(broadcast) = self.broadcasts.get_mut(&id) {
            broadcast.unpersist(round, &mut self.effects);
        }
    }

    pub fn spread(&self, id: BroadcastId) -> Result<Spread, Error> {
        self.broadcasts.get(&id).map(Distribution::spread).ok_or(Error::BroadcastDestroyed(id))
    }

    pub(super) fn broadcast_report(&mut self, sender: ExecutorId, report: Report) {
        match report {
            Report::Heartbeat(progress) => {
                for (id, progress) in progress {
                    self.broadcasts
                        .entry(id)
                        .and_modify(|broadcast| broadcast.progressed(sender, progress));
                }
            }
            Report::Need(id) => {
                let round = self.fresh_id();
                // Replacements are spared, or a chance of killing relays could go on for ever.
                let faults = self.members.joined_before(sender, id.0);
                match self.broadcasts.get_mut(&id) {
                    Some(broadcast) => {
                        broadcast.admit(sender, round, faults, &mut self.random, &mut self.effects)
                    }
                    None => self.effects.order(sender, Order::Destroyed(id)),
                }
            }
            Report::Locate { broadcast, .. }
            | Report::Holding { broadcast, .. }
            | Report::Received { broadcast, .. }
            | Report::Decoded { broadcast, .. } => {
                if let Some(broadcast) = self.broadcasts.get_mut(&broadcast) {
                    broadcast.hear(sender, &report, self.now, &mut self.random, &mut self.effects);
                }
            }
            _ => {}
        }
    }

    /// A request for a destroyed broadcast needs no answer: its sender is about to hear of that.
    pub(super) fn serve(&mut self, asker: ExecutorId, request: Request) {
        match request {
            Request::Want { broadcast, blocks, .. } => {
                let Some(broadcast) = self.broadcasts.get_mut(&broadcast) else { return };
                for reply in broadcast.shelf.want(asker, blocks) {
                    broadcast.send(asker, reply, self.now, &mut self.effects);
                }
            }
            Request::Withdraw { broadcast, blocks } => {
                self.broadcasts
                    .entry(broadcast)
                    .and_modify(|broadcast| broadcast.shelf.withdraw(asker, &blocks));
            }
            Request::Fetch { .. } => {}
        }
    }
}
