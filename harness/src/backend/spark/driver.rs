//! The process of Spark's driver, and the pipes to it.

use std::{
    io::{self, BufRead, BufReader, Write},
    os::unix::process::CommandExt,
    process::{Child, ChildStdin, Command, ExitStatus, Stdio},
    sync::mpsc::{self, Receiver},
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

use super::log::Log;

/// Starts each reply, as the JVM prints to standard output too.
const MARK: &[u8] = b"castally-reply ";
/// How long to wait for the system to reap killed executors, which a container may never do.
const REAPING: Duration = Duration::from_secs(2);

/// The driver's JVM. It leads a process group, with any executors that it starts.
pub struct Driver {
    process: Option<Child>,
    /// The driver ends when this closes, however this process ends.
    pub requests: Option<ChildStdin>,
    pub replies: Receiver<Vec<u8>>,
}

impl Driver {
    pub fn spawn(mut submit: Command, log: &Log) -> io::Result<Self> {
        let (output, writer) = io::pipe()?;
        let mut chatter = log.writer()?;
        submit.stdin(Stdio::piped()).stdout(writer).stderr(log.writer()?).process_group(0);
        let mut process = submit.spawn()?;
        let (sender, replies) = mpsc::channel();
        thread::spawn(move || {
            for line in BufReader::new(output).split(b'\n').map_while(Result::ok) {
                if let Some(reply) = line.strip_prefix(MARK) {
                    let _ = sender.send(reply.to_vec());
                } else if !line.is_empty() {
                    let _ = chatter.write_all(&[&line[..], b"\n"].concat());
                }
            }
        });
        Ok(Self { requests: process.stdin.take(), process: Some(process), replies })
    }

    /// Kills the whole group, and returns how the driver ended, which may have been earlier.
    pub fn end(&mut self) -> Option<ExitStatus> {
        let mut process = self.process.take()?;
        // Until the leader is reaped, no other group can have its id.
        let group = Pid::from_child(&process);
        let _ = kill_process_group(group, Signal::KILL);
        let status = process.wait().ok();
        let killed = Instant::now();
        while test_kill_process_group(group).is_ok() && killed.elapsed() < REAPING {
            thread::sleep(REAPING / 100);
        }
        status
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.end();
    }
}
