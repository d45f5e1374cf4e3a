//! Times the two sides in pairs.

use std::{
    hash::{BuildHasher, RandomState},
    time::{Duration, Instant},
};

use castally_gate::{
    Comparison, Status,
    paired::{Experiment, Pair, Turns},
};
use castally_results::{Unit, counted};

use super::{
    side::{Side, Stop},
    sides::{Paired, Shared, at_once, shared_points},
};
use crate::{
    failure::Failure,
    interrupt,
    measure::{METRICS, progress_bar},
};

/// A pair goes on to this many samples while it is short. On recordings of a shared host that caught the
/// most: with more, too few pairs are left for the test.
const SAMPLES_IF_SHORT: u32 = 8;
const SHORT: Duration = Duration::from_secs(1);

pub struct PairedRun {
    pub comparison: Comparison,
    /// Each pair, with the position of its point on the new side.
    pub pairs: Vec<(usize, Pair)>,
}

impl Paired {
    pub fn run(&self) -> Result<PairedRun, Failure> {
        let started = Instant::now();
        let mut sides = self.start(|_| None)?;
        let (base, new) = self.load(&mut sides)?;
        let budget = self.budget.time;
        let mut shared = shared_points(&base, &new);
        let mut experiment = Experiment::new(&self.policy, new.len(), budget.as_secs_f64());
        (0..new.len()).filter(|at| !shared.contains_key(at)).for_each(|at| experiment.withdraw(at));

        let progress = progress_bar(budget.as_secs());
        let mut pairs: Vec<(usize, Pair)> = Vec::new();
        let mut interrupted = false;
        let mut turns = (0..new.len()).cycle();
        loop {
            let left = budget.saturating_sub(started.elapsed()).as_secs_f64();
            let next = if self.evenly && !shared.is_empty() && left > 0.0 {
                turns.find(|at| shared.contains_key(at))
            } else {
                experiment
                    .next(left)
                    .or_else(|| experiment.short_of_pairs().filter(|_| self.budget.is_elastic))
            };
            let Some(index) = next else { break };
            let point = &shared[&index];
            let pair = match take_pair(&mut sides, point) {
                Ok(pair) => pair,
                Err(Stop::Failure(failure)) => return Err(failure),
                Err(Stop::Interrupted) => {
                    interrupted = true;
                    break;
                }
            };
            if pair.is_none() || point.simulated {
                experiment.withdraw(index);
                shared.remove(&index);
            }
            if let Some(pair) = pair {
                experiment.record(index, &pair);
                pairs.push((index, pair));
            }
            progress.set_position(started.elapsed().as_secs());
            let (taken, decided) = (counted(pairs.len(), "pair"), experiment.decided());
            progress.set_message(format!("{taken}, {decided} of {} points decided", new.len()));
        }
        progress.finish_and_clear();

        let [base, new] = self.finish(&mut sides, [base.len(), new.len()])?;
        let mut comparison = experiment.conclude((&self.base.name, &base), (&self.new.name, &new));
        let undecided = |point: &usize| comparison.points[*point].status == Status::Inconclusive;
        let end = match (interrupted, shared.keys().any(undecided)) {
            (true, _) => ", when the comparison was interrupted.",
            (_, true) => ", when the budget ended. A larger --budget decides more.",
            _ => ".",
        };
        let took = Unit::Seconds.show(started.elapsed().as_secs_f64());
        let count = counted(pairs.len(), "pair");
        comparison.notes.push(format!("Measured {count} of fresh processes in {took}{end}"));
        if interrupted {
            comparison.cannot_tell = vec!["It was interrupted.".into()];
        }
        Ok(PairedRun { comparison, pairs })
    }
}

/// `None` if the point failed on either side. The other side still goes through the pair, so
/// that the two verdicts can be compared.
fn take_pair(sides: &mut [Side; 2], point: &Shared) -> Result<Option<Pair>, Stop> {
    let started = Instant::now();
    // The test rests on this coin: with it, any advantage of going first falls to either side.
    let order = if RandomState::new().hash_one(started) & 1 == 0 { [0, 1] } else { [1, 0] };
    at_once(sides, order, |side, index| side.open(point.positions[index]))?;
    if !point.is_application {
        order.into_iter().try_for_each(|side| sides[side].warm_up())?;
    }

    let mut pair = Pair::default();
    let is_short = || point.samples > 1 && started.elapsed() < SHORT;
    let is_wanted = |turn: &u32| *turn < point.samples || (*turn < SAMPLES_IF_SHORT && is_short());
    for _ in (0..).take_while(is_wanted) {
        if interrupt::requested() {
            return Err(Stop::Interrupted);
        }
        let mut taken: [_; 2] = Default::default();
        for side in order {
            taken[side] = sides[side].sample()?;
        }
        for metric in METRICS {
            let [Some(base), Some(new)] = taken.each_ref().map(|sample| sample.get(metric.name))
            else {
                continue;
            };
            let none_yet = || Turns { better: metric.better, samples: Vec::new() };
            pair.metrics
                .entry(metric.name.into())
                .or_insert_with(none_yet)
                .samples
                .push((*base, *new));
        }
    }
    let held = at_once(sides, order, |side, _| side.close())?;
    pair.seconds = started.elapsed().as_secs_f64();
    Ok((held == [true; 2]).then_some(pair))
}
