//! The model against real runs that it took no cost from, and what that entitles a figure to.

use castally_results::statistics::median;
use serde::Serialize;

use crate::{
    failure::Failure,
    plan::{
        calibration::{Check, Memory},
        case::Case,
        model::Model,
    },
};

/// Where a figure comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    Measured,
    /// By the model, for no more executors and bytes than real runs have checked.
    Predicted,
    Extrapolated,
}

#[derive(Default, Serialize)]
pub struct Accuracy {
    pub checks: Vec<Compared>,
    /// The sizes of the relative errors.
    pub ready: Option<Errors>,
    pub peak_memory: Option<Errors>,
    /// The most that any check had.
    pub executors: u32,
    pub bytes: u64,
}

#[derive(Serialize)]
pub struct Compared {
    pub case: Case,
    pub ready: Pair,
    pub driver_memory: Option<Pair>,
    pub executor_memory: Option<Pair>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Pair {
    pub measured: f64,
    pub predicted: f64,
    /// Of the prediction, as a fraction of what was measured.
    pub error: f64,
}

#[derive(Clone, Copy, Serialize)]
pub struct Errors {
    pub median: f64,
    pub worst: f64,
}

impl Pair {
    fn new(measured: f64, predicted: f64) -> Self {
        Self { measured, predicted, error: predicted / measured - 1.0 }
    }
}

impl Errors {
    fn of(pairs: impl Iterator<Item = Pair>) -> Option<Self> {
        let sizes: Vec<f64> = pairs.map(|pair| pair.error.abs()).collect();
        Some(Self { median: median(&sizes)?, worst: sizes.into_iter().fold(0.0, f64::max) })
    }
}

impl Accuracy {
    pub fn of(model: Option<&Model>, checks: &[Check]) -> Result<Self, Failure> {
        let Some(model) = model else { return Ok(Self::default()) };
        let compare = |&Check { case, ready, peak_memory }: &Check| {
            let predicted = model.memory(case).total();
            let memory =
                |of: fn(Memory) -> f64| peak_memory.map(|peak| Pair::new(of(peak), of(predicted)));
            Ok(Compared {
                case,
                ready: Pair::new(ready, model.ready(case)?),
                driver_memory: memory(|it| it.driver),
                executor_memory: memory(|it| it.executor),
            })
        };
        let checks: Vec<Compared> = checks.iter().map(compare).collect::<Result<_, Failure>>()?;
        let memories = checks.iter().flat_map(|it| [it.driver_memory, it.executor_memory]);
        Ok(Self {
            ready: Errors::of(checks.iter().map(|it| it.ready)),
            peak_memory: Errors::of(memories.flatten()),
            executors: checks.iter().map(|it| it.case.site.executors).max().unwrap_or(0),
            bytes: checks.iter().map(|it| it.case.bytes).max().unwrap_or(0),
            checks,
        })
    }

    pub fn basis(&self, case: Case) -> Basis {
        let is_within = case.site.executors <= self.executors && case.bytes <= self.bytes;
        if is_within { Basis::Predicted } else { Basis::Extrapolated }
    }
}
