//! The one place that knows which backend a name stands for.

use castally_scenario::Scenario;

use super::{Backend, BackendError, BackendName, local::Local, sim::Sim, spark};
use crate::Castally;

impl Castally {
    pub(crate) fn backend(&self, name: BackendName) -> Result<Box<dyn Backend>, BackendError> {
        match name {
            BackendName::Local => Ok(Box::new(Local::new(self)?)),
            BackendName::Sim => Ok(Box::new(Sim::new(self))),
            BackendName::Spark => spark::backend(),
        }
    }
}

/// Whether the scenario's executors would be processes on this machine, and take its memory.
pub(crate) fn has_executors_here(name: BackendName, scenario: &Scenario) -> bool {
    match name {
        BackendName::Local => true,
        BackendName::Sim => false,
        BackendName::Spark => scenario.spark.master.is_none(),
    }
}
