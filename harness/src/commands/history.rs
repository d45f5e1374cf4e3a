//! `castally history`.

use std::path::PathBuf;

use castally_gate::history::{Change, History, HistoryError, Problem, Review, State};
use castally_results::{counted, printable, write_atomically};
use clap::builder::NonEmptyStringValueParser;

use super::{
    gating::{Gate, Output, read_results},
    stdout::{print, print_json},
};
use crate::{
    Castally,
    failure::{CommandResult, Conclusion, Failure},
};

const EXAMPLES: &str = "\
Examples:
  castally history add out/results.json --commit \"$(git rev-parse HEAD)\" --machine ci
  castally history show --html trends.html       exits 1 while a regression is open
  castally history accept 4f2a9c1 --reason \"blocks are checksummed now\"";

/// Keep nightly runs, and find the commits at which they changed
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// The history, an SQLite file
    #[arg(long, global = true, value_name = "FILE", default_value = "castally-history.db")]
    history: PathBuf,
    /// The machine's label [default: on add, its processor and cores; otherwise, every machine]
    #[arg(long, global = true, value_name = "LABEL", value_parser = NonEmptyStringValueParser::new())]
    machine: Option<String>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add runs. Adding one again changes nothing
    #[command(after_help = EXAMPLES)]
    Add {
        /// Results files, or their folders
        #[arg(required = true)]
        results: Vec<PathBuf>,
        /// The commit that they measured
        #[arg(long, value_parser = NonEmptyStringValueParser::new())]
        commit: String,
        /// Print JSON instead of sentences
        #[arg(long)]
        json: bool,
    },
    /// List the change points, and exit 1 while a regression is open
    #[command(after_help = EXAMPLES)]
    Show {
        /// Also draw the trends, as one HTML page
        #[arg(long, value_name = "FILE")]
        html: Option<PathBuf>,
        #[command(flatten)]
        gate: Gate,
        #[command(flatten)]
        output: Output,
    },
    /// Accept open regressions as the new normal
    #[command(after_help = EXAMPLES)]
    Accept {
        /// Only those first seen at this commit, which may be shortened [default: all]
        #[arg(value_parser = NonEmptyStringValueParser::new())]
        commit: Option<String>,
        /// Only those of this scenario
        #[arg(long, value_name = "NAME")]
        scenario: Option<String>,
        /// Why, for later readers
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
        #[command(flatten)]
        gate: Gate,
        /// Print JSON instead of sentences
        #[arg(long)]
        json: bool,
    },
}

impl From<HistoryError> for Failure {
    fn from(error: HistoryError) -> Self {
        match error.problem {
            Problem::Inaccessible(_) => Self::could_not_run(error),
            _ => Self::bad_input(error),
        }
    }
}

impl Args {
    pub fn execute(self, _: &Castally) -> CommandResult {
        match &self.action {
            Action::Add { results, commit, json } => self.add(results, commit, *json),
            Action::Show { html, gate, output } => {
                let (_, review) = self.review(gate)?;
                output.show(&review, &review.summary())?;
                if let Some(path) = html {
                    write_atomically(path, review.trends_html()).map_err(Failure::could_not_run)?;
                }
                Ok(if review.regressed() { Conclusion::Failed } else { Conclusion::Held })
            }
            Action::Accept { commit, scenario, reason, gate, json } => {
                let (mut history, review) = self.review(gate)?;
                let mut chosen =
                    choose(review, commit.as_deref(), scenario.as_deref(), &gate.metric)?;
                history.accept(&mut chosen, reason.as_deref().unwrap_or_default())?;
                if *json {
                    print_json(&chosen)?;
                } else {
                    for change in &chosen {
                        let Change { metric, series, first_after, .. } = change;
                        say(&format!("{metric} of {}, since {}", series.name, first_after.commit))?;
                    }
                    say(&format!("Accepted {}.", counted(chosen.len(), "regression")))?;
                }
                Ok(Conclusion::Held)
            }
        }
    }

    fn add(&self, paths: &[PathBuf], commit: &str, json: bool) -> CommandResult {
        let runs = paths.iter().map(|path| read_results(path)).collect::<Result<Vec<_>, _>>()?;
        let mut history = History::open_or_create(&self.history)?;
        let added = history.add(runs.iter().map(|run| (run, commit)), self.machine.as_deref())?;
        if json {
            return print_json(&added).map(|()| Conclusion::Held);
        }
        for run in added {
            let (id, machine) = (run.id, run.machine);
            say(&match (run.points_added, run.points_known) {
                (0, 1..) => format!("Run {id} is already in the history."),
                (new, _) => {
                    format!(
                        "Added {} of run {id}, on machine \"{machine}\".",
                        counted(new, "point")
                    )
                }
            })?;
            if run.points_skipped > 0 {
                say(&format!(
                    "Left out {} that it skipped.",
                    counted(run.points_skipped, "point")
                ))?;
            }
        }
        Ok(Conclusion::Held)
    }

    fn review(&self, gate: &Gate) -> Result<(History, Review), Failure> {
        let mut history = History::open(&self.history)?;
        let review = history.review(self.machine.as_deref(), &gate.policy())?;
        match &self.machine {
            // A mistyped label must not pass for a clean history.
            Some(label) if review.series == 0 => Err(Failure::bad_input(format!(
                "{} has no machine \"{label}\"; it has {:?}",
                self.history.display(),
                history.review(None, &gate.policy())?.machines
            ))),
            _ => Ok((history, review)),
        }
    }
}

/// The open regressions that the filters pick. Filters that pick none are a mistake.
fn choose(
    review: Review,
    commit: Option<&str>,
    scenario: Option<&str>,
    metrics: &[String],
) -> Result<Vec<Change>, Failure> {
    let chosen: Vec<Change> = (review.changes.into_iter())
        .filter(|change| change.state == State::Regressed)
        .filter(|change| commit.is_none_or(|commit| change.first_after.is_at(commit)))
        .filter(|change| scenario.is_none_or(|scenario| change.series.scenario == scenario))
        .filter(|change| metrics.is_empty() || metrics.contains(&change.metric))
        .collect();
    if chosen.is_empty() && (commit.or(scenario).is_some() || !metrics.is_empty()) {
        return Err(Failure::bad_input(
            "no open regression matches; `castally history show` lists each under a range of \
             commits, and the second is the one to name",
        ));
    }
    Ok(chosen)
}

fn say(sentence: &str) -> Result<(), Failure> {
    print(&format!("{}\n", printable(sentence)))
}
