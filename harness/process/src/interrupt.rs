//! Ctrl-C as a flag, so that long commands can stop their processes and keep their results.

use std::{
    sync::{Once, OnceLock},
    thread,
    time::{Duration, Instant},
};

use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGTERM},
    iterator::Signals,
};

/// `timeout` and CI runners signal a process and then its group, which is one request.
const ECHO: Duration = Duration::from_secs(1);

static REQUESTED: OnceLock<Instant> = OnceLock::new();

/// From now on, SIGINT, SIGTERM and SIGHUP set the flag, and a later second signal ends the process
/// at once. Under `nohup`, SIGHUP stays ignored.
pub fn catch() {
    static CAUGHT: Once = Once::new();
    CAUGHT.call_once(|| {
        let caught = [SIGINT, SIGTERM].into_iter().chain((!ignores_hangup()).then_some(SIGHUP));
        let mut signals = Signals::new(caught).expect("these signals can be caught");
        thread::spawn(move || {
            for _ in &mut signals {
                if REQUESTED.get_or_init(Instant::now).elapsed() > ECHO {
                    std::process::exit(130);
                }
            }
        });
    });
}

pub fn requested() -> bool {
    REQUESTED.get().is_some()
}

#[allow(unsafe_code)]
fn ignores_hangup() -> bool {
    // SAFETY: all zeroes are a valid `sigaction`. With no new action, the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(SIGHUP, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}
