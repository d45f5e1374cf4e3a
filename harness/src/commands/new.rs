//! `castally new`: a commented scenario to edit.

mod workflow;

use std::{
    io,
    path::{Component, Path, PathBuf},
};

use castally_results::write_atomically;
use castally_scenario::{App, BuiltIn, data::scenario_for_files};

use super::stdout::print;
use crate::{
    Castally,
    failure::{CommandResult, Conclusion, Failure},
    measure::shell_path,
};

const EXAMPLES: &str = "\
Examples:
  castally new enrich                     write enrich.toml: a lookup job with counters
  castally new sizes --from broadcast     only a broadcast, swept over sizes
  castally new mine --from quickstart     a copy of any scenario in `castally list`
  castally new orders --input orders.csv --table prices.parquet     a job on your files
  castally new etl -- python job.py       a scenario for your own Spark application
  castally new --ci github                a workflow that runs `castally nightly` on this repository";

/// Write a commented scenario to edit, or a nightly workflow
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The file to write; `.toml` is added. With --ci, the scenario to check [default: all]
    #[arg(required_unless_present = "ci")]
    name: Option<PathBuf>,
    /// A template (lookup, broadcast, accumulators, faults, stream) or any built-in scenario
    #[arg(long, value_name = "TEMPLATE", default_value = "lookup")]
    from: String,
    /// Write a workflow for this service, which runs `castally nightly` on this repository
    #[arg(long, value_name = "SERVICE", conflicts_with_all = ["from", "command"])]
    ci: Option<workflow::Service>,
    /// The wheel or git URL from which that workflow has pip install castally [default: it runs a
    /// copy of this binary, in ci/castally]
    #[arg(long, value_name = "SOURCE", requires = "ci")]
    install: Option<String>,
    /// Your records: write a scenario that runs on this file, or folder of parts
    #[arg(long, value_name = "FILE", conflicts_with_all = ["from", "command", "ci"])]
    input: Option<PathBuf>,
    /// A table to broadcast and look the records up in; repeat it for each
    #[arg(long, value_name = "FILE", requires = "input")]
    table: Vec<PathBuf>,
    /// Your own Spark application, such as: -- python job.py
    #[arg(last = true, value_name = "COMMAND", conflicts_with = "from")]
    command: Vec<String>,
}

impl Args {
    pub fn execute(self, castally: &Castally) -> CommandResult {
        let Self { name, from, ci, install, input, table, command } = self;
        if let Some(service) = ci {
            workflow::write(castally, service, name.as_deref(), install.as_deref())?;
            return Ok(Conclusion::Held);
        }
        let name = name.expect("it is required without --ci");
        let has_ending = name.extension().is_some_and(|ending| ending == "toml");
        let path = if has_ending { name } else { name.with_added_extension("toml") };
        let (shown, stem) =
            (shell_path(&path), path.file_stem().unwrap_or_default().to_string_lossy());
        if path.symlink_metadata().is_ok() {
            return Err(Failure::bad_input(format!("{shown} already exists; choose another name")));
        }
        let here = way_back(&path).map_err(Failure::could_not_run)?;
        let text = match input {
            Some(input) => scenario_for_files(&input, &table, &here, &castally.kinds.usages())
                .map_err(|error| Failure::BadInput(error.into()))?,
            None if command.is_empty() => template(&from)?.copy_as(&stem),
            None => App::template(&command, &here),
        };
        write_atomically(&path, text).map_err(Failure::could_not_run)?;
        print(&format!(
            "Wrote {shown}. Edit it, then:\n  castally check {shown}\n  castally run {shown}\n"
        ))?;
        Ok(Conclusion::Held)
    }
}

fn template(from: &str) -> Result<BuiltIn, Failure> {
    let template = BuiltIn::named(&format!("templates/{from}")).or_else(|| BuiltIn::named(from));
    template.ok_or_else(|| {
        let nearest =
            BuiltIn::nearest(from).map(|nearest| format!("did you mean `{}`? ", nearest.name));
        Failure::bad_input(format!(
            "there is no template `{from}`; {}`castally list` shows them all",
            nearest.unwrap_or_default()
        ))
    })
}

/// The current folder, in which the command was typed, as seen from the folder of `file`.
fn way_back(file: &Path) -> io::Result<PathBuf> {
    let parts = file.parent().into_iter().flat_map(Path::components);
    let up = |part| matches!(part, Component::Normal(_)).then_some(Component::ParentDir);
    let relative: Option<PathBuf> =
        parts.filter(|&part| part != Component::CurDir).map(up).collect();
    relative.map_or_else(std::env::current_dir, Ok)
}
