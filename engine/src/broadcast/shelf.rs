//! Serves one broadcast's blocks, each as soon as it is here. Driver and relays do this alike.

use std::{collections::BTreeSet, sync::Arc};

use super::{Block, Slot};
use crate::{BroadcastId, ids::ExecutorId, protocol::Reply, small_map::SmallMap};

/// A relay has two children.
type Askers = SmallMap<ExecutorId, (), 2>;

pub(crate) struct Shelf {
    broadcast: BroadcastId,
    pub slot: Arc<Slot>,
    held: u32,
    /// The blocks that were asked for before they came, and by whom.
    waiting: SmallMap<u32, Askers, 3>,
}

impl Shelf {
    pub fn new(broadcast: BroadcastId) -> Self {
        Self { broadcast, slot: Arc::new(Slot::new()), held: 0, waiting: SmallMap::default() }
    }

    pub fn held(&self) -> u32 {
        self.held
    }

    pub fn waiting(&self) -> usize {
        self.waiting.iter().map(|(_, askers)| askers.len()).sum()
    }

    /// The executors that wait for a block.
    pub fn askers(&self) -> BTreeSet<ExecutorId> {
        self.waiting.iter().flat_map(|(_, askers)| askers.keys()).collect()
    }

    /// Whether the value is known to end before this block.
    pub fn is_past_end(&self, index: u32) -> bool {
        self.slot.total().is_some_and(|total| index >= total)
    }

    /// Returns the blocks that are here, and remembers the others.
    pub fn want(&mut self, asker: ExecutorId, blocks: Vec<u32>) -> Vec<Reply> {
        let mut replies = Vec::new();
        for index in blocks {
            match self.slot.block(index) {
                Some(block) => {
                    replies.push(Reply::Block { broadcast: self.broadcast, index, block })
                }
                None if self.is_past_end(index) => {}
                None => self.waiting.entry(index).insert(asker, ()),
            }
        }
        replies
    }

    pub fn withdraw(&mut self, asker: ExecutorId, blocks: &[u32]) {
        for &index in blocks {
            self.waiting.get_mut(index).map(|askers| askers.remove(asker));
        }
    }

    /// Stores a new, verified block, and returns a reply for each executor that waits for it.
    pub fn stock(&mut self, index: u32, block: Block) -> Vec<(ExecutorId, Reply)> {
        let askers = self.waiting.remove(index).unwrap_or_default();
        let reply = || Reply::Block { broadcast: self.broadcast, index, block: block.clone() };
        let replies = askers.keys().map(|asker| (asker, reply())).collect();
        self.slot.insert(index, block);
        self.held += 1;
        replies
    }

    pub fn seal(&mut self, total: u32) {
        self.slot.seal(total);
        self.waiting.truncate(total);
    }
}
