//! Jobs as data: the functions that steps name, the lineages built from them, and actions.

mod dataset;
mod function;
mod job;

pub use dataset::Dataset;
pub use function::{Filter, Function, Map, MapBatch, MapPartition, Record, Reduce, Source};
pub use job::{Action, Finished, Job};
