//! Names for the things that driver and executors talk about.

use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub(crate) u64);
    )*};
}

ids!(
    /// A broadcast, for as long as its cluster lives.
    BroadcastId,
    /// One node of a built lineage. Later steps have higher ids.
    StepId,
    AccumulatorId,
    JobId,
    /// Later launches have higher ids.
    AttemptId
);

/// One life of an executor. A replacement takes the same slot and the next generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ExecutorId {
    pub slot: u32,
    pub generation: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Node {
    Driver,
    Executor(ExecutorId),
}
