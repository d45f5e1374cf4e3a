//! The attempts that wait for a core or run on one, shared by an executor's threads.

use std::collections::VecDeque;

use super::sync::{
    Arc, Condvar, Mutex, MutexGuard,
    atomic::{AtomicBool, Ordering},
    lock, wait,
};

pub struct RunQueue<Key, Work> {
    state: Mutex<State<Key, Work>>,
    filled: Condvar,
}

struct State<Key, Work> {
    waiting: VecDeque<(Key, Work)>,
    running: Vec<(Key, Arc<AtomicBool>)>,
    idle_workers: usize,
    closed: bool,
}

/// Work that one worker has taken.
pub struct Claim<Key, Work> {
    pub key: Key,
    pub work: Work,
    pub cancelled: Arc<AtomicBool>,
}

impl<Key: Copy + PartialEq, Work> RunQueue<Key, Work> {
    pub fn new() -> Self {
        let state =
            State { waiting: VecDeque::new(), running: Vec::new(), idle_workers: 0, closed: false };
        Self { state: Mutex::new(state), filled: Condvar::new() }
    }

    pub fn push(&self, key: Key, work: Work) {
        let mut state = lock(&self.state);
        state.waiting.push_back((key, work));
        let wake = state.idle_workers > 0;
        drop(state);
        if wake {
            self.filled.notify_one();
        }
    }

    /// Waits for work. `None` means that the queue is closed.
    pub fn take(&self) -> Option<Claim<Key, Work>> {
        let mut state = lock(&self.state);
        while state.waiting.is_empty() && !state.closed {
            state.idle_workers += 1;
            state = wait(&self.filled, state);
            state.idle_workers -= 1;
        }
        Self::claim(state)
    }

    pub fn try_take(&self) -> Option<Claim<Key, Work>> {
        Self::claim(lock(&self.state))
    }

    fn claim(mut state: MutexGuard<State<Key, Work>>) -> Option<Claim<Key, Work>> {
        let (key, work) = state.waiting.pop_front()?;
        let cancelled = Arc::new(AtomicBool::new(false));
        state.running.push((key, Arc::clone(&cancelled)));
        Some(Claim { key, work, cancelled })
    }

    /// Ends a claim, and says whether its result is wanted. Cancelled work may have stopped short.
    #[must_use]
    pub fn finish(&self, key: Key) -> bool {
        lock(&self.state).stop(key).is_some()
    }

    pub fn cancel(&self, key: Key) {
        let mut state = lock(&self.state);
        state.waiting.retain(|(waiting, _)| *waiting != key);
        if let Some(cancelled) = state.stop(key) {
            cancelled.store(true, Ordering::Relaxed);
        }
    }

    /// Cancels everything, and sends the workers home.
    pub fn close(&self) {
        let mut state = lock(&self.state);
        state.closed = true;
        state.waiting.clear();
        state.running.drain(..).for_each(|(_, cancelled)| cancelled.store(true, Ordering::Relaxed));
        self.filled.notify_all();
    }
}

impl<Key: PartialEq, Work> State<Key, Work> {
    fn stop(&mut self, key: Key) -> Option<Arc<AtomicBool>> {
        let index = self.running.iter().position(|(running, _)| *running == key)?;
        Some(self.running.swap_remove(index).1)
    }
}
