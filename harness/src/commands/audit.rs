//! `castally audit`: findings from a Spark event log.

use std::{collections::BTreeMap, path::PathBuf};

use castally_audit::{Accumulator, Audit, Broadcasts, Verdict, Work};
use castally_results::{
    Unit, counted,
    grid::{Cell, Column, Grid, Tone},
    printable, show_percent, write_atomically,
};

use super::stdout::{print, print_json};
use crate::{
    Castally,
    failure::{CommandResult, Conclusion, Failure},
};

const EXAMPLES: &str = "\
Examples:
  castally audit spark-events/eventlog_v2_app-123       a rolling log's folder
  castally audit app-123.lz4 --accumulator bad_rows     one accumulator, which must be there
  castally audit app-123 --scenario job.toml            then: castally run job.toml

Exit codes: 0 no miscount found, 1 an overcount or a suspected undercount, 2 bad usage or input.";

/// How many rows the table has at most. `--json` has them all.
const ROWS: usize = 40;

/// Find miscounted accumulators in a Spark event log
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A log file (plain, zstd, lz4, snappy or gzip) or a rolling log's folder
    event_log: PathBuf,
    /// Audit only the accumulators of this name
    #[arg(long, value_name = "NAME")]
    accumulator: Option<String>,
    /// Write a scenario with the job's shape and the cause of the gravest finding
    #[arg(long, value_name = "OUT.toml")]
    scenario: Option<PathBuf>,
    /// Exit 1 also where the log cannot tell
    #[arg(long)]
    strict: bool,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn execute(self, _: &Castally) -> CommandResult {
        let only = self.accumulator.as_deref();
        let audit = castally_audit::audit(&self.event_log, only).map_err(Failure::bad_input)?;
        if let Some(name) = only.filter(|_| audit.accumulators.is_empty()) {
            return Err(absent(name, &audit));
        }
        if let Some(out) = &self.scenario {
            if out.canonicalize().is_ok_and(|out| self.event_log.canonicalize().ok() == Some(out)) {
                return Err(Failure::bad_input("--scenario names the event log itself"));
            }
            write_atomically(out, audit.scenario()).map_err(Failure::could_not_run)?;
            eprintln!("Wrote {}", out.display());
        }
        if self.json { print_json(&audit) } else { print(&show(&audit)) }?;
        let tolerated = if self.strict { Verdict::Ok } else { Verdict::CannotTell };
        Ok(if audit.verdict() > tolerated { Conclusion::Failed } else { Conclusion::Held })
    }
}

fn absent(name: &str, audit: &Audit) -> Failure {
    let names: Vec<_> = audit.other_names.iter().take(ROWS).map(|name| printable(name)).collect();
    let seen = match audit.other_names.len() {
        0 => "The log shows no named accumulator".into(),
        count => format!("The log shows {}: {}", counted(count, "name"), names.join(", ")),
    };
    let help = format!("{seen}. Spark logs one only if it has a name and a task added to it.");
    Failure::BadInput(miette::miette!(help = help, "no accumulator `{name}` is in this log"))
}

fn show(audit: &Audit) -> String {
    let mut text = format!(
        "{}, on Spark {}\n{}\n",
        printable(audit.application.as_deref().unwrap_or("An application")),
        printable(audit.spark_version.as_deref().unwrap_or("of unknown version")),
        summary(audit),
    );
    let rows = distinct(&audit.accumulators);
    if !rows.is_empty() {
        text += &format!("\n{}", table(&rows));
    }
    for (accumulator, _) in rows.iter().take(ROWS).filter(|(one, _)| !one.findings.is_empty()) {
        text += &format!("\n{}", findings(accumulator));
    }
    text += &format!("\n{}", work(&audit.work));
    text.extend(audit.broadcasts.as_ref().map(broadcasts));
    text += "\nThis log cannot show:\n";
    text.extend(audit.cannot_show.iter().map(|limit| format!("  - {limit}\n")));
    text
}

fn summary(audit: &Audit) -> String {
    let mut verdicts = BTreeMap::new();
    audit.accumulators.iter().for_each(|one| *verdicts.entry(one.verdict).or_insert(0) += 1);
    let show =
        |(verdict, count): (&Verdict, &u64)| tone(*verdict).paint(&format!("{count} {verdict}"));
    let mut parts: Vec<_> = verdicts.iter().rev().map(show).collect();
    let unlisted = audit.accumulators_seen - audit.accumulators.len() as u64;
    parts.extend((unlisted > 0).then(|| format!("{unlisted} older and no graver")));
    let seen = counted(audit.accumulators_seen as usize, "named accumulator");
    format!("{seen} seen{} {}", if parts.is_empty() { "." } else { ":" }, parts.join(", "))
}

/// The accumulators that differ in name, value or verdict, each with how many are like it.
fn distinct(accumulators: &[Accumulator]) -> Vec<(&Accumulator, usize)> {
    let (mut rows, mut places) = (Vec::new(), BTreeMap::new());
    for one in accumulators {
        let key = (&one.name, one.spark_value.to_string(), once(one), one.verdict);
        let place = *places.entry(key).or_insert_with(|| {
            rows.push((one, 0));
            rows.len() - 1
        });
        rows[place].1 += 1;
    }
    rows
}

fn once(accumulator: &Accumulator) -> String {
    match (accumulator.counted_once, accumulator.perhaps) {
        (Some(once), Some(perhaps)) => format!("{once} or {perhaps}"),
        (Some(once), None) => once.to_string(),
        (None, _) => "not a sum".into(),
    }
}

fn table(rows: &[(&Accumulator, usize)]) -> String {
    let mut grid = Grid::new([
        Column::words("accumulator"),
        Column::figures("Spark's value"),
        Column::figures("counted once"),
        Column::words("verdict"),
    ]);
    for &(one, alike) in rows.iter().take(ROWS) {
        let mut verdict = Cell::from(one.verdict.to_string()).tone(tone(one.verdict));
        if one.resets > 0 {
            verdict = verdict.aside(format!("after {}", counted(one.resets as usize, "reset")));
        }
        let name =
            Cell::from(&one.name).aside(if alike > 1 { format!("x{alike}") } else { "".into() });
        grid.row([name, one.spark_value.to_string().into(), once(one).into(), verdict]);
    }
    match rows.len().saturating_sub(ROWS) {
        0 => grid.styled(),
        more => format!("{}and {more} more, which --json lists\n", grid.styled()),
    }
}

fn findings(accumulator: &Accumulator) -> String {
    let mut text = tone(accumulator.verdict).paint(&printable(&accumulator.name)) + "\n";
    let mut cures = Vec::new();
    for finding in &accumulator.findings {
        let sign =
            |excess: String| if excess.starts_with('-') { excess } else { format!("+{excess}") };
        let excess = finding.excess.map(|excess| sign(excess.to_string()) + ": ");
        text += &format!("  {}{}\n", excess.unwrap_or_default(), printable(&finding.story()));
        cures.extend(Some(finding.cause.cure()).filter(|cure| !cures.contains(cure)));
    }
    text.extend(cures.iter().map(|cure| format!("  {} {cure}\n", Tone::Muted.paint("fix:"))));
    text
}

fn work(work: &Work) -> String {
    let some = |count: u64, noun| counted(count as usize, noun);
    format!(
        "Work: {} ({} failed), {} ({} retried), on up to {}\n\
         Retries: {} of {} failed ({}), {} speculative; {} lost ({} of attempts)\n",
        some(work.jobs, "job"),
        work.failed_jobs,
        some(work.stages, "stage"),
        work.stage_retries,
        some(work.executors.into(), "executor"),
        work.failed_attempts,
        some(work.attempts, "attempt"),
        show_percent(work.failure_rate),
        work.speculative_attempts,
        some(work.executors_lost, "executor"),
        show_percent(work.executor_loss_rate),
    )
}

fn broadcasts(all: &Broadcasts) -> String {
    let size = |bytes: u64| Unit::Bytes.show(bytes as f64);
    let mut text = format!(
        "Broadcasts: {} of {} in all; {} of {} still live at the end\n",
        all.count,
        size(all.bytes),
        all.live_count,
        size(all.live_bytes),
    );
    for one in &all.largest {
        let (pieces, live) =
            (counted(one.pieces as usize, "piece"), if one.live { ", still live" } else { "" });
        text += &format!("  broadcast {}: {} in {pieces}{live}\n", one.id, size(one.bytes));
    }
    let (count, largest) = (all.stage_code_count, size(all.largest_stage_code_bytes));
    text + &format!("  and {count} of stages' own code, the largest {largest}\n")
}

fn tone(verdict: Verdict) -> Tone {
    match verdict {
        Verdict::Ok => Tone::Good,
        Verdict::CannotTell => Tone::Caution,
        _ => Tone::Bad,
    }
}
