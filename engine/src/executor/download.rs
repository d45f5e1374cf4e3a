//! The block protocol for one broadcast on one executor: whom to ask, and what to do with a block.

use std::sync::Arc;

use super::{Effect, Effects};
use crate::{
    Random,
    broadcast::{Block, Shelf},
    ids::Node,
    protocol::{Announce, Parents, Report, Request, STRIPES, Sources},
    small_map::SmallMap,
    task::Replica,
};

/// Enough in flight on each stripe to fill a fast link, and little to waste when a route changes.
const WINDOW_BYTES: u32 = 2 << 20;
const LEAST_WINDOW: usize = 3;
const MOST_WINDOW: usize = 256;

pub(super) struct Download {
    pub replica: Replica,
    pub shelf: Shelf,
    pub decoded: bool,
    /// Blocks held of each stripe.
    pub progress: [u32; STRIPES],
    round: u64,
    schedule: Schedule,
    /// The blocks on order in each stripe, and from whom.
    asked: [SmallMap<u32, Node, LEAST_WINDOW>; STRIPES],
    from_driver: u64,
    from_peers: u64,
}

enum Schedule {
    /// In order, from a parent for each stripe.
    Stripes { parents: Parents, next: [u32; STRIPES], window: usize },
    /// One at a time, last first.
    Torrent { left: Vec<u32> },
}

fn stripe_of(index: u32) -> usize {
    index as usize % STRIPES
}

impl Download {
    pub fn begin(announce: Announce, effects: &mut Effects) -> Self {
        let shelf = Shelf::new(announce.broadcast);
        let (format, slot) = (Arc::new(announce.format), Arc::clone(&shelf.slot));
        let replica = Replica { id: announce.broadcast, format, slot };
        let schedule = match announce.sources {
            Sources::Parents(parents) => {
                effects.push(Effect::Decode(replica.clone()));
                let window = (WINDOW_BYTES / replica.format.block_size) as usize;
                Schedule::Stripes {
                    parents,
                    next: std::array::from_fn(|stripe| stripe as u32),
                    window: window.clamp(LEAST_WINDOW, MOST_WINDOW),
                }
            }
            Sources::Torrent { seed } => {
                let mut left: Vec<u32> = (0..announce.blocks.unwrap_or(0)).collect();
                Random::new(seed).shuffle(&mut left);
                Schedule::Torrent { left }
            }
        };
        let mut download = Self {
            replica,
            shelf,
            decoded: false,
            progress: [0; STRIPES],
            round: announce.round,
            schedule,
            asked: Default::default(),
            from_driver: 0,
            from_peers: 0,
        };
        match announce.blocks {
            Some(blocks) => download.seal(blocks, effects),
            None => download.proceed(effects),
        }
        download
    }

    pub fn is_complete(&self) -> bool {
        self.shelf.is_past_end(self.shelf.held())
    }

    pub fn expects(&self, index: u32) -> bool {
        self.asked[stripe_of(index)].get(index).is_some()
    }

    pub fn on_order(&self) -> usize {
        self.asked.iter().map(SmallMap::len).sum()
    }

    pub fn seal(&mut self, blocks: u32, effects: &mut Effects) {
        self.shelf.seal(blocks);
        self.asked.iter_mut().for_each(|asked| asked.truncate(blocks));
        self.proceed(effects);
    }

    /// Stores and relays a block that it [`expects`](Self::expects), or asks the driver for it
    /// again if it is damaged.
    pub fn receive(&mut self, sender: Node, index: u32, block: Block, effects: &mut Effects) {
        match sender {
            Node::Driver => self.from_driver += block.bytes.len() as u64,
            Node::Executor(_) => self.from_peers += block.bytes.len() as u64,
        }
        if !block.is_intact() {
            return self.ask(Node::Driver, vec![index], effects);
        }
        self.asked[stripe_of(index)].remove(index);
        self.progress[stripe_of(index)] += 1;
        for (asker, reply) in self.shelf.stock(index, block) {
            effects.reply(asker, reply);
        }
        if let Schedule::Torrent { .. } = self.schedule {
            effects.report(Report::Holding { broadcast: self.replica.id, block: index });
        }
        self.proceed(effects);
    }

    /// Asks for what comes next, or reports that nothing does.
    fn proceed(&mut self, effects: &mut Effects) {
        let broadcast = self.replica.id;
        if self.is_complete() {
            let (from_driver, from_peers) = (self.from_driver, self.from_peers);
            effects.report(Report::Received { broadcast, from_driver, from_peers });
        }
        match &mut self.schedule {
            Schedule::Stripes { .. } => {
                (0..STRIPES).for_each(|stripe| self.fill_window(stripe, effects))
            }
            Schedule::Torrent { left } => match left.pop() {
                Some(block) => effects.report(Report::Locate { broadcast, block }),
                None => effects.push(Effect::Decode(self.replica.clone())),
            },
        }
    }

    fn fill_window(&mut self, stripe: usize, effects: &mut Effects) {
        let Schedule::Stripes { parents, next, window } = &mut self.schedule else { return };
        let room = window.saturating_sub(self.asked[stripe].len());
        // Asking in batches spares a message for each small block.
        if room < window.div_ceil(4) {
            return;
        }
        let end = self.shelf.slot.total().unwrap_or(u32::MAX);
        let blocks: Vec<u32> = (next[stripe]..end).step_by(STRIPES).take(room).collect();
        next[stripe] += (blocks.len() * STRIPES) as u32;
        let parent = parents[stripe];
        self.ask(parent, blocks, effects);
    }

    pub fn ask(&mut self, holder: Node, blocks: Vec<u32>, effects: &mut Effects) {
        if blocks.is_empty() {
            return;
        }
        blocks.iter().for_each(|&index| self.asked[stripe_of(index)].insert(index, holder));
        effects.request(
            holder,
            Request::Want { broadcast: self.replica.id, round: self.round, blocks },
        );
    }

    fn asked_of(&self, holder: Node, stripe: usize) -> Vec<u32> {
        self.asked[stripe]
            .iter()
            .filter(|(_, from)| **from == holder)
            .map(|(index, _)| index)
            .collect()
    }

    pub fn reroute(&mut self, round: u64, new_parents: Parents, effects: &mut Effects) {
        let Schedule::Stripes { parents, .. } = &mut self.schedule else { return };
        let old_parents = std::mem::replace(parents, new_parents);
        self.round = round;
        for (stripe, (old, new)) in old_parents.into_iter().zip(new_parents).enumerate() {
            let blocks = self.asked_of(old, stripe);
            if old != new && !blocks.is_empty() {
                effects.request(
                    old,
                    Request::Withdraw { broadcast: self.replica.id, blocks: blocks.clone() },
                );
                self.ask(new, blocks, effects);
            }
        }
    }

    /// Turns from a holder that is gone to the driver, until the driver names a better one.
    pub fn avoid(&mut self, holder: Node, effects: &mut Effects) {
        for stripe in 0..STRIPES {
            if let Schedule::Stripes { parents, .. } = &mut self.schedule
                && parents[stripe] == holder
            {
                parents[stripe] = Node::Driver;
            }
            self.ask(Node::Driver, self.asked_of(holder, stripe), effects);
        }
    }
}
