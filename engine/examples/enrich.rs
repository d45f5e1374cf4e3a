//! Counts requests by country on executor processes, one of which is killed half-way.
//!
//! `cargo run --release -p castally-engine --example enrich`

use std::{collections::HashMap, time::Duration};

use castally_engine::{
    Accumulator, Broadcast, BroadcastOptions, Cluster, Config, Error, Launcher, Map, Registry,
    Source, Task, TaskError,
    fault::{Fault, FaultKind, FaultPlan, Moment, Target},
    kinds::CountByKey,
    serve_if_executor,
};
use serde::{Deserialize, Serialize};

/// The country of each /8 network.
type Countries = HashMap<u8, String>;

#[derive(Serialize, Deserialize)]
struct Requests {
    per_partition: u32,
}

impl Source for Requests {
    type Out = [u8; 4];

    fn open<'t>(self, task: &'t Task) -> Result<impl Iterator<Item = [u8; 4]> + 't, TaskError> {
        let first = task.partition() * self.per_partition;
        Ok((first..first + self.per_partition).map(u32::to_le_bytes))
    }
}

#[derive(Serialize, Deserialize)]
struct CountByCountry {
    countries: Broadcast<Countries>,
    requests: Accumulator<CountByKey>,
}

impl Map for CountByCountry {
    type In = [u8; 4];
    type Out = ();

    fn open<'t>(self, task: &'t Task) -> Result<impl FnMut([u8; 4]) + 't, TaskError> {
        let (countries, mut requests) = (task.read(&self.countries)?, task.local(&self.requests)?);
        Ok(move |address: [u8; 4]| {
            requests.add(countries.get(&address[0]).map_or("unknown", String::as_str))
        })
    }
}

fn registry() -> Registry {
    Registry::new().source::<Requests>().map::<CountByCountry>().value::<Countries>()
}

fn main() -> Result<(), Error> {
    serve_if_executor(registry);
    let cluster = Cluster::start(Config::default(), registry(), Launcher::this_program()?)?;
    let moment = Moment::Attempt { job: 0, stage: 0, partition: 8, attempt: 0 };
    let kill = Fault {
        kind: FaultKind::ExecutorKill,
        moment,
        target: Target::Here,
        duration: Duration::ZERO,
    };
    cluster.arm(FaultPlan { script: vec![kill], ..FaultPlan::default() });

    let table: Countries = (0..192)
        .map(|network| (network, ["DE", "JP", "US"][network as usize % 3].into()))
        .collect();
    let countries = cluster.broadcast(&table, BroadcastOptions::default())?;
    let requests = cluster.accumulator("requests", CountByKey::default())?;
    let log = cluster.source(Requests { per_partition: 256_000 }, 16);
    log.foreach(CountByCountry { countries, requests: requests.clone() })?;

    println!("{:?}", cluster.value(&requests)?);
    Ok(())
}
