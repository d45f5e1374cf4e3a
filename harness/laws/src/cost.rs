//! What adds and merges cost, and how that and the state grow with the input.

use std::time::Instant;

use serde::Serialize;

use crate::{
    case::Part,
    elements::{Draw, Pool},
    script::Script,
    under_test::{Operation, Reply, UnderTest},
};

/// Adds are timed in runs of this many, and the fastest run stands for a size of state.
const RUN: usize = 64;
const FIRST_STAGE: u32 = 256;
const LAST_STAGE: u32 = 16_384;
/// Caches slow a large table by a few times. An add that walks it slows by dozens.
const SLOWDOWN: f64 = 8.0;
/// Below this, an add is too quick to be walking a large state.
const NOTICEABLE_SECONDS: f64 = 2e-7;

const SAMPLE_ADDS: u32 = 4096;
const SAMPLE_MERGES: usize = 8;

/// How the serialized state grows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum StateGrowth {
    Bounded,
    WithDistinctElements,
    WithEveryAdd,
    FasterThanTheInput,
}

pub struct Growth {
    pub state: StateGrowth,
    /// How many times slower an add became, if that is more than caches explain.
    pub add_slowdown: Option<f64>,
}

/// Samples of the cost of deltas of 4096 distinct elements.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Costs {
    /// Of one add.
    pub add_seconds: Vec<f64>,
    /// Of merging one delta into another with half of the same elements.
    pub merge_seconds: Vec<f64>,
    /// Of one delta, serialized.
    pub state_bytes: u64,
}

struct Stage {
    add_seconds: f64,
    bytes: u64,
}

/// The replies, unless something threw or the subject was lost.
pub fn run(subject: &mut dyn UnderTest, operations: &[Operation]) -> Result<Vec<Reply>, String> {
    let replies = subject.run(operations).map_err(|lost| lost.0)?;
    let thrown = operations.iter().zip(&replies).find_map(|(operation, reply)| {
        Some(format!("{} threw {}", operation.verb(), reply.error.as_ref()?))
    });
    thrown.map_or(Ok(replies), Err)
}

pub fn growth(subject: &mut dyn UnderTest, pool: &Pool) -> Result<Growth, String> {
    let distinct = stages(subject, pool, LAST_STAGE, u32::MAX)?;
    // The state's size over the last fourfold growth of the input.
    let factor = |stages: &[Stage]| {
        stages[stages.len() - 1].bytes as f64 / stages[stages.len() - 3].bytes.max(1) as f64
    };
    let state = match factor(&distinct) {
        ..2.0 => StateGrowth::Bounded,
        8.0.. => StateGrowth::FasterThanTheInput,
        _ if factor(&stages(subject, pool, 8 * FIRST_STAGE, 16)?) < 2.0 => {
            StateGrowth::WithDistinctElements
        }
        _ => StateGrowth::WithEveryAdd,
    };
    let (early, late) = (distinct[0].add_seconds, distinct[distinct.len() - 1].add_seconds);
    let slowed = late > NOTICEABLE_SECONDS && late > SLOWDOWN * early;
    Ok(Growth { state, add_slowdown: slowed.then_some(late / early.max(1e-10)) })
}

/// Doubles one state up to `most` adds of so many `keys`, in at least three stages, and stops
/// early if that gets slow.
fn stages(
    subject: &mut dyn UnderTest,
    pool: &Pool,
    most: u32,
    keys: u32,
) -> Result<Vec<Stage>, String> {
    let mut script = Script::new(pool);
    let state = script.task(Part::EMPTY);
    let (mut stages, mut added) = (Vec::new(), 0);
    while added < most {
        let (goal, started) = (FIRST_STAGE.max(2 * added), Instant::now());
        let draws: Vec<_> = (added..goal).map(|index| Draw::plain(index % keys)).collect();
        for run in draws.chunks(RUN) {
            script.add(state, Part::first(run));
        }
        script.ship(state);
        let replies = run(subject, &std::mem::take(&mut script.operations))?;
        let adds = replies.iter().rev().skip(1).take(draws.len() / RUN);
        let fastest = adds.map(|reply| reply.seconds).fold(f64::INFINITY, f64::min);
        let bytes = replies.last().map_or(0, |shipped| shipped.bytes);
        stages.push(Stage { add_seconds: fastest / RUN as f64, bytes });
        added = goal;
        let busy = fastest * (draws.len() / RUN) as f64;
        if stages.len() >= 3 && (busy > 0.1 || started.elapsed().as_secs_f64() > 2.0) {
            break;
        }
    }
    Ok(stages)
}

pub fn costs(subject: &mut dyn UnderTest, pool: &Pool) -> Result<Costs, String> {
    let mut script = Script::new(pool);
    let delta = script.task(Part::first(&Draw::plains(0..SAMPLE_ADDS)));
    let add = script.operations.len() - 1;
    script.ship(delta);
    let driver = script.driver(Part::first(&Draw::plains(SAMPLE_ADDS / 2..SAMPLE_ADDS / 2 * 3)));
    for _ in 0..SAMPLE_MERGES {
        // A merge may consume its argument.
        let arrived = script.ship(delta);
        script.merge(driver, arrived);
    }
    let mut costs = Costs::default();
    // Warm-up, for the JIT, and then the samples: as (fewest, most, seconds).
    for (fewest, most, seconds) in [(1, 40, 0.4), (5, 21, 0.6)] {
        let started = Instant::now();
        costs = Costs::default();
        for round in 0..most {
            if round >= fewest && started.elapsed().as_secs_f64() > seconds {
                break;
            }
            let replies = run(subject, &script.operations)?;
            let merges = replies.iter().rev().take(2 * SAMPLE_MERGES).map(|reply| reply.seconds);
            costs.add_seconds.push(replies[add].seconds / f64::from(SAMPLE_ADDS));
            costs.merge_seconds.push(merges.sum::<f64>() / SAMPLE_MERGES as f64);
            costs.state_bytes = replies[add + 1].bytes;
        }
    }
    Ok(costs)
}
