//! One broadcast's blocks and decoded value, shared by the threads of a process.

use super::sync::{Condvar, Mutex, lock, wait};

pub struct Slot<Block, Value> {
    state: Mutex<Option<Contents<Block, Value>>>,
    changed: Condvar,
}

struct Contents<Block, Value> {
    blocks: Vec<Option<Block>>,
    total: Option<u32>,
    value: Decoding<Value>,
    /// Whether a thread may be waiting. Waking nobody still costs a system call.
    awaited: bool,
}

enum Decoding<Value> {
    NotBegun,
    UnderWay,
    Ended(Result<Value, LoadError>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LoadError {
    /// The broadcast was unpersisted or destroyed.
    Closed,
    Undecodable(String),
}

impl<Block: Clone, Value: Clone> Slot<Block, Value> {
    pub fn new() -> Self {
        let contents =
            Contents { blocks: Vec::new(), total: None, value: Decoding::NotBegun, awaited: false };
        Self { state: Mutex::new(Some(contents)), changed: Condvar::new() }
    }

    fn change(&self, change: impl FnOnce(&mut Contents<Block, Value>)) {
        let awaited = lock(&self.state).as_mut().is_some_and(|contents| {
            change(contents);
            std::mem::take(&mut contents.awaited)
        });
        if awaited {
            self.changed.notify_all();
        }
    }

    pub fn insert(&self, index: u32, block: Block) {
        self.change(|contents| {
            let index = index as usize;
            if contents.blocks.len() <= index {
                contents.blocks.resize(index + 1, None);
            }
            contents.blocks[index] = Some(block);
        });
    }

    /// Says how many blocks there are in all.
    pub fn seal(&self, total: u32) {
        self.change(|contents| contents.total = Some(total));
    }

    pub fn total(&self) -> Option<u32> {
        lock(&self.state).as_ref()?.total
    }

    pub fn block(&self, index: u32) -> Option<Block> {
        lock(&self.state).as_ref()?.blocks.get(index as usize)?.clone()
    }

    /// Waits for a block. `None` means that the value ends before it.
    pub fn wait_for_block(&self, index: u32) -> Result<Option<Block>, LoadError> {
        let mut state = lock(&self.state);
        loop {
            let contents = state.as_mut().ok_or(LoadError::Closed)?;
            let block = contents.blocks.get(index as usize).cloned().flatten();
            if block.is_some() || contents.total.is_some_and(|total| index >= total) {
                return Ok(block);
            }
            contents.awaited = true;
            state = wait(&self.changed, state);
        }
    }

    /// The value. The first caller decodes it, and the others wait for that.
    pub fn load(
        &self,
        decode: impl FnOnce() -> Result<Value, LoadError>,
    ) -> Result<Value, LoadError> {
        let mut state = lock(&self.state);
        loop {
            let contents = state.as_mut().ok_or(LoadError::Closed)?;
            match &contents.value {
                Decoding::Ended(result) => return result.clone(),
                Decoding::UnderWay => {
                    contents.awaited = true;
                    state = wait(&self.changed, state);
                }
                Decoding::NotBegun => {
                    contents.value = Decoding::UnderWay;
                    break;
                }
            }
        }
        drop(state);
        let result = decode();
        let mut stored = Err(LoadError::Closed);
        self.change(|contents| {
            contents.value = Decoding::Ended(result.clone());
            stored = result;
        });
        stored
    }

    /// Lets go of blocks and value, for good. A reader that has the value keeps it.
    ///
    /// Returns the value, so that the caller chooses where to spend the time of freeing it.
    pub fn close(&self) -> Option<Value> {
        let contents = lock(&self.state).take();
        self.changed.notify_all();
        match contents?.value {
            Decoding::Ended(result) => result.ok(),
            _ => None,
        }
    }
}
