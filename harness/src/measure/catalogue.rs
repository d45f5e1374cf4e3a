//! Every metric that a point can have.

use castally_results::{Better, Unit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MetricInfo {
    pub name: &'static str,
    pub unit: Unit,
    pub better: Better,
    pub description: &'static str,
}

macro_rules! metrics {
    ($($name:literal $unit:ident $better:ident $description:literal)*) => {
        &[$(MetricInfo {
            name: $name,
            unit: Unit::$unit,
            better: Better::$better,
            description: $description,
        }),*]
    };
}

/// A point has only those that apply to it.
pub const METRICS: &[MetricInfo] = metrics! {
    "broadcast.ready" Seconds Lower
        "From the call to broadcast until every executor has answered a lookup, over all tables"
    "broadcast.encode" Seconds Lower "Encoding on the driver, which overlaps the transfer"
    "broadcast.transfer" Seconds Lower "Moving the blocks to every executor"
    "broadcast.decode" Seconds Lower "Decoding on an executor, which overlaps the transfer"
    "broadcast.encoded_bytes" Bytes Lower "The size of the encoded tables"
    "broadcast.driver_bytes" Bytes Lower "Bytes of blocks that the driver sent"
    "broadcast.peer_bytes" Bytes Neither "Bytes of blocks that executors sent to each other"
    "broadcast.block_size" Bytes Neither "The block size in use, or the largest of several"
    "broadcast.reload_delay" Seconds Lower
        "The median time from the start of a reload until a window uses the new version"
    "job.time" Seconds Lower "From the start of the first action to the end of the last"
    "job.tasks_per_second" PerSecond Higher "Attempts that succeeded, over `job.time`"
    "job.attempts" Count Lower "Task attempts, however they ended"
    "job.retries" Count Lower "Attempts after a task's first, speculative ones included"
    "job.wasted_time" Seconds Lower "Time in attempts that failed, were lost or were discarded"
    "job.asked_rate" PerSecond Neither "Records a second that `job.add_rate` asked for"
    "job.achieved_rate" PerSecond Higher
        "Records that fell due, over the time until the last was committed"
    "job.sustained" Count Neither "1 if the backlog of a paced job did not grow, else 0"
    "task.latency_p50" Seconds Lower "The median time of an attempt that succeeded"
    "task.latency_p99" Seconds Lower "The 99th percentile of the same"
    "accumulator.adds_per_second" PerSecond Higher "Adds that count, over `job.time`"
    "accumulator.latency_p50" Seconds Lower
        "In a paced job, the median time from when a record is due until its batch is committed"
    "accumulator.latency_p99" Seconds Lower "The 99th percentile of the same"
    "driver.cpu" Seconds Lower "CPU time of the driver during a sample"
    "driver.peak_memory" Bytes Lower "The driver's highest resident memory"
    "executor.cpu" Seconds Lower "CPU time of all executors together during a sample"
    "executor.peak_memory" Bytes Lower "The highest resident memory of any executor"
    "network.messages" Count Lower "Messages between hosts"
    "network.bytes" Bytes Lower "Bytes between hosts"
    "cluster.start" Seconds Lower "Starting the driver and executors, which no other time includes"
};
