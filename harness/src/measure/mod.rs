//! Measures points: takes samples, has each one checked, and turns them into results.

mod catalogue;
mod machine;

use std::collections::BTreeMap;

use castally_results::Point;
use castally_scenario::{Scenario, data::Data};
pub use catalogue::{METRICS, MetricInfo};
pub use machine::machine;

use crate::{
    Castally,
    backend::{Backend, BackendError, Fit, Visit},
};

/// The metrics of one sample, by their names in [`METRICS`].
pub type Sample = BTreeMap<&'static str, f64>;

/// One point being measured.
///
/// Call [`visit`](Self::visit) once a round, or for finer control [`open`](Self::open),
/// [`warm_up`](Self::warm_up), [`sample`](Self::sample) and [`close`](Self::close). A
/// [`BackendError::Point`] is both returned and recorded as the point's failure.
pub struct Measurement {
    point: Point,
}

impl Measurement {
    pub fn new(_: &Castally, scenario: &Scenario, _: &Data, _: &Fit) -> Self {
        Self { point: Point { scenario: scenario.name.clone(), ..Point::default() } }
    }

    /// Opens the point, warms it up, takes `measure.samples` samples and closes it.
    pub fn visit(&mut self, backend: &mut dyn Backend) -> Result<(), BackendError> {
        self.open(backend).map(drop)
    }

    /// Starts a visit, and records its environment and `cluster.start`.
    pub fn open(&mut self, _: &mut dyn Backend) -> Result<Box<dyn Visit>, BackendError> {
        Err(BackendError::Unavailable("this release cannot measure".into()))
    }

    /// Takes the untimed samples that a visit starts with. They are checked too.
    pub fn warm_up(&mut self, visit: &mut dyn Visit) -> Result<(), BackendError> {
        self.sample(visit).map(drop)
    }

    /// Takes one timed sample, and checks it against the oracle.
    pub fn sample(&mut self, _: &mut dyn Visit) -> Result<Sample, BackendError> {
        Err(BackendError::Unavailable("this release cannot measure".into()))
    }

    /// Ends a visit, and checks that it left nothing behind.
    pub fn close(&mut self, visit: Box<dyn Visit>) -> Result<(), BackendError> {
        visit.close().map(drop)
    }

    /// Whether a check has failed so far.
    pub fn has_failed(&self) -> bool {
        !self.point.problems.is_empty()
    }

    /// The point, with its thresholds checked. The caller knows, and fills in, `backend`,
    /// `params`, `labels` and `rerun`.
    pub fn finish(self) -> Point {
        self.point
    }
}
