//! `cargo xtask versus-spark`: measures the engine, Spark and the floors.

mod goals;
mod page;
mod runs;

use std::{
    fs::{self, File},
    time::Instant,
};

use castally_results::write_atomically;
use runs::Runs;

use crate::workspace::{Fallible, Workspace, run, run_each};

const OUT: &str = "reports/runs/versus";
const PARTS: [&str; 11] = [
    "floors",
    "map",
    "bytes",
    "counters",
    "keys",
    "tasks",
    "links",
    "links-32",
    "links-relay-kill",
    "sweep",
    "report",
];

/// The engine's samples are so short that one round would sit inside a single disturbance. Five
/// spread them over about as long as Spark's take.
const MORE_ROUNDS: [&str; 4] = ["--set", "measure.rounds=5", "--set", "measure.warmup=2"];

/// Rebuild reports/versus-spark.md. It needs Spark, shaped links and an idle machine
#[derive(clap::Args)]
pub struct Args {
    /// Only these parts; `report` writes the page from what the last runs left
    #[arg(value_parser = PARTS, default_values = PARTS)]
    parts: Vec<String>,
}

impl Args {
    pub fn run(self, workspace: &Workspace) -> Fallible<()> {
        fs::create_dir_all(workspace.path(OUT))?;
        // Part by part, so that a failure stops it before the page is written from older runs.
        self.parts.chunks(1).try_for_each(|part| run_each(part, |part| run_part(workspace, part)))
    }
}

fn run_part(workspace: &Workspace, part: &str) -> Fallible<()> {
    let out = workspace.path(OUT);
    let folder = |backend: &str| out.join(format!("{part}-{backend}"));
    let measure = |backend: &str, options: &[&str]| {
        let mut castally = workspace.castally("run")?;
        castally.arg(format!("scenarios/versus/{part}.toml")).args(["--backend", backend]);
        run(castally.args(options).arg("--out").arg(folder(backend)))
    };
    match part {
        "floors" => run(workspace
            .command("cargo")
            .args([
                "bench",
                "--locked",
                "-p",
                "castally-engine",
                "--bench",
                "floors",
                "--",
                "--json",
            ])
            .stdout(File::create(out.join("floors.jsonl"))?)),
        "links" => measure("local", &[]).and_then(|()| measure("spark", &[])),
        "links-32" | "links-relay-kill" => measure("local", &[]),
        "sweep" => ["local", "spark"].into_iter().try_for_each(|backend| {
            // The build is no part of the time.
            workspace.binary()?;
            let began = Instant::now();
            measure(backend, &[])?;
            let nanoseconds = began.elapsed().as_nanos().to_string();
            Ok(fs::write(folder(backend).join("nanoseconds"), nanoseconds)?)
        }),
        "report" => {
            let page = page::markdown(&Runs(out.clone()))?;
            Ok(write_atomically(workspace.path("reports/versus-spark.md"), page)?)
        }
        _ => measure("local", &MORE_ROUNDS).and_then(|()| measure("spark", &[])),
    }
}
