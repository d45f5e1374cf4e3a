//! The harness's grip on a driver process and, through its process group, on its executors.

use std::{
    ffi::OsString,
    fs::{self, File},
    io::{self, BufRead, BufReader, Write},
    os::unix::process::{CommandExt, ExitStatusExt},
    path::{Path, PathBuf},
    process::{Child, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

use super::protocol::{FOLDER_VARIABLE, LOG, Reply, Request};
use crate::{backend::BackendError, interrupt, links};

const INTERRUPT_POLL: Duration = Duration::from_millis(50);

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
    child: Child,
    replies: Receiver<String>,
    log: PathBuf,
    /// Once it is, the id of its group may become another's.
    reaped: bool,
}

impl DriverProcess {
    pub fn spawn(prefix: &[OsString], program: &Path, folder: &Path) -> io::Result<Self> {
        let log = folder.join(LOG);
        let mut child = links::command(prefix, program)
            .env(FOLDER_VARIABLE, folder)
            .env("TMPDIR", folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(File::create(&log)?)
            // Ctrl-C then reaches only the harness, which ends the group itself.
            .process_group(0)
            .spawn()?;
        let (sender, replies) = mpsc::channel();
        let lines = child.stdout.take().map(BufReader::new).into_iter().flat_map(BufRead::lines);
        std::thread::spawn(move || {
            lines.map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Ok(Self { child, replies, log, reaped: false })
    }

    pub fn ask(&mut self, request: &Request, deadline: Instant) -> Result<Reply, Silence> {
        let line = serde_json::to_string(request).map_err(io::Error::from)? + "\n";
        // A driver that cannot be written to has ended, which waiting for its reply explains.
        let _ = self.child.stdin.as_mut().map(|input| input.write_all(line.as_bytes()));
        self.reply(deadline)
    }

    pub fn reply(&mut self, deadline: Instant) -> Result<Reply, Silence> {
        loop {
            match self.replies.recv_timeout(INTERRUPT_POLL).map(|line| serde_json::from_str(&line))
            {
                Ok(Ok(Reply::Failed(reason))) => {
                    return Err(Silence::Failed(reason + &self.last_words()));
                }
                Ok(Ok(reply)) => return Ok(reply),
                // Half a line from a driver that was killed, or something that a user's code printed.
                Ok(Err(_)) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(self.autopsy()),
                Err(RecvTimeoutError::Timeout) if interrupt::requested() => {
                    return Err(Silence::Interrupted);
                }
                Err(RecvTimeoutError::Timeout) if Instant::now() > deadline => {
                    return Err(Silence::Hung);
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }

    fn autopsy(&mut self) -> Silence {
        match self.end() {
            Ok(status) if status.signal() == Some(Signal::KILL.as_raw()) => Silence::Killed,
            Ok(status) => {
                Silence::Failed(format!("the driver ended ({status}){}", self.last_words()))
            }
            Err(error) => error.into(),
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

    fn end(&mut self) -> io::Result<std::process::ExitStatus> {
        if !std::mem::replace(&mut self.reaped, true) {
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        }
        self.child.wait()
    }

    /// Waits for a driver that has closed, and says whether any process of its group outlived it.
    pub fn leaves_processes(mut self) -> bool {
        let _ = self.child.wait();
        let strays = test_kill_process_group(Pid::from_child(&self.child)).is_ok();
        self.reaped = !strays;
        strays
    }
}

impl Drop for DriverProcess {
    fn drop(&mut self) {
        let _ = self.end();
    }
}
