//! Times a fixed piece of work during a run, so that a busy machine can be told from a slow build.

use std::{
    hint::black_box,
    thread,
    time::{Duration, Instant},
};

/// About 10 ms, which is several time slices. Stored results are compared by it, so it is fixed.
const STEPS: u64 = 5_000_000;
const MOST_THREADS: usize = 4;
const PAUSE: Duration = Duration::from_millis(500);
/// How long a JVM is given to finish compiling and collecting after its latest job.
const SETTLING: Duration = Duration::from_millis(300);

#[derive(Default)]
pub(super) struct ReferenceLoop {
    pub seconds: Vec<f64>,
    latest: Option<Instant>,
}

impl ReferenceLoop {
    /// Does nothing if it has just been taken. `beside_spark` says that a Spark application of
    /// ours may still be up, whose own work must not pass for a busy machine.
    pub fn take(&mut self, beside_spark: bool) {
        if self.latest.is_some_and(|latest| latest.elapsed() < PAUSE) {
            return;
        }
        if beside_spark {
            thread::sleep(SETTLING);
        }
        let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
        let began = Instant::now();
        thread::scope(|scope| (0..threads).for_each(|_| _ = scope.spawn(work)));
        self.seconds.push(began.elapsed().as_secs_f64());
        self.latest = Some(Instant::now());
    }
}

/// Marsaglia's xorshift, in which each step waits for the one before.
fn work() {
    let (mut state, mut left) = (black_box(1_u64), STEPS);
    while left > 0 {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        left -= 1;
    }
    black_box(state);
}
