//! Takes the events in order, and keeps what it remembers of them within a fixed size.

use std::{cmp::Reverse, collections::BTreeMap};

use crate::{
    Audit, Settings,
    broadcasts::Account,
    event::{Event, Outcome, TaskEnd},
    history::History,
    ledger::{Ledger, Pass},
    log::Gaps,
};

/// About how many bytes of stages, tasks and merges are remembered.
const WINDOW: u64 = 8 << 20;
/// How many accumulators that no remembered stage adds to are kept for the result.
const KEPT: usize = 1000;

#[derive(Default)]
pub(crate) struct Auditor<'a> {
    only: Option<&'a str>,
    audit: Audit,
    history: History,
    /// By application, since logs can be joined, and by id.
    ledgers: BTreeMap<(u32, u64), Ledger>,
    application: u32,
    broadcasts: Account,
    executors: u32,
    last_trim: u64,
    forgotten_stages: usize,
    tasks_without_stage: u64,
    tasks_without_partition: u64,
}

impl<'a> Auditor<'a> {
    pub fn new(only: Option<&'a str>) -> Self {
        Self { only, ..Self::default() }
    }

    pub fn record(&mut self, event: Event) {
        let audit = &mut self.audit;
        let work = &mut audit.work;
        match event {
            Event::TaskEnd(end) => self.end_task(&end),
            Event::StageSubmitted { stage, query } => {
                *(if stage.attempt == 0 { &mut work.stages } else { &mut work.stage_retries }) += 1;
                work.most_partitions = work.most_partitions.max(stage.tasks);
                self.broadcasts.expects_stage_code = true;
                self.history.submit(stage, query);
            }
            Event::BroadcastPiece { broadcast, piece, bytes: Some(bytes) } => {
                self.broadcasts.store(broadcast, piece, bytes);
            }
            Event::BroadcastPiece { broadcast, piece, .. } => {
                self.broadcasts.drop_piece(broadcast, piece)
            }
            Event::JobEnd { succeeded } => {
                work.jobs += 1;
                work.failed_jobs += u64::from(!succeeded);
                self.broadcasts.expects_stage_code = false;
            }
            Event::ExecutorAdded { host, cores } => {
                self.executors += 1;
                work.executors = work.executors.max(self.executors);
                work.executor_cores = work.executor_cores.max(cores);
                audit.private.extend((audit.private.len() < KEPT).then_some(host));
            }
            Event::ExecutorRemoved { reason } => {
                let reason = reason.to_lowercase();
                let asked = [
                    "killed by driver",
                    "idle",
                    "decommission",
                    "deleted by a user or the framework",
                ];
                work.executors_lost += u64::from(!asked.iter().any(|words| reason.contains(words)));
                self.executors = self.executors.saturating_sub(1);
                self.history.executors_gone += 1;
            }
            Event::Environment(mut properties) => {
                audit.settings = Settings::new(&properties);
                audit.private.extend(properties.remove("spark.driver.host"));
            }
            Event::LogStart { version } => audit.spark_version = Some(version),
            Event::ApplicationStart { name, user } => {
                audit.private.extend(user);
                audit.finished = false;
                if audit.application.replace(name).is_some() {
                    self.end_application();
                }
            }
            Event::ApplicationEnd => (audit.finished, self.executors) = (true, 0),
            Event::Other => {}
        }
        if self.history.clock - self.last_trim > WINDOW / 4 {
            self.trim();
        }
    }

    fn end_task(&mut self, end: &TaskEnd) {
        let work = &mut self.audit.work;
        if end.outcome != Outcome::Resubmitted {
            work.attempts += 1;
            work.speculative_attempts += u64::from(end.is_speculative);
        }
        work.failed_attempts +=
            u64::from(matches!(end.outcome, Outcome::Failed | Outcome::FetchFailed));
        let Some((stage, task)) = self.history.end(end) else {
            self.tasks_without_stage += u64::from(!end.updates.is_empty());
            return;
        };
        stage.adds_to.extend(end.updates.iter().map(|update| update.id));
        let unplaced = stage.tasks[task as usize].partition.is_none();
        self.tasks_without_partition += u64::from(unplaced && !end.updates.is_empty());
        for update in &end.updates {
            if self.only.is_some_and(|only| only != update.name) {
                let names = &mut self.audit.other_names;
                if names.len() < KEPT && !names.contains(&*update.name) {
                    names.insert(update.name.to_string());
                }
                continue;
            }
            let Some([change, value]) = update.texts() else { continue };
            let ledger = self.ledgers.entry((self.application, update.id)).or_insert_with(|| {
                self.audit.accumulators_seen += 1;
                self.history.clock += 4 * size_of::<Ledger>() as u64;
                Ledger::new(update.id, &update.name)
            });
            ledger.merge(&self.history, end.stage, task, [&change, &value]);
            self.history.clock += if task == 0 { 4 * size_of::<Pass>() as u64 } else { 0 };
        }
    }

    /// Judges the stages that have been quiet for a while, and forgets those beyond the window.
    fn trim(&mut self) {
        let now = self.history.clock;
        self.last_trim = now;
        self.forgotten_stages +=
            self.settle(now.saturating_sub(WINDOW / 4), now.saturating_sub(WINDOW));
    }

    fn end_application(&mut self) {
        self.settle(u64::MAX, u64::MAX);
        self.audit.broadcasts = self.broadcasts.settle();
        self.application += 1;
    }

    fn settle(&mut self, judge_before: u64, forget_before: u64) -> usize {
        self.ledgers.values_mut().for_each(|ledger| ledger.judge(&self.history, judge_before));
        let forgotten = self.history.forget_before(forget_before);
        let mut idle = Vec::new();
        for (&key, ledger) in &mut self.ledgers {
            ledger.passes.retain(|pass| self.history.stages.contains_key(&pass.stage));
            if ledger.passes.is_empty() {
                ledger.passes.shrink_to_fit();
                idle.push((ledger.verdict(), key));
            }
        }
        idle.sort_unstable();
        for (_, key) in &idle[..idle.len().saturating_sub(KEPT)] {
            self.ledgers.remove(key);
        }
        forgotten
    }

    pub fn finish(mut self, gaps: &Gaps) -> Audit {
        self.end_application();
        let cannot_show = self.cannot_show(gaps);
        let mut accumulators: Vec<_> = self.ledgers.into_values().map(Ledger::finish).collect();
        accumulators.sort_by_key(|accumulator| Reverse(accumulator.verdict));
        let work = &mut self.audit.work;
        work.failure_rate = work.failed_attempts as f64 / work.attempts.max(1) as f64;
        work.executor_loss_rate = work.executors_lost as f64 / work.attempts.max(1) as f64;
        Audit { format: 1, accumulators, cannot_show, ..self.audit }
    }

    fn cannot_show(&self, gaps: &Gaps) -> Vec<String> {
        let missing: Vec<_> = gaps.missing_parts.iter().map(u64::to_string).collect();
        let limits = [
            (
                true,
                "Accumulators without a name, which all of PySpark's are, and ones that no task \
                    added to. Name them, as in sc.longAccumulator(\"errors\")."
                    .into(),
            ),
            (
                self.audit.broadcasts.is_none(),
                "Broadcasts. Set spark.eventLog.logBlockUpdates.enabled=true.".into(),
            ),
            (
                !self.audit.finished,
                "The end of the application: the log is cut off, or still being written.".into(),
            ),
            (
                self.audit.finished && gaps.cut_off,
                "The rest of a file that is cut off. Copy it again.".into(),
            ),
            (
                gaps.compacted,
                "Jobs that the history server compacted away. Leave \
                              spark.history.fs.eventLog.rolling.maxFilesToRetain unset."
                    .into(),
            ),
            (
                !missing.is_empty(),
                format!("The events in the missing parts {}.", missing.join(", ")),
            ),
            (
                self.tasks_without_stage > 0,
                format!(
                    "What {} tasks added, because their stages are not in the log. If Spark dropped \
                 events, raise spark.scheduler.listenerbus.eventqueue.capacity.",
                    self.tasks_without_stage
                ),
            ),
            (
                self.tasks_without_partition > 0,
                format!(
                    "The partitions of {} tasks, so stages were compared by their totals. Spark 3.3 \
                 and later log them.",
                    self.tasks_without_partition
                ),
            ),
            (
                self.forgotten_stages > 0 && self.audit.accumulators_seen > 0,
                "Work repeated after a very long time: each stage is compared with about the last \
              50,000 tasks or 2,000 stages."
                    .into(),
            ),
        ];
        limits.into_iter().filter_map(|(applies, limit)| applies.then_some(limit)).collect()
    }
}
