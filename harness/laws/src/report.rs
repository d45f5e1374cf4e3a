//! What a check found.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use crate::{Costs, HeartbeatRace, Law, Likeness, Runtime, StateGrowth};

/// What a check found. It displays as text, and in the alternate form (`{:#}`) with colours.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub name: String,
    pub runtime: Runtime,
    pub seed: u64,
    /// What was added, in words.
    pub elements: String,
    /// Whether every law that applies held.
    pub lawful: bool,
    pub laws: Vec<Finding>,
    /// Only of a lawful accumulator.
    pub properties: Option<Properties>,
    /// Only of a lawful accumulator, and only if asked for.
    pub costs: Option<Costs>,
    /// What else a reader should know, a sentence or two each.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub law: Law,
    #[serde(flatten)]
    pub status: Status,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "status", rename_all = "kebab-case")]
pub enum Status {
    Holds {
        cases: u64,
        most_elements: usize,
    },
    Broken {
        counterexample: Box<Counterexample>,
    },
    NotApplicable {
        reason: &'static str,
    },
    /// The accumulator had hung or exited.
    NotChecked,
}

#[derive(Clone, Debug, Serialize)]
pub struct Counterexample {
    /// The elements of each part, by the letter that the evidence calls it.
    pub parts: BTreeMap<char, Vec<Value>>,
    #[serde(flatten)]
    pub evidence: Evidence,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    Differ {
        expected: Side,
        observed: Side,
        likeness: Likeness,
    },
    /// An operation threw, hung, exited or gave an answer that Spark refuses.
    Stopped(String),
}

/// One of two values that should be equal.
#[derive(Clone, Debug, Serialize)]
pub struct Side {
    /// How it came about, with `+` for merge.
    pub how: String,
    pub value: Value,
    /// What reading it threw.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// Traits that are neither right nor wrong.
#[derive(Clone, Debug, Serialize)]
pub struct Properties {
    /// Whether merging the deltas in another order can change the value, beyond rounding.
    pub order_matters: bool,
    /// Two orders that give other contents, and not only the same items in another order.
    pub order_example: Option<Counterexample>,
    /// Whether merging a delta twice is harmless.
    pub idempotent: bool,
    /// The loosest sense in which the laws needed two values to be equal.
    pub equality: Likeness,
    /// `None` if growth could not be measured.
    pub state_growth: Option<StateGrowth>,
    /// How many times slower an add became as the state grew, if more than caches explain.
    pub add_slowdown: Option<f64>,
    /// On the JVM, an interleaving of a heartbeat and a task that failed.
    pub heartbeat_race: Option<HeartbeatRace>,
}

impl Report {
    pub fn broken(&self) -> impl Iterator<Item = (Law, &Counterexample)> {
        self.laws.iter().filter_map(|finding| match &finding.status {
            Status::Broken { counterexample } => Some((finding.law, &**counterexample)),
            _ => None,
        })
    }
}
