//! What a thread is working on, for a profiler that wants encoding and decoding apart.

use std::cell::Cell;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// Serializing, compressing and checksumming a broadcast.
    Encoding,
    /// The reverse, on an executor.
    Decoding,
    /// All other work.
    Running,
}

/// Called at each change with the activity that ends and the one that begins. `None` is the
/// time outside every [`Activity::enter`].
pub type Watcher = fn(Option<Activity>, Option<Activity>);

thread_local! {
    static CURRENT: Cell<Option<Activity>> = const { Cell::new(None) };
    static WATCHER: Cell<Option<Watcher>> = const { Cell::new(None) };
}

impl Activity {
    /// Sets or removes this thread's watcher. A simulated cluster runs on the caller's thread,
    /// so a watcher there sees all of it.
    pub fn watch(watcher: Option<Watcher>) {
        WATCHER.set(watcher);
    }

    /// Makes this the thread's activity until the returned guard is dropped.
    #[must_use]
    pub fn enter(self) -> impl Drop {
        Entered { outer: switch(Some(self)) }
    }
}

struct Entered {
    outer: Option<Activity>,
}

impl Drop for Entered {
    fn drop(&mut self) {
        switch(self.outer);
    }
}

fn switch(next: Option<Activity>) -> Option<Activity> {
    let ended = CURRENT.replace(next);
    if let Some(watcher) = WATCHER.get() {
        watcher(ended, next);
    }
    ended
}
