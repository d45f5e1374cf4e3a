//! Finds updates that may have been lost. A log never proves that one was.
//!
//! An attempt that caches a partition and then fails, or loses to a speculative one, leaves its
//! block but not its updates (SPARK-41497). The attempt that counts reads the block.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::{
    Amount, Certainty, Finding,
    caches::Orphan,
    evidence::Evidence,
    uses::{Site, Use, Uses, every_share},
    window::{TaskId, Window},
};
use crate::{
    Attempt, Cause, Lineage, StepId,
    judge::{counts, why_never},
};

/// The blocks that were read though no attempt that counted computed them.
#[derive(Default)]
pub(super) struct Orphans {
    /// By the family of their cache, and then by cache.
    by_family: HashMap<StepId, BTreeMap<StepId, Vec<Orphan>>>,
    families: HashMap<StepId, StepId>,
}

impl Orphans {
    /// Those of the stages last heard of before `time`.
    pub fn find(uses: &Uses, time: u64) -> Self {
        let window = uses.window;
        let quiet = window.stages.values().filter(|stage| stage.touched < time);
        let mut orphans = Vec::from_iter(quiet.flat_map(|stage| &stage.orphans).filter(|orphan| {
            let all = uses.of_site(Site::Step(orphan.cache), orphan.cache);
            let behind = window.trace.lineage.stage_ending_with(orphan.cache);
            behind.iter().any(|step| window.steps.get(step).is_some_and(|step| step.has_code))
                && !all.of_share(orphan.share).iter().any(Use::is_surely_whole)
                && !all
                    .other_splits(orphan.share)
                    .any(|split| every_share(split, Use::is_surely_whole))
        }));
        if orphans.is_empty() {
            return Self::default();
        }
        orphans.sort_by_key(|orphan| (orphan.cache, orphan.share, orphan.reader));
        orphans.dedup_by_key(|orphan| (orphan.cache, orphan.share));
        let mut found = Self { families: families(&window.trace.lineage), ..Self::default() };
        for &orphan in orphans {
            let Some(&family) = found.families.get(&orphan.cache) else { continue };
            found
                .by_family
                .entry(family)
                .or_default()
                .entry(orphan.cache)
                .or_default()
                .push(orphan);
        }
        found
    }

    /// The findings of each cache that is joined, however distantly, to a stage that added. The
    /// lost partition may have been the only one for which the cached steps add.
    pub fn findings(&self, evidence: &Evidence) -> Vec<(StepId, Finding)> {
        let (window, ledger) = (evidence.uses.window, evidence.ledger);
        let stages = ledger.passes.keys().filter(|_| !self.by_family.is_empty());
        let last_steps = stages.filter_map(|stage| Some(window.trace.stages.get(stage)?.last_step));
        let families = BTreeSet::from_iter(last_steps.filter_map(|step| self.families.get(&step)));
        let caches = families.into_iter().filter_map(|family| self.by_family.get(family)).flatten();
        let new = caches.filter(|(cache, _)| !ledger.doubted_caches.contains(cache));
        new.map(|(&cache, orphans)| (cache, finding(evidence, cache, orphans))).collect()
    }
}

fn finding(evidence: &Evidence, cache: StepId, orphans: &[Orphan]) -> Finding {
    let window = evidence.uses.window;
    let readers = Vec::from_iter(orphans.iter().map(|orphan| orphan.reader));
    let reader = &window.task(readers[0]).attempt;
    let author = orphans[0].author.filter(|author| window.stages.contains_key(&author.stage));
    // An attempt that lost to a speculative one may end after the log does.
    let unended = Attempt { outcome: crate::Outcome::Discarded, ..reader.clone() };
    let author = author.map_or(&unended, |author| &window.task(author).attempt);
    let reason = why_never(&window.trace, cache, &[author, reader]);

    let all = evidence.uses.of_site(Site::Step(cache), cache);
    let computed = Vec::from_iter(all.all().iter().filter(|it| it.is_surely_whole()));
    let added = |task| evidence.ledger.merge_of(task).map(|merge| merge.update.measure());
    let amounts = Vec::from_iter(computed.iter().filter_map(|it| added(it.task)));
    let are_silent = readers.iter().all(|&reader| added(reader).is_none());
    let is_pattern = are_silent && !amounts.is_empty() && amounts.len() == computed.len();
    let usual = (are_silent && !amounts.is_empty())
        .then(|| -amounts.iter().copied().sum::<Amount>().scaled(readers.len(), computed.len()));
    let finding = Finding::of_reason(window, reason, reader.stage, &readers);
    finding.unproven(if is_pattern { Certainty::Suspected } else { Certainty::Unclear }, usual)
}

/// What a stage that failed had added is only a part of its count.
pub(super) fn of_failed_stage(window: &Window, stage: u32) -> Option<Finding> {
    let run = window.stages.get(&stage).filter(|run| run.failed)?;
    let is_left =
        |attempt: &Attempt| !counts(attempt.outcome) && !run.finished.contains(&attempt.partition);
    let left = run.tasks.iter().zip(0..).filter(|(task, _)| is_left(&task.attempt));
    let left = Vec::from_iter(left.map(|(_, index)| TaskId { stage, index }));
    let finding = Finding::of_reason(window, Cause::NeverCounted.into(), stage, &left);
    (!run.is_complete()).then(|| finding.unproven(Certainty::Unclear, None))
}

/// For each step, one step that stands for all those joined to it in either direction.
fn families(lineage: &Lineage) -> HashMap<StepId, StepId> {
    let mut neighbours = HashMap::<StepId, Vec<StepId>>::default();
    for (&id, step) in &lineage.steps {
        for &parent in step.parents.iter().chain(&step.shuffled_parents) {
            neighbours.entry(id).or_default().push(parent);
            neighbours.entry(parent).or_default().push(id);
        }
    }
    let mut families = HashMap::default();
    for &first in lineage.steps.keys() {
        let mut waiting = vec![first];
        while let Some(step) = waiting.pop() {
            families.entry(step).or_insert(first);
            waiting.extend(neighbours.remove(&step).into_iter().flatten());
        }
    }
    families
}
