//! Every metric that a point can have.

use crate::{Better, Unit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MetricInfo {
    /// Its key in scenarios, results and exports.
    pub name: &'static str,
    /// What tables, charts and findings call it.
    pub words: &'static str,
    pub unit: Unit,
    pub better: Better,
    pub description: &'static str,
}

macro_rules! metrics {
    ($($name:literal $words:literal $unit:ident $better:ident $description:literal)*) => {
        &[$(MetricInfo {
            name: $name,
            words: $words,
            unit: Unit::$unit,
            better: Better::$better,
            description: $description,
        }),*]
    };
}

/// A point has only those that apply to it.
pub const METRICS: &[MetricInfo] = metrics! {
    "broadcast.ready" "broadcast time" Seconds Lower
        "From the call to broadcast until every executor has answered a lookup, over all tables"
    "broadcast.encode" "encoding" Seconds Lower
        "Encoding on the driver, which overlaps the transfer"
    "broadcast.transfer" "transfer" Seconds Lower
        "Moving the blocks to every executor"
    "broadcast.decode" "decoding" Seconds Lower
        "Decoding on an executor, which overlaps the transfer"
    "broadcast.encoded_bytes" "encoded size" Bytes Lower
        "The size of the encoded tables"
    "broadcast.driver_bytes" "bytes from the driver" Bytes Lower
        "Bytes of blocks that the driver sent"
    "broadcast.peer_bytes" "bytes from peers" Bytes Neither
        "Bytes of blocks that executors sent to each other"
    "broadcast.block_size" "block size" Bytes Neither
        "The block size in use, or the largest of several"
    "broadcast.reload_delay" "reload delay" Seconds Lower
        "The median time from the start of a reload until a window uses the new version"
    "job.time" "job time" Seconds Lower
        "From the start of the first action to the end of the last"
    "job.tasks_per_second" "task rate" PerSecond Higher
        "Attempts that succeeded, over `job.time`"
    "job.attempts" "attempts" Count Lower
        "Task attempts, however they ended"
    "job.retries" "retries" Count Lower
        "Attempts after a task's first, speculative ones included"
    "job.wasted_time" "wasted time" Seconds Lower
        "Time in attempts that failed, were lost or were discarded"
    "job.asked_rate" "asked rate" PerSecond Neither
        "Records a second that `job.add_rate` asked for"
    "job.achieved_rate" "achieved rate" PerSecond Higher
        "Records that fell due, over the time until the last was committed"
    "job.sustained" "sustained" Count Neither
        "1 if the backlog of a paced job did not grow, else 0"
    "task.latency_p50" "median task latency" Seconds Lower
        "The median time of an attempt that succeeded"
    "task.latency_p99" "p99 task latency" Seconds Lower
        "The 99th percentile of the time of an attempt that succeeded"
    "accumulator.adds_per_second" "add throughput" PerSecond Higher
        "Adds that count, over `job.time`"
    "accumulator.latency_p50" "median add latency" Seconds Lower
        "In a paced job, the median time from when a record is due until its batch is committed"
    "accumulator.latency_p99" "p99 add latency" Seconds Lower
        "The 99th percentile of the time from when a record is due until its batch is committed"
    "app.time" "application time" Seconds Lower
        "An application's whole command, from its start until its last process ends"
    "app.jobs" "jobs" Count Lower
        "The Spark jobs that an application ran"
    "app.stages" "stages" Count Lower
        "The stages that it ran"
    "app.broadcasts" "broadcasts" Count Lower
        "The broadcasts that it made, those of SQL joins included"
    "app.broadcast_bytes" "broadcast bytes" Bytes Lower
        "The size of those, as they are sent"
    "app.recomputed_partitions" "recomputed partitions" Count Lower
        "Tasks that computed a partition which had been computed before"
    "driver.cpu" "driver CPU time" Seconds Lower
        "CPU time of the driver during a sample"
    "driver.peak_memory" "driver memory" Bytes Lower
        "The driver's highest resident memory"
    "executor.cpu" "executor CPU time" Seconds Lower
        "CPU time of all executors together during a sample"
    "executor.peak_memory" "executor memory" Bytes Lower
        "The highest resident memory of any executor"
    "network.messages" "messages" Count Lower
        "Messages between hosts"
    "network.bytes" "network bytes" Bytes Lower
        "Bytes between hosts"
    "cluster.start" "cluster start" Seconds Lower
        "Starting the driver and executors, which no other time includes"
};
