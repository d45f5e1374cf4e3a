//! Turns one observation into its metrics.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use castally_results::statistics::median;
use castally_scenario::{Fault, FaultKind};
use castally_trace::{Outcome, Trace};

use super::{latency::Latencies, pace::Pace};
use crate::{
    check::Checker,
    observation::{BroadcastSeen, Observation},
};

/// The metrics of one sample, by their names in [`METRICS`](super::METRICS).
pub type Sample = BTreeMap<&'static str, f64>;

#[derive(Default)]
pub(super) struct Figures {
    pub metrics: Sample,
    pub latencies: BTreeMap<&'static str, Latencies>,
}

impl Figures {
    pub fn of(checker: &Checker, observation: &Observation) -> Self {
        let mut figures = Self::default();
        figures.broadcasts(&observation.broadcasts);
        // A stream's driver that is killed from outside takes its attempts with it.
        let has_every_attempt = observation.jobs.first().is_none_or(|job| job.segment == 0);
        if has_every_attempt {
            figures.attempts(&observation.trace);
        }
        // The time of a job that stopped half-way would pass for a fast one.
        if observation.jobs.iter().all(|job| job.result.is_ok()) {
            figures.jobs(checker, observation);
        }
        if !has_every_attempt {
            figures.metrics.retain(|name, _| !name.ends_with("_per_second"));
        }
        figures.processes(observation, checker.scenario.cluster.executor_timeout.0);
        figures.put("network.messages", observation.traffic.map(|it| it.messages as f64));
        figures.put("network.bytes", observation.traffic.map(|it| it.bytes as f64));
        figures
    }

    fn put(&mut self, name: &'static str, value: impl Into<Option<f64>>) {
        self.metrics.extend(value.into().filter(|value| value.is_finite()).map(|it| (name, it)));
    }

    fn broadcasts(&mut self, broadcasts: &[BroadcastSeen]) {
        // A driver that restarts broadcasts its versions again, and `job.time` has the cost of that.
        let (mut versions, mut first_versions) = (BTreeSet::new(), BTreeMap::new());
        let once = broadcasts.iter().filter(|seen| versions.insert((&seen.table, seen.version)));
        let (first, reloads): (Vec<_>, Vec<_>) = once.partition(|seen| {
            *first_versions.entry(&seen.table).or_insert(seen.version) == seen.version
        });
        if first.is_empty() {
            return;
        }
        let time = |part: fn(&BroadcastSeen) -> Option<Duration>| {
            // A table that needs no decoding has no such time, and adds nothing.
            let times = first.iter().filter_map(|seen| part(seen));
            times.reduce(|sum, time| sum + time).map(|sum| sum.as_secs_f64())
        };
        let bytes = |part: fn(&BroadcastSeen) -> Option<u64>| {
            first.iter().map(|seen| part(seen).map(|it| it as f64)).sum::<Option<f64>>()
        };
        self.put("broadcast.ready", time(|seen| Some(seen.ready)));
        self.put("broadcast.encode", time(|seen| seen.encode));
        self.put("broadcast.transfer", time(|seen| seen.transfer));
        self.put("broadcast.decode", time(|seen| seen.decode));
        self.put("broadcast.encoded_bytes", bytes(|seen| seen.encoded_bytes));
        self.put("broadcast.driver_bytes", bytes(|seen| seen.driver_bytes));
        self.put("broadcast.peer_bytes", bytes(|seen| seen.peer_bytes));
        let block_size = first.iter().filter_map(|seen| seen.block_size).max();
        self.put("broadcast.block_size", block_size.map(|size| size as f64));
        let delays: Vec<f64> = reloads.iter().map(|seen| seen.ready.as_secs_f64()).collect();
        self.put("broadcast.reload_delay", median(&delays));
    }

    fn attempts(&mut self, Trace { attempts, .. }: &Trace) {
        if attempts.is_empty() {
            return;
        }
        let (mut latencies, mut wasted) = (Latencies::default(), Duration::ZERO);
        for attempt in attempts {
            let time = attempt.end.saturating_sub(attempt.start);
            match attempt.outcome {
                Outcome::Succeeded => latencies.record(time, 1),
                _ => wasted += time,
            }
        }
        let tasks = BTreeSet::from_iter(attempts.iter().map(|it| (it.job, it.stage, it.partition)));
        self.put("job.attempts", attempts.len() as f64);
        self.put("job.retries", (attempts.len() - tasks.len()) as f64);
        self.put("job.wasted_time", wasted.as_secs_f64());
        self.put("task.latency_p50", latencies.at(0.5));
        self.put("task.latency_p99", latencies.at(0.99));
        self.latencies.insert("task.latency", latencies);
    }

    fn jobs(&mut self, checker: &Checker, observation: &Observation) {
        if observation.jobs.is_empty() {
            return;
        }
        let seconds = observation.job_time.as_secs_f64();
        let tasks = observation.trace.attempts.iter().filter(|it| it.outcome == Outcome::Succeeded);
        let per_second = |count: u64| (count > 0).then(|| count as f64 / seconds);
        self.put("job.time", seconds);
        self.put("job.tasks_per_second", per_second(tasks.count() as u64));
        self.put("accumulator.adds_per_second", per_second(checker.adds(observation)));

        let Some(rate) = checker.scenario.job.add_rate else { return };
        let Some(pace) = Pace::of(rate, checker.oracle.segments(), &observation.jobs) else {
            return;
        };
        self.put("job.asked_rate", rate.0);
        self.put("job.achieved_rate", pace.achieved_rate);
        self.put("job.sustained", f64::from(pace.sustained));
        self.put("accumulator.latency_p50", pace.latencies.at(0.5));
        self.put("accumulator.latency_p99", pace.latencies.at(0.99));
        self.latencies.insert("accumulator.latency", pace.latencies);
    }

    /// A process that died took its usage with it, and that of the others would pass for the whole.
    fn processes(
        &mut self,
        Observation { processes, trace, .. }: &Observation,
        patience: Duration,
    ) {
        let faults = || trace.faults.iter().map(|fired| fired.fault);
        if faults().any(|fault| fault.kind == FaultKind::DriverCrash) {
            return;
        }
        for (is_executor, cpu, memory) in [
            (false, "driver.cpu", "driver.peak_memory"),
            (true, "executor.cpu", "executor.peak_memory"),
        ] {
            let those = || processes.iter().filter(|it| it.executor.is_some() == is_executor);
            if let Some(peak) = those().map(|it| it.peak_memory).max() {
                self.put(cpu, those().map(|it| it.cpu).sum::<Duration>().as_secs_f64());
                self.put(memory, peak as f64);
            }
        }
        let ends_an_executor = |fault: Fault| match fault.kind {
            FaultKind::ExecutorKill | FaultKind::RelayKill | FaultKind::ConnectionReset => true,
            FaultKind::ExecutorPause | FaultKind::NetworkPartition => fault.duration >= patience,
            _ => false,
        };
        if faults().any(ends_an_executor) {
            self.metrics.remove("executor.cpu");
        }
    }
}
