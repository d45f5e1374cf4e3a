//! The largest table that stays within every limit, and when a growing one gets there.

use serde::Serialize;

use super::{
    accuracy::Basis,
    limits::{Limit, Usage},
    planner::Planner,
};
use crate::{failure::Failure, plan::case::Case};

/// No memory that a plan can name holds more.
const CEILING: u64 = 1 << 47;
/// The search ends at a size whose time is this close below the deadline.
const CLOSE: f64 = 0.97;
const SIMULATIONS: usize = 6;
/// A limit that is reached this soon after the first binds too: raising the first gains little.
const NEARBY: f64 = 1.25;

#[derive(Clone, Debug, Serialize)]
pub struct Largest {
    pub bytes: u64,
    pub rows: f64,
    /// What a larger one would break.
    pub limit: Limit,
    /// That limit, and every other that a table a quarter larger would break.
    pub binding: Vec<Limit>,
    /// Until the table is that large, if the plan has a growth rate. Negative if it is past it.
    pub months: Option<f64>,
    pub basis: Basis,
}

/// The size at which one limit is reached.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Reached {
    #[serde(flatten)]
    pub usage: Usage,
    pub at_bytes: u64,
}

/// The most bytes up to `ceiling` for which `holds`, which fails from some size on.
fn most_that(ceiling: u64, holds: impl Fn(u64) -> bool) -> u64 {
    let (mut low, mut high) = (0, ceiling + 1);
    while high - low > 1 {
        let middle = low.midpoint(high);
        *if holds(middle) { &mut low } else { &mut high } = middle;
    }
    low
}

impl Planner<'_> {
    /// Every limit but the deadline, in the order in which a growing table reaches them.
    pub(super) fn reached(&self, case: Case) -> Vec<Reached> {
        let usage = |bytes| self.limits.usage(self.model, case.sized(bytes));
        let reached = |(index, &own): (usize, &Usage)| Reached {
            usage: own,
            at_bytes: most_that(CEILING, |bytes| !usage(bytes)[index].is_broken()),
        };
        let mut all: Vec<Reached> = usage(case.bytes).iter().enumerate().map(reached).collect();
        all.sort_by_key(|it| it.at_bytes);
        all
    }

    pub(super) fn largest(&self, case: Case, retune: bool) -> Result<Largest, Failure> {
        let reached = self.reached(case);
        let first = reached[0];
        let bytes = self.within_deadline(case, retune, first.at_bytes)?;
        let growth = self.target.growth.filter(|&growth| growth > 0.0 && bytes > 0);
        let limit = if bytes < first.at_bytes { Limit::Deadline } else { first.usage.limit };
        let nearby = (bytes as f64 * NEARBY) as u64;
        let soon = reached.iter().filter(|it| it.at_bytes <= nearby).map(|it| it.usage.limit);
        let mut binding = Vec::from_iter(soon);
        if limit == Limit::Deadline {
            binding.insert(0, limit);
        } else if nearby > 0
            && self.model.ready(self.resized(case, nearby, retune))? > self.limits.deadline
        {
            binding.push(Limit::Deadline);
        }
        Ok(Largest {
            bytes,
            rows: self.model.rows(bytes),
            limit,
            binding,
            months: growth.map(|growth| (bytes as f64 / case.bytes as f64).ln() / growth.ln_1p()),
            basis: self.accuracy.basis(case.sized(bytes)),
        })
    }

    /// The formula guesses, and each simulation corrects it. The answer is a simulated size.
    fn within_deadline(&self, case: Case, retune: bool, ceiling: u64) -> Result<u64, Failure> {
        let (model, deadline) = (self.model, self.limits.deadline);
        let at = |bytes| self.resized(case, bytes, retune);
        let planned = model.ready(case)?;
        let mut correction = planned / model.estimate(case).seconds;
        // The answer lies from `held` up to, but without, `failed`.
        let (mut held, mut failed) = match planned <= deadline {
            true => (case.bytes.min(ceiling), ceiling + 1),
            false => (0, case.bytes.min(ceiling + 1)),
        };
        for _ in 0..SIMULATIONS {
            let aim = deadline * CLOSE.midpoint(1.0) / correction;
            let guess = most_that(ceiling, |bytes| model.estimate(at(bytes)).seconds <= aim);
            let bytes = if held < guess && guess < failed { guess } else { held.midpoint(failed) };
            if bytes == held {
                break;
            }
            let ready = model.ready(at(bytes))?;
            *if ready <= deadline { &mut held } else { &mut failed } = bytes;
            if (CLOSE * deadline..=deadline).contains(&ready) {
                break;
            }
            correction = ready / model.estimate(at(bytes)).seconds;
        }
        Ok(held)
    }
}
