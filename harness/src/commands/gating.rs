//! What `compare` and `history` share: what is gated, and where the verdict goes.

use std::path::{Path, PathBuf};

use castally_gate::{Policy, Summary};
use castally_results::{Better, Results, write_atomically};

use super::stdout::{print, print_json};
use crate::{failure::Failure, measure::METRICS};

/// What is gated.
#[derive(clap::Args)]
pub(super) struct Gate {
    /// How far a timing or memory may move and count as unchanged [default: 5%, and 0.25% for
    /// instructions]
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    band: Option<f64>,
    /// Gate this timing or memory metric instead of the headline ones (repeatable)
    #[arg(long, value_name = "NAME", value_parser = gateable)]
    pub metric: Vec<String>,
}

/// Where a verdict goes.
#[derive(clap::Args)]
pub(super) struct Output {
    /// Print JSON instead of the table
    #[arg(long)]
    json: bool,
    /// Also write Markdown to this file, for a job summary
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
}

impl Gate {
    pub fn policy(&self) -> Policy {
        let mut policy = Policy::default();
        policy.band = self.band.unwrap_or(policy.band);
        if !self.metric.is_empty() {
            policy.metrics.clone_from(&self.metric);
        }
        policy
    }

    pub fn instructions_policy(&self) -> Policy {
        let usual = Policy::for_instructions();
        Policy { band: self.band.unwrap_or(usual.band), ..usual }
    }
}

impl Output {
    pub fn show(&self, outcome: &impl serde::Serialize, summary: &Summary) -> Result<(), Failure> {
        if self.json {
            print_json(outcome)?;
        } else {
            print(&summary.styled())?;
        }
        let Some(path) = &self.markdown else { return Ok(()) };
        write_atomically(path, summary.markdown()).map_err(Failure::could_not_run)
    }
}

pub(super) fn read_results(path: &Path) -> Result<Results, Failure> {
    Results::read(path).map_err(Failure::bad_input)
}

fn percentage(text: &str) -> Result<f64, String> {
    let number = text.strip_suffix('%').and_then(|number| number.trim().parse::<f64>().ok());
    let percent = number.filter(|percent| *percent > 0.0 && *percent <= 100.0);
    percent.map(|percent| percent / 100.0).ok_or("give a percentage up to 100%, such as 5%".into())
}

fn gateable(name: &str) -> Result<String, String> {
    let gateable = METRICS.iter().filter(|metric| metric.better != Better::Neither);
    let names: Vec<&str> = gateable.map(|metric| metric.name).collect();
    let found = names.contains(&name).then(|| name.into());
    found.ok_or_else(|| format!("the metrics that can be gated are {}", names.join(", ")))
}
