//! The command line: parses it, runs the command, and turns its end into an exit code.

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::{
    Castally, commands,
    failure::{CommandResult, Conclusion, Failure},
};

const EXAMPLES: &str = "\
Examples:
  castally run quickstart                 sweep a built-in scenario and write a report
  castally new lookup                     write lookup.toml, a scenario to edit
  castally chaos lookup.toml --for 60s    search for faults that break it
  castally audit spark-events/app-123     find miscounts in a Spark event log

Exit codes: 0 all held, 1 a check failed or something regressed, 2 bad usage or input, 3 could not run.";

/// Benchmarks and chaos-tests Spark-style broadcast variables and accumulators
#[derive(Parser)]
#[command(name = "castally", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(commands::run::Args),
    Check(commands::check::Args),
    Chaos(commands::chaos::Args),
    Laws(commands::laws::Args),
    Compare(commands::compare::Args),
    History(commands::history::Args),
    Nightly(commands::nightly::Args),
    Plan(commands::plan::Args),
    Audit(commands::audit::Args),
    Report(commands::report::Args),
    New(commands::new::Args),
    List(commands::list::Args),
    Schema(commands::schema::Args),
    Completions(commands::completions::Args),
}

impl Command {
    fn execute(self, castally: &Castally) -> CommandResult {
        match self {
            Self::Run(args) => args.execute(castally),
            Self::Check(args) => args.execute(castally),
            Self::Chaos(args) => args.execute(castally),
            Self::Laws(args) => args.execute(castally),
            Self::Compare(args) => args.execute(castally),
            Self::History(args) => args.execute(castally),
            Self::Nightly(args) => args.execute(castally),
            Self::Plan(args) => args.execute(castally),
            Self::Audit(args) => args.execute(castally),
            Self::Report(args) => args.execute(castally),
            Self::New(args) => args.execute(castally),
            Self::List(args) => args.execute(castally),
            Self::Schema(args) => args.execute(castally),
            Self::Completions(args) => args.execute(Cli::command()),
        }
    }
}

pub(crate) fn main(castally: &Castally) -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| {
        // The message may quote a word that the parser could not place, without its name.
        let words = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
        castally_redact::redact_words(&Vec::from_iter(words));
        if !error.use_stderr() {
            error.exit();
        }
        eprintln!("{}", error.render().to_string().trim_end());
        std::process::exit(error.exit_code())
    });
    let (code, report) = match cli.command.execute(castally) {
        Ok(Conclusion::Held) => return ExitCode::SUCCESS,
        Ok(Conclusion::Failed) => return ExitCode::FAILURE,
        Err(Failure::BadInput(report)) => (2, report),
        Err(Failure::CouldNotRun(report)) => (3, report),
    };
    eprintln!("{report:?}");
    ExitCode::from(code)
}
