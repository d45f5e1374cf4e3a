//! What harness and driver tell each other: a brief in the visit's folder, then lines of JSON.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs, io,
    net::IpAddr,
    path::{Path, PathBuf},
};

use castally_scenario::Scenario;
use serde::{Deserialize, Serialize};

use crate::{
    observation::{Leftover, Observation},
    program::{Outline, Resume},
};

/// Names the visit's folder, and so marks a process as its driver or one of its executors.
pub(super) const FOLDER_VARIABLE: &str = "CASTALLY_VISIT";

const BRIEF: &str = "brief.json";
pub(super) const LOG: &str = "stderr.log";
pub(super) const STORE: &str = "totals.db";

#[derive(Serialize, Deserialize)]
pub(super) struct Brief {
    pub scenario: Scenario,
    pub outline: Outline,
    pub data: DataFiles,
    pub program: PathBuf,
    pub listen: IpAddr,
    /// What puts each executor on its host. Empty on loopback.
    pub executor_prefixes: Vec<Vec<OsString>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct DataFiles {
    pub input: PathBuf,
    pub tables: BTreeMap<String, Vec<PathBuf>>,
}

impl Brief {
    pub fn write(&self, folder: &Path) -> io::Result<()> {
        fs::write(folder.join(BRIEF), serde_json::to_vec(self)?)
    }

    pub fn read(folder: &Path) -> io::Result<Self> {
        Ok(serde_json::from_slice(&fs::read(folder.join(BRIEF))?)?)
    }
}

/// How many files of the folder, which is the processes' temporary one, are not the visit's own.
pub(super) fn unknown_files(folder: &Path) -> io::Result<u64> {
    let names = fs::read_dir(folder)?
        .map(|entry| Ok(entry?.file_name()))
        .collect::<io::Result<Vec<_>>>()?;
    Ok(names.iter().filter(|name| [BRIEF, LOG, STORE].iter().all(|known| *name != known)).count()
        as u64)
}

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    /// Empty a stream's store.
    Clear,
    Sample(Resume),
    Close,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    /// Said once when the executors have joined, once when all have their data, and after `Clear`.
    Ready,
    Sampled(Box<Observation>),
    /// The driver is about to kill itself, as the fault plan asks.
    Crashing(Resume),
    Closed(Vec<Leftover>),
    Failed(String),
}
