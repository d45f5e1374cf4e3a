//! An adapter's process: a line of JSON in for each request, and a line out for its reply.

use std::{
    collections::VecDeque,
    process::{Command, Stdio},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        mpsc::{self, Receiver},
    },
    thread,
    time::Duration,
};

use castally_process::{Conversation, NoReply, each_line};
use serde::{Serialize, de::DeserializeOwned};

use crate::LawsError;

/// Starts each reply, which tells it from whatever else reaches standard output.
const MARK: &str = "castally:";
/// How long its exit status and last words may trail its closed output.
const ENDING: Duration = Duration::from_secs(2);
const LONGEST_PRINTED: usize = 200;
const LINES_KEPT: usize = 5;

pub struct Process {
    conversation: Conversation,
    printed: Arc<Mutex<Printed>>,
    /// Disconnects when all of standard error has been read.
    stderr_open: Receiver<()>,
}

#[derive(Default)]
struct Printed {
    lines: u64,
    first: Option<String>,
    last: VecDeque<String>,
}

impl Process {
    pub fn start(mut command: Command) -> Result<Self, LawsError> {
        let printed = Arc::new(Mutex::new(Printed::default()));
        let [from_stdout, from_stderr] = [&printed; 2].map(Arc::clone);
        let note = move |line: &[u8]| lock(&from_stdout).note(line);
        let mut conversation = Conversation::start(command.stderr(Stdio::piped()), MARK, note)
            .map_err(|error| LawsError::Unavailable(error.to_string()))?;
        let stderr = conversation.process.stderr.take().expect("it is piped");
        let (open, stderr_open) = mpsc::channel();
        thread::spawn(move || {
            each_line(stderr, 1 << 16, |line| lock(&from_stderr).note(line));
            drop(open);
        });
        Ok(Self { conversation, printed, stderr_open })
    }

    pub fn send(&self, requests: &[impl Serialize]) {
        let json = |request| serde_json::to_string(request).expect("requests are JSON");
        if !requests.is_empty() {
            self.conversation.send(requests.iter().map(json).collect::<Vec<_>>().join("\n"));
        }
    }

    /// The next reply, or else what happened instead, as the rest of a sentence.
    pub fn receive<T: DeserializeOwned>(&mut self, timeout: Duration) -> Result<T, String> {
        let what =
            match self.conversation.receive(timeout).map(|line| serde_json::from_slice(&line)) {
                Ok(Ok(reply)) => return Ok(reply),
                Ok(Err(error)) => format!("gave a reply that cannot be read: {error}"),
                Err(NoReply::Late) => format!("hung: no answer in {timeout:?}"),
                Err(NoReply::Interrupted) => "was interrupted".into(),
                Err(NoReply::Ended) => {
                    format!("ended the process ({})", self.conversation.end(ENDING))
                }
            };
        self.conversation.process.kill();
        let _ = self.stderr_open.recv_timeout(ENDING);
        let printed = lock(&self.printed);
        let last: String = printed.last.iter().map(|line| format!("\n  {line}")).collect();
        Err(if last.is_empty() { what } else { format!("{what}\nIt last printed:{last}") })
    }

    /// How many lines it has printed, and the first.
    pub fn printed(&self) -> Option<(u64, String)> {
        let printed = lock(&self.printed);
        Some((printed.lines, printed.first.clone()?))
    }

    pub fn forget_printed(&self) {
        *lock(&self.printed) = Printed::default();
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
