//! Every broadcast that an executor has, is fetching, or has been asked about.

use std::{
    any::Any,
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Weak},
    time::Duration,
};

use super::{Effect, Effects, download::Download};
use crate::{
    BroadcastId, Holdings,
    broadcast::{Block, Slot},
    fault::{FaultKind, FaultPlan, Moment},
    ids::{ExecutorId, Node},
    protocol::{Announce, Reply, Report, STRIPES},
    small_map::SmallMap,
    task::Replica,
};

pub(super) struct Downloads {
    executor: ExecutorId,
    downloads: SmallMap<BroadcastId, Download, 1>,
    /// The latest round that the driver has named.
    round: u64,
    /// Requests that outran the driver's announcement.
    early: Vec<(ExecutorId, BroadcastId, u64, Vec<u32>)>,
    /// Asked of the driver, and not yet answered.
    needed: BTreeSet<BroadcastId>,
    /// Values that were let go, to notice a reader that keeps one.
    released: Vec<Weak<dyn Any + Send + Sync>>,
    faults: BTreeMap<BroadcastId, BlockFaults>,
    awaits_death: bool,
}

struct BlockFaults {
    broadcast: u32,
    plan: FaultPlan,
    /// A block's faults fire only the first time that it arrives.
    arrived: BTreeSet<u32>,
}

impl Downloads {
    pub fn new(executor: ExecutorId) -> Self {
        Self {
            executor,
            downloads: SmallMap::default(),
            round: 0,
            early: Vec::new(),
            needed: BTreeSet::new(),
            released: Vec::new(),
            faults: BTreeMap::new(),
            awaits_death: false,
        }
    }

    /// A relay that is to be killed at a block does nothing past that block.
    pub fn awaits_death(&self) -> bool {
        self.awaits_death
    }

    pub fn get(&self, broadcast: BroadcastId) -> Option<&Download> {
        self.downloads.get(broadcast)
    }

    pub fn with(&mut self, broadcast: BroadcastId, action: impl FnOnce(&mut Download)) {
        self.downloads.get_mut(broadcast).map(action);
    }

    /// Asks the driver for a broadcast that was not pushed.
    pub fn need(&mut self, broadcast: BroadcastId, effects: &mut Effects) {
        if self.needed.insert(broadcast) {
            effects.report(Report::Need(broadcast));
        }
    }

    pub fn refused(&mut self, broadcast: BroadcastId) {
        self.needed.remove(&broadcast);
    }

    pub fn announce(&mut self, mut announce: Announce, effects: &mut Effects) {
        let (id, round) = (announce.broadcast, announce.round);
        if let Some((broadcast, plan)) = announce.faults.take() {
            self.faults.insert(id, BlockFaults { broadcast, plan, arrived: BTreeSet::new() });
        }
        self.needed.remove(&id);
        self.downloads.insert(id, Download::begin(announce, effects));
        self.reach_round(round, effects);
    }

    pub fn unpersist(&mut self, broadcast: BroadcastId, round: u64, effects: &mut Effects) {
        self.faults.remove(&broadcast);
        self.released.retain(|value| value.strong_count() > 0);
        if let Some(download) = self.downloads.remove(broadcast) {
            // One of them may already be fetching the next copy.
            download
                .shelf
                .askers()
                .into_iter()
                .for_each(|asker| effects.reply(asker, Reply::Missing(broadcast)));
            if let Some(value) = download.shelf.slot.close() {
                self.released.push(Arc::downgrade(&value));
                effects.push(Effect::Free(value));
            }
        }
        self.reach_round(round, effects);
    }

    fn reach_round(&mut self, round: u64, effects: &mut Effects) {
        self.round = round;
        for (asker, broadcast, round, blocks) in std::mem::take(&mut self.early) {
            self.want(asker, broadcast, round, blocks, effects);
        }
    }

    pub fn want(
        &mut self,
        asker: ExecutorId,
        broadcast: BroadcastId,
        round: u64,
        blocks: Vec<u32>,
        effects: &mut Effects,
    ) {
        match self.downloads.get_mut(broadcast) {
            Some(download) => {
                download
                    .shelf
                    .want(asker, blocks)
                    .into_iter()
                    .for_each(|reply| effects.reply(asker, reply));
            }
            None if round > self.round => self.early.push((asker, broadcast, round, blocks)),
            None => effects.reply(asker, Reply::Missing(broadcast)),
        }
    }

    pub fn receive(
        &mut self,
        sender: Node,
        broadcast: BroadcastId,
        index: u32,
        mut block: Block,
        effects: &mut Effects,
    ) {
        let Some(download) =
            self.downloads.get_mut(broadcast).filter(|download| download.expects(index))
        else {
            return;
        };
        if let Some(faults) = self.faults.get_mut(&broadcast)
            && faults.arrived.insert(index)
        {
            let moment = Moment::Block {
                broadcast: faults.broadcast,
                executor: self.executor.slot,
                block: index,
            };
            for fault in faults.plan.due(moment, u32::MAX) {
                effects.report(Report::Reached(fault));
                match fault.kind {
                    FaultKind::BlockCorruption => block = block.corrupted(),
                    FaultKind::BlockTruncation => block = block.truncated(),
                    FaultKind::RelayKill => return self.awaits_death = true,
                    _ => {}
                }
            }
        }
        download.receive(sender, index, block, effects);
    }

    pub fn decoded(&mut self, replica: &Replica, busy: Duration, effects: &mut Effects) {
        if let Some(download) = self.downloads.get_mut(replica.id)
            && Arc::ptr_eq(&download.replica.slot, &replica.slot)
        {
            download.decoded = true;
            effects.report(Report::Decoded { broadcast: replica.id, busy });
        }
    }

    pub fn avoid(&mut self, peer: ExecutorId, effects: &mut Effects) {
        self.downloads
            .values_mut()
            .for_each(|download| download.avoid(Node::Executor(peer), effects));
    }

    pub fn progress(&self) -> Vec<(BroadcastId, [u32; STRIPES])> {
        let unfinished = self.downloads.iter().filter(|(_, download)| !download.is_complete());
        unfinished.map(|(id, download)| (id, download.progress)).collect()
    }

    pub fn count(&self, holdings: &mut Holdings) {
        holdings.values +=
            self.released.iter().filter(|value| value.strong_count() > 0).count() as u64;
        holdings.work += (self.early.len() + self.needed.len()) as u64;
        for (_, download) in self.downloads.iter() {
            holdings.broadcasts += 1;
            holdings.blocks += u64::from(download.shelf.held());
            holdings.values += u64::from(download.decoded);
            holdings.work += (download.shelf.waiting() + download.on_order()) as u64;
        }
    }

    pub fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.downloads.iter().map(|(_, download)| &*download.shelf.slot)
    }
}
