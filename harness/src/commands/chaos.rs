//! `castally chaos`.

mod application;

use std::{
    collections::BTreeSet,
    num::{NonZeroU64, NonZeroUsize},
    path::PathBuf,
    sync::Mutex,
    time::Instant,
};

use castally_app::AppFault;
use castally_results::{Results, printable, write_atomically};
use castally_scenario::{FaultKind, Scenario, Span, Sweep, data::DataStore};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::{
    selection::{Selection, one_backend, refuse_too_large},
    stdout::{print, print_json},
};
use crate::{
    Castally,
    backend::BackendName,
    chaos::{Limit, Request, SUMMARY_FILE, Search, Variation, scale_down, search_and_shrink},
    failure::{CommandResult, Conclusion, Failure},
    interrupt, measure,
};

const EXAMPLES: &str = "\
Examples:
  castally chaos -- python job.py                     what a retry does to your job's numbers
  castally chaos chaos/default --for 60s              every fault, in simulation
  castally chaos chaos/spark-counting                 find Spark's overcount and undercount
  castally chaos job.toml --backend local --trials 100    on real processes
  castally chaos job.toml --faults executor-kill,straggler";

/// Search fault schedules for a wrong value, a leak or a hang, and shrink what fails
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Where trials run; spark is for applications [default: the scenario's `backend`, or else sim]
    #[arg(long)]
    backend: Option<BackendName>,
    /// How many trials to run [default: 5000 on sim, 50 on local; a tenth with --quick]
    #[arg(long, value_name = "N", conflicts_with = "time")]
    trials: Option<NonZeroU64>,
    /// Search for this long instead, such as 60s
    #[arg(long = "for", value_name = "TIME")]
    time: Option<Span>,
    /// Only these kinds of fault, with commas [default: all]
    #[arg(long, value_name = "KIND", value_delimiter = ',', hide_possible_values = true)]
    #[arg(value_parser = one_of(&FaultKind::ALL))]
    faults: Vec<FaultKind>,
    /// Fire only this fault in an application, as a finding's replay command gives it
    #[arg(long, value_name = "FAULT", conflicts_with = "faults")]
    replay: Vec<AppFault>,
    /// Keep the scenario's cluster, partitions and block size in every trial
    #[arg(long)]
    keep_shape: bool,
    /// How many trials run at once [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// The folder for chaos.json and replays [default: reports/runs/NAME-TIME, if a trial fails]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
}

fn one_of<T: Copy + ToString + Send + Sync>(all: &'static [T]) -> impl TypedValueParser<Value = T> {
    let names = all.iter().map(|choice| &*choice.to_string().leak());
    PossibleValuesParser::new(names).try_map(|name| {
        all.iter().copied().find(|choice| choice.to_string() == name).ok_or("no such choice")
    })
}

impl Args {
    pub fn execute(self, castally: &Castally) -> CommandResult {
        let sweeps = self.selection.load(castally)?;
        let backend = one_backend(&sweeps, self.backend, BackendName::Sim)?;
        if backend == BackendName::Spark {
            let request = Request {
                kinds: &self.faults,
                replay: &self.replay,
                most_runs: self.trials.map(NonZeroU64::get),
                deadline: self.time.and_then(|time| Instant::now().checked_add(time.0)),
            };
            let (selection, out) = (&self.selection, self.out.as_deref());
            let args = application::Args { selection, request, out, json: self.json };
            return application::execute(castally, &sweeps, &args);
        }
        if !self.replay.is_empty() {
            return Err(Failure::bad_input(
                "--replay is for applications; a scenario's replay is a file for `castally run`",
            ));
        }
        let mut store = DataStore::default();
        measure::check_data(castally, &sweeps, &mut store)?;
        let run = Results::new(env!("CARGO_PKG_VERSION"), measure::machine());
        let out = measure::output_folder(self.out.as_deref(), &sweeps, &run.id);
        if self.out.is_some() {
            measure::check_writable(&out)?;
        }
        let (points, is_simulated) = points(castally, &sweeps, backend)?;
        let search = Search {
            castally,
            backend,
            is_simulated,
            points,
            store: Mutex::new(store),
            variation: Variation {
                kinds: if self.faults.is_empty() {
                    FaultKind::ALL.into()
                } else {
                    self.faults.clone()
                },
                shape: !self.keep_shape,
                network: !self.keep_shape && is_simulated,
            },
            limit: self.limit(is_simulated),
            threads: self.threads.map_or(run.machine.cores as usize, NonZeroUsize::get),
        };
        interrupt::catch();
        let summary = search_and_shrink(&search, &out)?;
        if self.json { print_json(&summary) } else { print(&summary.styled()) }?;
        if self.out.is_some() || !summary.findings.is_empty() {
            write_atomically(out.join(SUMMARY_FILE), summary.to_json())
                .map_err(Failure::could_not_run)?;
        }
        match summary.cut_short {
            _ if summary.failed_trials > 0 => Ok(Conclusion::Failed),
            Some(reason) => Err(Failure::could_not_run(reason)),
            None => Ok(Conclusion::Held),
        }
    }

    fn limit(&self, is_simulated: bool) -> Limit {
        let usual = if is_simulated { 5000 } else { 50 };
        match (self.time, self.trials) {
            (Some(time), _) => Limit::Time(time.0),
            (_, Some(trials)) => Limit::Trials(trials.get()),
            _ => Limit::Trials(if self.selection.quick { usual / 10 } else { usual }),
        }
    }
}

/// The points that the backend can run, scaled down, and whether it simulates them. Says what it
/// changed or left out.
fn points(
    castally: &Castally,
    sweeps: &[Sweep],
    on: BackendName,
) -> Result<(Vec<Scenario>, bool), Failure> {
    let backend = castally.backend(on).map_err(Failure::could_not_run)?;
    let mut points = Vec::new();
    for sweep in sweeps {
        let (mut changes, mut unsupported) = (BTreeSet::new(), BTreeSet::new());
        let mut small_sweep = sweep.clone();
        for point in &mut small_sweep.points {
            let (small, changed) = scale_down(&point.scenario);
            point.scenario = small.clone();
            let lacking = backend.support(&small).unsupported;
            if lacking.is_empty() {
                changes.extend(changed);
                points.push(small);
            }
            unsupported.extend(lacking);
        }
        refuse_too_large(&[small_sweep], &[on])?;
        let name = printable(&sweep.name);
        if !changes.is_empty() {
            eprintln!("{name}: scaled down to {}", Vec::from_iter(changes).join(", "));
        }
        for reason in unsupported {
            eprintln!("{name}: leaving out points: {}", printable(&reason));
        }
    }
    if points.is_empty() {
        return Err(Failure::could_not_run(format!("no point can run on {on}")));
    }
    let is_simulated = backend.support(&points[0]).simulated;
    Ok((points, is_simulated))
}
