//! Replays paired comparisons.
//!
//! Each time that the experiment asks for a pair of a point, one of that point's recorded pairs
//! is drawn, a coin decides which of its two processes plays the base, and the time that it took
//! comes off the budget.

use castally_gate::{Policy, Status, paired::Experiment};
use castally_results::Unit;
use fastrand::Rng;

use crate::{
    Rate,
    recorded::{Recorded, unit_of},
};

const BUDGET: f64 = 60.0;
const UNCHANGED_TRIALS: usize = 3000;
const SLOWED_TRIALS: usize = 1000;

/// A point, its metric, and the fraction by which that grows.
type Change<'a> = (usize, &'a str, f64);
const NO_CHANGE: Change = (0, "", 0.0);

pub fn rates(recorded: &Recorded, random: &mut Rng) -> Vec<Rate> {
    let policy = Policy::default();
    let points = recorded.points.len();
    let (mut alarms, mut unchanged) = (Vec::new(), Vec::new());
    for _ in 0..UNCHANGED_TRIALS {
        let experiment = replay(recorded, NO_CHANGE, BUDGET, random);
        let status = |(point, metric): (usize, &String)| experiment.status(point, metric);
        let all = (0..points).flat_map(|point| policy.metrics.iter().map(move |it| (point, it)));
        alarms.push(all.filter_map(status).any(|status| status == Status::Regressed));
        let point = random.usize(..points);
        unchanged.push(status((point, &recorded.points[point].longest)) == Some(Status::Unchanged));
    }
    let mut rates = vec![
        Rate::of("paired, no change: false alarm", alarms),
        Rate::of("paired, no change: a point's timing is called unchanged", unchanged),
    ];

    let caught = |change @ (point, metric, _): Change, budget: f64, random: &mut Rng| {
        replay(recorded, change, budget, random).status(point, metric) == Some(Status::Regressed)
    };
    let longest = |point: usize| recorded.points[point].longest.as_str();
    for (percent, budget) in
        [(3, BUDGET), (5, BUDGET), (5, 1.5 * BUDGET), (10, BUDGET), (20, BUDGET)]
    {
        let slowdown = f64::from(percent) / 100.0;
        let trials = (0..points)
            .cycle()
            .take(SLOWED_TRIALS)
            .map(|point| caught((point, longest(point), slowdown), budget, random));
        rates.push(Rate::of(
            format!("paired, one point {percent}% slower: caught in {budget} s"),
            trials,
        ));
    }
    for (what, unit, percent) in
        [("a shorter timing", Unit::Seconds, 30), ("memory", Unit::Bytes, 10)]
    {
        let changes = (0..points).flat_map(|point| {
            let names = recorded.points[point].pairs[0].metrics.keys();
            let others = names.filter(move |name| unit_of(name) == unit && *name != longest(point));
            others.map(move |name| (point, name.as_str(), f64::from(percent) / 100.0))
        });
        let trials = changes.cycle().take(SLOWED_TRIALS).map(|it| caught(it, BUDGET, random));
        rates.push(Rate::of(
            format!("paired, {what} of one point {percent}% worse: caught"),
            trials,
        ));
    }
    let claims = (0..SLOWED_TRIALS).filter_map(|trial| {
        let (point, experiment) = (trial % points, replay(recorded, NO_CHANGE, BUDGET, random));
        let claimed = experiment.estimate(point, longest(point))?.detectable?;
        Some(caught((point, longest(point), claimed.exp_m1()), BUDGET, random))
    });
    rates.push(Rate::of("paired, slower by what a comparison \"could see\": caught", claims));
    rates
}

fn replay(
    recorded: &Recorded,
    (slowed, slowed_metric, slowdown): Change,
    budget: f64,
    random: &mut Rng,
) -> Experiment {
    let mut experiment = Experiment::new(&Policy::default(), recorded.points.len(), budget);
    let mut left = budget;
    while let Some(index) = experiment.next(left) {
        let point = &recorded.points[index];
        let mut pair = point.pairs[random.usize(..point.pairs.len())].clone();
        let swap = random.bool();
        for (metric, turns) in &mut pair.metrics {
            let is_slowed = index == slowed && metric == slowed_metric;
            for (base, new) in &mut turns.samples {
                if swap {
                    std::mem::swap(base, new);
                }
                if is_slowed {
                    if unit_of(metric) == Unit::Seconds {
                        pair.seconds += *new * slowdown;
                    }
                    *new *= 1.0 + slowdown;
                }
            }
        }
        left -= pair.seconds;
        experiment.record(index, &pair);
    }
    experiment
}
