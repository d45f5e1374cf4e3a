//! What a log shows about each accumulator.

use std::{collections::BTreeSet, fmt};

use serde::Serialize;

use super::{
    Amount, Doubt,
    window::{TaskId, Window},
};
use crate::{Cause, Reason};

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
#[serde(untagged)]
pub enum Explanation {
    Cause(Cause),
    Doubt(Doubt),
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub cause: Explanation,
    pub certainty: Certainty,
    /// What happened the first time, in a sentence.
    pub message: String,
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
    /// The call that made it, such as `count at Job.scala:12`.
    pub name: String,
    pub partitions: u32,
}

impl Accumulator {
    pub(super) fn new(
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
        // Doubts can overlap, and together they cannot take away all that was counted.
        let perhaps =
            perhaps.filter(|it| counted_once.is_some_and(|once| it.float() * once.float() > 0.0));
        let verdict = Verdict::of(&findings);
        Self { id, name, verdict, spark_value, counted_once, perhaps, resets, findings }
    }
}

fn partitions_of(window: &Window, tasks: &[TaskId]) -> BTreeSet<u32> {
    let placed = tasks.iter().map(|&task| window.task(task)).filter(|task| task.is_placed);
    placed.map(|task| task.attempt.partition).collect()
}

impl Finding {
    fn new(cause: Explanation, stage: StageRef, message: String) -> Self {
        let is_doubt = matches!(cause, Explanation::Doubt(_));
        Self {
            cause,
            certainty: if is_doubt { Certainty::Unclear } else { Certainty::Certain },
            message,
            times: 1,
            excess: None,
            before_reset: false,
            stage,
            earlier_stage: None,
            parent: None,
            partitions: Vec::new(),
            partition_count: 0,
        }
    }

    fn at(self, partitions: BTreeSet<u32>, tasks: &[TaskId]) -> Self {
        let partition_count = if partitions.is_empty() { tasks.len() } else { partitions.len() };
        Self { partitions: partitions.into_iter().take(LISTED).collect(), partition_count, ..self }
    }

    pub(super) fn of_reason(window: &Window, reason: Reason, stage: u32, tasks: &[TaskId]) -> Self {
        let (stage, partitions) =
            (window.stages[&stage].label.clone(), partitions_of(window, tasks));
        let story = reason.in_words(|job| window.trace.job_name(job), &partitions);
        // Before Spark 3.3 a log may not number the partitions.
        let story = if partitions.is_empty() {
            story.replace("partitions ", "some partitions")
        } else {
            story
        };
        let place =
            if reason.job.is_some() { format!("stage {}", stage.id) } else { stage.to_string() };
        Self::new(Explanation::Cause(reason.cause), stage, format!("in {place}, {story}"))
            .at(partitions, tasks)
    }

    pub(super) fn of_doubt(
        window: &Window,
        doubt: Doubt,
        stages: [u32; 2],
        parent: Option<String>,
        tasks: &[TaskId],
    ) -> Self {
        let [stage, earlier] = stages.map(|id| &window.stages[&id].label);
        let message = doubt.in_words(stage, earlier, parent.as_deref().unwrap_or("a step"));
        let finding = Self::new(Explanation::Doubt(doubt), stage.clone(), message);
        Self { parent, ..finding.at(partitions_of(window, tasks), tasks) }
    }

    pub(super) fn about_log(doubt: Doubt, stage: StageRef) -> Self {
        let message = doubt.in_words(&stage, &stage, "");
        Self::new(Explanation::Doubt(doubt), stage, message)
    }

    pub(super) fn after(self, window: &Window, earlier: u32) -> Self {
        let earlier = (earlier != self.stage.id).then(|| window.stages[&earlier].label.clone());
        Self { earlier_stage: earlier, ..self }
    }

    /// For a loss, of which a log shows at most the pattern.
    pub(super) fn unproven(self, certainty: Certainty, excess: Option<Amount>) -> Self {
        Self { certainty, excess, message: format!("it may be that {}", self.message), ..self }
    }

    pub(super) fn weaken(&mut self, why: &str) {
        self.certainty = Certainty::Unclear;
        self.message = format!("{}. {why}", self.message);
    }

    /// Whether both tell the same story: about the same calls, or else about `any_call`.
    pub(super) fn is_like(&self, other: &Self, any_call: bool) -> bool {
        let story = |finding: &Self| (finding.cause, finding.certainty, finding.before_reset);
        story(self) == story(other) && (any_call || self.stage.name == other.stage.name)
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        self.times += other.times;
        self.excess = self.excess.into_iter().chain(other.excess).reduce(|one, other| one + other);
    }

    pub fn verdict(&self) -> Verdict {
        match (self.certainty, self.cause) {
            (Certainty::Unclear, _) => Verdict::CannotTell,
            (Certainty::Suspected, _) => Verdict::SuspectedUndercount,
            (Certainty::Certain, Explanation::Cause(Cause::Wrapped)) => Verdict::Wrapped,
            (Certainty::Certain, _) => Verdict::Overcounted,
        }
    }
}

impl Verdict {
    pub(super) fn of(findings: &[Finding]) -> Self {
        findings.iter().map(Finding::verdict).max().unwrap_or(Self::Ok)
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
