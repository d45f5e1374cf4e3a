//! What the audit found about each accumulator.

use std::{collections::BTreeSet, fmt};

use serde::Serialize;

use crate::{amount::Amount, event::Query, stage::Stage};

/// How many partitions a finding lists.
const LISTED: usize = 8;

#[derive(Clone, Debug, Serialize)]
pub struct Accumulator {
    pub id: u64,
    pub name: String,
    pub verdict: Verdict,
    /// As of the last task that added to it.
    pub spark_value: Reading,
    /// For a sum: Spark's value without what was certainly counted again.
    pub counted_once: Option<Amount>,
    /// For a sum: the value if the findings that are not certain hold too.
    pub perhaps: Option<Amount>,
    /// The values are those since the last of these.
    pub resets: u64,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Reading {
    Number(Amount),
    /// The start of the value's `toString`.
    Text(String),
}

/// From the least grave to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Ok,
    CannotTell,
    SuspectedUndercount,
    Wrapped,
    Overcounted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Certainty {
    Certain,
    /// The log shows the known pattern of a lost update.
    Suspected,
    /// A correct job could have left the same log.
    Unclear,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    SecondAction,
    PartialAction,
    Sampling,
    CacheEvicted,
    CacheLostWithExecutor,
    ShuffleLost,
    TwoAttempts,
    Wrapped,
    CachedByFailedAttempt,
    CachedBySlowAttempt,
    SharedParent,
    SimilarQuery,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub cause: Cause,
    pub certainty: Certainty,
    /// How often it happened. The stages and partitions are those of the first time.
    pub times: u64,
    /// For a sum: by how much it raised Spark's value, all times together.
    pub excess: Option<Amount>,
    /// It was wiped by a later reset, so it is not in the last value.
    pub before_reset: bool,
    pub stage: StageRef,
    /// The stage that had counted the same work before.
    pub earlier_stage: Option<StageRef>,
    /// The call that made the RDD which both stages computed.
    pub parent: Option<String>,
    /// The first few of `partition_count`, where the log names them.
    pub partitions: Vec<u32>,
    pub partition_count: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct StageRef {
    pub id: u32,
    pub name: String,
    pub partitions: u32,
}

impl Accumulator {
    pub(crate) fn new(
        id: u64,
        name: String,
        spark_value: Reading,
        is_sum: bool,
        resets: u64,
        findings: Vec<Finding>,
    ) -> Self {
        let excess = |certain: bool| {
            let current = findings.iter().filter(|finding| !finding.before_reset);
            let chosen = current.filter(|f| (f.certainty == Certainty::Certain) == certain);
            chosen.filter_map(|finding| finding.excess).reduce(|one, other| one + other)
        };
        let counted_once = match spark_value {
            Reading::Number(value) if is_sum => Some(value - excess(true).unwrap_or(Amount::ZERO)),
            _ => None,
        };
        let perhaps = counted_once.zip(excess(false)).map(|(once, excess)| once - excess);
        let verdict = Verdict::of(&findings);
        Self { id, name, verdict, spark_value, counted_once, perhaps, resets, findings }
    }
}

impl Finding {
    pub(crate) fn new(cause: Cause, certainty: Certainty, stage: &Stage) -> Self {
        Self {
            cause,
            certainty,
            times: 1,
            excess: None,
            before_reset: false,
            stage: stage.into(),
            earlier_stage: None,
            parent: None,
            partitions: Vec::new(),
            partition_count: 0,
        }
    }

    pub(crate) fn after(self, earlier: &Stage) -> Self {
        Self { earlier_stage: Some(earlier.into()), ..self }
    }

    pub(crate) fn of(self, partitions: impl ExactSizeIterator<Item = Option<u32>>) -> Self {
        let partition_count = partitions.len();
        let known: BTreeSet<_> = partitions.flatten().collect();
        Self { partitions: known.into_iter().take(LISTED).collect(), partition_count, ..self }
    }

    /// Whether both tell the same story: about the same calls, or else about `any_call`.
    pub(crate) fn is_like(&self, other: &Self, any_call: bool) -> bool {
        let story = |finding: &Self| (finding.cause, finding.certainty, finding.before_reset);
        story(self) == story(other) && (any_call || self.stage.name == other.stage.name)
    }

    pub(crate) fn absorb(&mut self, other: &Self) {
        self.times += other.times;
        self.excess = self.excess.zip(other.excess).map(|(one, other)| one + other);
    }

    pub fn verdict(&self) -> Verdict {
        match (self.certainty, self.cause) {
            (Certainty::Unclear, _) => Verdict::CannotTell,
            (Certainty::Suspected, _) => Verdict::SuspectedUndercount,
            (Certainty::Certain, Cause::Wrapped) => Verdict::Wrapped,
            (Certainty::Certain, _) => Verdict::Overcounted,
        }
    }

    /// What happened, in a sentence.
    pub fn story(&self) -> String {
        let (stage, partitions) = (&self.stage, self.show_partitions());
        let earlier = self.earlier_stage.as_ref().unwrap_or(stage);
        let again = format!("{stage} computed {partitions} again");
        let story = match self.cause {
            Cause::SecondAction => format!("{again} after {earlier}, with no cache in between"),
            Cause::PartialAction => {
                format!("{again} after {earlier}, and one of them stopped early")
            }
            Cause::Sampling => format!("{again} after the sampling pass of {earlier}"),
            Cause::CacheEvicted => format!("{again} because cached blocks were evicted"),
            Cause::CacheLostWithExecutor => {
                format!("{again} because cached blocks were lost with an executor")
            }
            Cause::ShuffleLost => format!("{again} because shuffle output was lost"),
            Cause::TwoAttempts => format!("two attempts at {partitions} of {stage} both counted"),
            Cause::Wrapped => format!("the sum passed the range of a Long in {stage}"),
            Cause::CachedByFailedAttempt | Cause::CachedBySlowAttempt => {
                let first =
                    if self.cause == Cause::CachedBySlowAttempt { "slow" } else { "failed" };
                format!(
                    "{partitions} of {stage} added nothing: a {first} attempt may have cached its \
                     block, so that the attempt which counted skipped the add"
                )
            }
            Cause::SharedParent => format!(
                "{stage} added just what {earlier} had, and both computed the RDD of {}: if the add \
                 is there or before it, it counted twice",
                self.parent.as_deref().unwrap_or("an earlier call")
            ),
            Cause::SimilarQuery => format!(
                "{stage} added just what {earlier} had: if both queries ran the same \
                 uncached Dataset, it counted twice"
            ),
        };
        let times = if self.times > 1 { format!(" ({} times)", self.times) } else { String::new() };
        format!("{story}{times}{}", if self.before_reset { ", before a reset" } else { "" })
    }

    fn show_partitions(&self) -> String {
        let listed: Vec<_> = self.partitions.iter().map(u32::to_string).collect();
        match self.partition_count {
            1 if listed.len() == 1 => format!("partition {}", listed[0]),
            1 => "1 partition".into(),
            all if all == self.stage.partitions as usize => format!("all {all} partitions"),
            count if count == listed.len() => format!("partitions {}", listed.join(", ")),
            count => format!("{count} partitions"),
        }
    }
}

impl Verdict {
    pub(crate) fn of(findings: &[Finding]) -> Self {
        findings.iter().map(Finding::verdict).max().unwrap_or(Self::Ok)
    }
}

impl Cause {
    /// What to change in the job.
    pub fn cure(self) -> &'static str {
        match self {
            Self::SecondAction | Self::Sampling | Self::SharedParent | Self::SimilarQuery => {
                "cache after the step that adds, or add inside the action (foreach)"
            }
            Self::PartialAction => "cache after the step that adds, before the take",
            Self::CacheEvicted => {
                "persist with MEMORY_AND_DISK, or add inside the action (foreach)"
            }
            Self::CacheLostWithExecutor | Self::ShuffleLost | Self::TwoAttempts => {
                "add inside the action (foreach), the only place where Spark counts once"
            }
            Self::Wrapped => "sum in smaller units, or in an accumulator of BigInt",
            Self::CachedByFailedAttempt | Self::CachedBySlowAttempt => {
                "set spark.rdd.cache.visibilityTracking.enabled=true (Spark 3.5 and later)"
            }
        }
    }
}

impl From<&Stage> for StageRef {
    fn from(stage: &Stage) -> Self {
        let name = match stage.query {
            // A stage that Spark SQL starts from a thread of its own is named after that thread.
            Some(Query::Batch(id)) if stage.name.starts_with('$') => format!("SQL query {id}"),
            _ => stage.name.clone(),
        };
        Self { id: stage.id, name, partitions: stage.partitions }
    }
}

impl fmt::Display for StageRef {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "stage {} ({})", self.id, self.name)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Ok => "ok",
            Self::CannotTell => "cannot tell",
            Self::SuspectedUndercount => "suspected undercount",
            Self::Wrapped => "wrapped",
            Self::Overcounted => "overcounted",
        })
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Text(text) => formatter.write_str(text),
        }
    }
}
