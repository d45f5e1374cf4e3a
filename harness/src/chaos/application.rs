//! The search through a user's own application: its progress, and what it found.

use std::{
    collections::BTreeMap,
    io::IsTerminal,
    time::{Duration, Instant},
};

use castally_app::{AppError, AppFault, Application, Progress, Search};
use castally_results::{Finding, Point, Results, Unit, printable};
use castally_scenario::{App, FaultKind, Scenario};
use serde::Serialize;

use super::summary::{FORMAT, FaultCount};
use crate::measure::progress_bar;

/// What the user asked of the search, beyond the application.
pub struct Request<'a> {
    pub kinds: &'a [FaultKind],
    pub replay: &'a [AppFault],
    pub most_runs: Option<u64>,
    pub deadline: Option<Instant>,
}

/// `chaos.json` for applications. It has the fields of a scenario's, and three more.
#[derive(Default, Serialize)]
pub struct AppSummary {
    format: u32,
    scenarios: Vec<String>,
    backend: &'static str,
    seed: u64,
    threads: usize,
    /// Every run, with faults or without.
    trials: u64,
    failed_trials: u64,
    seconds: f64,
    trials_per_second: f64,
    cut_short: Option<String>,
    faults: BTreeMap<FaultKind, FaultCount>,
    findings: Vec<Finding>,
    unchecked: Vec<String>,
    not_tried: Vec<String>,
    compared: Vec<String>,
}

impl AppSummary {
    pub fn new(results: &Results) -> Self {
        Self {
            format: FORMAT,
            scenarios: results.scenarios.iter().map(|it| it.name.clone()).collect(),
            backend: "spark",
            seed: results.scenarios.first().map_or(0, |it| it.seed),
            threads: 1,
            ..Self::default()
        }
    }

    /// Searches one point, and records what it shows in `point` too.
    pub fn search(
        &mut self,
        (scenario, app): (&Scenario, &App),
        request: &Request,
        replay_command: &dyn Fn(&[AppFault]) -> String,
        point: &mut Point,
    ) -> Result<(), AppError> {
        let (began, bar, name) = (Instant::now(), progress_bar(1), point.name());
        let on_progress = |progress: Progress| match progress {
            Progress::Starting { run, planned, purpose, time_left } => {
                let seconds = |it: Duration| Unit::Seconds.show(it.as_secs_f64().ceil());
                let left =
                    time_left.map_or(String::new(), |it| format!(", about {} left", seconds(it)));
                let message =
                    printable(&format!("{name}: run {run} of {planned}: {purpose}{left}"))
                        .into_owned();
                if !std::io::stderr().is_terminal() {
                    eprintln!("{message}");
                }
                bar.set_length(planned as u64);
                bar.set_position(run as u64 - 1);
                bar.set_message(message);
            }
            Progress::WroteElsewhere(paths) => bar.suspend(|| {
                let paths = paths.join(", ");
                eprintln!(
                    "Spark wrote outside {{out}}, and will again in each run: {}",
                    printable(&paths)
                );
            }),
        };
        let &Request { kinds, replay, most_runs, deadline } = request;
        let application = &Application::new(scenario, app)?;
        let search = Search {
            application,
            kinds,
            replay,
            most_runs,
            deadline,
            replay_command,
            on_progress: &on_progress,
        };
        let (first, mut review) = search.run()?;
        for finding in review.findings.iter_mut().filter(|it| it.replay.is_none()) {
            finding.replay = Some(point.rerun.clone());
        }

        point.rerun = replay_command(&[]);
        let trials = &review.application.trials;
        self.trials += trials.len() as u64;
        self.failed_trials += trials.iter().filter(|it| it.differs).count() as u64;
        self.seconds += began.elapsed().as_secs_f64();
        self.trials_per_second = self.trials as f64 / self.seconds;
        for kinds in &mut review.fired {
            kinds.sort();
            for same in kinds.chunk_by(PartialEq::eq) {
                let count = self.faults.entry(same[0]).or_default();
                (count.fired, count.trials) = (count.fired + same.len() as u64, count.trials + 1);
            }
        }
        self.findings.extend(review.findings.iter().cloned());
        self.unchecked.extend(review.unchecked.iter().cloned());
        self.not_tried.extend(review.application.not_tried.iter().cloned());
        self.compared.extend(review.application.compared.iter().cloned());
        point
            .environment
            .extend(first.spark_version().map(|it| ("spark.version".into(), it.into())));
        review.record(point);
        point.note_unchecked();
        Ok(())
    }

    pub fn cut_short(&mut self, why: &str) {
        self.cut_short = Some(why.into());
    }
}
