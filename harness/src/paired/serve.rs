//! One side of a comparison, from within: measures what it is asked to, when it is asked to.

use std::{
    collections::hash_map::{Entry, HashMap},
    io,
};

use castally_results::Point;
use castally_scenario::data::DataStore;
use clap::ValueEnum;

use super::{
    instructions,
    protocol::{self, Greeting, Offer, Reply, Request, Setup},
};
use crate::{
    Castally,
    backend::{Backend, BackendError, BackendName, Subject},
    failure::{CommandResult, Conclusion, Failure},
    interrupt,
    measure::{Invocation, Measurement, Scheduled, schedule},
    oracle::Oracles,
    selection::{Selection, backend_for, refuse_too_large},
};

/// Answers requests on standard input until it closes.
pub fn serve(castally: &Castally) -> CommandResult {
    interrupt::catch();
    let mut server = Server {
        castally,
        store: DataStore::default(),
        oracles: Oracles::default(),
        points: Vec::new(),
        measurements: HashMap::new(),
        open: None,
    };
    let mut converse = || {
        protocol::send(
            io::stdout(),
            &Greeting { protocol: protocol::VERSION, counts_instructions: true },
        )?;
        while let Some(request) = protocol::receive(io::stdin().lock())? {
            protocol::send(io::stdout(), &server.answer(request))?;
        }
        io::Result::Ok(Conclusion::Held)
    };
    converse().map_err(Failure::could_not_run)
}

struct Server<'a> {
    castally: &'a Castally,
    store: DataStore,
    oracles: Oracles,
    points: Vec<Scheduled>,
    /// Of the points that have been opened, by position.
    measurements: HashMap<usize, Measurement>,
    open: Option<Open>,
}

struct Open {
    point: usize,
    visit: Box<dyn Subject>,
    /// A backend may keep processes for its next visit, so each visit has a backend of its own.
    /// Its data files are then fresh too, so their place in memory cannot favour a side for long.
    _backend: Box<dyn Backend>,
}

impl Server<'_> {
    fn answer(&mut self, request: Request) -> Reply {
        let answered = match request {
            Request::Load(setup) => self.load(setup),
            Request::Open(point) => self.open(point),
            Request::Finish => Ok(Reply::Finished(self.finish())),
            on_the_open_point => self.measure(on_the_open_point),
        };
        answered.unwrap_or_else(|error| match error {
            BackendError::Point(_) => Reply::Failed,
            BackendError::Unavailable(why) => Reply::CouldNotRun(why),
            BackendError::Interrupted => Reply::Interrupted,
        })
    }

    fn load(&mut self, setup: Setup) -> Result<Reply, BackendError> {
        let Setup { scenarios, backend, scenario_decides, set, only, seed, quick } = setup;
        let backend = backend_named(&backend)?;
        let selection = Selection { scenarios, set, seed, quick, only, command: Vec::new() };
        let place = |sweep| {
            let backend = backend_for(&sweep, (!scenario_decides).then_some(backend), backend)?;
            refuse_too_large([&sweep], &[backend]).map(|()| (sweep, backend))
        };
        let fitting: Result<Vec<_>, _> =
            selection.load(self.castally).and_then(|all| all.into_iter().map(place).collect());
        let sweeps = match fitting {
            Ok(sweeps) => sweeps,
            Err(Failure::BadInput(report) | Failure::CouldNotRun(report)) => {
                // Only here can the report still show its place in the file.
                eprintln!("{report:?}");
                return Ok(Reply::BadInput("its scenarios or settings were refused".into()));
            }
        };
        for (sweep, backend) in sweeps {
            let invocation = Invocation { backend, options: &[] };
            self.points.extend(schedule(&sweep, &*self.castally.backend(backend)?, &invocation));
        }
        let offer = |scheduled: &Scheduled| Offer {
            point: scheduled.point.clone(),
            runnable: scheduled.is_pending(),
            samples: scheduled.scenario.measure.samples,
            is_application: scheduled.scenario.app.is_some(),
        };
        Ok(Reply::Loaded(self.points.iter().map(offer).collect()))
    }

    fn open(&mut self, point: usize) -> Result<Reply, BackendError> {
        let Scheduled { scenario, support, .. } = self.points.get(point).ok_or_else(out_of_turn)?;
        let measurement = match self.measurements.entry(point) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(first_time) => {
                let data = match self.store.data(scenario, &self.castally.kinds.usages()) {
                    Ok(data) => data,
                    Err(error) => return Ok(Reply::BadInput(error.to_string())),
                };
                let oracle = self.oracles.get(self.castally, scenario, &data);
                first_time.insert(Measurement::with_oracle(
                    self.castally,
                    scenario,
                    &data,
                    support,
                    oracle,
                ))
            }
        };
        let mut backend =
            self.castally.backend(backend_named(&self.points[point].point.backend)?)?;
        let visit = measurement.open(&mut *backend)?;
        self.open = Some(Open { point, visit, _backend: backend });
        Ok(Reply::Done)
    }

    /// The point stays open only if it holds.
    fn measure(&mut self, request: Request) -> Result<Reply, BackendError> {
        let mut open = self.open.take().ok_or_else(out_of_turn)?;
        let measurement = self.measurements.get_mut(&open.point).ok_or_else(out_of_turn)?;
        // An application with a finding has still run to its end, so its figures can be compared.
        let is_application = self.points[open.point].scenario.app.is_some();
        let has_failed = |measurement: &Measurement| !is_application && measurement.has_failed();
        let reply = match request {
            Request::WarmUp => measurement.warm_up(&mut *open.visit).map(|()| Reply::Done)?,
            Request::Sample => {
                let mut sample = measurement.sample(&mut *open.visit)?;
                let start = open.visit.cluster_start();
                sample.extend(start.map(|time| ("cluster.start", time.as_secs_f64())));
                Reply::Sampled(sample.into_iter().map(|(name, it)| (name.into(), it)).collect())
            }
            Request::Count { dumps } => {
                let sample = || measurement.sample(&mut *open.visit);
                let (sample, counts) =
                    instructions::count(dumps.as_deref(), sample).map_err(|error| {
                        BackendError::Unavailable(format!("cannot count instructions: {error}"))
                    })?;
                sample.map(|_| Reply::Counted(counts))?
            }
            _ => {
                instructions::pause();
                measurement.close(open.visit)?;
                return Ok(if has_failed(measurement) { Reply::Failed } else { Reply::Done });
            }
        };
        if has_failed(measurement) {
            return Ok(Reply::Failed);
        }
        self.open = Some(open);
        Ok(reply)
    }

    fn finish(&mut self) -> Vec<Point> {
        self.open = None;
        let finish = |(position, mut scheduled): (usize, Scheduled)| {
            if let Some(measurement) = self.measurements.remove(&position) {
                scheduled.complete(measurement.finish());
            }
            scheduled.point
        };
        std::mem::take(&mut self.points).into_iter().enumerate().map(finish).collect()
    }
}

fn backend_named(name: &str) -> Result<BackendName, BackendError> {
    BackendName::from_str(name, false).map_err(BackendError::Unavailable)
}

fn out_of_turn() -> BackendError {
    BackendError::Unavailable("it was asked about a point that is not open".into())
}
