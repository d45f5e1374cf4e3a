//! Counts the instructions of this thread's samples, by what the engine is doing.

use std::{
    cell::RefCell,
    io,
    path::{Path, PathBuf},
};

use castally_engine::Activity;

use super::callgrind::{self, Request};

/// One sample's instructions, in the order of [`castally_gate::INSTRUCTION_METRICS`].
pub type Counts = [u64; 3];

enum Source {
    Hardware(perf_event::Counter),
    Callgrind { folder: PathBuf, dumps: u64 },
}

struct Counter {
    source: Source,
    counts: io::Result<Counts>,
}

thread_local!(static COUNTER: RefCell<Option<Counter>> = const { RefCell::new(None) });

/// Whether this process may count its own instructions in the processor.
pub fn has_hardware_counter() -> bool {
    // With two kinds of core, a counter stops whenever the thread moves to the other kind.
    let is_hybrid = Path::new("/sys/bus/event_source/devices/cpu_atom").exists();
    let counts = |mut source: Source| {
        source.restart(true)?;
        source.read()
    };
    !is_hybrid && Source::hardware().and_then(counts).is_ok_and(|count| count > 0)
}

/// Counts the part of `sample` that the backend marks as an [`Activity`]. With `dumps`, this
/// process runs under callgrind, which writes to that folder.
pub fn count<T>(dumps: Option<&Path>, sample: impl FnOnce() -> T) -> io::Result<(T, Counts)> {
    // Callgrind numbers its dumps through the life of the process, so the source is kept.
    let source = match (COUNTER.take(), dumps) {
        (Some(counter), _) => counter.source,
        (None, Some(folder)) => Source::Callgrind { folder: folder.into(), dumps: 0 },
        (None, None) => Source::hardware()?,
    };
    COUNTER.set(Some(Counter { source, counts: Ok(Counts::default()) }));
    Activity::watch(Some(on_change));
    let outcome = sample();
    Activity::watch(None);
    let take = |counter: &mut Counter| std::mem::replace(&mut counter.counts, Ok([0; 3]));
    let counts = COUNTER.with_borrow_mut(|counter| counter.as_mut().map(take));
    Ok((outcome, counts.expect("it was set above")?))
}

fn on_change(ended: Option<Activity>, _: Option<Activity>) {
    COUNTER.with_borrow_mut(|counter| {
        let Some(counter) = counter else { return };
        if let Err(error) = counter.change(ended) {
            counter.counts = Err(error);
        }
    });
}

impl Counter {
    fn change(&mut self, ended: Option<Activity>) -> io::Result<()> {
        if let (Some(ended), Ok(counts)) = (ended, &mut self.counts) {
            let part = match ended {
                Activity::Encoding => 0,
                Activity::Decoding => 1,
                Activity::Running => 2,
            };
            counts[part] += self.source.read()?;
        }
        // Restarting leaves out the instructions that reading took.
        self.source.restart(ended.is_none())
    }
}

impl Source {
    /// By default it counts the calling thread's instructions outside the kernel.
    fn hardware() -> io::Result<Self> {
        let instructions = perf_event::events::Hardware::INSTRUCTIONS;
        perf_event::Builder::new().kind(instructions).build().map(Self::Hardware)
    }

    fn restart(&mut self, is_first: bool) -> io::Result<()> {
        match self {
            Self::Hardware(counter) => counter.enable().and_then(|()| counter.reset()),
            Self::Callgrind { .. } => {
                if is_first {
                    callgrind::request(Request::StartCounting);
                }
                callgrind::request(Request::Zero);
                Ok(())
            }
        }
    }

    fn read(&mut self) -> io::Result<u64> {
        match self {
            Self::Hardware(counter) => match counter.read_count_and_time()? {
                read if read.time_running == read.time_enabled => Ok(read.count),
                _ => Err(io::Error::other("another profiler took the processor's counter")),
            },
            Self::Callgrind { folder, dumps } => {
                *dumps += 1;
                callgrind::dump(folder, *dumps)
            }
        }
    }
}
