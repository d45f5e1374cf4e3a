//! The arguments that choose scenarios and their points.

use std::path::PathBuf;

use castally_results::Unit;
use castally_scenario::{MetricUnit, MetricUse, Options, Size, Sweep, limits};

use crate::{
    Castally,
    backend::{BackendName, named::has_executors_here},
    failure::Failure,
    measure,
};

#[derive(Clone, Debug, Default, clap::Args)]
pub struct Selection {
    /// Scenario files, folders of them, or built-in names (see `castally list`)
    #[arg(value_name = "SCENARIO", required_unless_present = "command")]
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    pub scenarios: Vec<PathBuf>,

    /// Set a key, such as broadcast.size=64MiB; a swept key is then no longer swept
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,

    /// Replace the scenario's seed
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,

    /// A smoke test: one sample of each point, on generated data that is scaled down
    #[arg(long)]
    pub quick: bool,

    /// Keep only the points with this swept value; repeat a key to allow several values
    #[arg(long, value_name = "KEY=VALUE")]
    pub only: Vec<String>,

    /// Your own Spark application, such as: -- python job.py
    #[arg(last = true, value_name = "COMMAND")]
    pub command: Vec<String>,
}

impl Selection {
    /// Loads the scenarios, and prints their warnings to standard error.
    pub fn load(&self, castally: &Castally) -> Result<Vec<Sweep>, Failure> {
        let Self { scenarios, set, seed, quick, only, command } = self.clone();
        let options = Options { set, seed, quick, only, command, ..options(castally) };
        let sweeps = castally_scenario::load_all(&scenarios, &options)
            .map_err(|error| Failure::BadInput(error.into()))?;
        sweeps.iter().flat_map(|sweep| &sweep.warnings).for_each(|warning| warn(warning));
        Ok(sweeps)
    }
}

/// Where `sweep` runs: where `--backend` says, or else its `backend` key, or else on `usual`.
pub fn backend_for(
    sweep: &Sweep,
    asked: Option<BackendName>,
    usual: BackendName,
) -> Result<BackendName, Failure> {
    match asked {
        Some(other) if other != BackendName::Spark && sweep.base.app.is_some() => {
            Err(Failure::bad_input(format!(
                "{} is a Spark application, so it cannot run on `{other}`; leave out --backend",
                sweep.name
            )))
        }
        _ => Ok(asked.or(sweep.base.backend).unwrap_or(usual)),
    }
}

/// Each backend that `--backend` or a scenario names, once, with the sweeps that run on it.
pub fn by_backend<'a>(
    sweeps: &'a [Sweep],
    asked: &[BackendName],
    usual: BackendName,
) -> Result<Vec<(BackendName, Vec<&'a Sweep>)>, Failure> {
    let mut groups: Vec<(BackendName, Vec<&Sweep>)> = Vec::new();
    for turn in 0..asked.len().max(1) {
        let choice = asked.get(turn).copied();
        if choice.is_some_and(|choice| asked[..turn].contains(&choice)) {
            continue;
        }
        for sweep in sweeps {
            let backend = backend_for(sweep, choice, usual)?;
            match groups.iter_mut().find(|(name, _)| *name == backend) {
                Some((_, group)) => group.push(sweep),
                None => groups.push((backend, vec![sweep])),
            }
        }
    }
    Ok(groups)
}

/// The backend of a command that uses only one.
pub fn one_backend(
    sweeps: &[Sweep],
    asked: Option<BackendName>,
    usual: BackendName,
) -> Result<BackendName, Failure> {
    match &by_backend(sweeps, asked.as_slice(), usual)?[..] {
        [(one, first), (other, second), ..] => Err(Failure::bad_input(format!(
            "{} runs on `{one}` and {} on `{other}`; give them one at a time, or choose with \
             --backend",
            first[0].name, second[0].name
        ))),
        groups => Ok(groups.first().map_or(usual, |&(backend, _)| backend)),
    }
}

pub fn warn(warning: &str) {
    let style = anstyle::AnsiColor::Yellow.on_default().bold();
    anstream::eprintln!("{style}warning:{style:#} {warning}");
}

/// The kinds, metrics and functions that this program offers to scenarios.
pub fn options(castally: &Castally) -> Options {
    let metric = |metric: &measure::MetricInfo| MetricUse {
        name: metric.name.into(),
        unit: match metric.unit {
            Unit::Seconds => MetricUnit::Seconds,
            Unit::Bytes => MetricUnit::Bytes,
            Unit::PerSecond => MetricUnit::PerSecond,
            Unit::Count => MetricUnit::Count,
        },
    };
    Options {
        kinds: castally.kinds.usages(),
        metrics: measure::METRICS.iter().map(metric).collect(),
        steps: castally.steps.names(),
        ..Options::default()
    }
}

/// Refuses, before any data is made, a sweep that this machine cannot hold on one of `backends`.
pub fn refuse_too_large<'a>(
    sweeps: impl IntoIterator<Item = &'a Sweep>,
    backends: &[BackendName],
) -> Result<(), Failure> {
    let memory = measure::machine().memory;
    let mut pairs =
        sweeps.into_iter().flat_map(|sweep| backends.iter().map(move |&backend| (sweep, backend)));
    pairs
        .find_map(|(sweep, backend)| too_large(sweep, backend, memory))
        .map_or(Ok(()), |reason| Err(Failure::bad_input(reason)))
}

/// Why a machine with this much `memory` (0 if unknown) cannot run `sweep` on `backend`.
pub fn too_large(sweep: &Sweep, backend: BackendName, memory: u64) -> Option<String> {
    let bytes = |size: Size| Unit::Bytes.show(size.0 as f64);
    sweep.points.iter().filter(|point| point.scenario.app.is_none()).find_map(|point| {
        let estimate = point.scenario.estimate();
        let runs_here = has_executors_here(backend, &point.scenario);
        let needed = if runs_here { estimate.memory } else { estimate.data_memory };
        let reason = if runs_here && estimate.executors > limits::PROCESSES {
            format!(
                "has {} executors, past the limit of {} real processes",
                estimate.executors,
                limits::PROCESSES
            )
        } else if memory > 0 && needed.0 > memory {
            format!(
                "needs about {} of memory, and this machine has {}",
                bytes(needed),
                bytes(Size(memory))
            )
        } else {
            return None;
        };
        let fits_simulated = memory == 0 || estimate.data_memory.0 <= memory;
        let fix = if fits_simulated {
            "make it smaller, or use --backend sim"
        } else {
            "make it smaller, and let `castally plan` scale it up"
        };
        let at = if sweep.axes.is_empty() {
            String::new()
        } else {
            format!(" at {}", point.describe(&sweep.axes))
        };
        Some(format!("{}{at} {reason}; {fix}", sweep.source))
    })
}
