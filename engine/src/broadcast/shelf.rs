//! Serves one broadcast's blocks, each as soon as it is here. Driver and relays do this alike.

use std::{collections::BTreeSet, sync::Arc};

use super::{Block, Slot};
use crate::{BroadcastId, ids::ExecutorId, protocol::Reply};

pub(crate) struct Shelf {
    broadcast: BroadcastId,
    pub slot: Arc<Slot>,
    held: u32,
    /// The blocks that were asked for before they came, and by whom.
    waiting: BTreeSet<(u32, ExecutorId)>,
}

impl Shelf {
    pub fn new(broadcast: BroadcastId) -> Self {
        Self { broadcast, slot: Arc::new(Slot::new()), held: 0, waiting: BTreeSet::new() }
    }

    pub fn held(&self) -> u32 {
        self.held
    }

    pub fn waiting(&self) -> usize {
        self.waiting.len()
    }

    /// The executors that wait for a block.
    pub fn askers(&self) -> BTreeSet<ExecutorId> {
        self.waiting.iter().map(|&(_, asker)| asker).collect()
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
                None => _ = self.waiting.insert((index, asker)),
            }
        }
        replies
    }

    pub fn withdraw(&mut self, asker: ExecutorId, blocks: &[u32]) {
        blocks.iter().for_each(|&index| _ = self.waiting.remove(&(index, asker)));
    }

    /// Stores a new, verified block, and returns a reply for each executor that waits for it.
    pub fn stock(&mut self, index: u32, block: Block) -> Vec<(ExecutorId, Reply)> {
        let nobody = ExecutorId { slot: 0, generation: 0 };
        let askers = self.waiting.extract_if((index, nobody)..(index + 1, nobody), |_| true);
        let reply = || Reply::Block { broadcast: self.broadcast, index, block: block.clone() };
        let replies = askers.map(|(_, asker)| (asker, reply())).collect();
        self.slot.insert(index, block);
        self.held += 1;
        replies
    }

    pub fn seal(&mut self, total: u32) {
        self.slot.seal(total);
        self.waiting.retain(|&(index, _)| index < total);
    }
}
