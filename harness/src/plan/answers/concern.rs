//! What a plan finds wrong on a cluster, besides a limit that the broadcast breaks.

use serde::Serialize;

use super::{broadcast::BroadcastPlan, faults::Faults, merging::Adds};

/// A few trials in hundreds fail by chance at any usual failure rate.
const TOLERATED_FAILED_JOBS: f64 = 0.01;

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Concern {
    DriverOverloaded { executors: u32, load: f64, task_time_given: bool },
    JobsFail { executors: u32, share: f64 },
    Spills { executors: u32, bytes: f64 },
}

impl Concern {
    /// Those that miss the target come first.
    pub fn all(
        broadcast: Option<&BroadcastPlan>,
        adds: Option<&Adds>,
        faults: &[Faults],
        task_time_given: bool,
    ) -> Vec<Self> {
        let loads = adds.iter().flat_map(|adds| &adds.clusters).filter(|it| it.driver_load > 1.0);
        let overloaded = loads.map(|it| Self::DriverOverloaded {
            executors: it.executors,
            load: it.driver_load,
            task_time_given,
        });
        let failing = faults.iter().filter(|it| it.failed_jobs > TOLERATED_FAILED_JOBS);
        let failing =
            failing.map(|it| Self::JobsFail { executors: it.executors, share: it.failed_jobs });
        let clusters = broadcast
            .iter()
            .flat_map(|plan| if plan.written.is_empty() { &plan.clusters } else { &plan.written });
        let spilling = clusters.filter(|it| it.needs.spilled > 0.0 && it.broken.is_empty());
        let spilling =
            spilling.map(|it| Self::Spills { executors: it.executors, bytes: it.needs.spilled });
        let mut all = Vec::from_iter(overloaded.chain(failing).chain(spilling));
        all.sort_by_key(|it| !it.misses_the_target());
        all
    }

    pub fn executors(&self) -> u32 {
        let (Self::DriverOverloaded { executors, .. }
        | Self::JobsFail { executors, .. }
        | Self::Spills { executors, .. }) = *self;
        executors
    }

    /// A sample job's tasks are far shorter than real ones, so their load is only a warning.
    pub fn misses_the_target(&self) -> bool {
        match *self {
            Self::DriverOverloaded { task_time_given, .. } => task_time_given,
            Self::JobsFail { .. } => true,
            Self::Spills { .. } => false,
        }
    }
}
