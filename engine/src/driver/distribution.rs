//! One broadcast on the driver: its blocks, and how far each executor has come.

use std::{collections::BTreeMap, time::Duration};

use super::{Effect, Effects, routes::Routes};
use crate::{
    BroadcastId, Random, Spread, Strategy,
    broadcast::{Block, Format, Shelf},
    fault::FaultPlan,
    ids::{ExecutorId, Node},
    protocol::{Announce, Order, Parents, Reply, Report, STRIPES, Sources},
};

pub(super) struct Distribution {
    id: BroadcastId,
    format: Format,
    strategy: Strategy,
    pub shelf: Shelf,
    pub faults: Option<(u32, FaultPlan)>,
    spread: Spread,
    opened: Duration,
    first_sent: Option<Duration>,
    /// The round of the latest announcement.
    round: u64,
    receivers: BTreeMap<ExecutorId, Receiver>,
    routes: Routes,
    /// Under `torrent`, the executors that hold each block.
    holders: BTreeMap<u32, Vec<ExecutorId>>,
}

struct Receiver {
    sources: Sources,
    progress: [u32; STRIPES],
    decoded: bool,
}

impl Distribution {
    pub fn new(
        id: BroadcastId,
        format: Format,
        strategy: Strategy,
        faults: Option<(u32, FaultPlan)>,
        now: Duration,
    ) -> Self {
        Self {
            id,
            spread: Spread { block_size: format.block_size.into(), ..Spread::default() },
            format,
            strategy,
            shelf: Shelf::new(id),
            faults,
            opened: now,
            first_sent: None,
            round: id.0,
            receivers: BTreeMap::new(),
            routes: Routes::default(),
            holders: BTreeMap::new(),
        }
    }

    pub fn blocks(&self) -> u32 {
        self.shelf.held()
    }

    pub fn spread(&self) -> Spread {
        Spread { blocks: self.blocks(), ..self.spread }
    }

    /// Announces the broadcast to `executors` before its first block, if its strategy pushes.
    pub fn push(&mut self, executors: Vec<ExecutorId>, effects: &mut Effects) {
        let parents: Vec<(ExecutorId, Parents)> = match self.strategy {
            Strategy::Pipeline => {
                self.routes = Routes::among(executors);
                self.routes.parents().collect()
            }
            Strategy::Direct => {
                executors.into_iter().map(|executor| (executor, [Node::Driver; STRIPES])).collect()
            }
            Strategy::Torrent | Strategy::PerTask => return,
        };
        for (executor, parents) in parents {
            self.announce(executor, Sources::Parents(parents), true, effects);
        }
    }

    /// Announces the broadcast to an executor that asks for it.
    pub fn admit(
        &mut self,
        executor: ExecutorId,
        round: u64,
        faults: bool,
        random: &mut Random,
        effects: &mut Effects,
    ) {
        if self.receivers.contains_key(&executor) {
            return;
        }
        self.round = round;
        let sources = match self.strategy {
            Strategy::Pipeline => Sources::Parents(self.routes.add_leaf(executor)),
            Strategy::Torrent => Sources::Torrent { seed: random.bits() },
            Strategy::Direct | Strategy::PerTask => Sources::Parents([Node::Driver; STRIPES]),
        };
        self.announce(executor, sources, faults, effects);
    }

    fn announce(
        &mut self,
        executor: ExecutorId,
        sources: Sources,
        faults: bool,
        effects: &mut Effects,
    ) {
        self.receivers
            .insert(executor, Receiver { sources, progress: [0; STRIPES], decoded: false });
        self.spread.pending += 1;
        let announce = Announce {
            broadcast: self.id,
            round: self.round,
            format: self.format.clone(),
            blocks: self.shelf.slot.total(),
            sources,
            faults: self.faults.clone().filter(|_| faults),
        };
        effects.order(executor, Order::Announce(Box::new(announce)));
    }

    pub fn add_block(&mut self, block: Block, now: Duration, effects: &mut Effects) {
        self.spread.encoded_bytes += block.bytes.len() as u64;
        for (asker, reply) in self.shelf.stock(self.blocks(), block) {
            self.send(asker, reply, now, effects);
        }
    }

    pub fn seal(&mut self, now: Duration, effects: &mut Effects) {
        let (broadcast, blocks) = (self.id, self.blocks());
        self.shelf.seal(blocks);
        self.spread.encode = now - self.opened;
        self.receivers
            .keys()
            .for_each(|&executor| effects.order(executor, Order::Seal { broadcast, blocks }));
    }

    pub fn send(&mut self, asker: ExecutorId, reply: Reply, now: Duration, effects: &mut Effects) {
        self.first_sent.get_or_insert(now);
        effects.reply(asker, reply);
    }

    /// Under `per-task`, the copy that one task takes along.
    pub fn inline(&mut self) -> Option<(BroadcastId, Format, Vec<Block>)> {
        (self.strategy == Strategy::PerTask).then(|| {
            self.spread.driver_bytes += self.spread.encoded_bytes;
            let blocks = (0..self.blocks()).filter_map(|index| self.shelf.slot.block(index));
            (self.id, self.format.clone(), blocks.collect())
        })
    }

    pub fn progressed(&mut self, executor: ExecutorId, progress: [u32; STRIPES]) {
        if let Some(receiver) = self.receivers.get_mut(&executor) {
            // A heartbeat can be older than the last word from its executor.
            receiver.progress =
                std::array::from_fn(|stripe| receiver.progress[stripe].max(progress[stripe]));
        }
    }

    /// Takes in a report about this broadcast, unless it is about a copy that was unpersisted.
    pub fn hear(
        &mut self,
        sender: ExecutorId,
        report: &Report,
        now: Duration,
        random: &mut Random,
        effects: &mut Effects,
    ) {
        let blocks = self.blocks();
        let Some(receiver) = self.receivers.get_mut(&sender) else { return };
        match *report {
            Report::Locate { broadcast, block } => {
                let holders = self.holders.get(&block).map_or(&[][..], Vec::as_slice);
                let holder = holders
                    .get(random.below(holders.len() + 1))
                    .map_or(Node::Driver, |&peer| Node::Executor(peer));
                effects.order(sender, Order::Holder { broadcast, block, holder });
            }
            Report::Holding { block, .. } => self.holders.entry(block).or_default().push(sender),
            Report::Received { from_driver, from_peers, .. } => {
                receiver.progress = [blocks.div_ceil(2), blocks / 2];
                self.spread.driver_bytes += from_driver;
                self.spread.peer_bytes += from_peers;
                self.spread.transfer = now - self.first_sent.unwrap_or(now);
            }
            Report::Decoded { busy, .. } => {
                receiver.decoded = true;
                self.spread.decode = self.spread.decode.max(busy);
                self.settle_one(effects);
            }
            _ => {}
        }
    }

    fn settle_one(&mut self, effects: &mut Effects) {
        self.spread.pending -= 1;
        if self.spread.pending == 0 {
            effects.push(Effect::Notify);
        }
    }

    pub fn lose(&mut self, executor: ExecutorId, effects: &mut Effects) {
        let Some(receiver) = self.receivers.remove(&executor) else { return };
        if !receiver.decoded {
            self.settle_one(effects);
        }
        self.holders.values_mut().for_each(|holders| holders.retain(|&holder| holder != executor));
        self.routes.remove(executor);
        self.reroute(effects);
    }

    /// Routes around a relay that is slow.
    pub fn review(&mut self, effects: &mut Effects) {
        if self.spread.pending > 0
            && self.routes.review(|executor| self.receivers[&executor].progress)
        {
            self.reroute(effects);
        }
    }

    fn reroute(&mut self, effects: &mut Effects) {
        for (executor, parents) in self.routes.parents() {
            let Some(receiver) =
                self.receivers.get_mut(&executor).filter(|receiver| !receiver.decoded)
            else {
                continue;
            };
            if std::mem::replace(&mut receiver.sources, Sources::Parents(parents))
                != Sources::Parents(parents)
            {
                effects.order(
                    executor,
                    Order::Route { broadcast: self.id, round: self.round, parents },
                );
            }
        }
    }

    pub fn unpersist(&mut self, round: u64, effects: &mut Effects) {
        for executor in std::mem::take(&mut self.receivers).into_keys() {
            effects.order(executor, Order::Unpersist { broadcast: self.id, round });
        }
        self.routes = Routes::default();
        self.holders.clear();
        self.spread.pending = 0;
        effects.push(Effect::Notify);
    }
}
