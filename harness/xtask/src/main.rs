//! `cargo xtask`: rebuilds the pages under `reports/`, and runs the checks that are too long for CI.

mod apps;
mod benchmark;
mod field_guide;
mod live;
mod plan_report;
mod versus_spark;
mod workspace;

use std::{path::PathBuf, process::ExitCode};

use clap::{Parser, Subcommand};
use workspace::{Fallible, Workspace};

/// Rebuilds castally's reports, and runs its longer checks
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
struct Cli {
    /// The binary to measure [default: a release build of this checkout]
    #[arg(long, global = true, value_name = "FILE")]
    castally: Option<PathBuf>,
    #[command(subcommand)]
    task: Task,
}

#[derive(Subcommand)]
enum Task {
    Apps(apps::Args),
    Benchmark(benchmark::Args),
    FieldGuide(field_guide::Args),
    Live(live::Args),
    PlanReport(plan_report::Args),
    VersusSpark(versus_spark::Args),
}

fn run(Cli { castally, task }: Cli) -> Fallible<()> {
    let workspace = Workspace::new(castally)?;
    match task {
        Task::Apps(args) => args.run(&workspace),
        Task::Benchmark(args) => args.run(&workspace),
        Task::FieldGuide(args) => args.run(&workspace),
        Task::Live(args) => args.run(&workspace),
        Task::PlanReport(args) => args.run(&workspace),
        Task::VersusSpark(args) => args.run(&workspace),
    }
}

fn main() -> ExitCode {
    let Err(error) = run(Cli::parse()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}
