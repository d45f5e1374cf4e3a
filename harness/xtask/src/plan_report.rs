//! `cargo xtask plan-report`.

use std::fs;

use crate::workspace::{Fallible, Workspace, run_allowing};

const OUT: &str = "reports/runs/plan";
const PUBLISHED: [&str; 5] =
    ["report.md", "calibration.json", "scaling.svg", "map.svg", "memory.svg"];

/// Rebuild the example in reports/plan/ from real runs. Use an idle machine
#[derive(clap::Args)]
pub struct Args {
    /// Further arguments for `castally plan`
    #[arg(last = true)]
    arguments: Vec<String>,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Fallible<()> {
        let mut plan = workspace.castally("plan")?;
        plan.args(["reports/plan/geo-lookup.toml", "--out", OUT]).args(self.arguments);
        // A plan exits with 1 when its target cannot be met, and that is an answer too.
        run_allowing(&mut plan, &[0, 1])?;
        for file in PUBLISHED {
            fs::copy(workspace.path(OUT).join(file), workspace.path("reports/plan").join(file))?;
        }
        Ok(())
    }
}
