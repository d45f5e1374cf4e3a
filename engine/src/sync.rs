//! The primitives behind the shared types. The loom tests compile those types with loom's.

pub use std::sync::{Arc, Condvar, Mutex, MutexGuard, atomic};

/// Locks `mutex`, poisoned or not: the thread that panicked has reported that already.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

pub fn wait<'a, T>(condition: &Condvar, guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
    condition.wait(guard).unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Waits for a signal, or for `timeout` if there is one.
pub fn wait_at_most<'a, T>(
    condition: &Condvar,
    guard: MutexGuard<'a, T>,
    timeout: Option<std::time::Duration>,
) -> MutexGuard<'a, T> {
    let Some(timeout) = timeout else { return wait(condition, guard) };
    condition.wait_timeout(guard, timeout).unwrap_or_else(std::sync::PoisonError::into_inner).0
}
