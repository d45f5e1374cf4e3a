//! Finds updates that may have been lost.
//!
//! An attempt that caches a partition and then fails, or loses to a speculative one, leaves its
//! block but not its updates (SPARK-41497). The attempt that counts reads the block and adds
//! nothing. A partition may also have had nothing to add, so this is never certain.

use std::collections::HashSet;

use crate::{
    amount::Amount,
    findings::{Cause, Certainty, Finding},
    ledger::Pass,
    stage::Stage,
};

pub(crate) fn find(pass: &Pass, stage: &Stage, is_sum: bool) -> Option<Finding> {
    stage.tasks.iter().find(|task| task.inherited)?;
    let merged: HashSet<_> = pass.merges.iter().map(|merge| merge.task).collect();
    let computed = stage.tasks.iter().zip(0..).filter(|(task, _)| task.cache_hits == 0);
    let silent = computed.filter(|(_, index)| !merged.contains(index));
    let (heirs, others): (Vec<_>, Vec<_>) = silent.partition(|(task, _)| task.inherited);
    let cause = match heirs.iter().all(|(task, _)| task.is_speculative) {
        _ if heirs.is_empty() => return None,
        true => Cause::CachedBySlowAttempt,
        false => Cause::CachedByFailedAttempt,
    };
    let certainty = if others.is_empty() { Certainty::Suspected } else { Certainty::Unclear };
    let total: Amount = pass.merges.iter().filter_map(|merge| merge.update.amount()).sum();
    let usual = total.scaled(heirs.len(), pass.merges.len() + others.len());
    let finding =
        Finding::new(cause, certainty, stage).of(heirs.iter().map(|(task, _)| task.partition));
    Some(Finding { excess: is_sum.then_some(-usual), ..finding })
}
