//! `castally check`: finds what is wrong with scenarios, and shows the points that would run.

use std::collections::BTreeSet;

use castally_results::{Unit, counted, printable};
use castally_scenario::{Sweep, data::DataStore};

use super::{
    list::columns,
    selection::{self, Selection},
    stdout::print,
};
use crate::{
    Castally,
    backend::BackendName,
    failure::{CommandResult, Conclusion, Failure},
    measure::{self, Miscounts},
    oracle::Oracles,
};

/// `check` stays quick by simulating only so many points of a sweep. `run` covers them all.
const MOST_SIMULATED: usize = 16;

const EXAMPLES: &str = "\
Examples:
  castally check lookup.toml                     every mistake at once, or else the points
  castally check scenarios/                      every scenario in a folder
  castally check quickstart --only broadcast.serializer=json
  castally check lookup.toml --backend local     refuse it if this machine cannot hold it

Exits 0 if the scenarios and their data files are valid, and 2 if they are not.";

/// Validate scenarios and their data files, and show the points that would run
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Refuse what this machine cannot hold on these backends [default: the scenario's `backend`,
    /// or else only warn, if `sim` can]
    #[arg(long, value_delimiter = ',')]
    backend: Vec<BackendName>,
}

impl Args {
    pub fn execute(self, castally: &Castally) -> CommandResult {
        let sweeps = self.selection.load(castally)?;
        // What names no backend is refused only if even a simulation cannot hold it.
        for (backend, group) in selection::by_backend(&sweeps, &self.backend, BackendName::Sim)? {
            selection::refuse_too_large(group, &[backend])?;
        }
        let memory = measure::machine().memory;
        let undecided =
            sweeps.iter().filter(|it| self.backend.is_empty() && it.base.backend.is_none());
        let reasons =
            undecided.filter_map(|it| selection::too_large(it, BackendName::Local, memory));
        reasons.for_each(|reason| selection::warn(&reason));
        let mut store = DataStore::default();
        for sweep in sweeps.iter().filter(|sweep| reads_files(sweep)) {
            measure::check_data(castally, std::slice::from_ref(sweep), &mut store)?;
        }
        let mut summaries = Vec::new();
        for sweep in &sweeps {
            summaries.push(summary(sweep) + &on_spark(castally, sweep, &mut store)?);
        }
        print(&summaries.join("\n"))?;
        Ok(Conclusion::Held)
    }
}

/// A line for each accumulator that Spark would miscount at some point of the sweep.
fn on_spark(castally: &Castally, sweep: &Sweep, store: &mut DataStore) -> Result<String, Failure> {
    let (mut oracles, mut miscounts) = (Oracles::default(), Miscounts::default());
    let (kinds, mut lines) = (castally.kinds.usages(), BTreeSet::new());
    let scenarios = sweep.points.iter().map(|point| &point.scenario);
    for scenario in scenarios.filter(|it| Miscounts::are_possible(it)).take(MOST_SIMULATED) {
        let data = store.data(scenario, &kinds).map_err(|error| Failure::BadInput(error.into()))?;
        let found =
            miscounts.of(castally, scenario, &data, &oracles.get(castally, scenario, &data));
        lines.extend(found.iter().map(|miscount| format!("{}\n", printable(&miscount.sentence))));
    }
    Ok(lines.into_iter().collect())
}

fn reads_files(sweep: &Sweep) -> bool {
    sweep.points.iter().map(|point| &point.scenario).any(|scenario| {
        scenario.input.file.is_some()
            || scenario.broadcasts.values().any(|table| table.file.is_some())
    })
}

fn summary(sweep: &Sweep) -> String {
    let estimate = sweep.estimate();
    let cost = match &sweep.base.app {
        Some(app) => format!("runs `{}`", printable(&app.without_secrets().command.join(" "))),
        None => format!(
            "on real processes, roughly {} and {} of memory",
            rough_time(estimate.time.as_secs_f64()),
            Unit::Bytes.show(estimate.memory.0 as f64),
        ),
    };
    let points = counted(sweep.points.len(), "point");
    let mut text = format!("{}: {points}; {cost}\n", printable(&sweep.name));
    if !sweep.axes.is_empty() {
        let points = sweep
            .points
            .iter()
            .map(|point| sweep.axes.iter().map(|axis| point.labels[axis].clone()).collect());
        text += &columns(&[sweep.axes.clone()].into_iter().chain(points).collect::<Vec<_>>());
    }
    text
}

fn rough_time(seconds: f64) -> String {
    match seconds {
        ..120.0 => format!("{:.0} s", seconds.ceil()),
        ..7_200.0 => format!("{:.0} min", seconds / 60.0),
        _ => format!("{:.0} h", seconds / 3_600.0),
    }
}
