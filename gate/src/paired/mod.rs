//! The paired test: says which point to measure next, and what the pairs so far show.
//!
//! It runs nothing itself, so the same code judges live processes and recordings of them.

mod pair;
mod recording;
mod track;
mod wealth;

use std::collections::BTreeMap;

use castally_results::{Better, Point};
pub use pair::{Pair, Turns};
pub use recording::Recording;
use track::Track;

use crate::{
    Comparison, Estimate, FALSE_ALARMS, Method, Policy, Status, comparison::OUTPUT_FORMAT,
    matching::compare_points, policy::worsening,
};

/// The [`Track::suspicion`] above which a metric is followed up.
const SUSPICIOUS: f64 = 0.5;
/// The most of the time that follow-ups take while other points still wait.
const FOLLOW_UP_SHARE: f64 = 0.8;

/// A paired comparison of some points within a budget.
pub struct Experiment {
    policy: Policy,
    budget: f64,
    points: Vec<Subject>,
}

#[derive(Default)]
struct Subject {
    pairs: usize,
    seconds: f64,
    latest_seconds: f64,
    /// The part of `seconds` that went into follow-ups.
    followed_up: f64,
    withdrawn: bool,
    tracks: BTreeMap<String, (Better, Track)>,
    need: Need,
}

/// Why a point should get another pair, from the least to the most pressing.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Need {
    None,
    #[default]
    Undecided,
    LooksBetter(f64),
    LooksWorse(f64),
}

impl Experiment {
    /// `budget` is in seconds.
    pub fn new(policy: &Policy, points: usize, budget: f64) -> Self {
        let points = std::iter::repeat_with(Subject::default).take(points).collect();
        Self { policy: policy.clone(), budget, points }
    }

    /// The point that should get the next pair, or `None` if all are decided or no pair fits in
    /// the seconds that are left.
    ///
    /// Points take turns, by the time that they have had, until they are decided. Most of the
    /// time goes to the point that looks most like a regression, while there is one. The choice
    /// rests on past pairs alone, so the next one is still a fair bet.
    pub fn next(&self, seconds_left: f64) -> Option<usize> {
        let open = || {
            self.points.iter().enumerate().filter(|(_, point)| {
                !point.withdrawn && point.need != Need::None && point.latest_seconds < seconds_left
            })
        };
        if let Some((untried, _)) = open().find(|(_, point)| point.pairs == 0) {
            return Some(untried);
        }
        let (suspect, point) =
            open().reduce(|best, other| if other.1.need > best.1.need { other } else { best })?;
        let followed_up: f64 = self.points.iter().map(|point| point.followed_up).sum();
        let share = match point.need {
            Need::LooksWorse(_) => FOLLOW_UP_SHARE,
            _ => FOLLOW_UP_SHARE / 2.0,
        };
        if point.need > Need::Undecided && followed_up <= share * self.spent() {
            return Some(suspect);
        }
        open().min_by(|a, b| a.1.seconds.total_cmp(&b.1.seconds)).map(|(index, _)| index)
    }

    pub fn record(&mut self, index: usize, pair: &Pair) {
        let point = &mut self.points[index];
        if point.need > Need::Undecided {
            point.followed_up += pair.seconds;
        }
        point.pairs += 1;
        point.seconds += pair.seconds;
        point.latest_seconds = pair.seconds.min(point.seconds / point.pairs as f64);
        for (name, turns) in &pair.metrics {
            let Some(difference) = turns.difference() else { continue };
            let fresh = || (turns.better, Track::new(&self.policy));
            point.tracks.entry(name.clone()).or_insert_with(fresh).1.push(difference);
        }
        self.points[index].need = self.need(&self.points[index]);
    }

    /// Gives a point no more pairs: it has failed, or one pair says all.
    pub fn withdraw(&mut self, point: usize) {
        self.points[point].withdrawn = true;
    }

    /// What the pairs so far say about a metric, if there are any. It is cheaper than
    /// [`estimate`](Self::estimate).
    pub fn status(&self, point: usize, metric: &str) -> Option<Status> {
        Some(self.points[point].tracks.get(metric)?.1.status(self.false_alarms()))
    }

    pub fn estimate(&self, point: usize, metric: &str) -> Option<Estimate> {
        let point = &self.points[point];
        let (better, track) = point.tracks.get(metric)?;
        let followed_up: f64 = self.points.iter().map(|point| point.followed_up).sum();
        let first_round: f64 = self.points.iter().map(|point| point.latest_seconds).sum();
        // Had it looked slow, it would have shared the follow-ups with the false leads.
        let spare = (FOLLOW_UP_SHARE * (self.budget - first_round) - followed_up / 2.0).max(0.0);
        let mut estimate = track.estimate(self.false_alarms(), spare / point.latest_seconds);
        if worsening(*better) < 0.0 {
            estimate.shift = -estimate.shift;
            estimate.interval = estimate.interval.map(|(low, high)| (-high, -low));
        }
        Some(estimate)
    }

    /// The comparison of the finished points of two sides, each with its name. The experiment's
    /// points are those of the new side.
    pub fn conclude(
        &self,
        (base_name, base): (&str, &[Point]),
        (new_name, new): (&str, &[Point]),
    ) -> Comparison {
        Comparison {
            format: OUTPUT_FORMAT,
            method: Method::Paired,
            base: base_name.into(),
            new: new_name.into(),
            band: self.policy.band,
            notes: Vec::new(),
            points: compare_points(base, new, &self.policy, |point, metric, _, _| {
                self.estimate(point, metric)
            }),
        }
    }

    /// How many points need no more pairs.
    pub fn decided(&self) -> usize {
        self.points.iter().filter(|point| point.withdrawn || point.need == Need::None).count()
    }

    fn spent(&self) -> f64 {
        self.points.iter().map(|point| point.seconds).sum()
    }

    fn gated<'a>(&'a self, point: &'a Subject) -> impl Iterator<Item = &'a Track> {
        let gated = point.tracks.iter().filter(|(name, _)| self.policy.gates(name));
        gated.map(|(_, (_, track))| track)
    }

    /// Each gated metric's share of the error budget. Every point has had a pair, and so shown
    /// which metrics it has, long before any has had enough to be called changed.
    fn false_alarms(&self) -> f64 {
        let tests: usize = self.points.iter().map(|point| self.gated(point).count()).sum();
        FALSE_ALARMS / tests.max(1) as f64
    }

    fn need(&self, point: &Subject) -> Need {
        let false_alarms = self.false_alarms();
        let need = |track: &Track| match (track.status(false_alarms), track.suspicion()) {
            (Status::Regressed | Status::Improved, _) => Need::None,
            (_, suspicion) if suspicion > SUSPICIOUS && track.leans_worse() => {
                Need::LooksWorse(suspicion)
            }
            (_, suspicion) if suspicion > SUSPICIOUS => Need::LooksBetter(suspicion),
            (Status::Unchanged, _) => Need::None,
            _ => Need::Undecided,
        };
        self.gated(point).map(need).fold(Need::None, |a, b| if b > a { b } else { a })
    }
}
