//! `castally check`: finds what is wrong with scenarios, and shows the points that would run.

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
    failure::{CommandResult, Conclusion},
    measure,
};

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
        print(&sweeps.iter().map(summary).collect::<Vec<_>>().join("\n"))?;
        Ok(Conclusion::Held)
    }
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
