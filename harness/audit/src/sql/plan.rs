//! A SQL query's physical plan, as a log has it.

use std::{borrow::Cow, hash::BuildHasher};

use foldhash::quality::FixedState;
use serde::{Deserialize, de::IgnoredAny};

use crate::search::{Json, key};

/// Its operators, each before its children.
pub(super) struct Plan<'a> {
    pub operators: Vec<Operator<'a>>,
}

#[derive(Default)]
pub(super) struct Operator<'a> {
    pub name: Cow<'a, str>,
    /// Its line in `explain()`.
    pub text: Cow<'a, str>,
    /// Of a scan: its files.
    pub location: Option<String>,
    /// Of a broadcast: the names and ids of its metrics.
    pub metrics: Vec<Metric>,
    /// The index just past its last descendant.
    pub end: usize,
}

#[derive(Deserialize)]
pub(super) struct Metric {
    pub name: String,
    #[serde(rename = "accumulatorId")]
    pub id: u64,
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
struct Metadata {
    #[serde(rename = "Location")]
    location: Option<String>,
}

pub(super) fn hash(what: impl std::hash::Hash) -> u64 {
    FixedState::default().hash_one(what)
}

impl Operator<'_> {
    /// Its name without what follows it, such as a table or a number.
    pub fn kind(&self) -> &str {
        self.name.split(' ').next().unwrap_or_default()
    }

    pub fn is_broadcast(&self) -> bool {
        self.kind().ends_with("BroadcastExchange")
    }

    /// Whether it only says how its children are run. Such operators come and go between queries.
    pub fn is_wrapper(&self) -> bool {
        let wrappers = [
            "AdaptiveSparkPlan",
            "AQEShuffleRead",
            "ColumnarToRow",
            "InputAdapter",
            "WholeStageCodegen",
        ];
        wrappers.contains(&self.kind()) || self.kind().ends_with("QueryStage")
    }

    /// Its text without the number that each planning gives it.
    pub fn stable_text(&self) -> &str {
        let text = self.text.split(", [plan_id=").next().unwrap_or_default();
        text.split(", [id=#").next().unwrap_or_default()
    }
}

impl<'a> Plan<'a> {
    /// Plans nest more deeply than serde allows, so this keeps its own stack.
    pub fn of_event(line: Json<'a>) -> Option<Self> {
        let mut rest = line.after(key!("sparkPlanInfo")).next()?.0;
        let (mut operators, mut open) = (Vec::<Operator>::new(), Vec::new());
        loop {
            rest = rest.trim_ascii_start();
            match rest.first()? {
                b'{' => {
                    open.push(operators.len());
                    operators.push(Operator::default());
                }
                b'}' => {
                    operators[open.pop()?].end = operators.len();
                    if open.is_empty() {
                        return Some(Self { operators });
                    }
                }
                b',' | b'[' | b']' => {}
                _ => {
                    rest = field(rest, &mut operators[*open.last()?])?;
                    continue;
                }
            }
            rest = &rest[1..];
        }
    }

    /// An operator and all its descendants.
    pub fn subtree(&self, index: usize) -> &[Operator<'a>] {
        &self.operators[index..self.operators[index].end]
    }

    pub fn is_leaf(&self, index: usize) -> bool {
        self.subtree(index).len() == 1
    }
}

/// Reads one field of an operator, and gives what follows. Of `children` it reads only the key.
fn field<'a>(text: &'a [u8], operator: &mut Operator<'a>) -> Option<&'a [u8]> {
    let (name, rest) = take::<&str>(text)?;
    let rest = Json(rest).past_colon()?.0;
    Some(match name {
        "children" => rest,
        "nodeName" => take(rest).map(|(Text(name), rest)| (operator.name = name, rest))?.1,
        "simpleString" => take(rest).map(|(Text(text), rest)| (operator.text = text, rest))?.1,
        "metadata" => {
            let (metadata, rest) = take::<Option<Metadata>>(rest)?;
            operator.location = metadata.and_then(|it| it.location);
            rest
        }
        "metrics" if operator.name.is_empty() || operator.is_broadcast() => {
            take(rest).map(|(all, rest)| (operator.metrics = all, rest))?.1
        }
        _ => take::<IgnoredAny>(rest)?.1,
    })
}

fn take<'a, T: Deserialize<'a>>(text: &'a [u8]) -> Option<(T, &'a [u8])> {
    let mut values = serde_json::Deserializer::from_slice(text).into_iter();
    Some((values.next()?.ok()?, &text[values.byte_offset()..]))
}
