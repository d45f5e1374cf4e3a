//! Where in the user's job a fault strikes, in words.

use castally_engine::fault::FaultKind;
use castally_trace::StepId;

use crate::{AppFault, recording::Recording};

impl Recording {
    /// The shuffle whose map output a fault loses.
    pub(crate) fn lost_shuffle(&self, fault: &AppFault) -> Option<u32> {
        let reads = &self.stages[&self.stage_keyed(&fault.stage)?].reads;
        reads.get(fault.lost?.0 as usize).copied().filter(|_| fault.kind == FaultKind::ShuffleLoss)
    }

    /// The step that a fault strikes: the cache, the end of the map stage, or the end of the task.
    pub(crate) fn struck_step(&self, fault: &AppFault) -> Option<StepId> {
        let stage = &self.trace.stages[&self.stage_keyed(&fault.stage)?];
        match fault.kind {
            FaultKind::CacheEviction => stage.caches.get(fault.lost?.0 as usize).copied(),
            FaultKind::ShuffleLoss => {
                Some(self.trace.stages[&self.writer_of(self.lost_shuffle(fault)?)?].last_step)
            }
            _ => Some(stage.last_step),
        }
    }

    /// The user's line that is nearest to where a fault strikes.
    pub(crate) fn struck_line(&self, fault: &AppFault) -> Option<String> {
        let steps = &self.trace.lineage.steps;
        let struck = self.struck_step(fault)?;
        let before = |id: &StepId| steps.get(id)?.parents.first().copied();
        // On the JVM, the call that shuffles makes the step after the shuffle.
        let written = before(&struck).filter(|_| fault.kind == FaultKind::ShuffleLoss);
        let after =
            steps.values().find(|it| written.is_some_and(|id| it.shuffled_parents.contains(&id)));
        let mut earlier =
            std::iter::successors(Some(struck), before).filter_map(|id| steps.get(&id));
        after
            .and_then(|it| it.location.clone())
            .or_else(|| earlier.find_map(|it| it.location.clone()))
    }

    pub(crate) fn fault_in_words(&self, fault: &AppFault) -> String {
        let Some(stage) = self.stage_keyed(&fault.stage) else { return fault.to_string() };
        let job = self.trace.job_name(self.stages[&stage].job);
        let line = self.struck_line(fault).unwrap_or("an unknown line".into());
        let task = match self.trace.stages[&stage].shuffle {
            Some(_) => format!("map task {} of the stage that ends at {line}", fault.partition),
            None => format!("task {} of {job}", fault.partition),
        };
        let lost = fault.lost.map_or(0, |(_, partition)| partition);
        match fault.kind {
            FaultKind::CacheEviction => {
                format!("cached partition {lost} of {line} is evicted before {job}")
            }
            FaultKind::ShuffleLoss => {
                format!(
                    "map output {lost} of the shuffle at {line} is lost before reducer {} reads it",
                    fault.partition
                )
            }
            FaultKind::ExecutorKill => format!("the executor is killed at {task}"),
            FaultKind::Straggler => format!("{task} is slow, and a speculative copy runs"),
            FaultKind::TaskFailureBefore => format!("{task} fails once, before its work"),
            _ => format!("{task} fails once, after its work"),
        }
    }
}
