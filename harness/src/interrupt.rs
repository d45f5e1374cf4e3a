//! Ctrl-C as a flag, so that long commands can stop their processes and keep their results.

use std::sync::atomic::{AtomicBool, Ordering};

static REQUESTED: AtomicBool = AtomicBool::new(false);

/// From now on, SIGINT and SIGTERM set the flag. A second signal ends the process at once.
pub fn catch() {
    // This fails only if a handler is already set, which is as good.
    let _ = ctrlc::set_handler(|| {
        if REQUESTED.swap(true, Ordering::Relaxed) {
            std::process::exit(130);
        }
    });
}

pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}
