//! What the scenario's tasks cost executors and driver, and the search for its highest add rate.

use std::time::Duration;

use castally_results::Unit;
use castally_scenario::{
    Accumulator, Action, Broadcast, Job, Rate, Scenario, Size, Span, Step, Strategy, data::Data,
};

use super::{Calibrator, sample::Sample};
use crate::{
    failure::Failure,
    plan::calibration::{JobCosts, Merging, Probe},
};

/// A generated input is cut to about this many records, in tasks of the scenario's own size.
const RECORDS: u64 = 2_000_000;
const QUICK_RECORDS: u64 = 20_000;
const TABLE_BYTES: u64 = 16 << 20;
/// A probe is cut short at this many records, since the oracle goes over each of them.
const PROBE_RECORDS: f64 = 20e6;
const PROBE_BATCHES: f64 = 10.0;
/// The search ends when the rates that hold and fail are this close.
const PRECISION: f64 = 1.15;

/// The scenario's job, cut down to a short run without faults.
pub struct OwnJob {
    scenario: Scenario,
    data: Data,
    /// How many times larger the scenario's own tasks are.
    scale: f64,
}

fn bare(calibrator: &Calibrator) -> Scenario {
    let mut settings = calibrator.subject.written(calibrator.on_spark);
    settings.block_size = None;
    if !calibrator.on_spark {
        settings.strategy = Strategy::Pipeline;
    }
    calibrator.bare(settings, calibrator.site(calibrator.executors(), None))
}

/// Reads the job's files, so that bad input shows before anything starts.
pub fn own(calibrator: &mut Calibrator, sample: Option<&Sample>) -> Result<OwnJob, Failure> {
    let (subject, mut scenario) = (calibrator.subject, bare(calibrator));
    let own = &subject.scenario;
    let (sent, most) =
        (scenario.broadcasts.pop_first(), if calibrator.quick { 1 << 10 } else { TABLE_BYTES });
    let sent = sent.map(|(_, table)| table).unwrap_or_default();
    let table = |(name, table): (&String, &Broadcast)| {
        let Broadcast { file, escape, key, lookup_by, shape, .. } = table.clone();
        let size = Size(table.size.0.min(most));
        (
            name.clone(),
            Broadcast { file, escape, key, lookup_by, shape, size, entries: None, ..sent.clone() },
        )
    };
    scenario.broadcasts = own.broadcasts.iter().map(table).collect();
    (scenario.input, scenario.accumulators) = (own.input.clone(), own.accumulators.clone());
    let adds = own.job.actions.iter().find(|it| matches!(it, Action::Foreach { .. }));
    scenario.job = Job {
        steps: own.job.steps.clone(),
        actions: match own.job.branches.is_empty() {
            true => vec![adds.cloned().unwrap_or(Action::Count)],
            false => own.job.actions.clone(),
        },
        branches: own.job.branches.clone(),
        lookup: own.job.lookup,
        accumulator_limit: own.job.accumulator_limit,
        ..Job::default()
    };
    let mut scale = 1.0;
    if own.input.file.is_none() {
        let all = if calibrator.quick { QUICK_RECORDS } else { RECORDS };
        let (partitions, executors) =
            (u64::from(own.input.partitions), calibrator.executors().into());
        let asked = own.input.records.div_ceil(partitions).max(1);
        let each = asked.min(all / 4);
        let tasks = (all / each).min(64).min(partitions).next_multiple_of(executors);
        (scenario.input.records, scenario.input.partitions) = (each * tasks, tasks as u32);
        scale = asked as f64 / each as f64;
    }
    calibrator.accepts(&scenario)?;
    let mut data = calibrator.data(&scenario)?;
    if let Some((name, sample)) = subject.table.as_ref().zip(sample)
        && data.tables[name][0].bytes() > sample.part(1.0).bytes()
    {
        data.tables.insert(name.clone(), vec![sample.part(1.0)]);
    }
    Ok(OwnJob { scenario, data, scale })
}

pub fn measure(calibrator: &mut Calibrator, own: OwnJob) -> Result<JobCosts, Failure> {
    let mut empty = bare(calibrator);
    empty.input.partitions = if calibrator.quick || calibrator.on_spark { 200 } else { 10_000 };
    let data = calibrator.data(&empty)?;
    let idle = calibrator.run("empty tasks", &empty, &data)?;
    let busy = idle.get("job.time").min(idle.find("driver.cpu").unwrap_or(f64::INFINITY));
    let driver_per_task = busy / f64::from(empty.input.partitions);

    let ran = calibrator.run("the scenario's job", &own.scenario, &own.data)?;
    let (time, tasks) = (ran.get("job.time"), ran.get("job.attempts").max(1.0));
    let executors = calibrator.executors();
    let mut costs = JobCosts {
        executors,
        task_time: time * f64::from(executors).min(tasks) / tasks * own.scale,
        executor_start: idle.get("cluster.start"),
        driver_per_task,
        merging: None,
    };
    if !own.scenario.accumulators.is_empty() {
        costs.merging = Some(Merging {
            state: calibrator.traffic(&own.scenario, &own.data)? / tasks,
            merge_per_byte: merge_per_byte(calibrator, driver_per_task)?,
            add_latency: calibrator.subject.scenario.plan.add_latency.0.as_secs_f64(),
            probes: probes(calibrator, &own, own.data.input.rows as f64 / time)?,
        });
    }
    Ok(costs)
}

/// More partitions of one count by key send the driver more bytes for the same final value.
fn merge_per_byte(calibrator: &mut Calibrator, driver_per_task: f64) -> Result<f64, Failure> {
    let mut scenario = bare(calibrator);
    scenario.input.records = if calibrator.quick { QUICK_RECORDS } else { RECORDS / 2 };
    scenario.job.steps = vec![Step::Add { accumulators: vec![0] }];
    let (kind, of) = ("count-by-key".into(), Some(scenario.input.key.name()));
    scenario.accumulators = vec![Accumulator { kind, of, ..Accumulator::default() }];
    let data = calibrator.data(&scenario)?;
    let mut in_parts = |partitions: u32| -> Result<(f64, f64), Failure> {
        scenario.input.partitions = partitions;
        let cpu = calibrator.run("merges", &scenario, &data)?.get("driver.cpu");
        Ok((cpu - driver_per_task * f64::from(partitions), calibrator.traffic(&scenario, &data)?))
    };
    let (few, many) = (in_parts(2)?, in_parts(32)?);
    Ok(((many.0 - few.0) / (many.1 - few.1)).max(0.0))
}

/// Paces the job at rates that close in on the highest that holds `plan.add_latency`.
fn probes(
    calibrator: &mut Calibrator,
    own: &OwnJob,
    unpaced_rate: f64,
) -> Result<Vec<Probe>, Failure> {
    let (asked, mut scenario) = (&calibrator.subject.scenario, own.scenario.clone());
    let target = asked.plan.add_latency.0.as_secs_f64();
    scenario.measure.samples = 1;
    scenario.input.partitions = scenario.cluster.executors;
    // A record waits for its batch to fill, so a batch must be shorter than the target.
    let interval = asked.job.batch_interval.0.as_secs_f64().min(target / 2.0).max(1e-3);
    let longest = if calibrator.quick { 0.1 } else { 0.5 };
    let steps = if calibrator.quick { 2 } else { 8 };
    let probe = |rate: f64| {
        let duration = (PROBE_RECORDS / rate).clamp(0.05, longest);
        let batch_interval = interval.min(duration / PROBE_BATCHES);
        let span = |seconds| Span(Duration::from_secs_f64(seconds));
        (scenario.job.duration, scenario.job.batch_interval) =
            (span(duration), span(batch_interval));
        scenario.job.add_rate = Some(Rate(rate));
        let what = format!("adds at {}", Unit::PerSecond.show(rate));
        let ran = calibrator.run(&what, &scenario, &own.data)?;
        let latency_p99 = ran.get("accumulator.latency_p99");
        Ok(Probe { rate, batch_interval, latency_p99, sustained: ran.get("job.sustained") >= 1.0 })
    };
    if own.data.input.rows == 0 {
        return Ok(Vec::new());
    }
    search(unpaced_rate / 2.0, target, steps, probe)
}

/// Doubles from `first` while a rate holds, falls while it does not, then halves the gap.
fn search(
    first: f64,
    latency: f64,
    steps: usize,
    mut probe: impl FnMut(f64) -> Result<Probe, Failure>,
) -> Result<Vec<Probe>, Failure> {
    const LEAST_RATE: f64 = 1000.0;
    let (mut probes, mut held, mut failed) = (Vec::new(), None::<f64>, None::<f64>);
    while probes.len() < steps {
        let rate = match (held, failed) {
            (None, None) => first.max(LEAST_RATE),
            (Some(held), None) => 2.0 * held,
            (None, Some(failed)) if failed > LEAST_RATE => {
                (failed / 4f64.powi(probes.len() as i32)).max(LEAST_RATE)
            }
            (Some(held), Some(failed)) if failed > held * PRECISION => (held * failed).sqrt(),
            _ => break,
        };
        let seen = probe(rate.round())?;
        *if seen.holds(latency) { &mut held } else { &mut failed } = Some(seen.rate);
        probes.push(seen);
    }
    Ok(probes)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The highest rate that a search finds, if those up to `limit` hold.
    fn found(limit: f64) -> Option<f64> {
        let probe = |rate| {
            let latency_p99 = if rate <= limit { 0.05 } else { 0.2 };
            Ok(Probe { rate, batch_interval: 0.02, latency_p99, sustained: true })
        };
        let probes = search(1e6, 0.1, 8, probe).unwrap();
        probes.iter().filter(|it| it.holds(0.1)).map(|it| it.rate).reduce(f64::max)
    }

    #[test]
    fn the_search_closes_in_on_the_limit_from_either_side() {
        for limit in [3e4, 7e5, 1.7e6, 9e6] {
            let rate = found(limit).unwrap();
            assert!(rate <= limit && rate * PRECISION >= limit, "{rate} for {limit}");
        }
        assert_eq!(found(10.0), None);
    }
}
