//! Takes the events in order, and hands each to the part that keeps account of it.

use std::collections::{BTreeMap, HashMap};

use castally_trace::{
    Outcome,
    judge::{counts, logged::LogJudge},
};

use crate::{
    Audit, Settings,
    broadcasts::Account,
    command,
    event::{Event, StageInfo, TaskEnd, executor_number},
    executors::Executors,
    limits,
    log::Gaps,
    search::EventError,
    sql::Queries,
    steps,
};

/// How many names, and how many running jobs, are kept.
const KEPT: usize = 1000;

#[derive(Default)]
pub(crate) struct Auditor<'a> {
    only: Option<&'a str>,
    audit: Audit,
    judge: LogJudge,
    broadcasts: Account,
    queries: Queries,
    executors: Executors,
    /// The stages of each running job, in order.
    running_jobs: BTreeMap<u32, Vec<u32>>,
    logs_job_starts: bool,
    successes: u64,
    /// The number that Databricks' next file should have, and those that were skipped.
    next_part: u64,
    missing_parts: Vec<u64>,
}

impl<'a> Auditor<'a> {
    pub fn new(only: Option<&'a str>) -> Self {
        Self { only, ..Self::default() }
    }

    pub fn record(&mut self, event: Event) -> Result<(), EventError> {
        let audit = &mut self.audit;
        match event {
            Event::TaskEnd(end) if audit.spark_version.is_none() && end.is_from_spark_1() => {
                return Err(EventError::TooOld("1.x".into()));
            }
            Event::TaskEnd(end) => self.end_task(end),
            Event::StageSubmitted { stage, execution, batch } => {
                self.submit(&stage, execution, batch)
            }
            Event::StageCompleted { id, failed } => self.judge.complete_stage(id, failed),
            Event::BroadcastPiece { broadcast, piece, bytes } => match bytes {
                Some(bytes) => self.broadcasts.store(broadcast, piece, bytes),
                None => self.broadcasts.drop_piece(broadcast, piece),
            },
            Event::JobStart { id, mut stages } => {
                stages.sort_unstable();
                self.logs_job_starts |= !stages.is_empty();
                self.running_jobs.insert(id, stages);
                if self.running_jobs.len() > KEPT {
                    self.running_jobs.pop_first();
                }
            }
            Event::JobEnd { id, succeeded } => {
                id.and_then(|id| self.running_jobs.remove(&id));
                audit.work.jobs += 1;
                audit.work.failed_jobs += u64::from(!succeeded);
                self.broadcasts.expects_stage_code = false;
            }
            Event::QueryStart(execution, line) => self.queries.start(execution, line),
            Event::QueryReplanned(execution, line) => self.queries.replan(execution, line),
            Event::DriverMetrics(execution, metrics) => self.queries.measure(execution, &metrics),
            Event::QueryEnd { execution, error } => self.queries.end(execution, error.as_deref()),
            Event::ExecutorAdded { id, host, cores } => {
                self.executors.add(id, cores, &mut audit.work);
                audit.private.extend((audit.private.len() < KEPT).then_some(host));
            }
            Event::ExecutorRemoved { id, reason, at } => {
                self.executors.remove(&id, &reason, &mut audit.work);
                self.judge.remove_executor(executor_number(&id), at);
            }
            Event::Environment { properties, java_command } => {
                audit.command = java_command.as_deref().and_then(command::submitted);
                self.configure(properties);
            }
            Event::LogStart { version, .. }
                if version.starts_with("0.") || version.starts_with("1.") =>
            {
                return Err(EventError::TooOld(version.chars().take(20).collect()));
            }
            Event::LogStart { version, part } => {
                audit.spark_version = Some(version);
                if let Some(part) = part {
                    self.missing_parts.extend((self.next_part..part).take(10));
                    self.missing_parts.truncate(10);
                    self.next_part = part.saturating_add(1);
                }
            }
            Event::ApplicationStart { name, user } => {
                audit.private.extend(user);
                audit.finished = false;
                if audit.application.replace(name).is_some() {
                    self.judge.end_application();
                    self.broadcasts.settle();
                    self.running_jobs.clear();
                }
            }
            Event::ApplicationEnd => {
                audit.finished = true;
                self.executors.end_application();
            }
            Event::Other => {}
        }
        Ok(())
    }

    fn configure(&mut self, mut properties: HashMap<String, String>) {
        // From now on they are hidden wherever they turn up.
        for (name, value) in properties.iter().filter(|(name, _)| castally_redact::is_secret(name))
        {
            castally_redact::redact_setting(name, value);
        }
        self.audit.settings = Settings::new(&properties);
        self.audit.private.extend(properties.remove("spark.driver.host"));
        let tracking = properties.get("spark.rdd.cache.visibilityTracking.enabled");
        self.judge
            .track_cache_visibility(tracking.is_some_and(|it| it.eq_ignore_ascii_case("true")));
        self.queries.configure(&properties, &self.audit.settings);
    }

    fn job_of(&self, stage: u32) -> Option<u32> {
        let mut jobs = self.running_jobs.iter();
        jobs.find(|(_, stages)| stages.binary_search(&stage).is_ok()).map(|(&job, _)| job)
    }

    fn submit(&mut self, stage: &StageInfo, execution: Option<u64>, batch: Option<(&str, &str)>) {
        let work = &mut self.audit.work;
        *(if stage.attempt == 0 { &mut work.stages } else { &mut work.stage_retries }) += 1;
        work.most_partitions = work.most_partitions.max(stage.tasks);
        self.broadcasts.expects_stage_code = true;
        // A stage whose job is not in the log is a job of its own.
        let job = self.job_of(stage.id).unwrap_or(!stage.id);
        let functions = execution.and_then(|execution| self.queries.functions(execution, batch));
        self.judge.submit_stage(steps::stage(stage, job, functions));
    }

    fn end_task(&mut self, TaskEnd { mut logged, mut updates, .. }: TaskEnd) {
        let (work, attempt) = (&mut self.audit.work, &logged.attempt);
        let seconds = attempt.end.saturating_sub(attempt.start).as_secs_f64();
        work.attempts += 1;
        work.speculative_attempts += u64::from(logged.is_speculative);
        work.failed_attempts +=
            u64::from(matches!(attempt.outcome, Outcome::Failed | Outcome::Lost));
        work.task_seconds += seconds;
        if counts(attempt.outcome) {
            self.successes += 1;
        } else {
            work.wasted_seconds += seconds;
        }
        logged.is_late = self.logs_job_starts && self.job_of(attempt.stage).is_none();
        // An attempt that added to any accumulator was merged, whichever one is asked for.
        logged.is_late &= updates.is_empty();
        let names = &mut self.audit.other_names;
        for other in updates.extract_if(.., |it| self.only.is_some_and(|only| only != it.name)) {
            if names.len() < KEPT && !names.contains(&*other.name) {
                names.insert(other.name.into());
            }
        }
        self.judge.end_attempt(logged, &updates);
    }

    pub fn finish(mut self, mut gaps: Gaps) -> Audit {
        gaps.missing_parts.extend(self.missing_parts);
        let audit = &mut self.audit;
        let is_holed =
            gaps.compacted || !gaps.missing_parts.is_empty() || (gaps.cut_off && audit.finished);
        let judgement = self.judge.finish(is_holed);
        audit.broadcasts = self.broadcasts.settle();
        (audit.sql_broadcasts, audit.broadcast_failures) = self.queries.finish();
        audit.cannot_show = limits::cannot_show(audit, &judgement, &gaps);
        let work = &mut audit.work;
        work.failure_rate = work.failed_attempts as f64 / work.attempts.max(1) as f64;
        work.executor_loss_rate = work.executors_lost as f64 / work.attempts.max(1) as f64;
        let mean = (work.task_seconds - work.wasted_seconds) / self.successes as f64;
        work.mean_task_seconds = (mean > 0.0 && mean.is_finite()).then_some(mean);
        Audit {
            format: 1,
            accumulators: judgement.accumulators,
            accumulators_seen: judgement.accumulators_seen,
            recomputed: judgement.recomputed,
            ..self.audit
        }
        .redacted()
    }
}
