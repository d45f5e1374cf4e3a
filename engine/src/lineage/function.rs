//! The functions that steps run.
//!
//! A function is a type whose fields are its parameters. Each task decodes its own copy and
//! opens it once, which is the place to read broadcasts and take local accumulators. Lost
//! partitions are computed again, so a function must give the same output for the same input.

use std::hash::Hash;

use serde::{Serialize, de::DeserializeOwned};

use crate::{Task, TaskError};

/// What flows between steps.
pub trait Record: Serialize + DeserializeOwned + Send + 'static {}

impl<T: Serialize + DeserializeOwned + Send + 'static> Record for T {}

/// Parameters that can travel with a task.
pub trait Function: Serialize + DeserializeOwned + 'static {}

impl<T: Serialize + DeserializeOwned + 'static> Function for T {}

pub trait Source: Function {
    type Out: Record;

    /// The records of [`Task::partition`].
    fn open<'task>(
        self,
        task: &'task Task,
    ) -> Result<impl Iterator<Item = Self::Out> + 'task, TaskError>;
}

pub trait Map: Function {
    type In: Record;
    type Out: Record;

    fn open<'task>(
        self,
        task: &'task Task,
    ) -> Result<impl FnMut(Self::In) -> Self::Out + 'task, TaskError>;
}

pub trait Filter: Function {
    type In: Record;

    fn open<'task>(
        self,
        task: &'task Task,
    ) -> Result<impl FnMut(&Self::In) -> bool + 'task, TaskError>;
}

/// Maps records a batch at a time. Batches may be of any size.
pub trait MapBatch: Function {
    type In: Record;
    type Out: Record;

    #[allow(clippy::type_complexity)]
    fn open<'task>(
        self,
        task: &'task Task,
    ) -> Result<impl FnMut(Vec<Self::In>) -> Result<Vec<Self::Out>, TaskError> + 'task, TaskError>;
}

pub trait MapPartition: Function {
    type In: Record;
    type Out: Record;

    /// Records that `records` is not asked for are still evaluated, so that their adds count.
    fn run(
        self,
        task: &Task,
        records: impl Iterator<Item = Self::In>,
    ) -> Result<Vec<Self::Out>, TaskError>;
}

/// Folds the values of each key, in the order of their partitions. Keys come out in order.
pub trait Reduce: Function {
    type Key: Record + Ord + Hash;
    type Value: Record;

    /// Must be associative.
    fn reduce(&self, folded: &mut Self::Value, next: Self::Value);

    /// The partition that a key goes to, below `partitions` and the same in every process.
    fn partition(key: &Self::Key, partitions: u32) -> u32 {
        crc32fast::hash(&postcard::to_stdvec(key).unwrap_or_default()) % partitions
    }
}
