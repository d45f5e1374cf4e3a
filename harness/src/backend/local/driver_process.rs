//! A driver process and its executors, as the harness sees them.

use std::{
    ffi::OsString,
    fs::{self, File},
    io,
    os::unix::process::ExitStatusExt,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use castally_process::{Conversation, NoReply};
use rustix::process::Signal;

use super::protocol::{FOLDER_VARIABLE, LOG, Reply, Request};
use crate::{backend::BackendError, links};

/// How long a driver that has closed may take to exit.
const EXITING: Duration = Duration::from_secs(30);

/// Why a driver gave no reply.
pub(super) enum Silence {
    Killed,
    Hung,
    Interrupted,
    Failed(String),
}

impl From<io::Error> for Silence {
    fn from(error: io::Error) -> Self {
        Self::Failed(format!("could not start the driver: {error}"))
    }
}

impl From<Silence> for BackendError {
    fn from(silence: Silence) -> Self {
        Self::Point(match silence {
            Silence::Interrupted => return Self::Interrupted,
            Silence::Killed => "the driver was killed (SIGKILL), perhaps for want of memory".into(),
            Silence::Hung => "the driver did not answer within measure.timeout".into(),
            Silence::Failed(reason) => reason,
        })
    }
}

/// Dropping it kills the driver and its executors.
pub(super) struct DriverProcess {
    driver: Conversation,
    log: PathBuf,
}

impl DriverProcess {
    pub fn spawn(prefix: &[OsString], program: &Path, folder: &Path) -> io::Result<Self> {
        let log = folder.join(LOG);
        let mut command = links::command(prefix, program);
        command.env(FOLDER_VARIABLE, folder).env("TMPDIR", folder).stderr(File::create(&log)?);
        Ok(Self { driver: Conversation::start(&mut command, "", |_| {})?, log })
    }

    pub fn ask(&mut self, request: &Request, deadline: Instant) -> Result<Reply, Silence> {
        self.driver.send(serde_json::to_vec(request).map_err(io::Error::from)?);
        self.reply(deadline)
    }

    pub fn reply(&mut self, deadline: Instant) -> Result<Reply, Silence> {
        loop {
            let line = self.driver.receive(deadline.saturating_duration_since(Instant::now()));
            match line.map(|line| serde_json::from_slice(&line)) {
                Ok(Ok(Reply::Failed(reason))) => {
                    return Err(Silence::Failed(reason + &self.last_words()));
                }
                Ok(Ok(reply)) => return Ok(reply),
                // Half a line from a driver that was killed, or something that a user's code printed.
                Ok(Err(_)) => {}
                Err(NoReply::Ended) => return Err(self.cause_of_death()),
                Err(NoReply::Interrupted) => return Err(Silence::Interrupted),
                Err(NoReply::Late) => return Err(Silence::Hung),
            }
        }
    }

    fn cause_of_death(&mut self) -> Silence {
        match self.driver.process.kill() {
            status if status.signal() == Some(Signal::KILL.as_raw()) => Silence::Killed,
            status => Silence::Failed(format!("the driver ended ({status}){}", self.last_words())),
        }
    }

    /// The end of what driver and executors wrote to standard error.
    fn last_words(&self) -> String {
        let log = String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned();
        let lines: Vec<&str> =
            log.lines().filter(|line| !line.is_empty() && !line.starts_with("note: ")).collect();
        match &lines[lines.len().saturating_sub(3)..] {
            [] => String::new(),
            last => format!("; its last words: {}", last.join(" ")),
        }
    }

    /// Waits for a driver that has closed, and says whether any process of its group outlived it.
    pub fn leaves_processes(mut self) -> bool {
        self.driver.process.leaves_processes(EXITING)
    }
}
