//! Which executors are there, and how busy each is.

use std::collections::BTreeSet;

use crate::ids::ExecutorId;

pub(super) struct Members {
    slots: Vec<Member>,
    /// The living executors, the least busy first.
    by_load: BTreeSet<(u32, ExecutorId)>,
    /// Declared dead for their silence, and perhaps still running.
    ghosts: BTreeSet<ExecutorId>,
    doomed: BTreeSet<ExecutorId>,
}

struct Member {
    id: ExecutorId,
    /// The driver's latest id when the executor joined.
    joined: Option<u64>,
    load: u32,
    silent_ticks: u64,
}

impl Member {
    fn starting(id: ExecutorId) -> Self {
        Self { id, joined: None, load: 0, silent_ticks: 0 }
    }
}

impl Members {
    pub fn new(executors: u32) -> Self {
        let slots = (0..executors)
            .map(|slot| Member::starting(ExecutorId { slot, generation: 0 }))
            .collect();
        Self { slots, by_load: BTreeSet::new(), ghosts: BTreeSet::new(), doomed: BTreeSet::new() }
    }

    fn living(&self, id: ExecutorId) -> Option<&Member> {
        self.slots.get(id.slot as usize).filter(|member| member.id == id && member.joined.is_some())
    }

    pub fn all(&self) -> impl Iterator<Item = ExecutorId> {
        self.slots.iter().map(|member| member.id)
    }

    pub fn alive(&self) -> impl Iterator<Item = ExecutorId> {
        self.all().filter(|&id| self.is_alive(id))
    }

    pub fn is_alive(&self, id: ExecutorId) -> bool {
        self.living(id).is_some()
    }

    pub fn in_slot(&self, slot: u32) -> Option<ExecutorId> {
        self.slots.get(slot as usize).map(|member| member.id)
    }

    pub fn is_complete(&self) -> bool {
        self.by_load.len() == self.slots.len() && self.doomed.is_empty()
    }

    pub fn joined_before(&self, id: ExecutorId, moment: u64) -> bool {
        self.living(id).is_some_and(|member| member.joined < Some(moment))
    }

    pub fn join(&mut self, id: ExecutorId, moment: u64) {
        if let Some(member) = self.slots.get_mut(id.slot as usize).filter(|member| member.id == id)
        {
            member.joined = Some(moment);
            self.by_load.insert((member.load, id));
        }
    }

    /// Notes a sign of life, and says whether it came from a living executor.
    pub fn hear(&mut self, id: ExecutorId) -> bool {
        let alive = self.is_alive(id);
        if alive {
            self.slots[id.slot as usize].silent_ticks = 0;
        }
        alive
    }

    /// Counts a tick, and returns those that have now been silent for more than `patience`.
    pub fn silent_for(&mut self, patience: u64) -> Vec<ExecutorId> {
        let living = self.slots.iter_mut().filter(|member| member.joined.is_some());
        living
            .filter_map(|member| {
                member.silent_ticks += 1;
                (member.silent_ticks > patience).then_some(member.id)
            })
            .collect()
    }

    /// Gives the slot of a living executor to a successor, which has yet to join.
    pub fn replace(&mut self, id: ExecutorId) -> Option<ExecutorId> {
        self.by_load.remove(&(self.living(id)?.load, id));
        self.doomed.remove(&id);
        let successor = ExecutorId { generation: id.generation + 1, ..id };
        self.slots[id.slot as usize] = Member::starting(successor);
        Some(successor)
    }

    pub fn doom(&mut self, id: ExecutorId) {
        self.doomed.insert(id);
    }

    pub fn is_doomed(&self, id: ExecutorId) -> bool {
        self.doomed.contains(&id)
    }

    pub fn haunt(&mut self, id: ExecutorId) {
        self.ghosts.insert(id);
    }

    pub fn forget_ghost(&mut self, id: ExecutorId) -> bool {
        self.ghosts.remove(&id)
    }

    pub fn take_ghosts(&mut self) -> BTreeSet<ExecutorId> {
        std::mem::take(&mut self.ghosts)
    }

    pub fn load(&self, id: ExecutorId) -> Option<u32> {
        self.living(id).map(|member| member.load)
    }

    /// The living executors with their loads, the least busy first.
    pub fn by_load(&self) -> impl Iterator<Item = (u32, ExecutorId)> {
        self.by_load.iter().copied()
    }

    pub fn shift_load(&mut self, id: ExecutorId, change: i32) {
        let Some(before) = self.load(id) else { return };
        let after = before.saturating_add_signed(change);
        self.by_load.remove(&(before, id));
        self.by_load.insert((after, id));
        self.slots[id.slot as usize].load = after;
    }
}
