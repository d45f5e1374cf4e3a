//! Judges a trace that was read from an event log.
//!
//! A log says what each task added to an accumulator, but not which of the task's steps added it.
//! So a verdict must hold wherever the add is:
//!
//! - It is `overcounted` if a task added, and every step in which it can have added was also
//!   evaluated, on the same records, by another task that counted.
//! - It is `ok` if no two tasks that added can share a step and records. A task that evaluated a
//!   whole partition of a step and added nothing shows that the step adds nothing there.
//! - Anything else is `cannot tell`.
//!
//! `window` keeps the recent stages, and `walk` works out what each attempt evaluated. A `ledger`
//! keeps what was merged into one accumulator. `repeats`, `queries` and `losses` compare the two.

mod amount;
mod caches;
mod doubt;
mod evidence;
mod facts;
mod findings;
mod ledger;
mod losses;
mod queries;
mod recomputed;
mod repeats;
mod running_value;
mod uses;
mod walk;
mod window;

use std::{cmp::Reverse, collections::BTreeMap, time::Duration};

pub use amount::Amount;
pub use doubt::Doubt;
pub use facts::{
    Function, LoggedAttempt, LoggedStage, LoggedStep, LoggedUpdate, Query, Reach, Wiring,
};
pub use findings::{Accumulator, Certainty, Explanation, Finding, Reading, StageRef, Verdict};
use ledger::Ledger;
use losses::Orphans;
pub use recomputed::Recomputed;
use uses::Uses;
use window::Window;

/// About how many bytes of stages, attempts and updates are remembered.
const WINDOW: u64 = 12 << 20;
/// How many accumulators that no remembered stage adds to are kept for the result.
const KEPT: usize = 1000;

/// Takes a log's trace piece by piece, and remembers a fixed amount of it.
#[derive(Default)]
pub struct LogJudge {
    window: Window,
    /// By application, since logs can be joined, and by id.
    ledgers: BTreeMap<(u32, u64), Ledger>,
    application: u32,
    /// The highest id of an accumulator of this application whose ledger was dropped.
    dropped_up_to: Option<u64>,
    last_trim: u64,
    judgement: Judgement,
}

#[derive(Debug, Default)]
pub struct Judgement {
    /// The gravest first. Of many thousands, only the gravest and the latest are here.
    pub accumulators: Vec<Accumulator>,
    pub accumulators_seen: u64,
    /// The costliest first.
    pub recomputed: Vec<Recomputed>,
    /// The log is longer than what the judge remembers.
    pub forgot_stages: bool,
    /// Tasks whose start, end or stage is not in the log.
    pub tasks_missing: u64,
    /// Tasks that added, of which the log does not give the partition.
    pub tasks_without_partition: u64,
}

impl LogJudge {
    /// Spark hides a cached block until the attempt that wrote it has counted.
    pub fn track_cache_visibility(&mut self, is_tracked: bool) {
        self.window.blocks.visibility_is_tracked = is_tracked;
    }

    pub fn submit_stage(&mut self, stage: LoggedStage) {
        self.window.submit(stage);
        self.trim();
    }

    pub fn complete_stage(&mut self, stage: u32, failed: bool) {
        self.judgement.tasks_missing += self.window.complete(stage, failed);
    }

    pub fn remove_executor(&mut self, executor: u32, at: Duration) {
        self.window.remove_executor(executor, at);
    }

    pub fn end_attempt(&mut self, attempt: LoggedAttempt, updates: &[LoggedUpdate]) {
        let added = !updates.is_empty();
        let Some(task) = self.window.end(attempt, updates.len()) else {
            self.judgement.tasks_missing += u64::from(added);
            return;
        };
        let is_placed = self.window.task(task).is_placed;
        self.judgement.tasks_without_partition += u64::from(added && !is_placed);
        for update in updates {
            let ledger = self.ledgers.entry((self.application, update.id)).or_insert_with(|| {
                self.judgement.accumulators_seen += 1;
                self.window.clock += 2 * size_of::<Ledger>() as u64;
                let may_be_back = self.dropped_up_to.is_some_and(|id| update.id <= id);
                Ledger::new(update, &self.window, task, may_be_back)
            });
            ledger.merge(&self.window, task, update);
        }
        self.trim();
    }

    /// Ids start afresh in the next application.
    pub fn end_application(&mut self) {
        self.settle(u64::MAX, u64::MAX);
        self.window = Window::default();
        (self.last_trim, self.dropped_up_to) = (0, None);
        self.application += 1;
    }

    pub fn finish(mut self, events_are_missing: bool) -> Judgement {
        self.end_application();
        let has_gaps = events_are_missing || self.judgement.tasks_missing > 0;
        let ledgers = self.ledgers.into_values();
        let mut accumulators = Vec::from_iter(ledgers.map(|ledger| ledger.finish(has_gaps)));
        accumulators.sort_by_key(|accumulator| Reverse(accumulator.verdict));
        self.judgement.recomputed.sort_by(|one, other| other.seconds.total_cmp(&one.seconds));
        Judgement { accumulators, ..self.judgement }
    }

    /// Judges the stages that have been quiet for a while, and forgets those beyond the window.
    fn trim(&mut self) {
        let now = self.window.clock;
        if now - self.last_trim > WINDOW / 4 {
            self.last_trim = now;
            self.judgement.forgot_stages |=
                self.settle(now.saturating_sub(WINDOW / 4), now.saturating_sub(WINDOW));
        }
    }

    /// Says whether any stage was forgotten.
    fn settle(&mut self, judge_before: u64, forget_before: u64) -> bool {
        let due = self.window.take_due(judge_before);
        let forgotten = self.window.older_than(forget_before);
        let uses = Uses::new(&self.window);
        recomputed::add_up(&uses, &due, &mut self.judgement.recomputed);
        let orphans = Orphans::find(&uses, judge_before);
        let mut idle = Vec::new();
        for (&key, ledger) in &mut self.ledgers {
            ledger.judge(&uses, &orphans, judge_before);
            ledger.forget(&uses, &forgotten);
            idle.extend(ledger.passes.is_empty().then(|| (ledger.verdict(), key)));
        }
        self.window.forget(&forgotten);
        idle.sort_unstable();
        for (_, key) in &idle[..idle.len().saturating_sub(KEPT)] {
            self.ledgers.remove(key);
            if key.0 == self.application {
                self.dropped_up_to = self.dropped_up_to.max(Some(key.1));
            }
        }
        !forgotten.is_empty()
    }
}
