//! Ctrl-C as a flag, so that long commands can stop their processes and keep their results.

use std::{
    sync::{
        Once, OnceLock,
        atomic::{AtomicBool, Ordering},
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGTERM},
    iterator::Signals,
};

/// `timeout` and CI runners signal a process and then its group, which is one request.
const ECHO: Duration = Duration::from_secs(1);

const POLL: Duration = Duration::from_millis(50);

/// Set by the first signal.
pub static REQUESTED: AtomicBool = AtomicBool::new(false);

/// From now on, SIGINT, SIGTERM and SIGHUP set the flag, and a later second signal ends the process
/// at once. Under `nohup`, SIGHUP stays ignored.
pub fn catch() {
    static CAUGHT: Once = Once::new();
    CAUGHT.call_once(|| {
        let caught = [SIGINT, SIGTERM].into_iter().chain((!ignores_hangup()).then_some(SIGHUP));
        let mut signals = Signals::new(caught).expect("these signals can be caught");
        thread::spawn(move || {
            let first = OnceLock::new();
            for _ in &mut signals {
                REQUESTED.store(true, Ordering::Relaxed);
                if first.get_or_init(Instant::now).elapsed() > ECHO {
                    std::process::exit(130);
                }
            }
        });
    });
}

pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

/// The result of a long computation, or `None` as soon as a signal comes. The computation is then
/// abandoned on its thread, and ends with the process.
pub fn unless_interrupted<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    let (sender, result) = mpsc::channel();
    let worker = thread::spawn(move || drop(sender.send(work())));
    loop {
        match result.recv_timeout(POLL) {
            Ok(result) => return Some(result),
            Err(RecvTimeoutError::Timeout) if requested() => return None,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => std::panic::resume_unwind(worker.join().err()?),
        }
    }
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
