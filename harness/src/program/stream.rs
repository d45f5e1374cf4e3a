//! Micro-batches: windows whose totals are stored exactly once, under tables that are reloaded.
//!
//! A window's lineage holds the versions that it began with, so its retries see the same ones,
//! and an old version is freed with the last window that read it.

use std::{collections::BTreeMap, time::Duration};

use castally_engine::fault::{Fault, FaultKind, Moment, Target, WindowPhase};
use castally_scenario::Segment;
use castally_trace::{FiredFault, Outcome, Trace};

use super::{Crash, Halt, Resume, Store, sample::Sample, tables::Published};
use crate::observation::Observation;

/// The next versions, while they are on their way.
type Reloads = BTreeMap<String, Published>;

impl Sample<'_> {
    pub(super) fn run_stream(
        &mut self,
        windows: &[Segment],
        store: &mut Store,
        killed: bool,
        crash: Crash,
    ) -> Result<(), Halt> {
        let scenario = &self.environment.scenario;
        let progress = store.progress()?;
        if killed {
            // What the last driver saw died with it, and figures with a gap would mislead.
            self.seen = Observation {
                trace: Trace {
                    faults: std::mem::take(&mut self.seen.trace.faults),
                    ..Trace::default()
                },
                ..Observation::default()
            };
            let moment =
                Moment::Window { window: progress.next_window, phase: WindowPhase::Running };
            self.note_crash(Fault {
                kind: FaultKind::DriverCrash,
                moment,
                target: Target::Here,
                duration: Duration::ZERO,
            });
        }
        let next_job = progress.next_window * scenario.job.actions.len() as u32;
        // The window that was under way runs again, so its work so far is lost.
        self.seen.jobs.retain(|job| job.segment < progress.next_window);
        for attempt in self.seen.trace.attempts.iter_mut().filter(|attempt| attempt.job >= next_job)
        {
            (attempt.outcome, attempt.evaluated) = (Outcome::Lost, Vec::new());
        }
        self.cluster.arm_from(scenario.faults.clone(), next_job, 0);
        self.publish(&progress.versions)?;

        let (origin, mut reloads) = (self.cluster.now(), Reloads::new());
        // A driver that was killed from outside had taken about as long as this one to get here.
        let first_action = *self.first_action.get_or_insert(origin - self.began);
        for (number, window) in (0..).zip(windows).skip(progress.next_window as usize) {
            self.adopt(&mut reloads, number)?;
            let versions = self
                .tables
                .iter()
                .map(|(table, published)| (table.clone(), published.version))
                .collect();
            let records = store.plan(number, &window.records, &versions)?;
            if !self.run_window(
                number,
                &Segment { records, ..window.clone() },
                &mut reloads,
                origin,
                crash,
            )? {
                break;
            }
            let totals = self.readings()?;
            self.reach(number, WindowPhase::Counted, crash)?;
            store.commit(number, &totals)?;
            self.reach(number, WindowPhase::Committed, crash)?;
            for (tally, accumulator) in self.environment.tallies.iter().zip(&self.accumulators) {
                tally.reset(self.cluster, accumulator)?;
            }
        }
        self.seen.job_time = self.since_start(self.cluster.now()) - first_action - self.checking;
        self.seen.windows = store.windows()?;
        Ok(())
    }

    /// Says whether every action succeeded.
    fn run_window(
        &mut self,
        number: u32,
        window: &Segment,
        reloads: &mut Reloads,
        origin: Duration,
        crash: Crash,
    ) -> Result<bool, Halt> {
        self.reach(number, WindowPhase::Planned, crash)?;
        let (records, mut succeeded) = (self.lineage(window)?, true);
        for action in 0..self.environment.scenario.job.actions.len() as u32 {
            if succeeded {
                let submitted = self.submit(&records, number, action)?;
                if action == 0 {
                    self.reach(number, WindowPhase::Running, crash)?;
                    self.begin_reloads(reloads, number)?;
                }
                succeeded = self.finish(submitted, origin)?;
            }
        }
        Ok(succeeded)
    }

    fn reloads_in(&self, table: &str, window: u32) -> bool {
        let scenario = &self.environment.scenario;
        let is_last = scenario.stream.as_ref().is_none_or(|stream| window + 1 == stream.windows);
        !is_last
            && scenario.broadcasts[table]
                .reload_every
                .is_some_and(|every| (window + 1).is_multiple_of(every))
    }

    fn begin_reloads(&self, reloads: &mut Reloads, window: u32) -> Result<(), Halt> {
        for (table, current) in
            self.tables.iter().filter(|(table, _)| self.reloads_in(table, window))
        {
            let next = Published::begin(
                self.cluster,
                self.environment,
                self.values,
                table,
                current.version + 1,
            )?;
            reloads.insert(table.clone(), next);
        }
        Ok(())
    }

    /// Switches to each version that every executor has. A window waits for one only if the
    /// next reload begins in it.
    fn adopt(&mut self, reloads: &mut Reloads, window: u32) -> Result<(), Halt> {
        for (table, mut next) in std::mem::take(reloads) {
            if next
                .spreads(self.cluster, self.reloads_in(&table, window))?
                .iter()
                .any(|spread| spread.pending > 0)
            {
                reloads.insert(table, next);
                continue;
            }
            next.ready = Some(self.cluster.now() - next.began);
            let keep_old = self.environment.scenario.broadcasts[&table].keep_old;
            if let Some(old) = self.tables.insert(table, next) {
                let began = self.cluster.now();
                self.seen.broadcasts.extend(old.seen_with_copies(self.cluster)?);
                self.checking += self.cluster.now() - began;
                self.kept.extend(keep_old.then_some(old));
            }
        }
        Ok(())
    }

    /// Crashes, if the fault plan says so and it has not crashed here before.
    fn reach(&mut self, window: u32, phase: WindowPhase, crash: Crash) -> Result<(), Halt> {
        let due = self.environment.scenario.faults.due(Moment::Window { window, phase }, u32::MAX);
        let Some(fault) = due
            .into_iter()
            .find(|fault| self.seen.trace.faults.iter().all(|seen| seen.fault != *fault))
        else {
            return Ok(());
        };
        self.take_trace();
        self.note_crash(fault);
        for published in self.tables.values() {
            self.seen.broadcasts.extend(published.seen(self.cluster)?);
        }
        let elapsed = self.since_start(self.cluster.now());
        let resume = Resume {
            seen: Box::new(std::mem::take(&mut self.seen)),
            elapsed,
            first_action: self.first_action,
            killed_from_outside: false,
        };
        crash(&resume);
        Err(Halt::Crashed(resume))
    }

    fn note_crash(&mut self, fault: Fault) {
        self.seen.trace.faults.push(FiredFault {
            fault,
            executor: None,
            at: self.since_start(self.cluster.now()),
        });
    }
}
