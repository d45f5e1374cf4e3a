//! The runs that the guide is written from.

use std::{fs, path::Path};

use castally_results::RESULTS_FILE;

use crate::workspace::{Fallible, Workspace, run};

pub struct Part {
    pub name: &'static str,
    /// Neighbours with the same cluster and settings share one Spark application.
    pub scenarios: &'static [&'static str],
    options: &'static str,
}

const ON_BOTH: &str = "--backend local,spark";

pub const PARTS: [Part; 6] = [
    Part {
        name: "counts",
        scenarios: &[
            "folklore/add-in-filter",
            "folklore/idempotent-merge",
            "chaos/leak",
            "hazards/two-actions",
            "hazards/cache-before-add",
            "hazards/cache-after-add",
            "hazards/cache-evicted",
            "hazards/cached-by-failed-task",
            "folklore/serializer-sizes",
            "patterns/set-fills-driver",
        ],
        options: "--backend local,spark --set measure.rounds=1 --set measure.warmup=0 \
             --set measure.samples=1",
    },
    Part { name: "simulated", scenarios: &["folklore/block-size-200-nodes"], options: "" },
    Part {
        name: "lookups",
        scenarios: &["folklore/reread-table", "patterns/sharded-table"],
        options: ON_BOTH,
    },
    Part { name: "join", scenarios: &["folklore/broadcast-join"], options: ON_BOTH },
    Part {
        name: "costs",
        scenarios: &[
            "folklore/top-k-accumulator",
            "folklore/top-k-shuffle",
            "folklore/add-rate",
            "folklore/equal-broadcasts",
            "folklore/large-broadcast",
        ],
        options: ON_BOTH,
    },
    Part { name: "closure", scenarios: &["folklore/closure-per-task"], options: ON_BOTH },
];

impl Part {
    pub fn run(&self, workspace: &Workspace, out: &Path) -> Fallible<()> {
        // A part that cannot start must not leave its last results to pass for new ones.
        let earlier = out.join(RESULTS_FILE);
        if earlier.exists() {
            fs::remove_file(earlier)?;
        }
        let files = self.scenarios.iter().map(|name| format!("scenarios/{name}.toml"));
        let mut castally = workspace.castally("run")?;
        run(castally.args(files).args(self.options.split_whitespace()).arg("--out").arg(out))
    }
}
