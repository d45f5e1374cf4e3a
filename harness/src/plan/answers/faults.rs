//! What retries and lost executors add to a job, from many seeded trials of its schedule.
//!
//! A percentile needs thousands of trials, so these have only cores, a queue of tasks and a
//! driver that takes in one result at a time. An attempt that fails does so at a random point.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, VecDeque},
};

use castally_engine::Random;
use castally_scenario::Scenario;
use serde::Serialize;

use super::accuracy::Basis;
use crate::plan::{calibration::JobCosts, effort::Effort};

/// A larger cluster is cut down to this many cores.
const MOST_CORES: u32 = 50_000;
const MOST_TASKS: u32 = 100_000;

#[derive(Serialize)]
pub struct Faults {
    pub executors: u32,
    pub tasks: u32,
    pub without_faults: f64,
    /// What faults add to the jobs that finish. `None` if none did.
    pub median: Option<f64>,
    pub p99: Option<f64>,
    /// The share of trials in which a task used up its attempts.
    pub failed_jobs: f64,
    pub trials: u32,
    pub basis: Basis,
}

#[derive(Clone, Copy)]
struct Job {
    executors: u32,
    cores: u32,
    tasks: u32,
    task_time: f64,
    per_result: f64,
    failure_rate: f64,
    loss_rate: f64,
    max_attempts: u32,
    /// Until a lost executor's replacement has started and has the broadcast.
    replacement: f64,
}

impl Faults {
    /// For the scenario's tasks, and at least one for each core of the cluster.
    pub fn of(
        scenario: &Scenario,
        costs: &JobCosts,
        executors: u32,
        refetch: f64,
        effort: Effort,
    ) -> Self {
        let plan = &scenario.plan;
        let executors = executors.min(MOST_CORES / plan.cores);
        let merging = costs.merging.as_ref().map_or(0.0, |it| it.state * it.merge_per_byte);
        let job = Job {
            executors,
            cores: plan.cores,
            tasks: scenario.input.partitions.min(MOST_TASKS).max(executors * plan.cores),
            task_time: costs.task_time,
            per_result: costs.driver_per_task + merging,
            failure_rate: plan.failure_rate,
            loss_rate: plan.executor_loss_rate,
            max_attempts: scenario.job.max_attempts,
            replacement: costs.executor_start + refetch,
        };
        let trials = match effort {
            Effort::Quick => (50_000 / job.tasks).clamp(10, 200),
            _ => (8_000_000 / job.tasks).clamp(200, 5000),
        };
        job.faults(trials, scenario.seed)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Done,
    Failed,
    Lost,
    /// A core of a new executor is ready.
    Joined,
}

struct Trial {
    job: Job,
    random: Random,
    /// The bits of each event's time, which order as times do, its core, and that core's
    /// executor's generation.
    agenda: BinaryHeap<Reverse<(u64, u32, u32, Event)>>,
    generations: Vec<u32>,
    /// For each task that waits, and for each core's, how often it has failed.
    waiting: VecDeque<u32>,
    running: Vec<Option<u32>>,
    idle: VecDeque<(u32, u32)>,
}

impl Job {
    fn faults(self, trials: u32, seed: u64) -> Faults {
        let calm = Self { failure_rate: 0.0, loss_rate: 0.0, ..self };
        let without_faults = calm.time(Random::new(seed)).unwrap_or_default();
        let times = (0..trials).filter_map(|trial| self.time(Random::keyed(seed, 0, &[trial])));
        let mut added: Vec<f64> = times.map(|time| (time - without_faults).max(0.0)).collect();
        added.sort_by(f64::total_cmp);
        let at = |fraction: f64| added.get((fraction * added.len() as f64) as usize).copied();
        Faults {
            executors: self.executors,
            tasks: self.tasks,
            without_faults,
            median: at(0.5),
            p99: at(0.99),
            failed_jobs: 1.0 - added.len() as f64 / f64::from(trials),
            trials,
            basis: Basis::Extrapolated,
        }
    }

    /// `None` if the job fails.
    fn time(self, random: Random) -> Option<f64> {
        let cores = self.executors * self.cores;
        let mut trial = Trial {
            job: self,
            random,
            agenda: BinaryHeap::new(),
            generations: vec![0; self.executors as usize],
            waiting: vec![0; self.tasks as usize].into(),
            running: vec![None; cores as usize],
            idle: (0..cores).map(|core| (core, 0)).collect(),
        };
        let (mut left, mut driver_free) = (self.tasks, 0.0_f64);
        trial.launch(0.0);
        while left > 0 {
            let Reverse((time, core, generation, event)) = trial.agenda.pop()?;
            let now = f64::from_bits(time);
            if generation != trial.generations[(core / self.cores) as usize] {
                continue;
            }
            match event {
                Event::Done => {
                    trial.running[core as usize] = None;
                    (left, driver_free) = (left - 1, driver_free.max(now) + self.per_result);
                }
                Event::Failed => trial.retry(core, 1)?,
                Event::Lost => trial.lose(core, now)?,
                Event::Joined => {}
            }
            trial.idle.push_back((core, generation));
            trial.launch(now);
        }
        Some(driver_free)
    }
}

impl Trial {
    fn launch(&mut self, now: f64) {
        while !self.waiting.is_empty()
            && let Some((core, generation)) = self.idle.pop_front()
        {
            if generation != self.generations[(core / self.job.cores) as usize] {
                continue;
            }
            self.running[core as usize] = self.waiting.pop_front();
            let (event, share) = match (self.random.fraction(), self.random.fraction()) {
                (draw, _) if draw < self.job.loss_rate => (Event::Lost, self.random.fraction()),
                (_, draw) if draw < self.job.failure_rate => {
                    (Event::Failed, self.random.fraction())
                }
                _ => (Event::Done, 1.0),
            };
            let end = now + share * self.job.task_time;
            self.agenda.push(Reverse((end.to_bits(), core, generation, event)));
        }
    }

    /// Queues a core's task again, unless it has no attempt left.
    fn retry(&mut self, core: u32, failures: u32) -> Option<()> {
        let Some(before) = self.running[core as usize].take() else { return Some(()) };
        (before + failures < self.job.max_attempts)
            .then(|| self.waiting.push_front(before + failures))
    }

    /// Every task on the executor starts again, and the loss counts against the one on `core`.
    fn lose(&mut self, core: u32, now: f64) -> Option<()> {
        let (executor, back) = (core / self.job.cores, now + self.job.replacement);
        self.generations[executor as usize] += 1;
        let generation = self.generations[executor as usize];
        for other in executor * self.job.cores..(executor + 1) * self.job.cores {
            self.retry(other, u32::from(other == core))?;
            self.agenda.push(Reverse((back.to_bits(), other, generation, Event::Joined)));
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CALM: Job = Job {
        executors: 1,
        cores: 1,
        tasks: 1000,
        task_time: 1.0,
        per_result: 0.0,
        failure_rate: 0.0,
        loss_rate: 0.0,
        max_attempts: 100,
        replacement: 10.0,
    };

    fn assert_near(seen: Option<f64>, expected: f64) {
        assert!((seen.unwrap() / expected - 1.0).abs() < 0.06, "{seen:?} is not {expected}");
    }

    #[test]
    fn without_faults_tasks_run_in_waves_and_nothing_is_added() {
        let faults = Job { executors: 10, cores: 4, tasks: 100, ..CALM }.faults(10, 1);
        assert_eq!((faults.without_faults, faults.p99, faults.failed_jobs), (3.0, Some(0.0), 0.0));
    }

    #[test]
    fn on_one_core_each_fault_adds_half_a_task_and_each_loss_a_replacement() {
        // At a chance of 0.2, a task fails a quarter of a time on average.
        assert_near(Job { failure_rate: 0.2, ..CALM }.faults(100, 1).median, 250.0 * 0.5);
        assert_near(Job { loss_rate: 0.2, ..CALM }.faults(100, 1).median, 250.0 * 10.5);
    }

    #[test]
    fn in_a_single_wave_the_unluckiest_task_decides() {
        let wave = Job { executors: 100, cores: 4, tasks: 400, failure_rate: 0.05, ..CALM };
        let Faults { median, p99, .. } = wave.faults(300, 1);
        assert!(median > Some(0.8) && p99 > median && p99 < Some(3.0), "{median:?} {p99:?}");
    }

    #[test]
    fn a_job_fails_when_a_task_uses_up_its_attempts() {
        let job = Job { tasks: 1, failure_rate: 0.5, max_attempts: 2, ..CALM };
        assert_near(Some(job.faults(4000, 1).failed_jobs), 0.25);
        assert_eq!(Job { loss_rate: 1.0, ..CALM }.faults(3, 1).median, None);
    }
}
