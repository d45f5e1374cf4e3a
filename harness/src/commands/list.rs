//! `castally list`: the built-in scenarios.

use castally_results::printable;
use castally_scenario::BuiltIn;

use super::{selection, stdout::print};
use crate::{
    Castally,
    failure::{CommandResult, Conclusion, Failure},
};

const EXAMPLES: &str = "\
Examples:
  castally list
  castally run quickstart                 run one by its name
  castally new mine --from quickstart     copy one to edit";

/// Show the built-in scenarios
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {}

impl Args {
    pub fn execute(self, castally: &Castally) -> CommandResult {
        let options = selection::options(castally);
        let mut rows = vec![["name", "points", "description"].map(String::from).to_vec()];
        for built_in in BuiltIn::ALL {
            let sweep =
                built_in.load(&options).map_err(|error| Failure::CouldNotRun(error.into()))?;
            rows.push(vec![
                built_in.name.into(),
                sweep.points.len().to_string(),
                sweep.base.description,
            ]);
        }
        print(&columns(&rows))?;
        Ok(Conclusion::Held)
    }
}

/// Lines up `rows` under the first, which is their heading.
pub(super) fn columns(rows: &[Vec<String>]) -> String {
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    let line = |(index, row): (usize, &Vec<String>)| {
        let style = if index == 0 { anstyle::Style::new().bold() } else { anstyle::Style::new() };
        let cells =
            row.iter().zip(&widths).map(|(cell, width)| format!("{:width$}", printable(cell)));
        format!("{style}{}{style:#}\n", cells.collect::<Vec<_>>().join("  ").trim_end())
    };
    rows.iter().enumerate().map(line).collect()
}
