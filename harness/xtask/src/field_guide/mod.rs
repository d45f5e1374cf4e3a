//! `cargo xtask field-guide`: runs the folklore scenarios, and judges each claim by the results.

mod claims;
mod evidence;
mod finding;
mod page;
mod parts;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use castally_results::{RESULTS_FILE, Results, write_atomically};
use clap::builder::PossibleValuesParser;
use parts::PARTS;

use crate::workspace::{Fallible, Workspace, run_each};

const WRITE: &str = "write";

/// Rebuild reports/field-guide.md. It needs Spark, and shaped links for the part `closure`
#[derive(clap::Args)]
pub struct Args {
    /// These parts replace their earlier results, and `write` makes the guide from the latest.
    /// All but `counts` and `simulated` are timed, and need an idle machine
    #[arg(value_parser = PossibleValuesParser::new(names()), default_values = names())]
    parts: Vec<String>,
    /// Where the parts' results go, from the top of the checkout
    #[arg(long, value_name = "DIR", default_value = "reports/runs/field-guide")]
    out: PathBuf,
}

fn names() -> Vec<&'static str> {
    PARTS.iter().map(|part| part.name).chain([WRITE]).collect()
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Fallible<()> {
        let out = workspace.path(&self.out);
        run_each(&self.parts, |name| match PARTS.iter().find(|part| part.name == name) {
            Some(part) => part.run(workspace, &out.join(name)),
            None => write(&out, &workspace.path("reports/field-guide.md")),
        })
    }
}

/// Fails, after writing the guide, if a claim lacks a result.
fn write(out: &Path, guide: &Path) -> Fallible<()> {
    let files = PARTS.iter().map(|part| out.join(part.name).join(RESULTS_FILE));
    let runs = files.filter(|file| file.exists()).map(|file| Results::read(&file));
    let runs = runs.collect::<Result<Vec<_>, _>>()?;
    if runs.is_empty() {
        return Err(format!("{} holds no results; run the other parts first", out.display()).into());
    }
    let entries: Vec<_> = claims::all().map(|claim| page::Entry::of(claim, &runs)).collect();
    write_atomically(guide, page::markdown(&entries, &runs))?;
    let gaps: Vec<_> = entries.iter().flat_map(page::Entry::gaps).collect();
    if gaps.is_empty() { Ok(()) } else { Err(format!("it has gaps:\n{}", gaps.join("\n")).into()) }
}
