//! The parts of `results.json` that describe findings, and a user's own Spark application.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The ways in which a point can fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Symptom {
    Overcount,
    Undercount,
    /// An accumulator is wrong in another way, or has no value.
    WrongValue,
    /// An action or an output has the wrong records, or an executor holds the wrong table.
    WrongAnswer,
    /// A window is missing from the store, stored twice, or stored with the wrong range.
    WrongWindow,
    JobFailed,
    Leak,
    /// The point hung or crashed, so there was nothing to check.
    HangOrCrash,
    FaultNeverFired,
    /// Something that `[expect]` asks for did not happen.
    ExpectationUnmet,
    /// A task changed a broadcast value.
    BroadcastMutated,
    /// The same value was broadcast again and again.
    BroadcastRepeated,
    /// A function carries a large value to every task.
    LargeClosure,
    /// An accumulator's merge breaks a law.
    BrokenMerge,
}

impl fmt::Display for Symptom {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// A result is wrong. The command exits 1.
    Fault,
    /// The results are right, and something is wasted or at risk.
    Advice,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub symptom: Symptom,
    pub severity: Severity,
    /// The accumulator, broadcast or output that it is about.
    pub subject: String,
    pub message: String,
    /// `FILE:LINE`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<String>,
    /// The fault that brings it about, in words. Without one, it happens in every run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    /// The command that shows it again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay: Option<String>,
}

impl Finding {
    pub fn new(symptom: Symptom, subject: impl Into<String>, message: impl Into<String>) -> Self {
        let (subject, message) = (subject.into(), message.into());
        let (severity, location, fault, fix, replay) = (Severity::Fault, None, None, None, None);
        Self { symptom, severity, subject, message, location, fault, fix, replay }
    }
}

/// What a run of an application showed. Every location is `FILE:LINE`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Application {
    pub command: String,
    pub accumulators: Vec<AccumulatorUse>,
    pub broadcasts: Vec<BroadcastUse>,
    /// Each step comes after its parents.
    pub lineage: Vec<LineageStep>,
    /// The runs of a fault search, in order.
    pub trials: Vec<Trial>,
    /// The faults that a search left out, and why, a sentence each.
    pub not_tried: Vec<String>,
    /// What was compared between runs, and what was left out of that, a sentence each.
    pub compared: Vec<String>,
}

/// The accumulators of one name that one line made.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AccumulatorUse {
    /// Its name in Spark, or else that of its variable.
    pub name: String,
    pub class: String,
    pub made_at: Option<String>,
    pub added_at: Vec<String>,
    /// How many the line made. The values are those of the first that is wrong, or else the last.
    pub instances: u32,
    /// Both values are bounded previews.
    pub spark_value: String,
    /// Absent where it cannot be worked out.
    pub counted_once: Option<String>,
    /// Why the two differ, if they do.
    pub cause: Option<String>,
}

/// The broadcasts that one line made.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct BroadcastUse {
    /// The name of its variable, or what it is, such as `SQL join`.
    pub name: String,
    pub made_at: Option<String>,
    /// How many the line made.
    pub instances: u32,
    /// Of all instances together: the bytes as sent, and the driver's time to encode them.
    pub bytes: u64,
    pub seconds: f64,
    /// The most executors and Python workers that held one instance.
    pub copies: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LineageStep {
    pub id: u32,
    pub operation: String,
    pub location: Option<String>,
    pub parents: Vec<u32>,
    /// The parents that reach it through a shuffle.
    pub shuffled_parents: Vec<u32>,
    pub is_cached: bool,
    /// The names of the accumulators that it adds to, and of the broadcasts that it reads.
    pub adds: Vec<String>,
    pub broadcasts: Vec<String>,
    /// The kinds of fault that were fired here.
    pub faults: Vec<String>,
    /// Whether a finding of severity `fault` starts here.
    pub is_blamed: bool,
}

/// One run of an application in a fault search.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trial {
    /// Why it ran, such as `no faults`.
    pub purpose: String,
    /// Each fault in words.
    pub fired: Vec<String>,
    pub not_fired: Vec<String>,
    pub seconds: f64,
    /// Whether it showed something that the run without faults did not.
    pub differs: bool,
}
