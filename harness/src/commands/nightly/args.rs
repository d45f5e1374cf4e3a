//! The arguments of `castally nightly`.

use std::path::PathBuf;

use castally_scenario::Span;
use clap::builder::NonEmptyStringValueParser;

use crate::commands::gating::Gate;

const EXAMPLES: &str = "\
Examples:
  castally new job -- python job.py        describe your Spark application
  castally nightly job.toml                check it, and compare it with the commit before
  castally nightly job.toml --base main --skip times    a quick check of a branch
  castally nightly job.toml --accept \"counts are only logged\"    adopt the gate on an old job
  castally new --ci github                 run it every night

Exits 1 if a check failed or something regressed, and 3 if a check could not be made.";

/// Check a repository's scenarios, compare them with an earlier commit, and keep their history
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Scenario files, folders of them, or built-in names
    #[arg(value_name = "SCENARIO", required = true, value_hint = clap::ValueHint::AnyPath)]
    pub(super) scenarios: Vec<PathBuf>,
    /// The commit to compare with [default: the latest other one in the history, or else HEAD~1;
    /// HEAD if there are uncommitted changes]
    #[arg(long, value_name = "REF")]
    pub(super) base: Option<String>,
    /// The history to add to
    #[arg(long, value_name = "FILE", default_value = ".castally/history.db")]
    pub(super) history: PathBuf,
    /// This machine's label in the history [default: its processor and cores]
    #[arg(long, value_name = "LABEL", value_parser = NonEmptyStringValueParser::new())]
    pub(super) machine: Option<String>,
    /// The folder for summary.md, report.html, trends.html and junit.xml
    #[arg(long, value_name = "DIR", default_value = ".castally/nightly")]
    pub(super) out: PathBuf,
    /// The time for each comparison, and for each fault search on castally's engine [default:
    /// about a minute, or as long as a verdict takes]
    #[arg(long, value_name = "TIME")]
    pub(super) budget: Option<Span>,
    /// Leave out these checks, with commas
    #[arg(long, value_name = "CHECK", value_delimiter = ',')]
    pub(super) skip: Vec<Check>,
    /// Accept tonight's findings and missing points into castally-accepted.toml, and the
    /// history's open regressions
    #[arg(long, value_name = "REASON", value_parser = NonEmptyStringValueParser::new())]
    pub(super) accept: Option<String>,
    /// A file or folder that the scenarios need and git does not hold, such as data or .venv
    /// (repeatable)
    #[arg(long, value_name = "PATH")]
    pub(super) link: Vec<PathBuf>,
    #[command(flatten)]
    pub(super) gate: Gate,
    /// A shell command that builds the base's binary in its checkout
    #[arg(long, value_name = "COMMAND", requires = "base_binary", help_heading = OWN_BINARY)]
    pub(super) build_base: Option<String>,
    /// The base's binary, from its checkout [default: this one]
    #[arg(long, value_name = "PATH", help_heading = OWN_BINARY)]
    pub(super) base_binary: Option<PathBuf>,
}

const OWN_BINARY: &str = "If the repository builds its own castally";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Check {
    Chaos,
    Laws,
    /// Timings and memory. Counts and findings are still compared
    Times,
    Instructions,
}
