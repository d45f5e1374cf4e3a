//! A scenario as a program for the engine. The `local` and `sim` backends run this same one.

mod apply;
mod batches;
mod copies;
mod environment;
mod functions;
mod leftovers;
mod lineage;
mod lookup;
mod payload;
mod sample;
mod sharded;
mod shuffles;
mod store;
mod stream;
mod tables;

use std::{sync::Arc, time::Duration};

use castally_engine::{Config, Registry};
use castally_scenario::Scenario;
pub use copies::digest_cpu;
pub use environment::{Environment, Outline, Stored};
pub use payload::Value;
pub use sample::{Crash, Halt, Resume, sample};
pub use store::Store;
pub use tables::Values;

/// The registry of a process whose tasks find `environment` there.
pub fn registry(environment: &Arc<Environment>) -> Registry {
    let functions = shuffles::register(functions::register(Registry::new()));
    let functions = functions.map_batch::<lookup::LookUp>().map_batch::<apply::Apply>();
    copies::register(functions).resident(Arc::clone(environment))
}

pub fn config(scenario: &Scenario) -> Config {
    let (cluster, job) = (&scenario.cluster, &scenario.job);
    Config {
        executors: cluster.executors,
        cores: cluster.cores,
        counting: job.counting,
        max_attempts: job.max_attempts,
        speculate_after: job.speculate_after.map(|span| span.0),
        heartbeat: Duration::from_millis(100).min(cluster.executor_timeout.0 / 4),
        executor_timeout: cluster.executor_timeout.0,
        accumulator_limit: job.accumulator_limit.0,
        trace: true,
    }
}
