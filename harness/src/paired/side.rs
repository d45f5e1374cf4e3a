//! One side of a comparison, as the comparison sees it: a child process of a castally binary.

use std::{collections::BTreeMap, path::Path, process::Command, time::Duration};

use castally_process::{Conversation, NoReply};
use castally_results::Point;

use super::{
    contender::Contender,
    instructions::Counts,
    protocol::{self, Greeting, Offer, Reply, Request, Setup},
};
use crate::failure::Failure;

/// How long a program may take to show that it is a castally, or to end once it is asked to.
const PATIENCE: Duration = Duration::from_secs(60);

pub(super) struct Side {
    /// `the base` or `the new side`, with its name.
    role: String,
    child: Conversation,
    counts_instructions: bool,
    /// Whether it has a point open, which has not failed.
    is_open: bool,
    /// A second signal would end it before it hands over its points.
    was_told_to_stop: bool,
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
    /// `wrapper` is a command such as valgrind, which runs the program that is added to it.
    pub fn start(
        role: &str,
        contender: &Contender,
        wrapper: Option<Command>,
    ) -> Result<Self, Failure> {
        let Contender { name, program, folder, .. } = contender;
        let refuse = |why: &str| Failure::bad_input(format!("{} {why}", program.display()));
        // A bare name that is a file here means that file, and not one on the PATH.
        let located = std::path::absolute(program).ok().filter(|path| path.is_file());
        let located = located.as_ref().unwrap_or(program);
        let mut command = match wrapper {
            Some(mut wrapper) => {
                wrapper.arg(located);
                wrapper
            }
            None => Command::new(located),
        };
        command.args(protocol::SERVE).current_dir(folder);
        let child = Conversation::start(&mut command, "", |_| {}).map_err(|error| {
            Failure::bad_input(format!(
                "{error}. With --scenario, BASE and NEW are castally binaries; leave it out to \
                 compare two results"
            ))
        })?;
        match child.receive(PATIENCE).map(|line| serde_json::from_slice(&line)) {
            Ok(Ok(Greeting { protocol: protocol::VERSION, counts_instructions })) => Ok(Self {
                role: format!("{role} ({name})"),
                child,
                counts_instructions,
                is_open: false,
                was_told_to_stop: false,
            }),
            Ok(Ok(Greeting { protocol, .. })) => Err(refuse(&format!(
                "speaks version {protocol} of the paired protocol, and this castally version {}: \
                 compare their stored results instead",
                protocol::VERSION
            ))),
            Err(NoReply::Interrupted) => Err(Stop::Interrupted.into()),
            _ => Err(refuse("is not a castally binary that can be compared in pairs")),
        }
    }

    pub fn must_count_instructions(&self) -> Result<(), Failure> {
        let too_old = format!("{} is a castally from before --instructions", self.role);
        if self.counts_instructions { Ok(()) } else { Err(Failure::could_not_run(too_old)) }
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

    /// One more sample's instructions, or `None` if the point has failed.
    pub fn count(&mut self, dumps: Option<&Path>) -> Result<Option<Counts>, Stop> {
        match self.on_point(&Request::Count { dumps: dumps.map(Into::into) })? {
            Reply::Counted(counts) => Ok(Some(counts)),
            _ => Ok(None),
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
        self.child.send(serde_json::to_vec(request).map_err(|it| self.broke(&it.to_string()))?);
        // The side holds each sample to its scenario's timeout.
        let line = self.child.receive(Duration::MAX).or_else(|why| {
            if why == NoReply::Interrupted && !std::mem::replace(&mut self.was_told_to_stop, true) {
                self.child.process.terminate();
            }
            self.child.receive_despite_interrupt(PATIENCE)
        });
        let line = line.map_err(|_| self.broke("its process ended"))?;
        match serde_json::from_slice(&line).map_err(|error| self.broke(&error.to_string()))? {
            Reply::BadInput(why) => {
                Err(Stop::Failure(Failure::bad_input(format!("{}: {why}", self.role))))
            }
            Reply::CouldNotRun(why) => Err(self.broke(&why)),
            Reply::Interrupted => Err(Stop::Interrupted),
            reply => Ok(reply),
        }
    }

    fn broke(&self, why: &str) -> Stop {
        Stop::Failure(Failure::could_not_run(format!("{} could not run: {why}", self.role)))
    }
}

impl Drop for Side {
    /// Its input closes, at which it ends what it started and exits.
    fn drop(&mut self) {
        self.child.end(PATIENCE);
    }
}
