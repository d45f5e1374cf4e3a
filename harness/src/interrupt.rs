//! Ctrl-C as a flag, so that long commands can stop their processes and keep their results.

use std::{
    sync::OnceLock,
    time::{Duration, Instant},
};

/// `timeout` and CI runners signal a process and then its group, which is one request.
const ECHO: Duration = Duration::from_secs(1);

static REQUESTED: OnceLock<Instant> = OnceLock::new();

/// From now on, SIGINT and SIGTERM set the flag. A later second signal ends the process at once.
pub fn catch() {
    // This fails only if a handler is already set, which is as good.
    let _ = ctrlc::set_handler(|| {
        if REQUESTED.get_or_init(Instant::now).elapsed() > ECHO {
            std::process::exit(130);
        }
    });
}

pub fn requested() -> bool {
    REQUESTED.get().is_some()
}
