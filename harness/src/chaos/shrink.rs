//! Shrinks a failing trial to a few scripted faults on a small cluster.

use std::collections::BTreeSet;

use castally_engine::fault::{Fault, Moment, Target, WindowPhase};
use castally_scenario::{BlockSize, Cluster, Scenario};

use super::trial::jobs;

/// Where a trace is missing, faults are looked for in this many broadcasts and blocks of each.
const LIKELY_BROADCASTS: u32 = 16;
const LIKELY_BLOCKS: u32 = 32;

/// The smallest variation of `trial` found for which `fails` holds, or `None` if scripting its
/// faults loses the failure.
pub(super) fn shrink(
    trial: &Scenario,
    fired: Option<&[Fault]>,
    fails: &mut dyn FnMut(&Scenario) -> bool,
) -> Option<Scenario> {
    let mut best = trial.clone();
    let script =
        fired.map_or_else(|| possible_faults(trial), |fired| fired.iter().copied().collect());
    // A plan keeps the order in which faults at one moment fire: the script's, then by kind.
    best.faults.script =
        trial.faults.script.iter().filter(|it| script.contains(it)).copied().collect();
    best.faults.script.extend(script.iter().filter(|it| !trial.faults.script.contains(it)));
    best.faults.chances.clear();
    if !fails(&best) {
        return None;
    }
    loop {
        drop_faults(&mut best, fails);
        match simpler(&best).into_iter().find(|candidate| fails(candidate)) {
            Some(candidate) => best = candidate,
            None => return Some(best),
        }
    }
}

/// Every fault that the plan can fire. Chance is a function of the moment, so this needs no run.
fn possible_faults(trial: &Scenario) -> BTreeSet<Fault> {
    let mut moments = Vec::new();
    for job in 0..jobs(trial) {
        moments.push(Moment::AfterJob { job });
        for (stage, partition) in pairs(trial.job.stages(), trial.input.partitions) {
            let attempts = 0..trial.job.max_attempts;
            moments.extend(attempts.map(|attempt| Moment::Attempt {
                job,
                stage,
                partition,
                attempt,
            }));
        }
    }
    for (broadcast, executor) in pairs(LIKELY_BROADCASTS, trial.cluster.executors) {
        moments.extend((0..LIKELY_BLOCKS).map(|block| Moment::Block {
            broadcast,
            executor,
            block,
        }));
    }
    for window in 0..trial.stream.as_ref().map_or(0, |stream| stream.windows) {
        use WindowPhase::*;
        let phases = [Planned, Running, Counted, Committed];
        moments.extend(phases.map(|phase| Moment::Window { window, phase }));
    }
    moments
        .into_iter()
        .flat_map(|moment| trial.faults.due(moment, trial.job.max_attempts))
        .collect()
}

fn pairs(first: u32, second: u32) -> impl Iterator<Item = (u32, u32)> {
    (0..first).flat_map(move |left| (0..second).map(move |right| (left, right)))
}

/// Delta debugging (Zeller and Hildebrandt, 2002): drops ever shorter runs of the script, until
/// no single fault can go.
fn drop_faults(best: &mut Scenario, fails: &mut dyn FnMut(&Scenario) -> bool) {
    let mut run = best.faults.script.len();
    while run > 0 {
        let (before, mut start) = (best.faults.script.len(), 0);
        while start < best.faults.script.len() {
            let mut candidate = best.clone();
            candidate.faults.script.drain(start..best.faults.script.len().min(start + run));
            if fails(&candidate) {
                *best = candidate;
            } else {
                start += run;
            }
        }
        if run > 1 || best.faults.script.len() == before {
            run /= 2;
        }
    }
}

/// Variations that are each one step simpler, the boldest first.
fn simpler(best: &Scenario) -> Vec<Scenario> {
    let mut candidates = Vec::new();
    let mut offer = |change: &dyn Fn(&mut Scenario)| {
        let mut candidate = best.clone();
        change(&mut candidate);
        fit_script(&mut candidate);
        if candidate != *best {
            candidates.push(candidate);
        }
    };
    let fewer = |count: u32| BTreeSet::from([1, count.div_ceil(2), count.max(2) - 1]);
    for partitions in fewer(best.input.partitions) {
        offer(&|it| it.input.partitions = partitions);
    }
    for executors in fewer(best.cluster.executors) {
        offer(&|it| it.cluster.executors = executors);
    }
    offer(&|it| it.cluster.cores = 1);
    offer(&|it| it.cluster.link = None);
    offer(&|it| it.cluster.latency = None);
    offer(&|it| it.cluster.executor_timeout = Cluster::default().executor_timeout);
    offer(&|it| it.job.speculate_after = None);
    offer(&|it| it.faults.seed = it.seed);
    offer(&|it| {
        let generated = it.broadcasts.values_mut().filter(|table| table.file.is_none());
        generated.for_each(|table| table.block_size = BlockSize::Auto);
    });
    candidates
}

/// Moves the faults whose partition or executor is gone onto one that is left.
fn fit_script(scenario: &mut Scenario) {
    let (partitions, executors) = (scenario.input.partitions, scenario.cluster.executors);
    for fault in &mut scenario.faults.script {
        match &mut fault.moment {
            Moment::Attempt { partition, .. } => *partition %= partitions,
            Moment::Block { executor, .. } => *executor %= executors,
            Moment::AfterJob { .. } | Moment::Window { .. } => {}
        }
        match &mut fault.target {
            Target::Partition(partition) => *partition %= partitions,
            Target::Executor(executor) => *executor %= executors,
            Target::Here => {}
        }
    }
    let mut seen = BTreeSet::new();
    scenario.faults.script.retain(|fault| seen.insert(*fault));
}

#[cfg(test)]
mod tests {
    use castally_engine::fault::FaultKind;

    use super::*;

    fn stormy() -> Scenario {
        let mut trial = Scenario::default();
        (trial.cluster.executors, trial.cluster.cores, trial.faults.seed) = (6, 3, 99);
        let kinds = [FaultKind::TaskFailure, FaultKind::ExecutorKill, FaultKind::BlockCorruption];
        trial.faults.chances = kinds.map(|kind| (kind, 0.4)).into();
        trial
    }

    #[test]
    fn a_failure_without_a_trace_shrinks_to_the_faults_and_shape_that_it_needs() {
        let has = |it: &Scenario, kind| it.faults.script.iter().any(|fault| fault.kind == kind);
        let mut fails = |it: &Scenario| {
            has(it, FaultKind::ExecutorKill)
                && has(it, FaultKind::BlockCorruption)
                && it.cluster.executors >= 2
        };
        let shrunk = shrink(&stormy(), None, &mut fails).unwrap();
        assert_eq!(shrunk.faults.script.len(), 2);
        assert!(shrunk.faults.chances.is_empty());
        let Cluster { executors, cores, .. } = shrunk.cluster;
        assert_eq!((executors, cores, shrunk.input.partitions), (2, 1, 1));
    }

    #[test]
    fn a_failure_that_its_script_does_not_repeat_is_not_shrunk() {
        assert_eq!(shrink(&stormy(), Some(&[]), &mut |it| !it.faults.chances.is_empty()), None);
    }
}
