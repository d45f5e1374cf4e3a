//! The reasons for which Spark's rules miscount a partition.

use std::{cmp::Ordering, collections::BTreeSet};

use castally_engine::fault::FaultKind;

use super::{Judge, words::numbered};
use crate::observation::Outcome;

/// Why a partition was not counted exactly once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reason {
    LaterAction { job: u32 },
    Recomputed { after: FaultKind, executor: Option<u32> },
    RecomputedUnseen,
    SucceededTwice,
    TakeThenAgain { take: u32, job: u32 },
    TakeWentBeyond { take: u32 },
    TakeStopped { take: u32 },
    CachedBy { fate: &'static str },
    NeverCounted,
}

impl Reason {
    pub fn cached_by(outcome: Outcome) -> Self {
        let fate = match outcome {
            Outcome::Discarded => "lost to speculation or was cancelled",
            Outcome::Lost => "was lost",
            Outcome::Failed | Outcome::Succeeded => "failed",
        };
        Self::CachedBy { fate }
    }

    pub fn direction(self) -> Ordering {
        match self {
            Self::TakeStopped { .. } | Self::CachedBy { .. } | Self::NeverCounted => Ordering::Less,
            _ => Ordering::Greater,
        }
    }

    pub fn in_words(self, judge: &Judge, partitions: &BTreeSet<u32>) -> String {
        let which = numbered("partition", partitions.iter().copied());
        let were = format!("{which} {}", if partitions.len() == 1 { "was" } else { "were" });
        let name = |job| judge.job_in_words(job);
        match self {
            Self::LaterAction { job } => {
                format!("{} evaluated {which} again, since no cache follows the add", name(job))
            }
            Self::Recomputed { after, executor } => {
                format!("{were} recomputed after {}", loss_in_words(after, executor))
            }
            Self::RecomputedUnseen => format!("{were} recomputed after stored output was lost"),
            Self::SucceededTwice => format!("two attempts at {which} succeeded, and both counted"),
            Self::TakeThenAgain { take, job } => {
                format!(
                    "{} counted part of {which}, and {} counted it again",
                    name(take),
                    name(job)
                )
            }
            Self::TakeWentBeyond { take } => {
                format!("{} also evaluated {which}, which it did not need", name(take))
            }
            Self::TakeStopped { take } => {
                format!("{} stopped part-way through {which}", name(take))
            }
            Self::CachedBy { fate } => {
                format!(
                    "{were} cached by an attempt that then {fate}, so the block survived and its \
                     adds did not"
                )
            }
            Self::NeverCounted => format!("no attempt that succeeded evaluated {which}"),
        }
    }
}

fn loss_in_words(kind: FaultKind, executor: Option<u32>) -> String {
    let executor = executor.map_or("an executor".into(), |id| format!("executor {id}"));
    match kind {
        FaultKind::CacheEviction => "a cache eviction".into(),
        FaultKind::ShuffleLoss => "shuffle output was lost".into(),
        FaultKind::ConnectionReset => format!("{executor} lost its connection"),
        FaultKind::ExecutorPause => format!("{executor} paused and was declared dead"),
        FaultKind::NetworkPartition => format!("{executor} was cut off and declared dead"),
        _ => format!("{executor} was killed"),
    }
}
