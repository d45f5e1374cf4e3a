//! Asks each executor for a digest of its copy of a table, outside every timing.

use std::{
    sync::atomic::{AtomicU64, Ordering},
    time::Duration,
};

use castally_engine::{Registry, Source, Task, TaskError};
use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};

use super::payload::{self, Handle};
use crate::observation::CopySeen;

static CPU_NANOS: AtomicU64 = AtomicU64::new(0);

/// The CPU time that this process has spent on digests, which is no part of any job.
pub fn digest_cpu() -> Duration {
    Duration::from_nanos(CPU_NANOS.load(Ordering::Relaxed))
}

fn thread_cpu() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default()
}

/// Adds the forms of a table, and the task that digests them.
pub(super) fn register(registry: Registry) -> Registry {
    payload::register(registry).source::<Copies>()
}

/// Digests each of these shards that the executor holds, and fetches none.
#[derive(Serialize, Deserialize)]
pub(super) struct Copies(pub Vec<Handle>);

impl Source for Copies {
    type Out = CopySeen;

    fn open<'t>(self, task: &'t Task) -> Result<impl Iterator<Item = CopySeen> + 't, TaskError> {
        let (began, executor, mut copies) = (thread_cpu(), task.executor(), Vec::new());
        for (shard, handle) in (0..).zip(&self.0) {
            copies.extend(handle.held(task)?.map(|it| CopySeen {
                executor,
                shard,
                digest: it.digest(),
            }));
        }
        CPU_NANOS.fetch_add((thread_cpu() - began).as_nanos() as u64, Ordering::Relaxed);
        Ok(copies.into_iter())
    }
}
