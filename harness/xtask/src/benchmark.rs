//! `cargo xtask benchmark`.

use crate::workspace::{Fallible, Workspace, run};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Benchmark {
    /// Each command on an input and on a larger one; arguments choose among the commands
    Scaling,
    /// `castally audit` beside a Python loop; arguments are sizes of the log in GB
    Audit,
    /// Applications under castally beside their plain commands; arguments are overhead, search, random
    Apps,
}

/// Time whole commands, and print a Markdown table. Use an idle machine
#[derive(clap::Args)]
pub struct Args {
    benchmark: Benchmark,
    arguments: Vec<String>,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Fallible<()> {
        let script = match self.benchmark {
            Benchmark::Scaling => "harness/benches/scaling.py",
            Benchmark::Audit => "harness/audit/benches/versus_python.py",
            Benchmark::Apps => "harness/app/benches/versus_plain.py",
        };
        run(workspace.command("python3").arg(script).arg(workspace.binary()?).args(self.arguments))
    }
}
