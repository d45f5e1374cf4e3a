//! `--quick`: shrinks a scenario to a smoke test, without making its expectations wrong.

use std::collections::BTreeSet;

use castally_engine::fault::Moment;

use crate::{Allowed, MetricUnit, Rate, Scenario, Size, Span, table_key};

/// An input up to this size is left alone, so that its counts stay the ones that its author knows.
const SMALL_INPUT: u64 = 100_000;
const RECORDS: u64 = 20_000;
const PARTITIONS: u32 = 256;
const TABLE_BYTES: u64 = 1 << 20;
/// One table, summed over every executor and version.
const CLUSTER_BYTES: u64 = 8 << 20;
const WINDOWS: u32 = 12;
const DURATION: Span = Span::millis(200);

/// What `--quick` did, over one point or many.
#[derive(Default)]
pub(crate) struct Cuts {
    pub keys: BTreeSet<String>,
    pub thresholds: BTreeSet<String>,
}

impl Cuts {
    fn cap<T: PartialOrd>(&mut self, key: &str, value: &mut T, most: T) {
        if *value > most {
            *value = most;
            self.keys.insert(key.into());
        }
    }

    pub fn extend(&mut self, other: Self) {
        self.keys.extend(other.keys);
        self.thresholds.extend(other.thresholds);
    }

    /// What the user must know to read the results of a sweep over `axes`.
    pub fn warnings(&self, axes: &[String]) -> Vec<String> {
        let join = |names: Vec<&str>| (!names.is_empty()).then(|| names.join(", "));
        let swept = join(
            axes.iter().filter(|axis| self.keys.contains(*axis)).map(String::as_str).collect(),
        );
        let unchecked = join(self.thresholds.iter().map(String::as_str).collect());
        let swept = swept.map(|axes| {
            format!(
                "--quick scales down {axes}: points keep their \
             labels but run on less, so do not compare their figures"
            )
        });
        let unchecked =
            unchecked.map(|metrics| format!("--quick does not check the thresholds on {metrics}"));
        swept.into_iter().chain(unchecked).collect()
    }
}

pub(crate) fn shrink(scenario: &mut Scenario) -> Cuts {
    let mut cuts = Cuts::default();
    (scenario.measure.rounds, scenario.measure.warmup, scenario.measure.samples) = (1, 0, 1);
    let expect = &scenario.expect;
    let names_a_value =
        expect.accumulators.values().any(|allowed| matches!(allowed, Allowed::Number(_)));
    // An expected number depends on all the data, and so may an expected failure.
    if !names_a_value && expect.failure.is_none() {
        shrink_job(scenario, &mut cuts);
        shrink_tables(scenario, &mut cuts);
    }
    let is_cut = !cuts.keys.is_empty();
    let unchecked = scenario.expect.thresholds.extract_if(.., |threshold| {
        is_cut || matches!(threshold.unit, MetricUnit::Seconds | MetricUnit::PerSecond)
    });
    cuts.thresholds.extend(unchecked.map(|threshold| threshold.metric));
    cuts
}

fn shrink_job(scenario: &mut Scenario, cuts: &mut Cuts) {
    let Scenario { input, job, stream, broadcasts, faults, .. } = scenario;
    if input.file.is_none() && input.records > SMALL_INPUT {
        cuts.cap("input.records", &mut input.records, RECORDS);
    }
    // A script names partitions, jobs and windows, which must go on existing.
    if faults.script.is_empty() {
        cuts.cap("input.partitions", &mut input.partitions, PARTITIONS);
        if job.add_rate.is_some() {
            cuts.cap("job.duration", &mut job.duration, DURATION);
        }
        if let Some(stream) = stream.as_mut().filter(|stream| stream.windows > WINDOWS) {
            cuts.cap("stream.windows", &mut stream.windows, WINDOWS);
            for (name, table) in broadcasts {
                let key = format!("{}.reload_every", table_key(name));
                cuts.cap(&key, &mut table.reload_every, Some(WINDOWS / 3));
            }
        }
    }
    if let Some(rate) = &mut job.add_rate {
        let most = (SMALL_INPUT as f64 / job.duration.0.as_secs_f64()).ceil();
        cuts.cap("job.add_rate", rate, Rate(most));
    }
}

fn shrink_tables(scenario: &mut Scenario, cuts: &mut Cuts) {
    if scenario.faults.script.iter().any(|fault| matches!(fault.moment, Moment::Block { .. })) {
        return;
    }
    let (executors, segments) = (u64::from(scenario.cluster.executors), scenario.segment_count());
    for (name, table) in scenario.broadcasts.iter_mut().filter(|(_, table)| table.file.is_none()) {
        let versions = table.reload_every.map_or(1, |every| segments.div_ceil(every.into()));
        let bytes = (CLUSTER_BYTES / (executors * versions)).clamp(1 << 10, TABLE_BYTES);
        let (key, entries) = (table_key(name), bytes / table.entry_bytes());
        match &mut table.entries {
            Some(count) => cuts.cap(&format!("{key}.entries"), count, entries),
            None => cuts.cap(&format!("{key}.size"), &mut table.size, Size(bytes)),
        }
    }
}
