//! `castally nightly`: every check of a repository's scenarios, and one summary.

mod accepted;
mod args;
mod checkouts;
mod checks;
mod comparisons;
mod context;
pub(super) mod git;
mod step;
mod summary;

use std::{
    fs,
    path::{Path, PathBuf},
};

use accepted::AcceptedFile;
pub use args::Args;
use castally_results::write_atomically;
use checkouts::Checkouts;
use context::Nightly;
use git::Repository;
use step::Step;

use super::selection::{Selection, options};
use crate::{
    Castally,
    failure::{CommandResult, Failure},
    interrupt,
};

/// Holds the reports and the history unless others are named. It hides itself from git.
const OWN_FOLDER: &str = ".castally";

impl Args {
    pub fn execute(mut self, castally: &Castally) -> CommandResult {
        interrupt::catch();
        let repository = Repository::around_here()?;
        self.scenarios = self.scenarios.iter().map(|path| repository.portable(path)).collect();
        let sweeps = Selection { scenarios: self.scenarios.clone(), ..Selection::default() }
            .load(castally)?;
        let accepted = AcceptedFile::read(&repository, self.accept.clone())?;
        let checkouts = Checkouts::make(&repository, &self, &sweeps, &options(castally))?;
        let out = self.prepare_folders().map_err(|error| {
            Failure::could_not_run(format!("cannot write to {}: {error}", self.out.display()))
        })?;
        let program = std::env::current_exe().map_err(Failure::could_not_run)?;
        let steps =
            Nightly { args: &self, sweeps, checkouts, accepted, out: out.clone(), program }.run();
        summary::publish(&steps, &out, &self.out)
    }

    /// Returns the absolute path of `--out`, since steps run in other folders.
    fn prepare_folders(&self) -> std::io::Result<PathBuf> {
        fs::create_dir_all(&self.out)?;
        fs::create_dir_all(self.history.parent().unwrap_or(Path::new("")))?;
        if [&self.out, &self.history].iter().any(|path| path.starts_with(OWN_FOLDER)) {
            write_atomically(Path::new(OWN_FOLDER).join(".gitignore"), "*\n")
                .map_err(std::io::Error::other)?;
        }
        // A step that cannot run must not leave last night's output to be taken for its own.
        for file in summary::FILES.map(|file| self.out.join(file)).iter().filter(|it| it.exists()) {
            fs::remove_file(file)?;
        }
        self.out.canonicalize()
    }
}

impl Nightly<'_> {
    /// Every step runs, whatever those before it found.
    fn run(mut self) -> Vec<Step> {
        let mut steps = self.build();
        if steps.iter().any(|step| !step.has_passed()) {
            return steps;
        }
        let mut results = None;
        steps.push(Step::take("Run", || self.run_scenarios(&mut results)));
        for at in 0..self.sweeps.len() {
            let name = format!("Fault search of {}", self.sweeps[at].name);
            steps.push(Step::take(&name, || self.chaos(at)));
        }
        steps.push(Step::take("Merge laws", || self.laws()));
        steps.extend(self.compare());
        steps.push(Step::take("History", || self.add_to_history(results.as_ref())));
        if self.args.accept.is_some() {
            steps.push(Step::take("Accept", || self.accepted.write()));
        }
        steps
    }
}
