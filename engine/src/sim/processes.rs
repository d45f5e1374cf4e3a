//! The simulated processes that are running.

use std::collections::BTreeMap;

use super::process::Process;
use crate::ids::ExecutorId;

/// They lie in the order of their slots. A broadcast reaches them in that order, so the processor
/// fetches the next before it is needed, which matters once thousands no longer fit its cache.
#[derive(Default)]
pub(super) struct Processes {
    latest: Vec<Option<Process>>,
    /// Those that the driver has given up on, and that still run beside their successors.
    replaced: BTreeMap<ExecutorId, Process>,
}

impl Processes {
    pub fn start(&mut self, process: Process) {
        let slot = process.id.slot as usize;
        self.latest.resize_with(self.latest.len().max(slot + 1), || None);
        self.replaced.extend(self.latest[slot].replace(process).map(|old| (old.id, old)));
    }

    pub fn place(&self, id: ExecutorId) -> Option<&Option<Process>> {
        self.latest.get(id.slot as usize)
    }

    pub fn get_mut(&mut self, id: ExecutorId) -> Option<&mut Process> {
        match self.latest.get_mut(id.slot as usize)? {
            Some(process) if process.id == id => Some(process),
            _ => self.replaced.get_mut(&id),
        }
    }

    pub fn end(&mut self, id: ExecutorId) {
        self.replaced.remove(&id);
        if let Some(slot) = self.latest.get_mut(id.slot as usize) {
            slot.take_if(|process| process.id == id);
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = ExecutorId> {
        self.latest.iter().flatten().chain(self.replaced.values()).map(|process| process.id)
    }
}
