//! Every kind of fault, declared once.

use serde::{Deserialize, Serialize};

/// What a kind of fault acts on, which decides the moments at which it can fire.
#[derive(PartialEq)]
enum Victim {
    Attempt,
    Executor,
    StoredPartition,
    Block,
    Driver,
}

#[derive(PartialEq)]
enum Length {
    Instant,
    Lasting,
}

macro_rules! fault_kinds {
    ($($(#[$meaning:meta])* $kind:ident: $victim:ident, $length:ident;)*) => {
        /// What goes wrong.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(rename_all = "kebab-case")]
        pub enum FaultKind {
            $($(#[$meaning])* $kind,)*
        }

        impl FaultKind {
            pub const ALL: [Self; [$(Self::$kind),*].len()] = [$(Self::$kind),*];

            fn victim(self) -> Victim {
                match self {
                    $(Self::$kind => Victim::$victim,)*
                }
            }

            fn length(self) -> Length {
                match self {
                    $(Self::$kind => Length::$length,)*
                }
            }
        }
    };
}

// Add a kind at the end. Its position seeds its chance, so moving one changes what a seed gives.
fault_kinds! {
    /// An attempt fails part-way, in the last step of its stage.
    TaskFailure: Attempt, Instant;
    /// An attempt fails before it reads a record.
    TaskFailureBefore: Attempt, Instant;
    /// An attempt fails after all its work.
    TaskFailureAfter: Attempt, Instant;
    /// An attempt panics part-way.
    TaskPanic: Attempt, Instant;
    /// An attempt does its work, then stalls for the duration unless it is cancelled.
    Straggler: Attempt, Lasting;
    /// An attempt's result reaches the driver twice.
    DuplicateResult: Attempt, Instant;
    /// An attempt's result is held up for the duration, and arrives even if it was cancelled.
    LateResult: Attempt, Lasting;
    /// The driver panics while it merges an attempt's first delta.
    MergePanic: Attempt, Instant;
    /// An executor is killed and replaced.
    ExecutorKill: Executor, Instant;
    /// An executor stops for the duration, then carries on.
    ExecutorPause: Executor, Lasting;
    /// An executor's connection to the driver is reset, so it exits and is replaced.
    ConnectionReset: Executor, Instant;
    /// An executor's connections to other executors are reset.
    PeerReset: Executor, Instant;
    /// Nothing reaches or leaves an executor for the duration.
    NetworkPartition: Executor, Lasting;
    /// An executor sends at 1 MB/s for the duration.
    SlowPeer: Executor, Lasting;
    /// A cached partition is dropped.
    CacheEviction: StoredPartition, Instant;
    /// The shuffle output of a map partition is dropped.
    ShuffleLoss: StoredPartition, Instant;
    /// A broadcast block arrives with a wrong byte.
    BlockCorruption: Block, Instant;
    /// A broadcast block arrives cut short.
    BlockTruncation: Block, Instant;
    /// An executor is killed as a broadcast block reaches it.
    RelayKill: Block, Instant;
    /// The driver dies between or inside the windows of a stream, and restarts.
    DriverCrash: Driver, Instant;
}

impl FaultKind {
    /// Whether the fault alters one attempt, and so needs an attempt as its moment.
    pub fn alters_attempt(self) -> bool {
        self.victim() == Victim::Attempt
    }

    /// Whether the fault acts on a whole executor, at any moment but a window's.
    pub fn disturbs_executor(self) -> bool {
        self.victim() == Victim::Executor
    }

    /// Whether the fault drops a stored partition, at an attempt or after a job.
    pub fn drops_partition(self) -> bool {
        self.victim() == Victim::StoredPartition
    }

    /// Whether the fault needs a block as its moment.
    pub fn hits_block(self) -> bool {
        self.victim() == Victim::Block
    }

    /// Whether [`Fault::duration`](super::Fault::duration) means anything.
    pub fn lasts(self) -> bool {
        self.length() == Length::Lasting
    }
}

impl std::fmt::Display for FaultKind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}
