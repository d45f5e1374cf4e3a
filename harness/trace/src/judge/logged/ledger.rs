//! What the driver merged into one accumulator, stage by stage.

use std::{
    cell::Cell,
    collections::{BTreeMap, BTreeSet},
};

use foldhash::HashSet;

use super::{
    Accumulator, Amount, Certainty, Doubt, Explanation, Finding, LoggedUpdate, StageRef, Verdict,
    amount::Logged,
    evidence::Evidence,
    losses::{self, Orphans},
    queries::{self, Forgotten},
    repeats,
    running_value::{Change, RunningValue},
    uses::{Site, Uses},
    window::{TaskId, Window},
};
use crate::{Cause, Reason, StepId};

/// How many different findings an accumulator keeps before it joins them by cause alone.
const FINDINGS: usize = 16;

pub(super) struct Ledger {
    id: u64,
    name: String,
    first_stage: StageRef,
    value: RunningValue,
    /// By stage: what was merged since the last reset.
    pub passes: BTreeMap<u32, Pass>,
    /// The attempts before this one may have added, though no merge of theirs is here.
    pub known_from: u64,
    /// The highest step in which a forgotten stage may have added.
    pub forgotten_steps: Option<StepId>,
    pub forgotten_functions: Forgotten,
    pub doubted_caches: BTreeSet<StepId>,
    findings: Vec<Finding>,
}

#[derive(Default)]
pub(super) struct Pass {
    /// In the order of their tasks.
    merges: Vec<Merge>,
    /// How many of them have been judged.
    judged: usize,
}

pub(super) struct Merge {
    task: u32,
    pub update: Logged,
    /// It is known to repeat others, so it is left out when the rest are compared.
    is_struck_out: Cell<bool>,
}

impl Merge {
    pub fn stands(&self) -> bool {
        !self.is_struck_out.get() && self.update.measure().size() > 0.0
    }

    pub fn strike_out(&self) {
        self.is_struck_out.set(true);
    }
}

impl Ledger {
    /// If it `may_be_back`, an earlier ledger of the same accumulator may have been dropped.
    pub fn new(update: &LoggedUpdate, window: &Window, task: TaskId, may_be_back: bool) -> Self {
        let has_past = may_be_back && update.update != update.value;
        let mut forgotten_functions = Forgotten::default();
        forgotten_functions.is_full = has_past;
        Self {
            id: update.id,
            name: update.name.to_string(),
            first_stage: window.stages[&task.stage].label.clone(),
            value: RunningValue::default(),
            passes: BTreeMap::new(),
            known_from: if has_past { window.task(task).order } else { 0 },
            forgotten_steps: has_past.then_some(StepId::MAX),
            forgotten_functions,
            doubted_caches: BTreeSet::new(),
            findings: Vec::new(),
        }
    }

    pub fn verdict(&self) -> Verdict {
        Verdict::of(&self.findings)
    }

    pub fn merges(&self) -> impl Iterator<Item = (TaskId, &Merge)> {
        self.passes.iter().flat_map(|(&stage, pass)| {
            pass.merges.iter().map(move |merge| (TaskId { stage, index: merge.task }, merge))
        })
    }

    pub fn merge_of(&self, task: TaskId) -> Option<&Merge> {
        let merges = &self.passes.get(&task.stage)?.merges;
        Some(&merges[merges.binary_search_by_key(&task.index, |merge| merge.task).ok()?])
    }

    pub fn was_judged(&self, task: TaskId) -> bool {
        let pass = self.passes.get(&task.stage);
        pass.and_then(|pass| pass.merges[..pass.judged].last())
            .is_some_and(|last| last.task >= task.index)
    }

    /// Whether no step of the task can have added anything but zero.
    pub fn adds_nothing(&self, merge: &Merge) -> bool {
        merge.update.measure().size() == 0.0 && !self.value.has_negative_update
    }

    pub fn merge(&mut self, window: &Window, task: TaskId, logged: &LoggedUpdate) {
        let is_mid_stage = self.passes.contains_key(&task.stage);
        let (update, change) = self.value.follow([&logged.update, &logged.value], is_mid_stage);
        match change {
            Change::Plain => {}
            Change::Reset => self.reset(window, task),
            Change::Wrapped(by) => {
                let reason = Reason::in_job(Cause::Wrapped, window.task(task).attempt.job);
                let finding = Finding::of_reason(window, reason, task.stage, &[]);
                self.note(Finding { excess: Some(by), ..finding });
            }
        }
        let merge = Merge { task: task.index, update, is_struck_out: Cell::new(false) };
        self.passes.entry(task.stage).or_default().merges.push(merge);
    }

    fn reset(&mut self, window: &Window, next: TaskId) {
        let uses = Uses::new(window);
        let has_orphans = self.passes.keys().any(|stage| !window.stages[stage].orphans.is_empty());
        let orphans = if has_orphans { Orphans::find(&uses, u64::MAX) } else { Orphans::default() };
        // The task that showed the reset has no merge here yet, and must not pass for a silent one.
        let merge =
            Merge { task: next.index, update: Logged::Int(1), is_struck_out: Cell::new(true) };
        self.passes.entry(next.stage).or_default().merges.push(merge);
        self.judge(&uses, &orphans, u64::MAX);
        self.passes.clear();
        self.known_from = window.task(next).order;
        (self.forgotten_steps, self.forgotten_functions) = (None, Forgotten::default());
        let findings = std::mem::take(&mut self.findings);
        findings.into_iter().for_each(|old| self.note(Finding { before_reset: true, ..old }));
    }

    /// Makes the findings of the stages that were last heard of before `time`.
    pub fn judge(&mut self, uses: &Uses, orphans: &Orphans, time: u64) {
        let (mut due, mut findings) = (Vec::new(), Vec::new());
        let is_quiet = |stage: &u32| uses.window.stages[stage].touched < time;
        for (&stage, pass) in &self.passes {
            if pass.judged < pass.merges.len() && is_quiet(&stage) {
                let new = pass.merges[pass.judged..].iter();
                due.extend(new.map(|merge| TaskId { stage, index: merge.task }));
                findings.extend(losses::of_failed_stage(uses.window, stage));
            }
        }
        due.sort_by_cached_key(|&task| uses.window.task(task).order);
        let evidence = Evidence::new(uses, self);
        findings.extend(repeats::find(&evidence, &due));
        findings.extend(queries::find(&evidence, &due));
        for (cache, finding) in orphans.findings(&evidence) {
            self.doubted_caches.insert(cache);
            findings.push(finding);
        }
        for task in due {
            self.passes.entry(task.stage).and_modify(|pass| pass.judged = pass.merges.len());
        }
        findings.into_iter().for_each(|finding| self.note(finding));
    }

    /// Keeps of these stages only enough to notice that a later one may repeat them.
    pub fn forget(&mut self, uses: &Uses, stages: &HashSet<u32>) {
        for (stage, pass) in self.passes.extract_if(.., |stage, _| stages.contains(stage)) {
            let mut previous = None;
            for task in pass.merges.iter().map(|merge| TaskId { stage, index: merge.task }) {
                let pieces = uses.window.task(task).pieces.as_ptr();
                if previous.replace(pieces) == Some(pieces) {
                    continue;
                }
                for it in
                    uses.of_task(task).filter(|it| it.has_code && it.site == Site::Step(it.step))
                {
                    self.forgotten_steps = self.forgotten_steps.max(Some(it.step));
                    queries::query_of(uses, &it)
                        .inspect(|query| self.forgotten_functions.add(query));
                }
            }
        }
        self.doubted_caches.retain(|cache| uses.window.steps.contains_key(cache));
    }

    fn note(&mut self, new: Finding) {
        let is_full = self.findings.len() >= FINDINGS;
        match self.findings.iter_mut().find(|old| old.is_like(&new, is_full)) {
            Some(old) => old.absorb(&new),
            None => self.findings.push(new),
        }
    }

    pub fn finish(mut self, log_has_gaps: bool) -> Accumulator {
        let (is_sum, resets) = (self.value.is_sum(), self.value.resets);
        if log_has_gaps {
            self.findings.push(Finding::about_log(Doubt::EventsMissing, self.first_stage));
        } else if resets > 0 && !self.value.accumulates() && !is_sum {
            self.findings.push(Finding::about_log(Doubt::UnclearReset, self.first_stage));
        }
        let excess = |is_wanted: fn(&Finding) -> bool| -> Amount {
            let current = self.findings.iter().filter(|it| !it.before_reset && is_wanted(it));
            current.filter_map(|finding| finding.excess).sum()
        };
        let gained = excess(|it| it.verdict() == Verdict::Overcounted);
        let lost = excess(|it| {
            it.certainty != Certainty::Certain && matches!(it.cause, Explanation::Cause(_))
        });
        let may_cancel = lost.size() > 0.0 && gained.size() <= 2.0 * lost.size();
        for finding in &mut self.findings {
            if finding.verdict() == Verdict::Overcounted && !self.value.accumulates() {
                finding.weaken("The log cannot show whether that changed a value of this kind");
            } else if finding.verdict() == Verdict::Overcounted && may_cancel {
                finding.weaken("An update that was lost may have made up for it");
            }
            finding.excess = finding.excess.filter(|_| is_sum);
        }
        Accumulator::new(self.id, self.name, self.value.reading(), is_sum, resets, self.findings)
    }
}
