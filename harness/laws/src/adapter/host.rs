//! Loads one class after another into an adapter, and starts it again if a class ends it.

use std::{cell::Cell, rc::Rc, time::Duration};

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use super::{Launch, process::Process};
use crate::{
    LawsError, Likeness, Runtime,
    under_test::{About, Lost, Operation, Reply, Term, UnderTest},
};

const PROTOCOL: u32 = 2;
/// Starting a JVM and importing libraries are slow, so they get at least this long.
const LOAD_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Host {
    launch: Launch,
    pub runtime: Runtime,
    timeout: Duration,
    /// The process, while no class is loaded in it.
    idle: Rc<Cell<Option<Process>>>,
}

pub struct LoadedClass {
    about: About,
    /// What its application added, if it was recorded.
    pub recorded: Vec<Value>,
    /// `None` once it has hung or exited.
    process: Option<Process>,
    timeout: Duration,
    idle: Rc<Cell<Option<Process>>>,
}

#[derive(Deserialize)]
struct Greeting {
    protocol: u32,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Answer<T> {
    Failed { error: String },
    Unavailable { unavailable: String },
    Done(T),
}

#[derive(Deserialize)]
struct Found {
    classes: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Description {
    terms: Vec<Term>,
    notes: Vec<String>,
    recorded: Vec<Value>,
}

impl Host {
    pub fn new(launch: Launch, runtime: Runtime, timeout: Duration) -> Self {
        Self { launch, runtime, timeout, idle: Rc::default() }
    }

    pub fn find(&self, request: Value) -> Result<Vec<String>, LawsError> {
        self.ask("find", request, "look for accumulators").map(|Found { classes }| classes)
    }

    pub fn load(&self, request: Value, name: String) -> Result<LoadedClass, LawsError> {
        let Description { terms, notes, recorded } =
            self.ask("load", request, &format!("load {name}"))?;
        // Spark merges deltas as they arrive, so no job can rely on rounding or on the order of items.
        let (runtime, equality) = (self.runtime, Likeness::Reordered);
        let about = About { name, runtime, terms, notes, equality, commutative: false };
        let process = self.idle.take().inspect(Process::forget_printed);
        Ok(LoadedClass { about, recorded, process, timeout: self.timeout, idle: self.idle.clone() })
    }

    fn ask<T: DeserializeOwned>(
        &self,
        op: &str,
        mut request: Value,
        purpose: &str,
    ) -> Result<T, LawsError> {
        let mut process = self.idle.take().map_or_else(|| self.start(), Ok)?;
        request["op"] = op.into();
        process.send(&[request]);
        let bad = |cause| LawsError::BadInput(format!("cannot {purpose}: {cause}"));
        let answer = process.receive(self.timeout.max(LOAD_TIMEOUT));
        let answer = answer.map_err(|cause| bad(format!("loading {cause}")))?;
        self.idle.set(Some(process));
        match answer {
            Answer::Done(done) => Ok(done),
            Answer::Failed { error } => Err(bad(error)),
            Answer::Unavailable { unavailable } => Err(LawsError::Unavailable(unavailable)),
        }
    }

    /// The adapter greets before it touches a class, so up to then a failure is not the user's.
    fn start(&self) -> Result<Process, LawsError> {
        let mut process = Process::start(self.launch.command())?;
        let unavailable = |cause| LawsError::Unavailable(format!("the adapter {cause}"));
        match process.receive(LOAD_TIMEOUT).map_err(unavailable)? {
            Greeting { protocol: PROTOCOL } => Ok(process),
            Greeting { protocol } => {
                Err(unavailable(format!("speaks protocol {protocol}, not {PROTOCOL}")))
            }
        }
    }
}

impl UnderTest for LoadedClass {
    fn about(&self) -> &About {
        &self.about
    }

    fn run(&mut self, operations: &[Operation]) -> Result<Vec<Reply>, Lost> {
        let process = self.process.as_mut().ok_or(Lost("its process has ended".into()))?;
        process.send(operations);
        let reply_to = |operation: &Operation| {
            process.receive(self.timeout).map_err(|how| Lost(format!("{} {how}", operation.verb())))
        };
        let replies: Result<_, _> = operations.iter().map(reply_to).collect();
        replies.inspect_err(|_| self.process = None)
    }

    fn printed(&self) -> Option<(u64, String)> {
        self.process.as_ref()?.printed()
    }
}

impl Drop for LoadedClass {
    fn drop(&mut self) {
        self.idle.set(self.process.take());
    }
}
