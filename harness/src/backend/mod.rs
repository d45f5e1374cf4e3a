//! Backends run a point and say what happened. They never judge it.

mod application;
pub mod local;
pub(crate) mod named;
pub mod sim;
pub mod spark;

use std::{collections::BTreeMap, time::Duration};

pub use castally_scenario::BackendName;
use castally_scenario::{Scenario, data::Data};

use crate::{
    links::CannotShape,
    observation::{Leftover, Observation},
};

pub trait Backend {
    /// What this backend makes of a point, before anything starts.
    fn support(&self, scenario: &Scenario) -> Support;

    /// Starts, or reuses, what the point needs, and hands it its data.
    fn open(&mut self, scenario: &Scenario, data: &Data) -> Result<Box<dyn Subject>, BackendError>;
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Support {
    /// What has no counterpart here, a sentence each. With any, the point is skipped.
    pub unsupported: Vec<String>,
    /// Keys, or prefixes that end in a dot, that change nothing here: their axes collapse.
    pub ignored_keys: Vec<String>,
    /// Points with equal keys can share what `open` starts, so they should run together.
    pub shared_setup: String,
    /// Times are virtual and every sample is the same, so one is enough.
    pub simulated: bool,
    /// Values follow Spark's rules whatever `job.counting` says, lists come in any order, and
    /// float sums are rounded.
    pub spark_semantics: bool,
    /// The fewest warm-up samples that give a fair time.
    pub min_warmup: u32,
}

/// One visit to a point. Dropping it ends every process that only it needs.
pub trait Subject {
    /// How long the cluster took to start, if this visit started one.
    fn cluster_start(&self) -> Option<Duration>;

    /// Versions and settings, without secrets.
    fn environment(&self) -> BTreeMap<String, String>;

    /// Takes one sample, within `measure.timeout`.
    fn sample(&mut self) -> Result<Observation, BackendError>;

    /// Ends the visit, and lists the processes, files and memory that it left behind.
    fn close(self: Box<Self>) -> Result<Vec<Leftover>, BackendError>;
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BackendError {
    /// The point hung or crashed. It fails, and the sweep goes on.
    #[error("{0}")]
    Point(String),
    /// The backend cannot run on this machine.
    #[error("{0}")]
    Unavailable(String),
    #[error("interrupted")]
    Interrupted,
}

impl From<castally_spark::Unavailable> for BackendError {
    fn from(unavailable: castally_spark::Unavailable) -> Self {
        Self::Unavailable(unavailable.0)
    }
}

impl From<CannotShape> for BackendError {
    fn from(error: CannotShape) -> Self {
        Self::Unavailable(error.to_string())
    }
}
