//! The highest add rate, and when the driver cannot merge as fast as tasks finish.

use castally_scenario::Plan;
use serde::Serialize;

use super::accuracy::Basis;
use crate::plan::{
    calibration::{JobCosts, Probe},
    case::Site,
};

#[derive(Serialize)]
pub struct Adds {
    /// The fastest real run that held the latency target, on the calibration's cluster.
    pub highest: Option<Probe>,
    /// The slowest above it that did not.
    pub failed: Option<Probe>,
    /// What a task of the scenario's job exchanges with the driver.
    pub state: f64,
    /// Of the figures above. Those below have the basis of the clusters.
    pub basis: Basis,
    /// The most results of that size that the driver takes in a second.
    pub results_per_second: f64,
    /// How many of the scenario's tasks, running at once, deliver that many.
    pub tasks_at_once: f64,
    pub clusters: Vec<MergeLoad>,
}

#[derive(Serialize)]
pub struct MergeLoad {
    pub executors: u32,
    pub tasks_at_once: u64,
    /// The share of the driver that they ask for. Past 1, it is the limit.
    pub driver_load: f64,
    /// The state of each task at which that share is 1. `None` if it is past 1 without any.
    pub largest_state: Option<f64>,
    /// How long tasks with the scenario's state must be, for the share to stay under 1.
    pub shortest_task: f64,
    pub basis: Basis,
}

impl Adds {
    pub fn of(target: &Plan, job: &JobCosts) -> Option<Self> {
        let merging = job.merging.as_ref()?;
        let latency = target.add_latency.0.as_secs_f64();
        let by_rate = |left: &Probe, right: &Probe| left.rate.total_cmp(&right.rate);
        let probes = || merging.probes.iter().copied();
        let highest = probes().filter(|probe| probe.holds(latency)).max_by(by_rate);
        let is_above = |probe: &Probe| highest.is_none_or(|highest| probe.rate > highest.rate);

        // The driver's link takes in one delta while its processor merges another.
        let link = Site::planned(target, 1).goodput();
        let per_result = (job.driver_per_task + merging.merge_per_byte * merging.state)
            .max(merging.state / link);
        let load = |&executors: &u32| {
            let tasks_at_once = u64::from(executors) * u64::from(target.cores);
            let allowance = job.task_time / tasks_at_once as f64;
            let spare = allowance - job.driver_per_task;
            MergeLoad {
                executors,
                tasks_at_once,
                driver_load: per_result / allowance,
                largest_state: (spare > 0.0)
                    .then(|| (spare / merging.merge_per_byte).min(allowance * link)),
                shortest_task: per_result * tasks_at_once as f64,
                basis: Basis::Extrapolated,
            }
        };
        Some(Self {
            highest,
            failed: probes().filter(is_above).min_by(by_rate),
            state: merging.state,
            basis: Basis::Measured,
            results_per_second: 1.0 / per_result,
            tasks_at_once: (job.task_time / per_result).floor(),
            clusters: target.executors.iter().map(load).collect(),
        })
    }
}
