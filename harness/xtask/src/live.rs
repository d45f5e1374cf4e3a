//! `cargo xtask live`.

use std::path::PathBuf;

use crate::workspace::{Fallible, Workspace, run_allowing};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Change {
    /// Both sides run the same points
    Same,
    /// One point of the new side has more work
    Slower,
}

/// Compare a binary with itself on the gate's recorded sweep, and print the comparison as JSON
#[derive(clap::Args)]
pub struct Args {
    change: Change,
    /// Another castally, to run the comparison
    #[arg(long, value_name = "FILE")]
    comparer: Option<PathBuf>,
    /// Further arguments for `castally compare`, such as: -- --evenly --record mine.json
    #[arg(last = true)]
    arguments: Vec<String>,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Fallible<()> {
        let (binary, recordings) = (workspace.binary()?, workspace.path("harness/gate/recordings"));
        let target = match self.change {
            Change::Same => "sweep/target.toml",
            Change::Slower => "slower.toml",
        };
        // It runs where the user is, since the further arguments may name files.
        let mut compare = std::process::Command::new(self.comparer.as_deref().unwrap_or(binary));
        compare.arg("compare").args([binary, binary]).args(["--json", "--scenario"]);
        compare.arg(recordings.join("sweep"));
        for scenario in ["sweep/jobs.toml", "sweep/tables.toml", target] {
            compare.arg("--new-scenario").arg(recordings.join(scenario));
        }
        // 1 is a regression, which the JSON reports.
        run_allowing(compare.args(self.arguments), &[0, 1])
    }
}
