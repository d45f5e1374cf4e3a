//! Apache Spark, through `spark-submit`.
//!
//! One application runs the Java job of `castally_spark` for as long as points share its [`Setup`]. A visit
//! hands it a folder with the point and its data, and it answers each request for a sample with an
//! [`Observation`].

mod application;
mod log;
mod point;
mod private;
mod setup;
mod support;

use std::{cell::RefCell, collections::BTreeMap, rc::Rc, time::Duration};

use application::Application;
use castally_scenario::{Scenario, data::Data};
use castally_spark::Installation;
use log::unwritable;
use serde_json::json;
use setup::Setup;
use tempfile::TempDir;

use super::{Backend, BackendError, Subject, Support};
use crate::{
    observation::{Leftover, Observation},
    outline,
};

/// Spark is looked for when a point opens, since each may name its own `spark.home`.
pub fn backend() -> Result<Box<dyn Backend>, BackendError> {
    Ok(Box::new(Spark::default()))
}

#[derive(Default)]
struct Spark {
    running: Option<(Setup, Rc<RefCell<Application>>)>,
    visits: u32,
}

impl Backend for Spark {
    fn support(&self, scenario: &Scenario) -> Support {
        support::of(scenario)
    }

    fn open(&mut self, scenario: &Scenario, data: &Data) -> Result<Box<dyn Subject>, BackendError> {
        let unsupported = self.support(scenario).unsupported;
        if !unsupported.is_empty() {
            return Err(BackendError::Point(unsupported.join(" ")));
        }
        let (setup, timeout) = (Setup::of(scenario), scenario.measure.timeout.0);
        // An application that will not serve ends here, before the next takes its memory.
        let serves = |(old, running): &(_, Rc<RefCell<Application>>)| {
            *old == setup && running.borrow().is_running()
        };
        let (application, cluster_start) = match self.running.take().filter(serves) {
            Some((_, running)) => (running, None),
            None => {
                let (application, took) = Application::start(&setup, timeout)?;
                (Rc::new(RefCell::new(application)), Some(took))
            }
        };
        self.running = Some((setup, Rc::clone(&application)));
        self.visits += 1;

        let folder = TempDir::new_in(application.borrow().scratch()).map_err(unwritable)?;
        point::write(folder.path(), scenario, data).map_err(unwritable)?;
        let open = json!({ "command": "open", "visit": self.visits, "folder": folder.path() });
        application.borrow_mut().ask::<()>(&open, timeout.max(application::PATIENCE))?;
        let id = Some(self.visits);
        Ok(Box::new(SparkSubject {
            id,
            application,
            cluster_start,
            scenario: scenario.clone(),
            _folder: folder,
        }))
    }
}

struct SparkSubject {
    /// Its number in the application, until it is closed.
    id: Option<u32>,
    application: Rc<RefCell<Application>>,
    cluster_start: Option<Duration>,
    scenario: Scenario,
    _folder: TempDir,
}

impl SparkSubject {
    fn end(&mut self) -> Result<(), BackendError> {
        let mut application = self.application.borrow_mut();
        let Some(id) = self.id.take().filter(|_| application.is_running()) else { return Ok(()) };
        application.ask(&json!({ "command": "close", "visit": id }), application::PATIENCE)
    }
}

impl Subject for SparkSubject {
    fn cluster_start(&self) -> Option<Duration> {
        self.cluster_start
    }

    fn environment(&self) -> BTreeMap<String, String> {
        self.application.borrow().environment.clone()
    }

    fn sample(&mut self) -> Result<Observation, BackendError> {
        let mut application = self.application.borrow_mut();
        let request = json!({ "command": "sample", "visit": self.id });
        let mut observation: Observation =
            application.ask(&request, self.scenario.measure.timeout.0)?;
        outline::describe(&mut observation.trace, &self.scenario);
        for reason in observation.jobs.iter_mut().filter_map(|job| job.result.as_mut().err()) {
            *reason = application.explain(reason);
        }
        Ok(observation)
    }

    /// The application lives on for the next point, so samples report all that is left behind.
    fn close(mut self: Box<Self>) -> Result<Vec<Leftover>, BackendError> {
        self.end().map(|()| Vec::new())
    }
}

impl Drop for SparkSubject {
    fn drop(&mut self) {
        let _ = self.end();
    }
}
