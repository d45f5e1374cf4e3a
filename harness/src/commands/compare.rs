//! `castally compare`.

use std::path::{Path, PathBuf};

use castally_gate::{
    Accepted, Comparison, Decision, compare_stored, default_label, history::History,
    paired::Recording,
};
use castally_results::write_atomically;
use castally_scenario::{Span, setting_without_secrets};

use super::gating::{Gate, Output, read_results};
use crate::{
    Castally,
    backend::BackendName,
    failure::{CommandResult, Conclusion, Failure},
    interrupt,
    paired::{self, Budget, Contender, Paired, Setup},
};

const EXAMPLES: &str = "\
Examples:
  castally compare old/castally new/castally --scenario scenarios/nightly/
  castally compare --scenario lookup.toml --base broadcast.compression=none --new broadcast.compression=lz4
  castally compare --scenario lookup.toml --backend spark --budget 30m \\
      --base spark.home=/opt/spark-3.5 --new spark.home=/opt/spark-4.3
  castally compare old/castally new/castally --scenario lookup.toml --instructions
  castally compare monday/results.json tuesday/results.json --history castally-history.db

Exits 1 if anything regressed or a point is missing, and 3 if even a large change could not have shown.";

/// Say whether anything got slower, between two binaries, two settings or two results
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A results file or its folder; with --scenario, a castally binary
    #[arg(value_name = "BASE", requires = "new_path")]
    base_path: Option<PathBuf>,
    /// The same, for the side under test
    #[arg(value_name = "NEW")]
    new_path: Option<PathBuf>,
    #[command(flatten)]
    gate: Gate,
    /// Let points that only the base has pass: all, or with =TEXT those whose name holds it
    /// (repeatable)
    #[arg(long, value_name = "TEXT", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "")]
    accept_missing: Vec<String>,
    #[command(flatten)]
    output: Output,
    #[command(flatten, next_help_heading = "In pairs")]
    pairs: Pairs,
    /// A history, from which to take the noise between runs
    #[arg(long, value_name = "FILE", conflicts_with = "scenario", help_heading = "Stored results")]
    history: Option<PathBuf>,
    /// The machine's label in that history [default: NEW's processor and cores]
    #[arg(long, value_name = "LABEL", requires = "history", help_heading = "Stored results")]
    machine: Option<String>,
    /// Be one side of another castally's comparison
    #[arg(long, hide = true)]
    serve: bool,
}

#[derive(clap::Args)]
#[group(requires = "scenario")]
struct Pairs {
    /// A scenario, or a folder of them, to run on both sides (repeatable)
    #[arg(long, value_name = "FILE")]
    scenario: Vec<PathBuf>,
    /// A setting of the base alone (repeatable)
    #[arg(long, value_name = "KEY=VALUE")]
    base: Vec<String>,
    /// A setting of the new side alone (repeatable)
    #[arg(long, value_name = "KEY=VALUE")]
    new: Vec<String>,
    /// Run this on the new side instead of --scenario (repeatable)
    #[arg(long, value_name = "FILE")]
    new_scenario: Vec<PathBuf>,
    /// Count instructions on the simulator instead of timing, which a busy machine does not disturb
    #[arg(long, conflicts_with_all = ["evenly", "record", "metric"])]
    instructions: bool,
    /// Stop by then, and call what is undecided inconclusive
    #[arg(long, value_name = "TIME", default_value = "60s")]
    budget: Span,
    /// Where both sides run [default: each scenario's `backend`, or else local]
    #[arg(long)]
    backend: Option<BackendName>,
    /// A setting of both sides (repeatable)
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Only the points with this swept value (repeatable)
    #[arg(long, value_name = "KEY=VALUE")]
    only: Vec<String>,
    /// The seed of the data and the faults
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Use each scenario's quick form, as `run --quick` does
    #[arg(long)]
    quick: bool,
    /// Spend the whole budget, on all points in turn, whether they are decided or not
    #[arg(long)]
    evenly: bool,
    /// Write every pair's samples of the gated metrics to this file, as JSON
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

impl Args {
    pub fn execute(self, castally: &Castally) -> CommandResult {
        if self.serve {
            return paired::serve(castally);
        }
        let paths = self.base_path.as_deref().zip(self.new_path.as_deref());
        let mut comparison = match paths {
            _ if !self.pairs.scenario.is_empty() => self.pairs.compare(paths, &self.gate)?,
            Some((base, new)) => self.compare_stored(base, new)?,
            None => {
                return Err(Failure::bad_input(
                    "nothing to compare: give two results, two binaries with --scenario, or \
                     --scenario with --base and --new",
                ));
            }
        };
        comparison
            .accept_missing(|point| self.accept_missing.iter().any(|it| point.name.contains(it)));
        if comparison.decision() == Decision::Failed && comparison.missing().next().is_some() {
            comparison.notes.push("If points are missing on purpose, add --accept-missing.".into());
        }
        self.output.show(&comparison, &comparison.summary())?;
        match comparison.decision() {
            Decision::Passed => Ok(Conclusion::Held),
            Decision::Failed => Ok(Conclusion::Failed),
            Decision::CannotTell => Err(Failure::could_not_run(comparison.cannot_tell.join("\n"))),
        }
    }

    fn compare_stored(&self, base_path: &Path, new_path: &Path) -> Result<Comparison, Failure> {
        let (base, new) = (read_results(base_path)?, read_results(new_path)?);
        let label = self.machine.clone().unwrap_or_else(|| default_label(&new.machine));
        // One machine's noise says nothing of how it differs from another. A label of the
        // user's own says that they are all of a kind.
        let applies = self.machine.is_some() || label == default_label(&base.machine);
        let series = match &self.history {
            Some(path) => History::open(path)?.series(&label)?,
            None => Vec::new(),
        };
        let mut comparison = compare_stored(
            (&base_path.to_string_lossy(), &base),
            (&new_path.to_string_lossy(), &new),
            if applies { &series } else { &[] },
            &self.gate.policy(),
        );
        if self.history.is_some() && series.is_empty() {
            let note = format!("The history has no machine \"{label}\"; --machine names another.");
            comparison.notes.push(note);
        }
        Ok(comparison)
    }
}

impl Pairs {
    fn compare(
        &self,
        binaries: Option<(&Path, &Path)>,
        gate: &Gate,
    ) -> Result<Comparison, Failure> {
        if binaries.is_none() && self.base.len() + self.new.len() + self.new_scenario.len() == 0 {
            return Err(Failure::bad_input(
                "nothing tells the sides apart: give two binaries, or --base and --new KEY=VALUE",
            ));
        }
        if let Some(other) = self.backend.filter(|&it| self.instructions && it != BackendName::Sim)
        {
            return Err(Failure::bad_input(format!(
                "--instructions counts on the simulator, and cannot count on `{other}`; leave out \
                 --backend"
            )));
        }
        interrupt::catch();
        let paired = Paired {
            base: self.contender(binaries.map(|(base, _)| base), &[], &self.base)?,
            new: self.contender(binaries.map(|(_, new)| new), &self.new_scenario, &self.new)?,
            policy: if self.instructions { gate.instructions_policy() } else { gate.policy() },
            accepted: Accepted::default(),
            budget: Budget { time: self.budget.0, is_elastic: false },
            evenly: self.evenly,
        };
        if self.instructions {
            return paired.count_instructions();
        }
        let outcome = paired.run()?;
        if let Some(path) = &self.record {
            let recording = serde_json::json!(Recording::new(outcome.pairs, &paired.policy));
            write_atomically(path, format!("{recording}\n")).map_err(Failure::could_not_run)?;
        }
        Ok(outcome.comparison)
    }

    fn contender(
        &self,
        binary: Option<&Path>,
        own_scenarios: &[PathBuf],
        own_settings: &[String],
    ) -> Result<Contender, Failure> {
        let paths = binary.into_iter().chain(own_scenarios.iter().map(PathBuf::as_path));
        let words = paths.map(|path| path.display().to_string());
        let name: Vec<String> =
            words.chain(own_settings.iter().map(|it| setting_without_secrets(it))).collect();
        Ok(Contender {
            name: if name.is_empty() { "the scenario as it is".into() } else { name.join(" ") },
            program: match binary {
                Some(binary) => binary.into(),
                None => std::env::current_exe().map_err(Failure::could_not_run)?,
            },
            folder: ".".into(),
            setup: Setup {
                scenarios: if own_scenarios.is_empty() { &self.scenario } else { own_scenarios }
                    .into(),
                set: [&self.set, own_settings].concat(),
                only: self.only.clone(),
                seed: self.seed,
                quick: self.quick,
                ..Setup::on(if self.instructions { Some(BackendName::Sim) } else { self.backend })
            },
        })
    }
}
