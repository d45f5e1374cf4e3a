//! One step of a night, and how it ended.

use std::{
    collections::VecDeque,
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use castally_process::{Process, each_line};
use castally_results::printable;

use crate::{failure::Failure, interrupt};

/// How many of a command's last lines of errors a summary shows.
const LAST_LINES: usize = 12;
const LONGEST_LINE: u64 = 2000;
const WINDING_DOWN: Duration = Duration::from_secs(30);

/// From the most to the least pressing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Status {
    Failed,
    BadInput,
    NotChecked,
    Passed,
    /// It does not apply, or the user left it out.
    Skipped,
}

pub(super) struct Ending {
    pub status: Status,
    /// A few words for the table of steps.
    pub headline: String,
    /// What to act on, a sentence each.
    pub details: Vec<String>,
    /// A whole section for the summary.
    pub markdown: String,
}

pub(super) struct Step {
    pub name: String,
    pub ending: Ending,
}

impl Step {
    pub fn take(name: &str, work: impl FnOnce() -> Result<Ending, Failure>) -> Self {
        let ended = if interrupt::requested() {
            Err(Failure::could_not_run("interrupted"))
        } else {
            eprintln!("== {}", printable(name));
            work()
        };
        let ending = ended.unwrap_or_else(|failure| match failure {
            Failure::BadInput(why) => Ending::new(Status::BadInput, why.to_string()),
            Failure::CouldNotRun(why) => Ending::new(Status::NotChecked, why.to_string()),
        });
        Self { name: name.into(), ending }
    }

    pub fn has_passed(&self) -> bool {
        self.ending.status >= Status::Passed
    }
}

impl Ending {
    pub fn new(status: Status, headline: impl Into<String>) -> Self {
        Self { status, headline: headline.into(), details: Vec::new(), markdown: String::new() }
    }

    pub fn skipped(why: &str) -> Result<Self, Failure> {
        Ok(Self::new(Status::Skipped, why))
    }

    /// Runs a command that exits as castally does. Its errors are shown as they come, and the
    /// last of them are the details unless it passes.
    pub fn of(command: &mut Command) -> Result<Self, Failure> {
        command.stdin(Stdio::null()).stderr(Stdio::piped());
        let mut process = Process::start(command).map_err(Failure::could_not_run)?;
        let errors = process.stderr.take().expect("it is piped");
        let relay = thread::spawn(move || {
            let mut last = VecDeque::new();
            each_line(errors, LONGEST_LINE, |line| {
                let line = castally_redact::redact(String::from_utf8_lossy(line).trim_end());
                eprintln!("{line}");
                last.extend(Some(line.trim().to_owned()).filter(|line| !line.is_empty()));
                last.drain(..last.len().saturating_sub(LAST_LINES));
            });
            last
        });
        let Ok(exit) = process.wait(Duration::MAX) else {
            process.terminate();
            process.stop(WINDING_DOWN);
            return Err(Failure::could_not_run("interrupted"));
        };
        let status = match exit.code() {
            Some(0) => return Ok(Self::new(Status::Passed, "")),
            Some(1) => Status::Failed,
            Some(2) => Status::BadInput,
            _ => Status::NotChecked,
        };
        // A daemon that a build left behind may hold the pipe open for ever.
        thread::sleep(Duration::from_millis(200));
        let last = relay.is_finished().then(|| relay.join().unwrap_or_default());
        Ok(Self { details: last.unwrap_or_default().into(), ..Self::new(status, exit.to_string()) })
    }
}
