//! What the operating system and the allocator say of a process, by its own report.

use std::{
    fs, io,
    sync::{Mutex, OnceLock},
    time::Duration,
};

use castally_engine::{Source, Task, TaskError};
use castally_scenario::{Action, LookupBy, Scenario};
use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::{
    Allocator,
    observation::{Leftover, ProcessSeen},
    program::{Environment, Halt, digest_cpu},
};

/// Room for queues that have grown, and for the buffers of one connection.
const SPARE_BYTES: u64 = 128 << 10;
const BYTES_PER_CONNECTION: u64 = 40 << 10;

/// Asks a process about itself.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Examine {
    /// Loads the data, and starts counting CPU time and peak memory.
    Begin,
    End,
    Leaks,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Vitals {
    pub process: ProcessSeen,
    /// Since the process had loaded its data.
    growth: Usage,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Usage {
    heap_bytes: u64,
    threads: u64,
    descriptors: u64,
}

static BASELINE: OnceLock<Usage> = OnceLock::new();
static CPU_AT_BEGIN: Mutex<Duration> = Mutex::new(Duration::ZERO);

impl Examine {
    pub fn here(self, executor: Option<u32>, environment: &Environment) -> io::Result<Vitals> {
        // The driver reads the input only to rank the records of a `top`.
        let ranks = environment.scenario.job.actions.iter().any(|it| matches!(it, Action::Top(_)));
        if executor.is_some() || ranks {
            environment.input()?;
        }
        if environment.scenario.job.lookup == LookupBy::ShuffleJoin && executor.is_some() {
            environment.tables.values().flatten().try_for_each(|table| table.kept().map(drop))?;
        }
        if executor.is_some() {
            environment.index_found_tables()?;
        }
        let baseline = *BASELINE.get_or_init(usage);
        let cpu = Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap_or_default();
        let cpu = cpu.saturating_sub(digest_cpu());
        let mut cpu_at_begin =
            CPU_AT_BEGIN.lock().map_err(|_| io::Error::other("an examination panicked"))?;
        let mut vitals = Vitals {
            process: ProcessSeen {
                executor,
                cpu: cpu.saturating_sub(*cpu_at_begin),
                peak_memory: 0,
            },
            growth: Usage::default(),
        };
        match self {
            Self::Begin => {
                *cpu_at_begin = cpu;
                // This resets the kernel's high-water mark of resident memory.
                let _ = fs::write("/proc/self/clear_refs", "5");
            }
            Self::End => vitals.process.peak_memory = peak_memory(),
            Self::Leaks => {
                let now = usage();
                vitals.growth = Usage {
                    heap_bytes: now.heap_bytes.saturating_sub(baseline.heap_bytes),
                    threads: now.threads.saturating_sub(baseline.threads),
                    descriptors: now.descriptors.saturating_sub(baseline.descriptors),
                };
            }
        }
        Ok(vitals)
    }
}

impl Source for Examine {
    type Out = Vitals;

    fn open<'t>(self, task: &'t Task) -> Result<impl Iterator<Item = Vitals> + 't, TaskError> {
        Ok(std::iter::once(self.here(Some(task.executor()), task.resident()?)?))
    }
}

fn with_this_process<T: Default>(
    what: ProcessRefreshKind,
    read: impl FnOnce(&sysinfo::Process) -> T,
) -> T {
    let (Ok(pid), Ok(mut system)) = (sysinfo::get_current_pid(), System::new()) else {
        return T::default();
    };
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, what);
    system.process(pid).map(read).unwrap_or_default()
}

fn usage() -> Usage {
    let heap_bytes = Allocator::bytes_in_use();
    with_this_process(ProcessRefreshKind::nothing().with_tasks(), |process| Usage {
        heap_bytes,
        threads: process.tasks().map_or(0, |tasks| tasks.len() as u64),
        descriptors: process.open_files().unwrap_or(0) as u64,
    })
}

/// Sampling misses peaks, so on Linux the kernel's own high-water mark counts too.
fn peak_memory() -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kibibytes = status.lines().find_map(|line| {
        line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<u64>().ok()
    });
    let resident = with_this_process(
        ProcessRefreshKind::nothing().without_tasks().with_memory(),
        sysinfo::Process::memory,
    );
    resident.max(kibibytes.unwrap_or(0) << 10)
}

/// What processes hold beyond their start and their connections. Threads and sockets take a
/// moment to end, so it looks again for a while before it believes a leak.
pub(super) fn leftovers(
    examine: impl Fn() -> Result<Vec<Vitals>, Halt>,
    scenario: &Scenario,
) -> Result<Vec<Leftover>, Halt> {
    let mut pause = Duration::from_millis(1);
    loop {
        let leftovers: Vec<Leftover> = examine()?
            .iter()
            .flat_map(|vitals| vitals.excess(scenario.cluster.executors))
            .collect();
        if leftovers.is_empty() || pause > Duration::from_secs(1) {
            return Ok(leftovers);
        }
        std::thread::sleep(pause);
        pause *= 2;
    }
}

impl Vitals {
    fn excess(&self, executors: u32) -> Vec<Leftover> {
        // An executor may open a connection to each peer and accept one from each.
        let (holder, connections) = match self.process.executor {
            Some(executor) => (format!("executor {executor}"), 2 * u64::from(executors - 1)),
            None => ("the driver".to_owned(), 0),
        };
        let figures = [
            (
                "bytes of heap",
                self.growth.heap_bytes,
                SPARE_BYTES + connections * BYTES_PER_CONNECTION,
            ),
            ("threads", self.growth.threads, 2 * connections),
            ("file descriptors", self.growth.descriptors, connections),
        ];
        let excess = figures.into_iter().filter(|(_, grown, allowed)| grown > allowed);
        excess
            .map(|(what, count, _)| Leftover { holder: holder.clone(), what: what.into(), count })
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn excess(executor: Option<u32>, growth: Usage) -> Vec<String> {
        let process = ProcessSeen { executor, cpu: Duration::ZERO, peak_memory: 0 };
        Vitals { process, growth }.excess(3).into_iter().map(|leftover| leftover.what).collect()
    }

    #[test]
    fn growth_beyond_an_executors_connections_is_a_leak() {
        let connections = Usage { heap_bytes: 200 << 10, threads: 8, descriptors: 4 };
        assert_eq!(excess(Some(0), connections), [""; 0]);
        assert_eq!(excess(None, connections), ["bytes of heap", "threads", "file descriptors"]);
        assert_eq!(excess(Some(0), Usage { threads: 9, ..connections }), ["threads"]);
    }

    #[test]
    fn the_system_sees_threads_and_descriptors() {
        let files: Vec<_> = (0..200).map(|_| tempfile::tempfile().unwrap()).collect();
        let gate = std::sync::Barrier::new(41);
        let seen = std::thread::scope(|scope| {
            (0..40).for_each(|_| _ = scope.spawn(|| gate.wait()));
            (usage(), gate.wait()).0
        });
        assert!(seen.threads >= 40 && seen.descriptors >= files.len() as u64);
    }
}
