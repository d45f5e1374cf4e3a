//! The engine in a seeded simulation, inside the harness's own process.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use castally_engine::{Activity, Cluster, Model};
use castally_scenario::{
    Scenario,
    data::{Contents, Data},
};

use super::{Backend, BackendError, Subject, Support};
use crate::{
    Castally, interrupt,
    observation::{Leftover, Observation, Traffic},
    program::{self, Environment, Halt, Outline, Resume, Store, Stored, Values},
};

/// Past this many bytes over all executors, only the sizes of tables travel.
const PAYLOAD_BUDGET: u64 = 256 << 20;

/// Enough that seeds differ in which of two tasks ends first.
const JITTER: f64 = 0.25;

pub struct Sim {
    castally: Castally,
    /// The last point's values, since a chaos search runs many trials on the same.
    built: Option<(Recipe, Arc<Values>)>,
}

/// All that a point's [`Values`] follow from.
struct Recipe {
    settings: (castally_scenario::LookupBy, Vec<(String, u32, bool)>),
    contents: Vec<Arc<Contents>>,
}

impl PartialEq for Recipe {
    fn eq(&self, other: &Self) -> bool {
        self.settings == other.settings
            && self.contents.iter().map(Arc::as_ptr).eq(other.contents.iter().map(Arc::as_ptr))
    }
}

impl Sim {
    pub fn new(castally: &Castally) -> Self {
        Self { castally: castally.clone(), built: None }
    }

    fn values(&mut self, environment: &Environment, data: &Data) -> Result<Arc<Values>, Halt> {
        let scenario = &environment.scenario;
        let tables = scenario
            .broadcasts
            .iter()
            .map(|(name, table)| (name.clone(), table.shards, table.keep_old));
        let recipe = Recipe {
            settings: (scenario.job.lookup, tables.collect()),
            contents: data.tables.values().flatten().cloned().collect(),
        };
        let values = match self.built.take() {
            Some((built, values)) if built == recipe => values,
            _ => Arc::new(Values::build(environment)?),
        };
        self.built = Some((recipe, Arc::clone(&values)));
        Ok(values)
    }
}

impl Backend for Sim {
    fn support(&self, _: &Scenario) -> Support {
        Support {
            ignored_keys: vec!["spark.".into(), "plan.".into()],
            simulated: true,
            ..Support::default()
        }
    }

    fn open(&mut self, scenario: &Scenario, data: &Data) -> Result<Box<dyn Subject>, BackendError> {
        let in_memory = |versions: &Vec<Arc<Contents>>| {
            versions.iter().cloned().map(Stored::in_memory).collect()
        };
        let tables = data
            .tables
            .iter()
            .map(|(name, versions)| (name.clone(), in_memory(versions)))
            .collect();
        let mut environment = Environment::new(
            &self.castally,
            scenario.clone(),
            Outline::of(&self.castally, scenario, &data.input),
            Stored::in_memory(Arc::clone(&data.input)),
            tables,
        );
        let values = self.values(&environment, data)?;
        let bytes: u64 = data.tables.values().map(|versions| versions[0].bytes()).sum();
        if bytes * u64::from(scenario.cluster.executors) > PAYLOAD_BUDGET {
            environment.shared_values = Some(values.shards.clone());
        }
        let defaults = Model::default();
        let model = Model {
            seed: scenario.seed,
            link: scenario.cluster.link.map_or(defaults.link, |link| link.0 as f64 / 8.0),
            latency: scenario.cluster.latency.map_or(defaults.latency, |latency| latency.0),
            jitter: JITTER,
            ..defaults
        };
        Ok(Box::new(SimSubject { environment: Arc::new(environment), values, model }))
    }
}

struct SimSubject {
    environment: Arc<Environment>,
    values: Arc<Values>,
    model: Model,
}

impl SimSubject {
    /// Starts a new cluster for the sample, and another after each driver crash.
    fn simulate(&self) -> Result<Observation, Halt> {
        let scenario = &self.environment.scenario;
        let mut store = scenario.stream.as_ref().map(|_| Store::in_memory()).transpose()?;
        let (mut resume, mut traffic) = (Resume::default(), Traffic::default());
        loop {
            let cluster = Cluster::simulate(
                program::config(scenario),
                program::registry(&self.environment),
                self.model.clone(),
            )?;
            cluster.abandon_simulation_when(&interrupt::REQUESTED);
            if !resume.seen.trace.faults.is_empty() {
                // The time that it took to start again after the crash.
                resume.elapsed += cluster.now();
            }
            let (environment, values) = (&self.environment, &self.values);
            let seen =
                program::sample(&cluster, environment, values, store.as_mut(), resume, &|_| {});
            if let Some(sent) = cluster.traffic() {
                traffic.messages += sent.messages;
                traffic.bytes += sent.bytes;
            }
            match seen {
                Err(Halt::Crashed(crashed)) => resume = crashed,
                seen => return seen.map(|seen| Observation { traffic: Some(traffic), ..seen }),
            }
        }
    }
}

impl Subject for SimSubject {
    fn cluster_start(&self) -> Option<Duration> {
        None
    }

    fn environment(&self) -> BTreeMap<String, String> {
        let payloads = if self.environment.shared_values.is_some() { "sizes only" } else { "real" };
        [("sim.payloads".into(), payloads.into())].into()
    }

    fn sample(&mut self) -> Result<Observation, BackendError> {
        // `compare --instructions` counts what happens while this is held.
        let _measured = Activity::Running.enter();
        match self.simulate() {
            _ if interrupt::requested() => Err(BackendError::Interrupted),
            seen => Ok(seen?),
        }
    }

    fn close(self: Box<Self>) -> Result<Vec<Leftover>, BackendError> {
        // Every simulated cluster holds the environment, so a count above one is a cluster alive.
        let count = Arc::strong_count(&self.environment) as u64 - 1;
        Ok(Vec::from_iter((count > 0).then(|| Leftover {
            holder: "the harness".into(),
            what: "simulated clusters".into(),
            count,
        })))
    }
}

impl From<Halt> for BackendError {
    fn from(halt: Halt) -> Self {
        Self::Point(halt.to_string())
    }
}
