//! Faults by chance or by script, for sweeps over fault rates.

use std::collections::BTreeSet;

use castally_engine::fault::{FaultKind, FaultPlan, Moment};

use super::choose::{Task, tasks};
use crate::{AppFault, FAULT_KINDS, recording::Recording};

const MOST_ATTEMPTS: u32 = 4;
/// Spark gives a stage up after four losses in a row.
const MOST_LOSSES: usize = 3;

pub fn can_draw(kind: FaultKind) -> bool {
    FAULT_KINDS.contains(&as_fired(kind))
}

/// The probe cannot stop the user's function half-way, so such an attempt fails after it.
fn as_fired(kind: FaultKind) -> FaultKind {
    match kind {
        FaultKind::TaskFailure | FaultKind::TaskPanic => FaultKind::TaskFailureAfter,
        kind => kind,
    }
}

/// The faults that a plan gives the first attempts of a run without faults, and how many scripted
/// ones found no place. Jobs and stages are numbered from 0, in the order in which they began.
pub fn drawn_faults(recording: &Recording, plan: &FaultPlan) -> (Vec<AppFault>, usize) {
    let (mut drawn, mut unplaced) = (BTreeSet::new(), BTreeSet::from_iter(&plan.script));
    for (&stage, tasks) in &tasks(recording) {
        let facts = &recording.stages[&stage];
        let mut losses = 0;
        for task in tasks.iter().filter(|_| !facts.is_barrier) {
            let partition = task.0.partition;
            let moment = Moment::Attempt { job: facts.job, stage, partition, attempt: 0 };
            for due in plan.due(moment, MOST_ATTEMPTS) {
                let kind = as_fired(due.kind);
                let lost = lost(recording, kind, task);
                let ends_stage = matches!(kind, FaultKind::ShuffleLoss | FaultKind::ExecutorKill);
                if lost.is_some() == kind.drops_partition()
                    && !(ends_stage && losses == MOST_LOSSES)
                {
                    losses += usize::from(ends_stage);
                    unplaced.remove(&due);
                    drawn.insert(AppFault { kind, stage: facts.key.clone(), partition, lost });
                }
            }
        }
    }
    (drawn.into_iter().collect(), unplaced.len())
}

/// The stored partition that a task reads, if it is of the kind that the fault loses.
fn lost(recording: &Recording, kind: FaultKind, (task, records): &Task) -> Option<(u32, u32)> {
    match kind {
        FaultKind::CacheEviction => {
            let cache = *recording.trace.stages[&task.stage].caches.first()?;
            let partitions = recording.trace.lineage.steps.get(&cache)?.partitions?;
            let is_read = task.evaluated.iter().all(|it| it.step != cache);
            is_read.then_some((0, task.partition.checked_rem(partitions)?))
        }
        FaultKind::ShuffleLoss if records.shuffle_records_read > 0 => {
            let writer = recording.writer_of(*recording.stages[&task.stage].reads.first()?)?;
            let maps = recording.trace.attempts.iter().filter(|it| it.stage == writer).count();
            Some((0, task.partition.checked_rem(maps as u32)?))
        }
        _ => None,
    }
}
