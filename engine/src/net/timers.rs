//! Things that fall due later, and the wait for the next of them.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use crate::sync::{Condvar, Mutex, lock, wait_at_most};

/// By time, then by order of setting.
type Due<T> = BTreeMap<(Instant, u64), T>;

pub(super) struct Timers<T> {
    /// With how many were ever set. `None` once closed.
    due: Mutex<Option<(Due<T>, u64)>>,
    changed: Condvar,
}

impl<T> Timers<T> {
    pub fn new() -> Self {
        Self { due: Mutex::new(Some((BTreeMap::new(), 0))), changed: Condvar::new() }
    }

    pub fn set(&self, after: Duration, timer: T) {
        let mut guard = lock(&self.due);
        let Some((due, count)) = &mut *guard else { return };
        *count += 1;
        let key = (Instant::now() + after, *count);
        due.insert(key, timer);
        if due.keys().next() == Some(&key) {
            self.changed.notify_one();
        }
    }

    /// Waits for the next timer. `None` means that the timers are closed.
    pub fn next(&self) -> Option<T> {
        let mut guard = lock(&self.due);
        loop {
            let (due, _) = guard.as_mut()?;
            let wait =
                due.keys().next().map(|(at, _)| at.saturating_duration_since(Instant::now()));
            if wait == Some(Duration::ZERO) {
                return due.pop_first().map(|(_, timer)| timer);
            }
            guard = wait_at_most(&self.changed, guard, wait);
        }
    }

    pub fn close(&self) {
        lock(&self.due).take();
        self.changed.notify_all();
    }
}
