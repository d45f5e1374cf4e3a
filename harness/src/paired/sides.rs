//! Both sides of a comparison: what they are, how they start, and which points they share.

use std::{collections::HashMap, process::Command, time::Duration};

use castally_gate::{Accepted, Match, Policy, match_points};
use castally_results::Point;

use super::{
    contender::{Contender, relative_to},
    protocol::Offer,
    side::{Side, Stop},
};
use crate::failure::Failure;

/// The fewest samples of each side in a pair. Fewer leave most of the time to starting processes.
const MIN_SAMPLES: u32 = 5;

#[derive(Clone, Copy)]
pub struct Budget {
    pub time: Duration,
    /// Whether to go on past that time for as long as a verdict would be impossible.
    pub is_elastic: bool,
}

pub struct Paired {
    pub base: Contender,
    pub new: Contender,
    pub policy: Policy,
    pub accepted: Accepted,
    pub budget: Budget,
    /// Points take turns until the budget ends, decided or not, as a recording needs.
    pub evenly: bool,
}

/// A point that both sides can run.
pub(super) struct Shared {
    /// Its position on the base and on the new side.
    pub positions: [usize; 2],
    pub samples: u32,
    pub simulated: bool,
    pub is_application: bool,
}

impl Paired {
    /// `wrapper` gives the command, if any, under which the side at that position runs.
    pub(super) fn start(
        &self,
        wrapper: impl Fn(usize) -> Option<Command>,
    ) -> Result<[Side; 2], Failure> {
        Ok([
            Side::start("the base", &self.base, wrapper(0))?,
            Side::start("the new side", &self.new, wrapper(1))?,
        ])
    }

    pub(super) fn load(
        &self,
        [base, new]: &mut [Side; 2],
    ) -> Result<(Vec<Offer>, Vec<Offer>), Stop> {
        // The new side goes first, so that a mistake in both is reported in the file being edited.
        let new = new.load(&self.new.setup)?;
        Ok((base.load(&self.base.setup)?, new))
    }

    pub(super) fn finish(
        &self,
        sides: &mut [Side; 2],
        offered: [usize; 2],
    ) -> Result<[Vec<Point>; 2], Stop> {
        let mut points = [sides[0].finish(offered[0])?, sides[1].finish(offered[1])?];
        for (points, contender) in points.iter_mut().zip([&self.base, &self.new]) {
            for point in points {
                relative_to(&contender.folder, point);
                self.accepted.excuse(point);
            }
        }
        Ok(points)
    }
}

/// By their positions on the new side.
pub(super) fn shared_points(base: &[Offer], new: &[Offer]) -> HashMap<usize, Shared> {
    let [base_points, new_points]: [Vec<Point>; 2] =
        [base, new].map(|offers| offers.iter().map(|offer| offer.point.clone()).collect());
    let shared = match_points(&base_points, &new_points).into_iter().filter_map(|matched| {
        let Match::Both { base: from, new: to } = matched else { return None };
        let (base, new) = (&base[from], &new[to]);
        let simulated = base.point.simulated && new.point.simulated;
        // Each run of an application is a fresh process, and so a pair of its own.
        let is_application = new.is_application;
        let once = simulated || is_application;
        let samples = if once { 1 } else { base.samples.max(new.samples).max(MIN_SAMPLES) };
        let point = Shared { positions: [from, to], samples, simulated, is_application };
        (base.runnable && new.runnable).then_some((to, point))
    });
    shared.collect()
}

/// Has both sides do what is not sampled. `work` is told which side it has.
pub(super) fn at_once<T: Send>(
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
