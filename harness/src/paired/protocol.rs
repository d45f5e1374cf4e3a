//! What a comparison and its sides say to each other: one line of JSON each way, in turn.
//!
//! The two may be different releases. A side reads the scenario files itself, so only names,
//! figures and points in the results format cross, and fields that a reader does not know are
//! passed over. A change that an older release would misread needs a new [`VERSION`].

use std::{
    collections::BTreeMap,
    io::{self, BufRead, Read, Write},
    path::PathBuf,
};

use castally_results::Point;
use castally_scenario::BackendName;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::instructions::Counts;

pub const VERSION: u32 = 1;

/// The arguments that make a castally binary a side.
pub const SERVE: [&str; 2] = ["compare", "--serve"];

const LONGEST_LINE: u64 = 1 << 30;

/// A side's first line, before any request.
#[derive(Serialize, Deserialize)]
pub struct Greeting {
    pub protocol: u32,
    /// Whether it knows [`Request::Count`].
    #[serde(default)]
    pub counts_instructions: bool,
}

/// What a side is to run, as on the command line of `run`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Setup {
    pub scenarios: Vec<PathBuf>,
    pub backend: String,
    /// Whether a scenario's own `backend` key goes before that.
    #[serde(default)]
    pub scenario_decides: bool,
    pub set: Vec<String>,
    pub only: Vec<String>,
    pub seed: Option<u64>,
    pub quick: bool,
}

impl Setup {
    /// With no scenarios yet. Without a `backend`, each scenario chooses its own.
    pub fn on(backend: Option<BackendName>) -> Self {
        let name = backend.unwrap_or(BackendName::Local).to_string();
        Self { backend: name, scenario_decides: backend.is_none(), ..Self::default() }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Request {
    /// The first request. Answered by `Loaded`.
    Load(Setup),
    /// Starts fresh processes for the point at this position.
    Open(usize),
    WarmUp,
    /// Answered by `Sampled`.
    Sample,
    /// A sample whose instructions are counted. Answered by `Counted`. With `dumps`, the side runs
    /// under callgrind, which writes to that folder.
    Count {
        dumps: Option<PathBuf>,
    },
    Close,
    /// The last request. Answered by `Finished`.
    Finish,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reply {
    Loaded(Vec<Offer>),
    Done,
    Sampled(BTreeMap<String, f64>),
    Counted(Counts),
    /// The open point has failed, and is closed. `Finished` will say why.
    Failed,
    /// Every point that was offered, in the same order.
    Finished(Vec<Point>),
    /// These three end the side's work, but it still answers `Finish`.
    BadInput(String),
    CouldNotRun(String),
    Interrupted,
}

/// A point that a side has.
#[derive(Serialize, Deserialize)]
pub struct Offer {
    /// With no figures yet.
    pub point: Point,
    pub runnable: bool,
    /// Its `measure.samples`.
    pub samples: u32,
    #[serde(default)]
    pub is_application: bool,
}

pub fn send(mut to: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    to.write_all(&line)?;
    to.flush()
}

/// The next message, or `None` if the other end has gone.
pub fn receive<T: DeserializeOwned>(from: impl BufRead) -> io::Result<Option<T>> {
    let mut line = Vec::new();
    match Read::take(from, LONGEST_LINE).read_until(b'\n', &mut line)? {
        0 => Ok(None),
        _ => Ok(Some(serde_json::from_slice(&line)?)),
    }
}
