//! Visits points in interleaved rounds, so that a drift of the machine falls on all of them alike.

use std::{
    collections::{HashSet, VecDeque},
    io::IsTerminal,
    sync::Arc,
    time::{Duration, Instant},
};

use castally_results::{Point, Results, Verdict, counted, printable};
use castally_scenario::{
    Scenario,
    data::{Data, DataStore},
};
use indicatif::{ProgressBar, ProgressStyle};

use super::{Measurement, Miscounts, SavedRun, Scheduled, reference_loop::ReferenceLoop};
use crate::{
    Castally,
    backend::{Backend, BackendError},
    interrupt,
    oracle::Oracles,
};

/// Starts the note on a point whose rounds were cut short.
const PARTLY_MEASURED: &str = "measured in only";

const TYPICAL_CELL_BYTES: u64 = 24;

/// Why a run ends before its last point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    #[error("interrupted by a signal")]
    Interrupted,
    #[error("the time budget ran out")]
    OutOfBudget,
}

/// Whether a point needs no more measuring.
pub(super) fn is_complete(point: &Point) -> bool {
    point.verdict != Verdict::Skipped
        && !point.notes.iter().any(|note| note.starts_with(PARTLY_MEASURED))
}

/// A bar on standard error, which is drawn only on a terminal and leaves nothing behind.
pub fn progress_bar(length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {percent:>3}% {elapsed:>3} {wide_msg}");
    let bar = ProgressBar::new(length).with_style(style.expect("the template is valid"));
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_secs(1));
    }
    bar.with_finish(indicatif::ProgressFinish::AndClear)
}

pub struct Runner<'a> {
    castally: &'a Castally,
    store: DataStore,
    saved: SavedRun,
    deadline: Option<Instant>,
    /// Whether this process has measured anything, which it does however short its budget.
    has_advanced: bool,
    /// Points interleave only while their data fits in this many bytes.
    data_budget: u64,
    bar: ProgressBar,
    unavailable: Option<String>,
    reference_loop: ReferenceLoop,
}

/// A point during its rounds.
struct Underway<'a> {
    scheduled: &'a mut Scheduled,
    measurement: Measurement,
    visits: u32,
    /// It hung, crashed or cannot run here.
    given_up: Option<BackendError>,
}

/// The data that a group of points holds, each table counted once.
#[derive(Default)]
struct Held {
    seen: HashSet<usize>,
    bytes: u64,
}

impl Held {
    fn include(&mut self, data: &Data) {
        let cells = data.input.rows * data.input.columns.len();
        let input = (Arc::as_ptr(&data.input).addr(), cells as u64 * TYPICAL_CELL_BYTES);
        let tables = data.tables.values().flatten().map(|it| (Arc::as_ptr(it).addr(), it.bytes()));
        let new = tables.chain([input]).filter(|(address, _)| self.seen.insert(*address));
        self.bytes += new.map(|(_, bytes)| bytes).sum::<u64>();
    }
}

fn rounds(scheduled: &Scheduled) -> u32 {
    if scheduled.support.simulated { 1 } else { scheduled.scenario.measure.rounds }
}

impl<'a> Runner<'a> {
    /// `all` is every point that [`run`](Self::run) will be given, for the progress bar.
    pub fn new(
        castally: &'a Castally,
        store: DataStore,
        saved: SavedRun,
        deadline: Option<Instant>,
        all: &[Scheduled],
    ) -> Self {
        let visits = all.iter().filter(|it| it.is_pending()).map(|it| u64::from(rounds(it))).sum();
        let data_budget = (super::machine().memory / 4).max(1 << 30);
        Self {
            castally,
            store,
            saved,
            deadline,
            has_advanced: false,
            data_budget,
            bar: progress_bar(visits),
            unavailable: None,
            reference_loop: ReferenceLoop::default(),
        }
    }

    /// Measures the pending points of one sweep. Those that share a set-up run together.
    pub fn run(&mut self, backend: &mut dyn Backend, sweep: &mut [Scheduled]) -> Result<(), Stop> {
        while let Some(next) = sweep.iter().find(|it| it.is_pending()) {
            if !self.may_begin_a_point(Duration::ZERO) {
                return Err(Stop::OutOfBudget);
            }
            let setup = next.support.shared_setup.clone();
            let group =
                sweep.iter_mut().filter(|it| it.is_pending() && it.support.shared_setup == setup);
            let mut group = self.prepare(group)?;
            let ended = self.rounds(backend, &mut group);
            group.into_iter().for_each(|underway| self.record(underway));
            ended?;
        }
        Ok(())
    }

    /// Clears the progress bar. Returns the results and, if a backend could not run some points, why.
    pub fn finish(self, ended: Result<(), Stop>) -> (Results, Option<String>) {
        self.bar.finish_and_clear();
        (self.saved.finish(ended.err().map(|stop| stop.to_string())), self.unavailable)
    }

    fn prepare<'p>(
        &mut self,
        group: impl Iterator<Item = &'p mut Scheduled>,
    ) -> Result<VecDeque<Underway<'p>>, Stop> {
        let (castally, mut oracles) = (self.castally, Oracles::default());
        let mut miscounts = Miscounts::default();
        let (mut held, mut prepared) = (Held::default(), VecDeque::new());
        for scheduled in group {
            if held.bytes > self.data_budget || !self.may_begin_a_point(Duration::ZERO) {
                break;
            }
            self.bar.set_message(format!("{}: making data", printable(&scheduled.point.scenario)));
            let Scheduled { scenario, support, point } = scheduled;
            match self.data(scenario)? {
                Ok(data) => {
                    held.include(&data);
                    let oracle = oracles.get(castally, scenario, &data);
                    let on_spark = miscounts.of(castally, scenario, &data, &oracle);
                    let measurement =
                        Measurement::with_oracle(castally, scenario, &data, support, oracle)
                            .with_miscounts(on_spark);
                    prepared.push_back(Underway {
                        scheduled,
                        measurement,
                        visits: 0,
                        given_up: None,
                    });
                }
                Err(problem) => {
                    (point.verdict, point.problems) = (Verdict::Fail, vec![problem]);
                    self.saved.record(point, &self.reference_loop.seconds);
                }
            }
        }
        Ok(prepared)
    }

    fn data(&mut self, scenario: &Scenario) -> Result<Result<Data, String>, Stop> {
        let (mut store, scenario) = (std::mem::take(&mut self.store), scenario.clone());
        let kinds = self.castally.kinds.usages();
        let make = move || (store.data(&scenario, &kinds).map_err(|it| it.to_string()), store);
        let data;
        (data, self.store) = interrupt::unless_interrupted(make).ok_or(Stop::Interrupted)?;
        Ok(data)
    }

    /// Each point leaves `group` as it finishes. The first round takes in only as many points as
    /// the budget has time to finish, and leaves the rest pending.
    fn rounds(
        &mut self,
        backend: &mut dyn Backend,
        group: &mut VecDeque<Underway>,
    ) -> Result<(), Stop> {
        let most = group.iter().map(|it| rounds(it.scheduled)).max().unwrap_or(0);
        // What cannot start for one point cannot for the next, and may be slow to say so.
        let mut shared_failure = None;
        // The likely time of the later rounds.
        let mut owed = Duration::ZERO;
        for round in 1..=most {
            if let Some(first) = group.front().filter(|_| !std::io::stderr().is_terminal()) {
                let Point { scenario, backend, .. } = &first.scheduled.point;
                let (scenario, points) = (printable(scenario), counted(group.len(), "point"));
                eprintln!("{scenario} on {backend}: round {round} of {most}, {points}");
            }
            for _ in 0..group.len() {
                if interrupt::requested() {
                    return Err(Stop::Interrupted);
                }
                if round == 1 && !self.may_begin_a_point(owed) {
                    group.retain(|underway| underway.visits > 0);
                    break;
                }
                let (underway, began) = (&mut group[0], Instant::now());
                underway.given_up = shared_failure.clone();
                if underway.given_up.is_none() {
                    self.visit(backend, underway)?;
                }
                if let Some(error @ BackendError::Unavailable(_)) = &underway.given_up
                    && !underway.scheduled.support.shared_setup.is_empty()
                {
                    shared_failure = Some(error.clone());
                }
                let left = rounds(underway.scheduled) - round;
                if left > 0 && underway.given_up.is_none() {
                    owed += began.elapsed() * left;
                    group.rotate_left(1);
                    self.bar.inc(1);
                } else if let Some(finished) = group.pop_front() {
                    self.record(finished);
                    self.bar.inc(1 + u64::from(left));
                }
            }
        }
        Ok(())
    }

    fn visit(&mut self, backend: &mut dyn Backend, underway: &mut Underway) -> Result<(), Stop> {
        self.bar.set_message(printable(&underway.scheduled.point.name()).into_owned());
        let support = &underway.scheduled.support;
        if !support.simulated {
            self.reference_loop.take(!support.shared_setup.is_empty());
        }
        match underway.measurement.visit(backend) {
            Ok(()) => underway.visits += 1,
            Err(BackendError::Interrupted) => return Err(Stop::Interrupted),
            Err(error) => {
                if let BackendError::Unavailable(cause) = &error {
                    self.unavailable.get_or_insert_with(|| cause.clone());
                }
                underway.given_up = Some(error);
            }
        }
        self.has_advanced |= underway.visits > 0 || underway.measurement.has_failed();
        Ok(())
    }

    /// `owed` is the time that the points under way still need.
    fn may_begin_a_point(&self, owed: Duration) -> bool {
        !self.has_advanced || self.deadline.is_none_or(|deadline| Instant::now() + owed < deadline)
    }

    fn record(&mut self, Underway { scheduled, measurement, visits, given_up }: Underway) {
        let (failed, planned) = (measurement.has_failed(), rounds(scheduled));
        if visits > 0 || failed {
            let mut point = measurement.finish();
            if visits < planned && !failed {
                point.notes.push(format!("{PARTLY_MEASURED} {visits} of {planned} rounds"));
            }
            scheduled.complete(point);
        } else if let Some(error) = given_up {
            scheduled.point.problems.push(error.to_string());
        } else {
            return;
        }
        self.saved.record(&scheduled.point, &self.reference_loop.seconds);
    }
}
