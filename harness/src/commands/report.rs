//! `castally report`: stored results as a report, a table or an export.

use std::{
    fs,
    path::{Path, PathBuf},
};

use castally_results::{
    RESULTS_FILE, Results,
    export::{Format, render},
    styled_table, write_atomically,
};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::stdout::{print, print_exactly};
use crate::{
    Castally,
    failure::{CommandResult, Conclusion, Failure},
};

const EXAMPLES: &str = "\
Examples:
  castally report results.json                          print the table and the findings again
  castally report results.json --out report.html        one file that needs no network
  castally report results.json --out junit.xml          for the test view of a CI system
  castally report results.json --format markdown >> \"$GITHUB_STEP_SUMMARY\"

Exits 0 once the output is written, whatever the verdicts in it.";

/// Turn stored results into a report, a table or an export
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A results.json, or the folder of a run
    results: PathBuf,
    /// What to write [default: by the ending of --out, or else table]
    #[arg(long, value_parser = format_parser())]
    format: Option<Format>,
    /// The file to write, in place of standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Args {
    pub fn execute(self, _: &Castally) -> CommandResult {
        let results = Results::read(&self.results).map_err(Failure::bad_input)?;
        match &self.out {
            Some(out) => self.write(&results, out)?,
            None => match self.format.unwrap_or(Format::Table) {
                Format::Table => print(&styled_table(&results))?,
                format => print_exactly(&render(&results, format))?,
            },
        }
        Ok(Conclusion::Held)
    }

    fn write(&self, results: &Results, out: &Path) -> Result<(), Failure> {
        let inputs = [self.results.clone(), self.results.join(RESULTS_FILE)];
        if fs::canonicalize(out)
            .is_ok_and(|out| inputs.iter().flat_map(fs::canonicalize).any(|it| it == out))
        {
            return Err(Failure::bad_input(format!(
                "{} is the input: give --out another file",
                out.display()
            )));
        }
        let ending = out.extension().unwrap_or_default();
        let by_ending =
            Format::ALL.into_iter().find(|it| ending.eq_ignore_ascii_case(it.extension()));
        let format = self.format.or(by_ending).ok_or_else(|| {
            let endings = Format::ALL.map(Format::extension).join(", .");
            Failure::bad_input(format!(
                "cannot tell a format from {}: give --format, or end it in one of .{endings}",
                out.display()
            ))
        })?;
        write_atomically(out, render(results, format)).map_err(Failure::could_not_run)?;
        eprintln!("Wrote {}", out.display());
        Ok(())
    }
}

fn format_parser() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::ALL.map(Format::name)).try_map(|name| {
        Format::ALL.into_iter().find(|it| it.name() == name).ok_or("unknown format")
    })
}
