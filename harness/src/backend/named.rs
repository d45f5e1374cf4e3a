//! The one place that knows which backend a name stands for.

use castally_scenario::{Scenario, data::Data};

use super::{
    Backend, BackendError, BackendName, Subject, Support, application, local::Local, sim::Sim,
    spark,
};
use crate::Castally;

impl Castally {
    pub(crate) fn backend(&self, name: BackendName) -> Result<Box<dyn Backend>, BackendError> {
        match name {
            BackendName::Local => Ok(Box::new(Local::new(self)?)),
            BackendName::Sim => Ok(Box::new(Sim::new(self))),
            BackendName::Spark => Ok(Box::new(JobOrApplication(spark::backend()?))),
        }
    }
}

/// On Spark, a point is the user's own application if it has one, and else the scenario's job.
struct JobOrApplication(Box<dyn Backend>);

impl Backend for JobOrApplication {
    fn support(&self, scenario: &Scenario) -> Support {
        match scenario.app {
            Some(_) => application::support(scenario),
            None => self.0.support(scenario),
        }
    }

    fn open(&mut self, scenario: &Scenario, data: &Data) -> Result<Box<dyn Subject>, BackendError> {
        match &scenario.app {
            Some(app) => application::open(scenario, app),
            None => self.0.open(scenario, data),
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
