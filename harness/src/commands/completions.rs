//! `castally completions`: a completion script for a shell.

use clap_complete::Shell;

use super::stdout::print;
use crate::failure::{CommandResult, Conclusion};

const EXAMPLES: &str = "\
Examples:
  castally completions bash > ~/.local/share/bash-completion/completions/castally
  castally completions zsh > ~/.zfunc/_castally
  castally completions fish > ~/.config/fish/completions/castally.fish";

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The shell to complete in
    shell: Shell,
}

impl Args {
    pub fn execute(self, mut cli: clap::Command) -> CommandResult {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut cli, "castally", &mut script);
        print(&String::from_utf8_lossy(&script))?;
        Ok(Conclusion::Held)
    }
}
