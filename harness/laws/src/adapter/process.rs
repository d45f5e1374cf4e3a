//! An adapter's process: a line of JSON in for each operation, and a line out for its reply.
//!
//! A thread serves each pipe, so that a class that hangs, or prints without end, blocks nothing.

use std::{
    collections::VecDeque,
    io::{BufRead, BufReader, Read, Write},
    process::{Child, Command, Stdio},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        mpsc::{self, Receiver, RecvTimeoutError, Sender},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    ElementType, LawsError, Likeness, Runtime,
    under_test::{About, Lost, Operation, Reply, UnderTest},
};

const PROTOCOL: u32 = 1;
/// Starts each reply, which tells it from whatever else reaches standard output.
const MARK: &[u8] = b"castally:";
/// Imports are slow, so loading may take this many times as long as an operation.
const LOAD_PATIENCE: u32 = 8;
const LONGEST_REPLY: u64 = 1 << 28;
const LONGEST_PRINTED: usize = 200;
const LINES_KEPT: usize = 5;

pub struct Adapter {
    about: About,
    process: Process,
    timeout: Duration,
}

/// The reply to `load`.
#[derive(Deserialize)]
#[serde(untagged)]
enum Loaded {
    Ready { elements: Vec<ElementType>, terms: Vec<String> },
    Failed { error: String },
    Unavailable { unavailable: String },
}

struct Process {
    child: Child,
    requests: Sender<Vec<u8>>,
    replies: Receiver<Vec<u8>>,
    printed: Arc<Mutex<Printed>>,
    stderr: JoinHandle<()>,
}

#[derive(Default)]
struct Printed {
    lines: u64,
    first: Option<String>,
    last: VecDeque<String>,
}

impl Adapter {
    pub fn start(
        command: Command,
        load: &Value,
        name: String,
        runtime: Runtime,
        timeout: Duration,
    ) -> Result<Self, LawsError> {
        let mut process = Process::spawn(command)?;
        process.send(&[load]);
        let bad = |cause| LawsError::BadInput(format!("cannot load {name}: {cause}"));
        // The adapter greets before it touches the class, so up to then a failure is not the user's.
        let patience = timeout.max(Duration::from_secs(4)).saturating_mul(LOAD_PATIENCE);
        let unavailable = |cause| LawsError::Unavailable(format!("the adapter {cause}"));
        let Greeting { protocol } = process.receive(patience).map_err(unavailable)?;
        if protocol != PROTOCOL {
            return Err(unavailable(format!("speaks protocol {protocol}, not {PROTOCOL}")));
        }
        let loaded = process.receive(patience).map_err(|cause| bad(format!("loading {cause}")))?;
        let (element_types, terms) = match loaded {
            Loaded::Ready { elements, terms } => (elements, terms),
            Loaded::Failed { error } => return Err(bad(error)),
            Loaded::Unavailable { unavailable } => return Err(LawsError::Unavailable(unavailable)),
        };
        // Spark merges deltas as they arrive, so no job can rely on rounding or on the order of items.
        let equality = Likeness::Reordered;
        let about = About { name, runtime, element_types, terms, equality, commutative: false };
        Ok(Self { about, process, timeout })
    }
}

#[derive(Deserialize)]
struct Greeting {
    protocol: u32,
}

impl UnderTest for Adapter {
    fn about(&self) -> &About {
        &self.about
    }

    fn run(&mut self, operations: &[Operation]) -> Result<Vec<Reply>, Lost> {
        self.process.send(operations);
        let reply_to = |operation: &Operation| {
            let lost = |how| Lost(format!("{} {how}", operation.verb()));
            self.process.receive(self.timeout).map_err(lost)
        };
        operations.iter().map(reply_to).collect()
    }

    fn printed(&self) -> Option<(u64, String)> {
        let printed = lock(&self.process.printed);
        Some((printed.lines, printed.first.clone()?))
    }
}

impl Process {
    fn spawn(mut command: Command) -> Result<Self, LawsError> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(|error| {
            let program = command.get_program().display();
            LawsError::Unavailable(format!("cannot start {program}: {error}"))
        })?;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (Some(mut stdin), Some(stdout), Some(stderr)) = pipes else {
            unreachable!("all three are piped");
        };
        let (requests, to_write) = mpsc::channel::<Vec<u8>>();
        thread::spawn(move || to_write.iter().try_for_each(|batch| stdin.write_all(&batch)));

        let printed = Arc::new(Mutex::new(Printed::default()));
        let (replied, replies) = mpsc::channel();
        let [from_stdout, from_stderr] = [&printed; 2].map(Arc::clone);
        thread::spawn(move || {
            each_line(stdout, LONGEST_REPLY, |line| match line.strip_prefix(MARK) {
                Some(reply) => drop(replied.send(reply.to_vec())),
                None => lock(&from_stdout).note(line),
            });
        });
        let stderr =
            thread::spawn(move || each_line(stderr, 1 << 16, |line| lock(&from_stderr).note(line)));
        Ok(Self { child, requests, replies, printed, stderr })
    }

    fn send(&self, requests: &[impl Serialize]) {
        let mut batch = Vec::new();
        for request in requests {
            serde_json::to_writer(&mut batch, request).expect("requests are JSON");
            batch.push(b'\n');
        }
        // If the process is gone, the wait for its reply says how.
        let _ = self.requests.send(batch);
    }

    /// The next reply, or else what happened instead, as the rest of a sentence.
    fn receive<T: DeserializeOwned>(&mut self, timeout: Duration) -> Result<T, String> {
        // In slices, so that a pause of the whole machine does not count as a hang.
        let mut waits = (0..20).map(|_| self.replies.recv_timeout(timeout / 20));
        let received = waits.find(|wait| *wait != Err(RecvTimeoutError::Timeout));
        let what = match received {
            Some(Ok(line)) => match serde_json::from_slice(&line) {
                Ok(reply) => return Ok(reply),
                Err(error) => format!("gave a reply that cannot be read: {error}"),
            },
            None if self.child.try_wait().is_ok_and(|ended| ended.is_none()) => {
                format!("hung: no answer in {timeout:?}. If it is only slow, raise --timeout.")
            }
            _ => self.ending(),
        };
        let _ = self.child.kill();
        let printed = lock(&self.printed);
        let last: String = printed.last.iter().map(|line| format!("\n  {line}")).collect();
        Err(if last.is_empty() { what } else { format!("{what}\nIt last printed:{last}") })
    }

    /// Waits a moment for the exit status and the last words, which may trail the closed pipe.
    fn ending(&mut self) -> String {
        let deadline = Instant::now() + Duration::from_secs(2);
        loop {
            let (status, late) = (self.child.try_wait().ok().flatten(), Instant::now() > deadline);
            match status {
                Some(status) if late || self.stderr.is_finished() => {
                    return format!("ended the process ({status})");
                }
                None if late => return "closed the adapter's output".into(),
                _ => thread::sleep(Duration::from_millis(5)),
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Printed {
    fn note(&mut self, line: &[u8]) {
        let text = String::from_utf8_lossy(line.trim_ascii_end());
        let shown =
            text.chars().take(LONGEST_PRINTED).map(|c| if c.is_control() { ' ' } else { c });
        let shown: String = shown.collect();
        if !shown.is_empty() {
            self.lines += 1;
            self.first.get_or_insert_with(|| shown.clone());
            self.last.push_back(shown);
            self.last.drain(..self.last.len().saturating_sub(LINES_KEPT));
        }
    }
}

fn lock(printed: &Mutex<Printed>) -> MutexGuard<'_, Printed> {
    printed.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A line longer than `longest` comes in pieces.
fn each_line(pipe: impl Read, longest: u64, mut take: impl FnMut(&[u8])) {
    let (mut pipe, mut line) = (BufReader::new(pipe), Vec::new());
    while (&mut pipe).take(longest).read_until(b'\n', &mut line).is_ok_and(|read| read > 0) {
        take(&line);
        line.clear();
    }
}
