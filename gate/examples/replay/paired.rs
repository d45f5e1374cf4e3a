//! Replays paired comparisons.
//!
//! Each time that the experiment asks for a pair of a point, one of that point's recorded pairs
//! is drawn, a coin decides which of its two processes plays the base, and the time that it took
//! comes off the budget.

use castally_gate::{Policy, Status, paired::Experiment};
use fastrand::Rng;

use crate::{Rate, recorded::Recorded};

const BUDGET: f64 = 60.0;
const UNCHANGED_TRIALS: usize = 3000;
const SLOWED_TRIALS: usize = 1000;

pub fn rates(recorded: &Recorded, random: &mut Rng) -> Vec<Rate> {
    let policy = Policy::default();
    let points = recorded.points.len();
    let (mut alarms, mut unchanged) = (Vec::new(), Vec::new());
    for _ in 0..UNCHANGED_TRIALS {
        let experiment = replay(recorded, (0, 0.0), BUDGET, random);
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

    let caught = |point: usize, slowdown: f64, budget: f64, random: &mut Rng| {
        let experiment = replay(recorded, (point, slowdown), budget, random);
        experiment.status(point, &recorded.points[point].longest) == Some(Status::Regressed)
    };
    for (percent, budget) in
        [(3, BUDGET), (5, BUDGET), (5, 1.5 * BUDGET), (10, BUDGET), (20, BUDGET)]
    {
        let slowdown = f64::from(percent) / 100.0;
        let trials =
            (0..SLOWED_TRIALS).map(|trial| caught(trial % points, slowdown, budget, random));
        rates.push(Rate::of(
            format!("paired, one point {percent}% slower: caught in {budget} s"),
            trials,
        ));
    }
    let claims = (0..SLOWED_TRIALS).filter_map(|trial| {
        let (point, experiment) = (trial % points, replay(recorded, (0, 0.0), BUDGET, random));
        let claimed = experiment.estimate(point, &recorded.points[point].longest)?.detectable?;
        Some(caught(point, claimed.exp_m1(), BUDGET, random))
    });
    rates.push(Rate::of("paired, slower by what a comparison \"could see\": caught", claims));
    rates
}

fn replay(
    recorded: &Recorded,
    (slowed, slowdown): (usize, f64),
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
            let is_slowed = index == slowed && *metric == point.longest;
            for (base, new) in &mut turns.samples {
                if swap {
                    std::mem::swap(base, new);
                }
                if is_slowed {
                    pair.seconds += *new * slowdown;
                    *new *= 1.0 + slowdown;
                }
            }
        }
        left -= pair.seconds;
        experiment.record(index, &pair);
    }
    experiment
}
