//! `castally schema`: the scenario format, for editors or for people.

use super::{selection, stdout::print};
use crate::{
    Castally,
    failure::{CommandResult, Conclusion},
};

const EXAMPLES: &str = "\
Examples:
  castally schema > castally.schema.json     then begin a scenario with  #:schema ./castally.schema.json
  castally schema --markdown | less          every key, with its default and limits";

/// Print the JSON Schema of scenario files, for completion in editors
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Print the reference page instead
    #[arg(long)]
    markdown: bool,
}

impl Args {
    pub fn execute(self, castally: &Castally) -> CommandResult {
        print(&match self.markdown {
            true => castally_scenario::reference(),
            false => format!("{:#}\n", castally_scenario::schema(&selection::options(castally))),
        })?;
        Ok(Conclusion::Held)
    }
}
