//! A child that reads requests from its standard input, and answers each with a line of output.
//!
//! A thread serves each pipe, so that a child that hangs, or prints without end, blocks nothing.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    process::{Command, ExitStatus, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError, Sender},
    thread,
    time::{Duration, Instant},
};

use crate::{Process, interrupt};

const POLL: Duration = Duration::from_millis(20);
/// The most of one wait that counts towards a timeout. The rest was a pause of the whole machine.
const LONGEST_POLL: Duration = Duration::from_secs(1);
const LONGEST_REPLY: u64 = 1 << 32;

/// The child should end when its input does. That happens however castally ends, SIGKILL included.
pub struct Conversation {
    pub process: Process,
    requests: Option<Sender<Vec<u8>>>,
    replies: Receiver<Vec<u8>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoReply {
    /// The child has ended, or has closed its output.
    Ended,
    Late,
    Interrupted,
}

impl Conversation {
    /// Replies are the lines of standard output that start with `mark`. Other lines go to `printed`.
    /// Standard error goes where `command` says.
    pub fn start(
        command: &mut Command,
        mark: &'static str,
        mut printed: impl FnMut(&[u8]) + Send + 'static,
    ) -> io::Result<Self> {
        let mut process = Process::start(command.stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let (Some(mut stdin), Some(stdout)) = (process.stdin.take(), process.stdout.take()) else {
            unreachable!("both are piped");
        };
        let (requests, to_write) = mpsc::channel::<Vec<u8>>();
        thread::spawn(move || to_write.iter().try_for_each(|lines| stdin.write_all(&lines)));
        let (replied, replies) = mpsc::channel();
        thread::spawn(move || {
            each_line(stdout, LONGEST_REPLY, |line| match line.strip_prefix(mark.as_bytes()) {
                Some(reply) => drop(replied.send(reply.to_vec())),
                None => printed(line),
            });
        });
        Ok(Self { process, requests: Some(requests), replies })
    }

    /// Sends `request` and a line break. If the child is gone, the wait for its reply says so.
    pub fn send(&self, request: impl Into<Vec<u8>>) {
        let mut line = request.into();
        line.push(b'\n');
        let _ = self.requests.as_ref().map(|requests| requests.send(line));
    }

    /// The next reply, without its mark.
    pub fn receive(&self, timeout: Duration) -> Result<Vec<u8>, NoReply> {
        self.receive_unless(timeout, interrupt::requested)
    }

    /// The same, for a child that is winding down after an interrupt.
    pub fn receive_despite_interrupt(&self, timeout: Duration) -> Result<Vec<u8>, NoReply> {
        self.receive_unless(timeout, || false)
    }

    fn receive_unless(&self, timeout: Duration, give_up: fn() -> bool) -> Result<Vec<u8>, NoReply> {
        let (mut waited, mut ended_at) = (Duration::ZERO, None);
        loop {
            let began = Instant::now();
            match self.replies.recv_timeout(POLL) {
                Ok(reply) => return Ok(reply),
                Err(_) if give_up() => return Err(NoReply::Interrupted),
                Err(RecvTimeoutError::Disconnected) => return Err(NoReply::Ended),
                Err(RecvTimeoutError::Timeout) => waited += began.elapsed().min(LONGEST_POLL),
            }
            // What the child started may hold its output open, and its last reply may be on its way.
            if self.process.has_ended() {
                if waited > *ended_at.get_or_insert(waited) + LONGEST_POLL {
                    return Err(NoReply::Ended);
                }
            } else if waited > timeout {
                return Err(NoReply::Late);
            }
        }
    }

    /// Closes the child's input, gives it `grace` to end, and then kills its group.
    pub fn end(&mut self, grace: Duration) -> ExitStatus {
        self.requests = None;
        self.process.stop(grace)
    }
}

/// Hands each line to `take`, with its line break. A line longer than `longest` comes in pieces.
pub fn each_line(pipe: impl Read, longest: u64, mut take: impl FnMut(&[u8])) {
    let (mut pipe, mut line) = (BufReader::new(pipe), Vec::new());
    while (&mut pipe).take(longest).read_until(b'\n', &mut line).is_ok_and(|read| read > 0) {
        take(&line);
        line.clear();
    }
}
