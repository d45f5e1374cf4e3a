//! `castally run`.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::Instant,
};

use castally_results::{
    RESULTS_FILE, Results, ScenarioRecord, Verdict, counted, printable, report, styled_table,
    write_atomically,
};
use castally_scenario::{Span, Sweep, data::DataStore, setting_without_secrets};

use super::{
    selection::{Selection, by_backend, refuse_too_large},
    stdout::{print, print_exactly},
};
use crate::{
    Castally,
    backend::BackendName,
    failure::{CommandResult, Conclusion, Failure},
    interrupt,
    measure::{self, Invocation, Runner, SavedRun, Scheduled, Stop},
};

pub(super) const REPORT_FILE: &str = "report.html";

const EXAMPLES: &str = "\
Examples:
  castally run -- python job.py                              what your job's accumulators and broadcasts do
  castally run quickstart                                    sweep a built-in scenario
  castally run lookup.toml --backend local,spark             the engine beside Spark
  castally run lookup.toml --set faults.task_failure=0.3     change one key
  castally run nightly/ --out tonight --budget 20m --resume  a suite, in instalments";

/// Measure every point of scenarios, check each against the oracle, and write a report
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Where to run; several, with commas, are reported side by side [default: the
    /// scenario's `backend`, or else local]
    #[arg(long, value_delimiter = ',')]
    backend: Vec<BackendName>,
    /// The folder for results.json and report.html [default: reports/runs/NAME-TIME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the results as JSON instead of a table
    #[arg(long)]
    json: bool,
    /// Start only the points that can finish within this time, such as 20m, and at least one
    #[arg(long, value_name = "TIME")]
    budget: Option<Span>,
    /// Keep the points that an earlier run into --out finished, and run the rest
    #[arg(long, requires = "out")]
    resume: bool,
}

impl Args {
    pub fn execute(self, castally: &Castally) -> CommandResult {
        let deadline = self.budget.and_then(|budget| Instant::now().checked_add(budget.0));
        let sweeps = self.selection.load(castally)?;
        let groups = by_backend(&sweeps, &self.backend, BackendName::Local)?;
        groups.iter().try_for_each(|(name, group)| refuse_too_large(group.clone(), &[*name]))?;
        let mut store = DataStore::default();
        measure::check_data(castally, &sweeps, &mut store)?;
        let mut results = Results::new(env!("CARGO_PKG_VERSION"), measure::machine());
        results.scenarios = sweeps.iter().map(record).collect();

        let options = options_again(&self.selection);
        let (mut backends, mut points) = (Vec::new(), Vec::new());
        for (name, group) in groups {
            let backend = castally.backend(name).map_err(Failure::could_not_run)?;
            let invocation = Invocation { backend: name, options: &options };
            let mut stretches = Vec::new();
            for sweep in group {
                let start = points.len();
                points.extend(measure::schedule(sweep, backend.as_ref(), &invocation));
                announce(sweep, &points[start..]);
                stretches.push(start..points.len());
            }
            backends.push((backend, stretches));
        }
        let out = measure::output_folder(self.out.as_deref(), &sweeps, &results.id);
        measure::check_writable(&out)?;
        results.points = points.iter().map(|scheduled| scheduled.point.clone()).collect();
        if self.resume {
            measure::resume(castally, &out, &mut results, &mut points, &mut store)?;
        }

        interrupt::catch();
        let mut runner =
            Runner::new(castally, store, SavedRun::new(results, &out), deadline, &points);
        // Each backend is dropped before the next starts, so an idle one disturbs no timing.
        let mut ended = Ok(());
        for (mut backend, stretches) in backends {
            for stretch in stretches {
                ended = ended.and_then(|()| runner.run(backend.as_mut(), &mut points[stretch]));
            }
        }
        let (results, unavailable) = runner.finish(ended);
        self.publish(&results, &out)?;
        conclude(&results, ended, unavailable)
    }

    fn publish(&self, results: &Results, out: &Path) -> Result<(), Failure> {
        let (file, page) = (out.join(RESULTS_FILE), out.join(REPORT_FILE));
        let written =
            results.write(&file).and_then(|()| write_atomically(&page, report::html(results)));
        let printed = if self.json {
            print_exactly(&results.to_json())
        } else {
            print(&styled_table(results))
        };
        written.map_err(Failure::could_not_run).and(printed)?;
        eprintln!("Report:  {}\nResults: {}", page.display(), file.display());
        if results.cut_short.is_some() {
            eprintln!("To run the rest, add: --resume --out {}", measure::shell_path(out));
        }
        Ok(())
    }
}

/// The arguments that changed the scenarios, for a command that reruns a point. Results hold that
/// command, so it holds no secret.
pub(super) fn options_again(selection: &Selection) -> Vec<String> {
    let set =
        selection.set.iter().map(|setting| ["--set".into(), setting_without_secrets(setting)]);
    let seed = selection.seed.map(|seed| ["--seed".into(), seed.to_string()]);
    set.chain(seed).flatten().chain(selection.quick.then(|| "--quick".into())).collect()
}

pub(super) fn record(sweep: &Sweep) -> ScenarioRecord {
    ScenarioRecord {
        name: sweep.name.clone(),
        description: sweep.base.description.clone(),
        seed: sweep.base.seed,
        axes: sweep.axes.clone(),
        resolved: sweep.base.resolved(),
    }
}

/// Says what the backend will not do, while there is still time to change the scenario.
fn announce(sweep: &Sweep, points: &[Scheduled]) {
    let Some(first) = points.first() else { return };
    let say = |text: String| {
        eprintln!("{}", printable(&format!("{} on {}: {text}", sweep.name, first.point.backend)));
    };
    let mut unsupported: BTreeMap<String, usize> = BTreeMap::new();
    for point in points.iter().filter(|it| !it.support.unsupported.is_empty()) {
        *unsupported.entry(point.support.unsupported.join("; ")).or_default() += 1;
    }
    for (reason, count) in unsupported {
        say(format!("skipping {}: {reason}", counted(count, "point")));
    }
    for axis in &sweep.axes {
        match points.iter().filter(|it| !it.point.labels.contains_key(axis)).count() {
            0 => {}
            all if all == points.len() => {
                say(format!("{axis} changes nothing, so it is not swept"))
            }
            some => say(format!("{axis} changes nothing for {}", counted(some, "point"))),
        }
    }
}

fn conclude(
    results: &Results,
    ended: Result<(), Stop>,
    unavailable: Option<String>,
) -> CommandResult {
    let any = |verdict| results.with_verdict(verdict).next().is_some();
    let gap = results.points.iter().find_map(|point| point.unchecked.first());
    let gap = gap.map(|gap| format!("not all could be checked: {gap}"));
    match (ended, unavailable.or(gap)) {
        _ if any(Verdict::Fail) => Ok(Conclusion::Failed),
        (_, Some(cause)) => Err(Failure::could_not_run(cause)),
        (Err(stop @ Stop::Interrupted), _) => Err(Failure::could_not_run(stop)),
        _ if any(Verdict::Pass) => Ok(Conclusion::Held),
        _ => {
            let reason = results.points.iter().find_map(|point| point.problems.first());
            Err(Failure::could_not_run(format!("no point ran: {}", reason.map_or("", |it| it))))
        }
    }
}
