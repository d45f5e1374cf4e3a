//! Paired comparison: two sides on one machine, taking turns.
//!
//! Each side is a child process of its castally binary, which measures and checks a point just
//! as `run` does. For a pair, both start fresh processes, warm up, and then alternate samples, so
//! that whatever else the machine is doing meets both alike. [`Experiment`] says which point gets
//! the next pair, and judges them.

mod protocol;
mod serve;
mod side;

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
    path::PathBuf,
    time::{Duration, Instant},
};

use castally_gate::{
    Comparison, Match, Policy, Status, match_points,
    paired::{Experiment, Pair, Turns},
};
use castally_results::{Point, Unit, counted};

pub use protocol::Setup;
pub use serve::serve;
use side::{Side, Stop};

use crate::{
    failure::Failure,
    interrupt,
    measure::{METRICS, progress_bar},
};

/// The fewest samples of each side in a pair. Fewer leave most of the time to starting processes.
const MIN_SAMPLES: u32 = 5;
/// A pair goes on to this many while it is short. On recordings of a shared host that caught the
/// most: with more, too few pairs are left for the test.
const SAMPLES_IF_SHORT: u32 = 8;
const SHORT: Duration = Duration::from_secs(1);

pub struct Contender {
    /// What the report calls it.
    pub name: String,
    /// A castally binary.
    pub program: PathBuf,
    pub setup: Setup,
}

pub struct Paired {
    pub base: Contender,
    pub new: Contender,
    pub policy: Policy,
    pub budget: Duration,
    /// Points take turns until the budget ends, decided or not, as a recording needs.
    pub evenly: bool,
}

pub struct PairedRun {
    pub comparison: Comparison,
    /// Each pair, with the position of its point on the new side.
    pub pairs: Vec<(usize, Pair)>,
    pub interrupted: bool,
}

/// A point that both sides can run.
struct Shared {
    /// Its position on the base and on the new side.
    positions: [usize; 2],
    samples: u32,
    simulated: bool,
}

impl Paired {
    pub fn run(&self) -> Result<PairedRun, Failure> {
        let started = Instant::now();
        let mut sides = [
            Side::start(format!("the base ({})", self.base.name), &self.base.program)?,
            Side::start(format!("the new side ({})", self.new.name), &self.new.program)?,
        ];
        let new = sides[1].load(&self.new.setup)?;
        let base = sides[0].load(&self.base.setup)?;
        let mut shared = shared_points(&base, &new);
        let mut experiment = Experiment::new(&self.policy, new.len(), self.budget.as_secs_f64());
        (0..new.len()).filter(|at| !shared.contains_key(at)).for_each(|at| experiment.withdraw(at));

        let progress = progress_bar(self.budget.as_secs());
        let mut pairs: Vec<(usize, Pair)> = Vec::new();
        let mut interrupted = false;
        let mut turns = (0..new.len()).cycle();
        loop {
            let left = self.budget.saturating_sub(started.elapsed()).as_secs_f64();
            let next = if self.evenly && !shared.is_empty() && left > 0.0 {
                turns.find(|at| shared.contains_key(at))
            } else {
                experiment.next(left)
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

        let (base, new) = (sides[0].finish(base.len())?, sides[1].finish(new.len())?);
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
        Ok(PairedRun { comparison, pairs, interrupted })
    }
}

/// By their positions on the new side.
fn shared_points(base: &[protocol::Offer], new: &[protocol::Offer]) -> HashMap<usize, Shared> {
    let [base_points, new_points]: [Vec<Point>; 2] =
        [base, new].map(|offers| offers.iter().map(|offer| offer.point.clone()).collect());
    let shared = match_points(&base_points, &new_points).into_iter().filter_map(|matched| {
        let Match::Both { base: from, new: to } = matched else { return None };
        let (base, new) = (&base[from], &new[to]);
        let simulated = base.point.simulated && new.point.simulated;
        let samples = if simulated { 1 } else { base.samples.max(new.samples).max(MIN_SAMPLES) };
        let point = Shared { positions: [from, to], samples, simulated };
        (base.runnable && new.runnable).then_some((to, point))
    });
    shared.collect()
}

/// `None` if the point failed on either side. The other side still goes through the pair, so
/// that the two verdicts can be compared.
fn take_pair(sides: &mut [Side; 2], point: &Shared) -> Result<Option<Pair>, Stop> {
    let started = Instant::now();
    // The test rests on this coin: with it, any advantage of going first falls to either side.
    let order = if RandomState::new().hash_one(started) & 1 == 0 { [0, 1] } else { [1, 0] };
    at_once(sides, order, |side, index| side.open(point.positions[index]))?;
    order.into_iter().try_for_each(|side| sides[side].warm_up())?;

    let mut pair = Pair::default();
    let is_short = || !point.simulated && started.elapsed() < SHORT;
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

/// Has both sides do what is not sampled. `work` is told which side it has.
fn at_once<T: Send>(
    sides: &mut [Side; 2],
    order: [usize; 2],
    work: impl Fn(&mut Side, usize) -> Result<T, Stop> + Sync,
) -> Result<[T; 2], Stop> {
    let [first, second] = sides.get_disjoint_mut(order).expect("the order names both sides");
    std::thread::scope(|scope| {
        let other = scope.spawn(|| work(second, order[1]));
        let done = work(first, order[0]);
        Ok([done?, other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?])
    })
}
