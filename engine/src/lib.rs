//! A reference engine for Spark-style broadcast variables and accumulators.
//!
//! Broadcasts are relayed block by block at close to link speed, and accumulators count each
//! partition exactly once, whatever is retried, speculated or recomputed.
//!
//! A job names functions, which are types whose fields are their parameters. This one looks up
//! numbers in a broadcast table and counts the hits, while a third of its attempts fail:
//!
//! ```
//! use std::collections::HashMap;
//!
//! use castally_engine::{fault::*, kinds::Count, *};
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Serialize, Deserialize)]
//! struct Numbers;
//!
//! impl Source for Numbers {
//!     type Out = u32;
//!
//!     fn open<'t>(self, task: &'t Task) -> Result<impl Iterator<Item = u32> + 't, TaskError> {
//!         Ok(task.partition() * 100..(task.partition() + 1) * 100)
//!     }
//! }
//!
//! #[derive(Serialize, Deserialize)]
//! struct Named {
//!     names: Broadcast<HashMap<u32, String>>,
//!     hits: Accumulator<Count>,
//! }
//!
//! impl Filter for Named {
//!     type In = u32;
//!
//!     fn open<'t>(self, task: &'t Task) -> Result<impl FnMut(&u32) -> bool + 't, TaskError> {
//!         let (names, mut hits) = (task.read(&self.names)?, task.local(&self.hits)?);
//!         Ok(move |number: &u32| names.get(number).inspect(|_| hits.add(&())).is_some())
//!     }
//! }
//!
//! let registry = Registry::new().source::<Numbers>().filter::<Named>().value::<HashMap<u32, String>>();
//! let cluster = Cluster::start(Config::default(), registry, Launcher::Threads)?;
//! cluster.arm(FaultPlan { chances: [(FaultKind::TaskFailure, 0.33)].into(), ..FaultPlan::default() });
//!
//! let table = HashMap::from([(7, "seven".to_owned()), (700, "seven hundred".to_owned())]);
//! let names = cluster.broadcast(&table, BroadcastOptions::default())?;
//! let hits = cluster.accumulator("hits", Count::default())?;
//! let named = cluster.source(Numbers, 8).filter(Named { names, hits: hits.clone() });
//!
//! assert_eq!(named.collect()?, [7, 700]);
//! assert_eq!(named.count()?, 2);
//! assert_eq!(cluster.value(&hits)?, 2); // Spark would say 4 after two actions.
//! # Ok::<(), Error>(())
//! ```
//!
//! [`Launcher::this_program`] runs executors as processes instead, and [`Cluster::simulate`] runs
//! the same program in virtual time.

mod accumulator;
mod activity;
mod broadcast;
mod cluster;
mod config;
mod driver;
mod error;
mod executor;
pub mod fault;
mod ids;
pub mod kinds;
mod lease;
mod lineage;
#[cfg(test)]
mod models;
mod net;
mod ownership;
mod prefetch;
mod protocol;
mod random;
mod registry;
mod runtime;
mod settings;
mod sim;
mod small_map;
mod sync;
mod task;
mod trace;

pub use accumulator::{
    Accumulate, Accumulator, AnyAccumulator, Coverage, Equality, Local, MergeOrder, Unreadable,
};
pub use activity::Activity;
pub use broadcast::{
    Archive, Blank, Blob, Broadcast, BroadcastOptions, CompressedBlank, Decode, Decoder, Encoder,
    MAX_BLOCK_SIZE, Payload, Rkyv, Spread, Whole,
};
pub use cluster::Cluster;
pub use config::Config;
pub use error::Error;
pub use ids::{BroadcastId, StepId};
pub use lineage::{
    Action, Dataset, Filter, Finished, Function, Job, Map, MapBatch, MapPartition, Record, Reduce,
    Source,
};
pub use net::{Launcher, serve_if_executor};
pub use random::Random;
pub use registry::Registry;
pub use settings::{Compression, Counting, Serializer, Strategy};
pub use sim::{Costs, Model, Traffic};
pub use task::{Task, TaskError};
pub use trace::{AttemptOutcome, AttemptRecord, Census, FiredFault, Holdings, Trace};
