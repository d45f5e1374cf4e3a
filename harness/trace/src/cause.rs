//! The ways in which Spark's rules miscount, each with its wording and its fix.

use std::{
    cmp::Ordering,
    collections::{BTreeMap, BTreeSet},
};

use castally_engine::fault::FaultKind;
use serde::{Deserialize, Serialize};

use crate::{Trace, numbered};

/// More reasons than this are only counted.
const MOST_REASONS: usize = 4;

const CACHE_OR_ACT: &str = "add inside the action, as in {foreach}, or count with an aggregation. \
    A cache after the step that adds is enough only while no task fails and no block is lost";
const ACT: &str = "add inside the action, as in {foreach}, the only place where Spark counts \
    once, or count with an aggregation";
const TRACK: &str = "add inside the action, as in {foreach}, or set \
    spark.rdd.cache.visibilityTracking.enabled=true (Spark 3.5 and later)";

/// Each row declares a cause: whether it counts too much or too little, what happened, and the fix.
///
/// In the story, `{which}` is the partitions, `{were}` the same with a verb, `{job}` and `{earlier}`
/// the two jobs, and `{loss}` what destroyed the stored work.
macro_rules! causes {
    ($($cause:ident $direction:ident $story:literal, $fix:expr;)*) => {
        /// Why records were not counted exactly once.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum Cause { $($cause),* }

        impl Cause {
            fn declared(self) -> (Ordering, &'static str, &'static str) {
                match self { $(Self::$cause => (Ordering::$direction, $story, $fix)),* }
            }
        }
    };
}

causes! {
    SecondAction Greater
        "{job} evaluated {which} again, since no cache follows the add", CACHE_OR_ACT;
    SecondUse Greater
        "{job} uses the step's output twice, as a union or a self-join does, so it evaluated \
         {which} twice", CACHE_OR_ACT;
    Sampling Greater
        "{earlier} sampled {which} before the real work, and {job} counted the same records again",
        CACHE_OR_ACT;
    OptimizerCopy Greater
        "the optimizer copied the function into a filter, so {job} ran it twice on rows of {which}",
        "mark the UDF with asNondeterministic(), or return a flag and count it with an aggregation";
    CacheLostWithExecutor Greater "{were} recomputed after {loss}", ACT;
    CacheEvicted Greater "{were} recomputed after {loss}", ACT;
    ShuffleLost Greater "{were} recomputed after {loss}", ACT;
    TwoAttempts Greater "two attempts at {which} succeeded, and both counted", ACT;
    PartialAction Greater
        "{earlier} counted part of {which}, and {job} counted it again", CACHE_OR_ACT;
    TakeWentBeyond Greater "{job} also evaluated {which}, which it did not need", ACT;
    TakeStopped Less "{job} stopped part-way through {which}", ACT;
    CachedByFailedAttempt Less
        "{were} cached by an attempt that then failed, so the block survived and its adds did not",
        TRACK;
    CachedBySlowAttempt Less
        "{were} cached by an attempt that then lost to speculation or was cancelled, so the block \
         survived and its adds did not", TRACK;
    CachedByLostAttempt Less
        "{were} cached by an attempt that then was lost, so the block survived and its adds did not",
        TRACK;
    NeverCounted Less "no attempt that succeeded evaluated {which}", ACT;
    Wrapped Less
        "the sum passed the range of a Long in {job}",
        "sum in smaller units, or in an accumulator of BigInt";
}

/// What a fix is written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Language {
    Python,
    Java,
    #[default]
    Scala,
}

impl Language {
    /// By the file in a `FILE:LINE`.
    pub fn of(location: &str) -> Self {
        let file = location.rsplit_once(':').map_or(location, |(file, _)| file);
        match file.rsplit('.').next() {
            Some("scala") => Self::Scala,
            Some("java") => Self::Java,
            _ => Self::Python,
        }
    }
}

impl Cause {
    /// Whether it counts too much or too little.
    pub fn direction(self) -> Ordering {
        self.declared().0
    }

    /// What to change in the job.
    pub fn fix(self, language: Language) -> String {
        let foreach = match language {
            Language::Python => "`rdd.foreach(lambda row: counter.add(1))`",
            Language::Java => "`rdd.foreach(row -> counter.add(1))`",
            Language::Scala => "`rdd.foreach(_ => counter.add(1))`",
        };
        self.declared().2.replace("{foreach}", foreach)
    }
}

/// The fault that destroyed stored work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Loss {
    pub kind: FaultKind,
    pub executor: Option<u32>,
}

impl Loss {
    fn in_words(self) -> String {
        let executor = self.executor.map_or("an executor".into(), |id| format!("executor {id}"));
        match self.kind {
            FaultKind::CacheEviction => "a cache eviction".into(),
            FaultKind::ShuffleLoss => "shuffle output was lost".into(),
            FaultKind::ConnectionReset => format!("{executor} lost its connection"),
            FaultKind::ExecutorPause => format!("{executor} paused and was declared dead"),
            FaultKind::NetworkPartition => format!("{executor} was cut off and declared dead"),
            _ => format!("{executor} was killed"),
        }
    }
}

/// A cause with its particulars. Partitions with equal reasons share a sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reason {
    pub cause: Cause,
    pub job: Option<u32>,
    /// The job that had counted the same records.
    pub earlier: Option<u32>,
    pub loss: Option<Loss>,
}

impl From<Cause> for Reason {
    fn from(cause: Cause) -> Self {
        Self { cause, job: None, earlier: None, loss: None }
    }
}

impl Reason {
    pub fn in_job(cause: Cause, job: u32) -> Self {
        Self { job: Some(job), ..cause.into() }
    }

    /// Each reason with the partitions that it holds for, in one sentence.
    pub fn all_in_words(reasons: &BTreeMap<Self, BTreeSet<u32>>, trace: &Trace) -> String {
        let mut parts = Vec::from_iter(
            reasons.iter().map(|(it, which)| it.in_words(|job| trace.job_name(job), which)),
        );
        // The jobs of a loop have one name.
        parts.dedup();
        if parts.len() > MOST_REASONS {
            parts[MOST_REASONS] = format!("and {} more", parts.len() - MOST_REASONS);
            parts.truncate(MOST_REASONS + 1);
        }
        parts.join("; ")
    }

    pub fn in_words(self, job_name: impl Fn(u32) -> String, partitions: &BTreeSet<u32>) -> String {
        let which = numbered("partition", partitions.iter().copied());
        let job = |job: Option<u32>| job.map_or("a job".into(), &job_name);
        // Piece by piece, so that braces in a user's names stay as they are.
        let pieces = self.cause.declared().1.split(['{', '}']);
        let filled = pieces.map(|piece| match piece {
            "which" => which.clone(),
            "were" => format!("{which} {}", if partitions.len() == 1 { "was" } else { "were" }),
            "job" => job(self.job),
            "earlier" => job(self.earlier),
            "loss" => self.loss.map_or("stored output was lost".into(), Loss::in_words),
            text => text.into(),
        });
        filled.collect()
    }
}
