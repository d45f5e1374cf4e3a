//! The claims. Each says how it is judged and what follows either way, but holds no verdict.

mod broadcasts;
mod counting;
mod speed;

use crate::field_guide::{
    evidence::{Gap, Side},
    finding::Finding,
};

pub struct Claim {
    pub says: &'static str,
    /// Paths under `scenarios/`, without `.toml`.
    pub scenarios: &'static [&'static str],
    /// Whether both sides come from `sim`.
    pub simulated: bool,
    pub method: &'static str,
    pub judge: fn(Side) -> Result<Finding, Gap>,
    /// The advice if it is true of Spark, wholly or partly.
    pub if_true: &'static str,
    pub if_false: &'static str,
}

pub fn all() -> impl Iterator<Item = &'static Claim> {
    [counting::CLAIMS, broadcasts::CLAIMS, speed::CLAIMS].into_iter().flatten()
}

/// The claims that no scenario can measure, and why.
pub const NOT_MEASURED: [(&str, &str); 9] = [
    ("`add()` on the driver throws", "A scenario adds only in tasks."),
    (
        "An accumulator's value changes only when the action ends",
        "A scenario reads values after an action, never during one.",
    ),
    ("Tasks cannot read an accumulator's value", "No step reads an accumulator."),
    (
        "A top-10 accumulator may merge the other side's truncated `value`",
        "The built-in `top-k` merges every key. [`castally laws`](../docs/laws.md) checks the \
         merge of your own class.",
    ),
    (
        "A set accumulator that copies on each add goes quadratic",
        "The built-in `set` adds in place. [`castally laws`](../docs/laws.md) checks how the cost \
         of your own class grows.",
    ),
    (
        "`spark.accumulator.checkpointInterval` exists",
        "Spark accepts a setting of any name, so a run cannot tell.",
    ),
    ("A broadcast is immutable at run time", "No step writes to a table."),
    (
        "A broadcast stays until it is unpersisted, even when nothing refers to it",
        "A scenario either keeps a handle or releases the broadcast. It never just forgets one.",
    ),
    (
        "One broadcast is safe only up to 2 GB",
        "Too large for a guide that rebuilds in minutes. \
         [large-broadcast](../scenarios/folklore/large-broadcast.toml) says how to try it.",
    ),
];
