//! Counts the executors, and tells those that were lost from those that the driver gave back.

use std::collections::HashSet;

use crate::Work;

#[derive(Default)]
pub(crate) struct Executors {
    running: HashSet<String>,
    any_was_added: bool,
}

impl Executors {
    pub fn add(&mut self, id: String, cores: u32, work: &mut Work) {
        self.running.insert(id);
        self.any_was_added = true;
        work.executors = work.executors.max(self.running.len() as u32);
        work.executor_cores = work.executor_cores.max(cores);
    }

    /// Spark also logs the removal of one that never started, or that is already gone.
    pub fn remove(&mut self, id: &str, reason: &str, work: &mut Work) {
        if self.running.remove(id) || !self.any_was_added {
            *(if was_released(reason) {
                &mut work.executors_released
            } else {
                &mut work.executors_lost
            }) += 1;
        }
    }

    /// Whatever goes after the end of the application is not lost.
    pub fn end_application(&mut self) {
        self.running.clear();
    }
}

/// Every other reason is a loss. That includes Kubernetes' "deleted by a user or the framework",
/// which is what an evicted pod gets, and a decommission that the host's owner asked for.
fn was_released(reason: &str) -> bool {
    let reason = reason.trim().trim_end_matches('.');
    // `ExecutorKilled`, on any cluster manager.
    reason.starts_with("Executor killed by driver")
        // `YarnAllocator`, for a container that the driver had released.
        || reason.ends_with("exited from explicit termination request")
        // `ExecutorAllocationManager`, when it decommissions instead of killing.
        || reason.contains("spark scale down")
        // `ExecutorDecommission` with no message: an orderly exit, whoever asked for it.
        || matches!(reason, "Executor decommission" | "Executor decommission:")
        || reason.ends_with("Finished decommissioning")
}
