//! Draws the faults and the cluster of each trial.
//!
//! Each trial turns on only some kinds of fault (swarm testing: Groce et al., 2012). With all of
//! them always on, the disruptive ones would hide the states that the subtle ones need.

use std::time::Duration;

use castally_engine::{
    Random,
    fault::{Fault, FaultKind, Moment, Target},
};
use castally_scenario::{BlockSize, LinkRate, LookupBy, Scenario, Size, Span, Step, Strategy};

use super::scale::reads_files;

/// This many trials in a row share their generated data, and so the oracle's work.
pub(super) const TRIALS_PER_DATA: u64 = 1024;
/// How many sets of generated data a search cycles through.
const DATA_SEEDS: u64 = 256;
/// Shorter than the longer fault, so that some pauses outlast it and some do not.
const SHORT_EXECUTOR_TIMEOUT: Span = Span::millis(100);
const FAULT_DURATIONS: [Duration; 2] = [Duration::from_millis(5), Duration::from_millis(200)];
/// How often a kind that is on should fire in a trial, roughly.
const FIRINGS: [f64; 5] = [0.5, 1.0, 1.0, 2.0, 5.0];
const TRIAL_STREAM: u64 = u64::from_be_bytes(*b"chaos   ");

/// What a search may change from trial to trial.
#[derive(Clone, Debug)]
pub struct Variation {
    pub kinds: Vec<FaultKind>,
    /// Executors, cores, partitions and block size.
    pub shape: bool,
    /// Link rate and latency, which cost nothing only in simulation.
    pub network: bool,
}

/// What a scenario lacks for this kind of fault to have a moment, if anything.
pub(super) fn lacks(scenario: &Scenario, kind: FaultKind) -> Option<&'static str> {
    let job = &scenario.job;
    let has_blocks = job.lookup == LookupBy::Broadcast
        && scenario.broadcasts.values().any(|table| table.strategy != Strategy::PerTask);
    let (present, needed) = match kind {
        FaultKind::MergePanic => (!scenario.accumulators.is_empty(), "an accumulator"),
        FaultKind::CacheEviction => (job.steps.contains(&Step::Cache), "a `cache` step"),
        FaultKind::ShuffleLoss => (scenario.job.stages() > 1, "a shuffle"),
        FaultKind::DriverCrash => (scenario.stream.is_some(), "a [stream]"),
        _ if kind.hits_block() => (has_blocks, "a table sent in blocks"),
        _ => (job.max_attempts > 1, "job.max_attempts above 1"),
    };
    (!present).then_some(needed)
}

pub(super) fn jobs(scenario: &Scenario) -> u32 {
    (scenario.segments(1).len() * scenario.job.actions.len()) as u32
}

struct Dice(Random);

impl Dice {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.below(choices.len())]
    }

    fn below(&mut self, bound: u32) -> u32 {
        self.0.below(bound as usize) as u32
    }

    fn happens(&mut self, chance: f64) -> bool {
        self.0.fraction() < chance
    }
}

impl Variation {
    /// Trial `number` of a point, which depends on nothing but the two.
    pub(super) fn trial(&self, point: &Scenario, number: u64) -> Scenario {
        let key = [number as u32, (number >> 32) as u32];
        let mut dice = Dice(Random::keyed(point.seed, TRIAL_STREAM, &key));
        let mut trial = point.clone();
        trial.seed ^= number / TRIALS_PER_DATA % DATA_SEEDS;
        let blocks = if self.shape { vary_shape(&mut trial, &mut dice) } else { 4 };
        // Heartbeats share a link with blocks, and the user's tables can be of any size.
        if self.network && !reads_files(point) {
            let link = dice.pick(&[None, Some(100_000_000), Some(10_000_000_000)]);
            let latency = dice.pick(&[None, Some(100), Some(5_000)]);
            trial.cluster.link = link.map(LinkRate);
            trial.cluster.latency = latency.map(|micros| Span(Duration::from_micros(micros)));
        }
        if dice.happens(0.5) {
            trial.cluster.executor_timeout = SHORT_EXECUTOR_TIMEOUT;
        }
        let speculate_after = dice.pick(&[None, None, Some(1), Some(20)]);
        trial.job.speculate_after = speculate_after.map(Span::millis);
        self.vary_faults(&mut trial, blocks, &mut dice);
        trial
    }

    fn vary_faults(&self, trial: &mut Scenario, blocks: u64, dice: &mut Dice) {
        let mut kinds = self.kinds.clone();
        kinds.retain(|&kind| lacks(trial, kind).is_none());
        dice.0.shuffle(&mut kinds);
        // A merge that panics ends the run, and with it every other check.
        if kinds.len() > 1 && dice.happens(0.5) {
            kinds.retain(|&kind| kind != FaultKind::MergePanic);
        }
        kinds.truncate(dice.pick(&[1, 2, 3, 4, 6, 10, FaultKind::ALL.len()]));

        let (jobs, partitions) = (jobs(trial), trial.input.partitions);
        let attempts = f64::from(jobs) * f64::from(trial.job.stages()) * f64::from(partitions);
        let arrivals = (blocks * u64::from(trial.cluster.executors)) as f64;
        let phases = 4.0 * f64::from(trial.stream.as_ref().map_or(1, |stream| stream.windows));
        let plan = &mut trial.faults;
        plan.seed = dice.0.bits() >> 1;
        plan.duration = dice.pick(&FAULT_DURATIONS);
        plan.script.clear();
        plan.chances.clear();
        for kind in kinds {
            let moments = match kind {
                FaultKind::DriverCrash => phases,
                _ if kind.hits_block() => arrivals,
                _ => attempts,
            };
            plan.chances.insert(kind, (dice.pick(&FIRINGS) / moments).min(0.9));
            // Chance never strikes between two jobs.
            if (kind.disturbs_executor() || kind.drops_partition()) && jobs > 1 && dice.happens(0.3)
            {
                let target = if kind.drops_partition() {
                    Target::Partition(dice.below(partitions))
                } else {
                    Target::Executor(dice.below(trial.cluster.executors))
                };
                let moment = Moment::AfterJob { job: dice.below(jobs - 1) };
                plan.script.push(Fault { kind, moment, target, duration: plan.duration });
            }
        }
    }
}

/// Returns roughly how many blocks a table now has.
fn vary_shape(trial: &mut Scenario, dice: &mut Dice) -> u64 {
    trial.cluster.executors = 1 + dice.below(trial.cluster.executors.clamp(4, 8));
    trial.cluster.cores = 1 + dice.below(trial.cluster.cores.clamp(2, 4));
    trial.input.partitions = 1 + dice.below(trial.input.partitions.clamp(4, 16));
    let blocks = dice.pick(&[1, 2, 4, 8]);
    for table in trial.broadcasts.values_mut().filter(|table| table.file.is_none()) {
        let bytes = table.entries.map_or(table.size.0, |entries| entries * 32);
        table.block_size = match blocks {
            1 => BlockSize::Auto,
            _ => BlockSize::Fixed(Size((bytes / blocks).max(64))),
        };
    }
    blocks
}
