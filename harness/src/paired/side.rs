//! One side of a comparison, as the comparison sees it: a child process of a castally binary.

use std::{
    collections::BTreeMap,
    io::BufReader,
    path::Path,
    process::{Child, ChildStdout, Command, Stdio},
    sync::mpsc,
    time::Duration,
};

use castally_results::Point;

use super::protocol::{self, Greeting, Offer, Reply, Request, Setup};
use crate::failure::Failure;

/// How long a program may take to show that it is a castally.
const GREETING_TIME: Duration = Duration::from_secs(20);

pub(super) struct Side {
    /// `the base` or `the new side`, with its name.
    role: String,
    child: Child,
    replies: BufReader<ChildStdout>,
    /// Whether it has a point open, which has not failed.
    is_open: bool,
}

/// Why a pair was not completed.
pub(super) enum Stop {
    Interrupted,
    Failure(Failure),
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Interrupted => Failure::could_not_run("interrupted"),
            Stop::Failure(failure) => failure,
        }
    }
}

impl Side {
    pub fn start(role: String, program: &Path) -> Result<Self, Failure> {
        let refuse = |why: &str| Failure::bad_input(format!("{} {why}", program.display()));
        // A bare name that is a file here means that file, and not one on the PATH.
        let located = if program.is_file() { Path::new(".").join(program) } else { program.into() };
        let mut child = Command::new(located)
            .args(protocol::SERVE)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| {
                refuse(&format!(
                    "cannot be started: {error}. With --scenario, BASE and NEW are castally \
                     binaries; leave it out to compare two results"
                ))
            })?;
        let mut replies = BufReader::new(child.stdout.take().expect("it was piped"));
        let (greeted, greeting) = mpsc::channel();
        std::thread::spawn(move || greeted.send((protocol::receive(&mut replies), replies)));
        let why = match greeting.recv_timeout(GREETING_TIME) {
            Ok((Ok(Some(Greeting { protocol: protocol::VERSION })), replies)) => {
                return Ok(Self { role, child, replies, is_open: false });
            }
            Ok((Ok(Some(Greeting { protocol })), _)) => format!(
                "speaks version {protocol} of the paired protocol, and this castally version {}: \
                 compare their stored results instead",
                protocol::VERSION
            ),
            _ => "is not a castally binary that can be compared in pairs".into(),
        };
        // It may have ended by itself.
        let _ = (child.kill(), child.wait());
        Err(refuse(&why))
    }

    pub fn load(&mut self, setup: &Setup) -> Result<Vec<Offer>, Stop> {
        match self.ask(&Request::Load(setup.clone()))? {
            Reply::Loaded(offers) => Ok(offers),
            _ => Err(self.broke("it did not list its points")),
        }
    }

    pub fn open(&mut self, point: usize) -> Result<(), Stop> {
        self.is_open = true;
        self.on_point(&Request::Open(point)).map(drop)
    }

    pub fn warm_up(&mut self) -> Result<(), Stop> {
        self.on_point(&Request::WarmUp).map(drop)
    }

    /// Empty if the point has failed.
    pub fn sample(&mut self) -> Result<BTreeMap<String, f64>, Stop> {
        match self.on_point(&Request::Sample)? {
            Reply::Sampled(metrics) => Ok(metrics),
            _ => Ok(BTreeMap::new()),
        }
    }

    /// Whether the point has held since it was opened.
    pub fn close(&mut self) -> Result<bool, Stop> {
        self.on_point(&Request::Close)?;
        Ok(std::mem::take(&mut self.is_open))
    }

    pub fn finish(&mut self, offered: usize) -> Result<Vec<Point>, Stop> {
        match self.ask(&Request::Finish)? {
            Reply::Finished(points) if points.len() == offered => Ok(points),
            _ => Err(self.broke("it did not hand over its points")),
        }
    }

    fn on_point(&mut self, request: &Request) -> Result<Reply, Stop> {
        let reply = if self.is_open { self.ask(request)? } else { Reply::Failed };
        self.is_open = !matches!(reply, Reply::Failed);
        Ok(reply)
    }

    fn ask(&mut self, request: &Request) -> Result<Reply, Stop> {
        let requests = self.child.stdin.as_mut().expect("it is piped until the side is dropped");
        let reply =
            protocol::send(requests, request).and_then(|()| protocol::receive(&mut self.replies));
        match reply {
            Ok(Some(Reply::BadInput(why))) => {
                Err(Stop::Failure(Failure::bad_input(format!("{}: {why}", self.role))))
            }
            Ok(Some(Reply::CouldNotRun(why))) => Err(self.broke(&why)),
            Ok(Some(Reply::Interrupted)) => Err(Stop::Interrupted),
            Ok(Some(reply)) => Ok(reply),
            Ok(None) => Err(self.broke("its process ended")),
            Err(error) => Err(self.broke(&error.to_string())),
        }
    }

    fn broke(&self, why: &str) -> Stop {
        Stop::Failure(Failure::could_not_run(format!("{} could not run: {why}", self.role)))
    }
}

impl Drop for Side {
    /// Waiting closes its input, at which it ends what it started and exits.
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}
