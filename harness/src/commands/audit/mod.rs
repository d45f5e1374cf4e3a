//! `castally audit`: findings from Spark event logs.

mod accumulators;
mod application;
mod folder;
mod section;
mod stored;

use std::path::{Path, PathBuf};

use castally_audit::Audit;
use castally_results::{counted, printable, write_atomically};
use folder::Folder;

use super::stdout::{print, print_json};
use crate::{
    Castally,
    failure::{CommandResult, Conclusion, Failure},
    measure,
};

const EXAMPLES: &str = "\
Examples:
  castally audit spark-events/eventlog_v2_app-123       one application's log
  castally audit spark-events --out audits              every application in a folder, ranked
  castally audit app-123.lz4 --accumulator bad_rows     one accumulator, which must be there
  castally audit app-123 --scenario job.toml            then: castally run job.toml

Exit codes: 0 every accumulator is proven right, 1 one is not or a broadcast failed,
2 bad usage or input.";

/// Find miscounted accumulators, costly broadcasts and repeated work in Spark event logs
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A log file (plain, zstd, lz4, snappy or gzip), a log's folder, or a folder of many logs
    event_log: PathBuf,
    /// Audit only the accumulators of this name
    #[arg(long, value_name = "NAME")]
    accumulator: Option<String>,
    /// Write a scenario with the job's shape and the cause of the gravest finding
    #[arg(long, value_name = "OUT.toml")]
    scenario: Option<PathBuf>,
    /// Write report.html, results.json and audit.json into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Exit 1 also if no named accumulator is found
    #[arg(long)]
    strict: bool,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn execute(self, _: &Castally) -> CommandResult {
        let logs = castally_audit::find_logs(&self.event_log).map_err(Failure::bad_input)?;
        if let Some(out) = &self.out {
            measure::check_writable(out)?;
        }
        match &logs[..] {
            [log] => self.audit_one(log),
            [.., last] if self.scenario.is_some() => Err(Failure::bad_input(format!(
                "--scenario needs one application, and {} holds {}: name one, such as {}",
                self.event_log.display(),
                counted(logs.len(), "log"),
                last.display(),
            ))),
            _ => self.audit_many(&logs),
        }
    }

    fn audit_one(&self, log: &Path) -> CommandResult {
        let audit = castally_audit::audit(log, self.accumulator.as_deref());
        let audit = audit.map_err(Failure::bad_input)?;
        self.check_name_is_in(&[&audit])?;
        if let Some(out) = &self.scenario {
            if out.canonicalize().is_ok_and(|out| log.canonicalize().ok() == Some(out)) {
                return Err(Failure::bad_input("--scenario names the event log itself"));
            }
            write_atomically(out, audit.scenario()).map_err(Failure::could_not_run)?;
            eprintln!("Wrote {}", out.display());
        }
        let document = application::document(&audit);
        if let Some(out) = &self.out {
            stored::write(out, &audit, &document, &[(log, &audit)], None)?;
        }
        if self.json { print_json(&audit) } else { print(&document.styled()) }?;
        Ok(self.conclusion(&[&audit]))
    }

    fn audit_many(&self, logs: &[PathBuf]) -> CommandResult {
        let folder = Folder::audit(logs, self.accumulator.as_deref());
        let named =
            Vec::from_iter(folder.applications.iter().map(|it| (Path::new(&it.log), &it.audit)));
        let audits = Vec::from_iter(named.iter().map(|(_, audit)| *audit));
        let unread = (!folder.unread.is_empty()).then(|| {
            format!("{} of {} could not be read", folder.unread.len(), counted(logs.len(), "log"))
        });
        if !audits.is_empty() {
            self.check_name_is_in(&audits)?;
        }
        if let Some(out) = &self.out {
            stored::write(out, &folder, &folder.document(true), &named, unread.clone())?;
        }
        if self.json { print_json(&folder) } else { print(&folder.document(false).styled()) }?;
        match unread {
            Some(unread) if audits.iter().all(|audit| audit.passes()) => {
                Err(Failure::bad_input(unread))
            }
            _ => Ok(self.conclusion(&audits)),
        }
    }

    fn conclusion(&self, audits: &[&Audit]) -> Conclusion {
        let lacks_accumulators = audits.iter().all(|audit| audit.accumulators.is_empty());
        match audits.iter().all(|audit| audit.passes()) {
            true if self.strict && lacks_accumulators => {
                eprintln!("No named accumulator was found, which --strict does not pass");
                Conclusion::Failed
            }
            true => Conclusion::Held,
            false => Conclusion::Failed,
        }
    }

    fn check_name_is_in(&self, audits: &[&Audit]) -> Result<(), Failure> {
        let is_absent = audits.iter().all(|audit| audit.accumulators.is_empty());
        let Some(name) = self.accumulator.as_ref().filter(|_| is_absent) else { return Ok(()) };
        let others =
            std::collections::BTreeSet::from_iter(audits.iter().flat_map(|it| &it.other_names));
        let names = Vec::from_iter(others.iter().take(section::ROWS).map(|name| printable(name)));
        let seen = match others.len() {
            0 => "The log shows no named accumulator".into(),
            count => format!("The log shows {}: {}", counted(count, "name"), names.join(", ")),
        };
        let help = format!("{seen}. Spark logs one only if it has a name and a task added to it.");
        Err(Failure::BadInput(miette::miette!(
            help = help,
            "no accumulator `{name}` is in this log"
        )))
    }
}
