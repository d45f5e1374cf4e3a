//! `castally schema`.

use crate::{
    Castally,
    failure::{CommandResult, Failure},
};

#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn execute(self, _: &Castally) -> CommandResult {
        Err(Failure::could_not_run("this release has no `schema` command"))
    }
}
