//! A child process, with the process group that it leads.

use std::{
    io::{self, Read, Write},
    os::unix::process::CommandExt,
    process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus, Stdio},
    thread,
    time::{Duration, Instant},
};

use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, test_kill_process_group,
    waitid,
};

use crate::interrupt;

/// How long to wait for the system to reap killed processes, which a container may never do.
const REAPING: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

/// A running child. Dropping it kills the child and everything that the child started.
pub struct Process {
    child: Child,
    /// Once the child is reaped, the id of its group may become another's.
    reaped: Option<ExitStatus>,
    /// The ends of the pipes that the command asked for.
    pub stdin: Option<ChildStdin>,
    pub stdout: Option<ChildStdout>,
    pub stderr: Option<ChildStderr>,
}

/// Why a wait ended while the child was still running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unfinished {
    Late,
    Interrupted,
}

impl Process {
    /// The error names the program. The child cannot read the terminal, so give it another input.
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let mut child = command.process_group(0).spawn().map_err(|error| {
            let program = command.get_program().display();
            io::Error::new(error.kind(), format!("cannot start {program}: {error}"))
        })?;
        let (stdin, stdout, stderr) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take());
        Ok(Self { child, reaped: None, stdin, stdout, stderr })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn has_ended(&self) -> bool {
        // Without reaping it, so that its group can still be killed safely.
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        self.reaped.is_some() || !matches!(waitid(WaitId::Pid(self.pid()), options), Ok(None))
    }

    /// Waits until the child ends, then kills what it left running.
    pub fn wait(&mut self, timeout: Duration) -> Result<ExitStatus, Unfinished> {
        wait_until(timeout, || self.has_ended() || interrupt::requested());
        if self.has_ended() {
            return Ok(self.kill());
        }
        Err(if interrupt::requested() { Unfinished::Interrupted } else { Unfinished::Late })
    }

    /// Asks the child to end, with SIGTERM. What it started is left to it.
    pub fn terminate(&self) {
        if self.reaped.is_none() {
            let _ = kill_process(self.pid(), Signal::TERM);
        }
    }

    /// Gives a child that was asked to end `grace` to do so, even after an interrupt. Then kills
    /// its group, and waits until that is gone.
    pub fn stop(&mut self, grace: Duration) -> ExitStatus {
        if let Some(status) = self.reaped {
            return status;
        }
        wait_until(grace, || self.has_ended());
        let status = self.kill();
        wait_until(REAPING, || test_kill_process_group(self.pid()).is_err());
        status
    }

    /// Kills the whole group, and returns how the child ended, which may have been earlier.
    pub fn kill(&mut self) -> ExitStatus {
        if self.reaped.is_none() {
            let _ = kill_process_group(self.pid(), Signal::KILL);
        }
        self.reap()
    }

    /// Gives a child that is ending `grace` to do so, and says whether it or anything that it
    /// started had to be killed.
    pub fn leaves_processes(&mut self, grace: Duration) -> bool {
        wait_until(grace, || self.has_ended());
        if self.has_ended() {
            self.reap();
        }
        // A group keeps its id for as long as it has a member.
        let left = kill_process_group(self.pid(), Signal::KILL).is_ok();
        self.reap();
        left
    }

    fn reap(&mut self) -> ExitStatus {
        // Waiting fails only where SIGCHLD is ignored, and the system has then reaped it.
        *self.reaped.get_or_insert_with(|| self.child.wait().unwrap_or_default())
    }

    fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Runs a tool on `input`, and returns its standard output. If the tool fails, the error is what it
/// wrote to standard error.
pub fn output(command: &mut Command, input: &[u8]) -> io::Result<Vec<u8>> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut process = Process::start(command)?;
    let (stdin, input) = (process.stdin.take(), input.to_vec());
    thread::spawn(move || stdin.map(|mut stdin| stdin.write_all(&input)));
    let (stdout, stderr) = (collect(process.stdout.take()), collect(process.stderr.take()));
    let Ok(status) = process.wait(Duration::MAX) else {
        return Err(io::Error::new(io::ErrorKind::Interrupted, "interrupted"));
    };
    if status.success() {
        return Ok(stdout.join().unwrap_or_default());
    }
    let complaint = stderr.join().unwrap_or_default();
    Err(io::Error::other(match String::from_utf8_lossy(&complaint).trim() {
        "" => format!("{} ended with {status}", command.get_program().display()),
        complaint => castally_redact::redact(complaint),
    }))
}

fn collect(pipe: Option<impl Read + Send + 'static>) -> thread::JoinHandle<Vec<u8>> {
    thread::spawn(move || {
        let mut bytes = Vec::new();
        let _ = pipe.map(|mut pipe| pipe.read_to_end(&mut bytes));
        bytes
    })
}

/// Pauses grow with the time waited, so that a short wait costs little more than it must.
fn wait_until(timeout: Duration, done: impl Fn() -> bool) {
    let began = Instant::now();
    while !done() && began.elapsed() < timeout {
        thread::sleep((began.elapsed() / 8).clamp(LONGEST_PAUSE / 100, LONGEST_PAUSE));
    }
}
