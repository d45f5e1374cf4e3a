//! What the driver merged into one accumulator, stage by stage.

use crate::{
    amount::{Amount, Logged},
    findings::{Accumulator, Cause, Certainty, Finding, Reading, Verdict},
    history::History,
    repeats, shortfall,
};

/// How many different findings an accumulator keeps before it joins them by cause alone.
const FINDINGS: usize = 16;
const SHOWN_CHARACTERS: usize = 24;

pub(crate) struct Ledger {
    pub id: u64,
    pub name: String,
    value: Option<Logged>,
    /// The start of a value that is no number.
    text: String,
    /// Merges that grew the value by their update, and ones inside a stage that did not.
    added: u64,
    not_added: u64,
    resets: u64,
    /// The stages that merged into it since its last reset, in order.
    pub passes: Vec<Pass>,
    findings: Vec<Finding>,
}

/// What one stage merged.
pub(crate) struct Pass {
    pub stage: u32,
    pub merges: Vec<Merge>,
    /// Its findings are made, and it stays only for later passes to be compared with.
    pub judged: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Merge {
    /// An index into the stage's tasks.
    pub task: u32,
    pub update: Logged,
    pub changed_value: bool,
}

impl Ledger {
    pub fn new(id: u64, name: &str) -> Self {
        let (name, text, passes, findings) = (name.into(), String::new(), vec![], vec![]);
        Self { id, name, value: None, text, added: 0, not_added: 0, resets: 0, passes, findings }
    }

    /// Whether it behaves as a sum. A few exceptions may be events that Spark dropped.
    pub fn is_sum(&self) -> bool {
        self.value.and_then(Logged::amount).is_some() && 4 * self.not_added <= self.added
    }

    pub fn verdict(&self) -> Verdict {
        Verdict::of(&self.findings)
    }

    pub fn merge(&mut self, history: &History, stage: u32, task: u32, [update, value]: [&str; 2]) {
        let text = value;
        let (update, value) = (Logged::new(update), Logged::new(value));
        // Only the last few passes can belong to stages that still run.
        let is_open = |pass: &Pass| pass.stage == stage && !pass.judged;
        let recent = self.passes.len().saturating_sub(64);
        let mut open = self.passes[recent..].iter().rposition(is_open).map(|index| recent + index);
        if self.follow(history, stage, update, value, open.is_some()) {
            self.judge(history, u64::MAX);
            self.passes.clear();
            let findings = std::mem::take(&mut self.findings);
            findings.into_iter().for_each(|old| self.note(Finding { before_reset: true, ..old }));
            self.resets += 1;
            open = None;
        }
        let open = open.unwrap_or_else(|| {
            self.passes.push(Pass { stage, merges: Vec::new(), judged: false });
            self.passes.len() - 1
        });
        let changed_value = self.value != Some(value);
        self.passes[open].merges.push(Merge { task, update, changed_value });
        self.value = Some(value);
        if value.amount().is_none() {
            let mut characters = text.chars();
            self.text = characters.by_ref().take(SHOWN_CHARACTERS).collect();
            self.text.extend(characters.next().map(|_| '…'));
        }
    }

    /// Follows the running value to its next one, and says whether it was reset in between.
    fn follow(
        &mut self,
        history: &History,
        stage: u32,
        update: Logged,
        value: Logged,
        mid_stage: bool,
    ) -> bool {
        let Some(before) = self.value else { return false };
        let [Some(before), Some(update), Some(value)] = [before, update, value].map(Logged::amount)
        else {
            return !mid_stage && update == value;
        };
        let wrapped = matches!(before + update, Amount::Int(sum) if Amount::Int((sum as i64).into()) == value);
        if (before + update).is_about(value) {
            self.added += 1;
            false
        } else if wrapped {
            self.added += 1;
            let finding = Finding::new(Cause::Wrapped, Certainty::Certain, &history.stages[&stage]);
            self.note(Finding { excess: Some(value - before - update), ..finding });
            false
        } else if mid_stage {
            self.not_added += 1;
            self.is_sum() && update.is_about(value)
        } else {
            // An add on the driver leaves at least what was there.
            update.is_about(value) || (self.is_sum() && (value - update).size() < before.size())
        }
    }

    /// Makes the findings of the passes whose stages were last heard of before `time`.
    pub fn judge(&mut self, history: &History, time: u64) {
        let is_due = |pass: &Pass| !pass.judged && history.stages[&pass.stage].touched < time;
        let due: Vec<_> = self.passes.iter().map(is_due).collect();
        if !due.contains(&true) {
            return;
        }
        let mut findings = repeats::find(self, history, &due);
        let is_sum = self.is_sum();
        for (pass, _) in self.passes.iter_mut().zip(due).filter(|(_, due)| *due) {
            findings.extend(shortfall::find(pass, &history.stages[&pass.stage], is_sum));
            pass.judged = true;
        }
        findings.into_iter().for_each(|finding| self.note(finding));
    }

    fn note(&mut self, new: Finding) {
        let is_full = self.findings.len() >= FINDINGS;
        match self.findings.iter_mut().find(|old| old.is_like(&new, is_full)) {
            Some(old) => old.absorb(&new),
            None => self.findings.push(new),
        }
    }

    pub fn finish(self) -> Accumulator {
        let is_sum = self.is_sum();
        let value =
            self.value.and_then(Logged::amount).map_or(Reading::Text(self.text), Reading::Number);
        Accumulator::new(self.id, self.name, value, is_sum, self.resets, self.findings)
    }
}
